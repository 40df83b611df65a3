#include "render/camera_fit/framed_items.h"

#include "geometry/meshlets.h"
#include "geometry/outliers.h"
#include "render/item_transform.h"

// The weight approximates the world-space area of item `index` of the FrameState `context`.
static WeightedBox get_weighted_item(const void *context, size_t index) {
    const DrawItem *item = &((const FrameState *)context)->items[index];
    if (get_item_framing(item) == ITEM_FRAMING_EXCLUDED)
        return (WeightedBox){compute_item_bounds(item), 0};
    const Affine cofactors = affine_compute_cofactors(&item->world_from_mesh);
    double area_scale = 0;
    for (int axis = 0; axis < 3; axis++)
        area_scale = fmax(area_scale, vector_compute_length(affine_get_column(&cofactors, axis)));
    return (WeightedBox){compute_item_bounds(item), item->submesh->meshlets->area * area_scale};
}

static bool can_have_outlier_items(const FrameState *state, const Scene *scene) {
    if (!scene->is_standalone_model || state->is_animated)
        return false;
    for (size_t i = 0; i < state->item_count; i++)
        if (state->items[i].submesh->primitive != PRIMITIVE_TRIANGLES)
            return false;
    return true;
}

static Box find_inlier_region(const FrameState *state) {
    WeightedSet items = {state->item_count, BOX_EMPTY, get_weighted_item, state};
    for (size_t i = 0; i < state->item_count; i++) {
        const Box bounds = compute_item_bounds(&state->items[i]);
        box_add_box(&items.bounds, &bounds);
    }
    return outliers_find_inlier_region(&items);
}

// `inlier_region` is nullptr if no item can be an outlier.
static ItemFraming classify_item(const DrawItem *item, const Box *inlier_region) {
    if (!inlier_region)
        return ITEM_FRAMING_INCLUDED;
    const Box bounds = compute_item_bounds(item);
    return is_point_in_box(inlier_region, box_get_center(&bounds)) ? ITEM_FRAMING_INCLUDED
                                                                   : ITEM_FRAMING_OUTLIER;
}

bool framed_items_classify(const FrameState *state, const Scene *scene) {
    const bool can_have_outliers = can_have_outlier_items(state, scene);
    const Box inlier_region = can_have_outliers ? find_inlier_region(state) : BOX_EMPTY;
    bool has_changed = false;
    for (DrawItem *item = state->items; item < state->items + state->item_count; item++) {
        const ItemFraming framing = classify_item(item, can_have_outliers ? &inlier_region : nullptr);
        has_changed |= framing != item->user_tag;
        item->user_tag = framing;
    }
    return has_changed;
}

// The outliers of one mesh may be inside the bounds of other items.
static bool has_distant_outliers(const FrameState *state, const DrawItem *item) {
    if (item->mesh->outlier_count == 0)
        return false;
    Box bounds = box_transform(&item->world_from_mesh, &item->mesh->bounds);
    box_add_box(&bounds, &state->framed_bounds);
    return box_get_radius(&bounds) > 1.25 * box_get_radius(&state->framed_bounds);
}

uint64_t framed_items_count_outliers(const FrameState *state) {
    uint64_t primitive_count = 0;
    for (const DrawItem *item = state->items; item < state->items + state->item_count; item++) {
        const bool is_first_of_node = item == state->items || get_item_node(item) != get_item_node(item - 1);
        if (get_item_framing(item) == ITEM_FRAMING_OUTLIER && item->submesh->meshlets->area > 0 &&
            !is_item_collapsed(item))
            primitive_count += item->submesh->index_count / item->submesh->primitive;
        else if (is_first_of_node && has_distant_outliers(state, item) && is_item_framed(item))
            primitive_count += item->mesh->outlier_count;
    }
    return primitive_count;
}
