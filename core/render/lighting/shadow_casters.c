#include "render/lighting/shadow_casters.h"

#include "render/item_transform.h"

// The maximum ratio of a slab's thickness to its radius.
constexpr double MAX_SLAB_THICKNESS_RATIO = 0.1;
// A slab is excluded only if its radius exceeds that of the other casters by this factor.
constexpr double MIN_SLAB_RADIUS_RATIO = 2;
// The other casters may penetrate an excluded slab by this fraction of their extent.
constexpr double MAX_PENETRATION_FRACTION = 0.25;

static double get_component(Vector vector, int axis) {
    return axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z;
}

// Returns the world axis along which `bounds` is thin, or -1 unless `bounds` is a slab whose radius exceeds a
// quarter of `scene_radius`.
static int find_slab_axis(const Box *bounds, double scene_radius) {
    const Vector extent = vector_subtract(bounds->max, bounds->min);
    const int axis = extent.y <= fmin(extent.x, extent.z) ? 1 : extent.x <= extent.z ? 0 : 2;
    const double radius = box_get_radius(bounds);
    return radius > scene_radius / 4 && get_component(extent, axis) <= MAX_SLAB_THICKNESS_RATIO * radius
               ? axis
               : -1;
}

// Whether `subject_bounds` and the light at `light_index` are on the same side of `slab_bounds`.
static bool is_slab_behind_subject(const ShadowScene *scene, int light_index, const Box *slab_bounds,
                                   const Box *subject_bounds) {
    const int axis = find_slab_axis(slab_bounds, 0);
    const LightPose *pose = &scene->view->light_poses[light_index];
    const Vector to_light = scene->view->lights[light_index].positional
                                ? vector_subtract(pose->position, box_get_center(slab_bounds))
                                : vector_scale(pose->direction, -1);
    const Vector gap = get_component(to_light, axis) > 0
                           ? vector_subtract(subject_bounds->min, slab_bounds->max)
                           : vector_subtract(slab_bounds->min, subject_bounds->max);
    return get_component(gap, axis) >=
           -MAX_PENETRATION_FRACTION *
               get_component(vector_subtract(subject_bounds->max, subject_bounds->min), axis);
}

// Lists the slabs in `slabs`, and returns the bounds of all other casters.
static Box partition_casters(const FrameState *state, CasterFilter *slabs) {
    const double scene_radius = box_get_radius(&state->bounds);
    Box subject_bounds = BOX_EMPTY;
    for (const DrawItem *item = state->items; item < state->items + state->item_count; item++) {
        if (item->is_shadowless || is_item_collapsed(item) || get_item_framing(item) == ITEM_FRAMING_OUTLIER)
            continue;
        const Box bounds = compute_item_bounds(item);
        if (slabs->excluded_item_count < MAX_EXCLUDED_CASTERS && find_slab_axis(&bounds, scene_radius) >= 0)
            slabs->excluded_items[slabs->excluded_item_count++] = item;
        else
            box_add_box(&subject_bounds, &bounds);
    }
    return subject_bounds;
}

void select_shadow_casters(ShadowScene *scene, int light_index) {
    CasterFilter slabs = {};
    const Box subject_bounds = partition_casters(scene->state, &slabs);
    const double subject_radius = box_get_radius(&subject_bounds);
    scene->caster_bounds = subject_bounds;
    for (int i = 0; i < slabs.excluded_item_count; i++) {
        const Box slab_bounds = compute_item_bounds(slabs.excluded_items[i]);
        if (subject_radius > 0 && box_get_radius(&slab_bounds) > MIN_SLAB_RADIUS_RATIO * subject_radius &&
            is_slab_behind_subject(scene, light_index, &slab_bounds, &subject_bounds))
            scene->caster_filter.excluded_items[scene->caster_filter.excluded_item_count++] =
                slabs.excluded_items[i];
        else
            box_add_box(&scene->caster_bounds, &slab_bounds);
    }
}
