#include "raster/depth_ties.h"

#include <string.h>

constexpr int MAX_TIES_PER_SAMPLE = 8; // on average over a tile
// Translucent fragments are reordered among the nearest MAX_REORDERED_LAYERS layers, and up to
// MAX_REORDERED_DISTANCE pixels in depth. That distance is the tolerance of a surface that is viewed 3
// degrees from edge-on.
constexpr uint32_t MAX_REORDERED_LAYERS = 8;
constexpr float MAX_REORDERED_DISTANCE = 0.125F;
// The number of mantissa bits removed from an area by rounding, so that rounding errors do not order
// patches of equal area.
constexpr int DISCARDED_AREA_BITS = 43;

// ---- Bands and entries ----

// Additional layers of a plan, such as outlines and fur shells, use only the depth test.
static bool can_entry_tie(const RasterContext *context, const BinEntry *entry) {
    return entry->layer_index == 0 && entry->blend != TINCT_BLEND_SOFT &&
           !context->draws[entry->draw_index].item->is_backdrop;
}

// Returns whether one triangle of `item` can be shaded differently from a coplanar triangle.
static bool has_distinct_patches(const DrawItem *item) {
    return item->submesh->meshlets->can_patches_overlap &&
           (item->submesh->has_colors || item->program->texture.texture);
}

static bool can_entries_tie(const RasterContext *context, const BinEntry *first_entry,
                            const BinEntry *second_entry) {
    return first_entry->draw_index != second_entry->draw_index ||
           has_distinct_patches(context->draws[second_entry->draw_index].item);
}

static bool has_tie_candidates(const RasterContext *context, const SortedBin *bin) {
    // Without records, ties cannot change the result.
    if (context->pass->kind != RASTER_PASS_COLOR && !context->framebuffer.node_id.data &&
        !context->needs_normals)
        return false;
    const BinEntry *first_entry = nullptr;
    for (size_t i = 0; i < bin->keys.count; i++) {
        const BinEntry *entry = get_sorted_entry(bin, context, i);
        if (!can_entry_tie(context, entry))
            continue;
        first_entry = first_entry ? first_entry : entry;
        if (can_entries_tie(context, first_entry, entry))
            return true;
    }
    return false;
}

void depth_ties_begin_band(DepthTies *ties, const RasterContext *context, const SortedBin *bin) {
    ties->is_enabled = has_tie_candidates(context, bin);
    ties->context = context;
    ties->batches.count = 0;
    ties->max_position_error = 0;
    ties->remaining_tie_count = MAX_TIES_PER_SAMPLE * TILE_SIZE * TILE_SIZE * context->sample_count;
    ties->entry = ties->first_translucent_entry = nullptr;
    ties->has_opaque_entry = ties->has_translucent_surfaces = ties->has_translucent_ties = false;
    ties->is_cache_valid = false;
    tie_filter_reset(&ties->filter, bin->keys.count);
}

// Returns whether the bounds of `entry` may intersect the bounds of an opaque surface that `entry` can tie
// with.
static bool add_entry_bounds(DepthTies *ties, const BinEntry *entry, float culling_depth) {
    if (entry->blend == TINCT_BLEND_OPAQUE) {
        ties->has_opaque_entry = true;
        return tie_filter_add_entry(&ties->filter, entry, culling_depth) ||
               can_entries_tie(ties->context, entry, entry);
    }
    if (!ties->first_translucent_entry)
        ties->first_translucent_entry = entry;
    ties->has_translucent_surfaces |= can_entries_tie(ties->context, ties->first_translucent_entry, entry);
    return ties->has_opaque_entry;
}

bool depth_ties_begin_entry(DepthTies *ties, const BinEntry *entry, float culling_depth) {
    ties->is_enabled &= ties->remaining_tie_count >= 0;
    ties->entry = ties->is_enabled && can_entry_tie(ties->context, entry) ? entry : nullptr;
    if (!ties->entry)
        return true;
    ties->has_overlapping_bounds = add_entry_bounds(ties, entry, culling_depth);
    ties->max_position_error =
        MAX(ties->max_position_error, ties->context->draws[entry->draw_index].position_error);
    // Each clipped triangle is a batch of its own.
    const size_t batch_count = ties->batches.count + MESHLET_MAX_TRIANGLES + MESHLET_MAX_TRIANGLES / LANES;
    ties->peak_batch_count = MAX(ties->peak_batch_count, batch_count);
    return array_reserve(&ties->batches, batch_count);
}

// Returns the index of the triangle in `lane` of `batch` within its MeshletList.
static uint32_t get_triangle_index(const TriangleBatch *batch, int lane) {
    return batch->entry->meshlet->first_triangle + batch->triangle_indices[lane];
}

static_assert(MAX_PATCHED_TRIANGLES < 1 << 15);

// Identifies the draw of `batch`, by the index of its first batch, and the patch in `lane` if the draw's
// patches can be shaded differently.
static uint32_t compute_surface_id(const DepthTies *ties, const TriangleBatch *batch, int lane) {
    const TriangleBatch *first_batch = ties->batches.items;
    while (first_batch->entry->draw_index != batch->entry->draw_index)
        first_batch++;
    const DrawItem *item = ties->context->draws[batch->entry->draw_index].item;
    const uint32_t patch_ordinal =
        has_distinct_patches(item) ? item->submesh->meshlets->patches[get_triangle_index(batch, lane)].ordinal
                                   : 0;
    return (uint32_t)(first_batch - ties->batches.items) << 15 | patch_ordinal;
}

bool depth_ties_filter_batch(DepthTies *ties, const FilterPlanes *planes) {
    const TriangleBatch *batch = &ties->batches.items[ties->batches.count - 1];
    bool can_tie = false;
    for (unsigned lanes = batch->lanes; lanes && has_plane_capacity(&ties->filter); lanes &= lanes - 1) {
        const int lane = find_first_lane(lanes);
        can_tie |=
            tie_filter_add_triangle(&ties->filter, planes, lane, compute_surface_id(ties, batch, lane));
    }
    return can_tie;
}

// ---- Priorities ----

// Binary search for the last batch that starts at or before `record_id`, or else the first batch.
static const TriangleBatch *find_batch(const DepthTies *ties, uint32_t record_id) {
    const TriangleBatch *batch = ties->batches.items;
    for (size_t batch_count = ties->batches.count; batch_count > 1; batch_count -= batch_count / 2)
        batch += batch[batch_count / 2].first_record_id <= record_id ? batch_count / 2 : 0;
    return batch;
}

// Returns the lane of `record_id` in `batch`, or -1 if `batch` does not contain that record.
static int find_record_lane(const TriangleBatch *batch, uint32_t record_id) {
    uint32_t lane_record_id = batch->first_record_id;
    for (unsigned lanes = batch->lanes; lanes; lanes &= lanes - 1, lane_record_id += batch->record_stride)
        if (lane_record_id == record_id)
            return find_first_lane(lanes);
    return -1;
}

// Returns the factor by which the transform of `item` scales areas in the plane of `triangle` of `meshlet`.
static double compute_area_scale(const DrawItem *item, const Meshlet *meshlet, uint32_t triangle) {
    Vector corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] =
            vector_load_floats(item->mesh->positions +
                               3 * (size_t)meshlet->vertices[triangle >> (CORNER_BITS * k) & CORNER_MASK]);
    const Vector normal = vector_normalize(
        vector_cross(vector_subtract(corners[1], corners[0]), vector_subtract(corners[2], corners[0])));
    const Affine cofactors = affine_compute_cofactors(&item->world_from_mesh);
    return vector_compute_length(affine_transform_direction(&cofactors, normal));
}

// Returns 21 bits that are monotonic in `area`.
static uint32_t quantize_area(double area) {
    uint64_t area_bits = 0;
    memcpy(&area_bits, &area, sizeof area_bits);
    return (uint32_t)((area_bits + (1ULL << (DISCARDED_AREA_BITS - 1))) >> DISCARDED_AREA_BITS);
}

static TieCandidate make_tie_candidate(const DepthTies *ties, const TriangleBatch *batch, int lane) {
    const BinEntry *entry = batch->entry;
    const DrawState *draw = &ties->context->draws[entry->draw_index];
    const MeshletList *meshlets = draw->item->submesh->meshlets;
    const uint32_t triangle_index = get_triangle_index(batch, lane);
    const SurfacePatch patch =
        meshlets->patches ? meshlets->patches[triangle_index] : (SurfacePatch){.area = meshlets->area};
    const double area =
        patch.area * compute_area_scale(draw->item, entry->meshlet, meshlets->triangles[triangle_index]);
    const uint32_t is_back_facing = batch->back_facing_lanes >> lane & 1;
    return (TieCandidate){.depth_slope = batch->depth_slopes[lane],
                          .position_error = draw->position_error,
                          .priority_key = (1 + is_back_facing) << 30 | quantize_area(area) << 1 |
                                          (entry->blend == TINCT_BLEND_OPAQUE),
                          .submission_order = (uint64_t)entry->draw_index << 32 | patch.ordinal};
}

static TieCandidate get_tie_candidate(DepthTies *ties, uint32_t record_id) {
    TieCandidate *cache_entry = &ties->cache[record_id * 0x9e3779b1U >> (32 - TIE_CACHE_BITS)];
    if (cache_entry->record_id != record_id) {
        const TriangleBatch *batch = find_batch(ties, record_id);
        const int lane = ties->batches.count > 0 ? find_record_lane(batch, record_id) : -1;
        *cache_entry = lane >= 0 ? make_tie_candidate(ties, batch, lane) : (TieCandidate){};
        cache_entry->record_id = record_id;
    }
    return *cache_entry;
}

// Returns a negative value if `first_candidate` has priority, a positive value if `second_candidate` has
// priority, and 0 if the depth test applies.
static int compare_priorities(const TieCandidate *first_candidate, const TieCandidate *second_candidate) {
    if (!first_candidate->priority_key || !second_candidate->priority_key)
        return 0;
    if (first_candidate->priority_key != second_candidate->priority_key)
        return first_candidate->priority_key < second_candidate->priority_key ? -1 : 1;
    return (first_candidate->submission_order > second_candidate->submission_order) -
           (first_candidate->submission_order < second_candidate->submission_order);
}

// ---- Ties ----

TINCT_INLINE unsigned find_record_lanes(const FragmentLayer *layer, int lane) {
    return get_mask_bits(compare_equal(layer->record_ids, splat_int(layer->record_ids[lane])));
}

unsigned depth_ties_resolve_lanes(DepthTies *ties, const FragmentLayer *first_layer,
                                  const FragmentLayer *second_layer, unsigned lanes,
                                  unsigned first_in_front_lanes) {
    lanes &= get_mask_bits(compare_greater(second_layer->depth, vzero()));
    if (!ties->is_cache_valid)
        memset(ties->cache, 0, sizeof ties->cache);
    ties->is_cache_valid = true;
    while (lanes && ties->remaining_tie_count >= 0) {
        const int lane = find_first_lane(lanes);
        const unsigned pair_lanes =
            lanes & find_record_lanes(first_layer, lane) & find_record_lanes(second_layer, lane);
        lanes &= ~pair_lanes;
        ties->remaining_tie_count -= count_lanes(pair_lanes);
        const TieCandidate first_candidate = get_tie_candidate(ties, (uint32_t)first_layer->record_ids[lane]);
        const TieCandidate second_candidate =
            get_tie_candidate(ties, (uint32_t)second_layer->record_ids[lane]);
        // Coplanar triangles have equal slopes. With the minimum slope, an edge-on triangle has no large
        // tolerance.
        const vfloat tolerance =
            compute_tie_tolerance(&ties->context->viewport, first_layer->depth,
                                  splat(MIN(first_candidate.depth_slope, second_candidate.depth_slope)),
                                  first_candidate.position_error + second_candidate.position_error);
        const unsigned tied_lanes =
            pair_lanes &
            get_mask_bits(compare_greater(tolerance, vabs(first_layer->depth - second_layer->depth)));
        const int priority_order = compare_priorities(&first_candidate, &second_candidate);
        first_in_front_lanes = priority_order < 0   ? first_in_front_lanes | tied_lanes
                               : priority_order > 0 ? first_in_front_lanes & ~tied_lanes
                                                    : first_in_front_lanes;
    }
    return first_in_front_lanes;
}

// One step of an insertion sort: moves the record IDs of `layer` forward past the tied fragments of lower
// priority. `min_depth_ratio` is the lowest quotient of two depths that can tie.
TINCT_INLINE void insert_tied_fragments(DepthTies *ties, FragmentLayer *layer,
                                        const FragmentLayer *first_layer, size_t layer_stride,
                                        float min_depth_ratio) {
    for (unsigned lanes = ALL_LANES; layer > first_layer; layer -= layer_stride) {
        FragmentLayer *previous_layer = layer - layer_stride;
        lanes &= get_mask_bits(compare_greater(layer->depth, previous_layer->depth * min_depth_ratio));
        lanes = lanes ? depth_ties_resolve_lanes(ties, layer, previous_layer, lanes, 0) : 0;
        if (!lanes)
            return;
        const vint record_ids = layer->record_ids;
        layer->record_ids = select_int_lanes(make_lane_mask(lanes), previous_layer->record_ids, record_ids);
        previous_layer->record_ids =
            select_int_lanes(make_lane_mask(lanes), record_ids, previous_layer->record_ids);
    }
}

// Orthographic depth is about 0.5 throughout the scene, and in perspective a pixel's size is proportional to
// the distance.
float depth_ties_compute_min_depth_ratio(const DepthTies *ties) {
    if (!ties->is_enabled || !ties->has_translucent_ties)
        return 1;
    const RasterContext *context = ties->context;
    const Viewport *viewport = &context->viewport;
    const double depth_per_pixel =
        (context->view.orthographic ? 2 * viewport->depth_scale : 1) / viewport->focal_length;
    return (float)fmax(1 - MAX_REORDERED_DISTANCE * depth_per_pixel - 1e-5, 0.5);
}

void depth_ties_sort_strip(DepthTies *ties, ABuffer *buffer, int first_block, uint32_t layer_count) {
    const float min_depth_ratio = depth_ties_compute_min_depth_ratio(ties);
    if (min_depth_ratio == 1)
        return;
    const size_t layer_stride = buffer->layer_stride;
    const size_t slot_count = (size_t)BLOCKS_PER_STRIP * (size_t)buffer->sample_count;
    FragmentLayer *first_layer = a_buffer_get_layer(buffer, 1, first_block);
    for (size_t layer_index = 1; layer_index < MIN(layer_count, MAX_REORDERED_LAYERS); layer_index++) {
        FragmentLayer *layer = first_layer + layer_index * layer_stride;
        LaneMask candidate_lanes = make_lane_mask(0);
        for (size_t slot = 0; slot < slot_count; slot++)
            candidate_lanes |=
                compare_greater(layer[slot].depth, (layer - layer_stride)[slot].depth * min_depth_ratio);
        for (size_t slot = 0; get_mask_bits(candidate_lanes) && slot < slot_count; slot++)
            insert_tied_fragments(ties, layer + slot, first_layer + slot, layer_stride, min_depth_ratio);
    }
}
