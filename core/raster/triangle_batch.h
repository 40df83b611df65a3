// Updates the tile state for one SIMD vector of triangles: record IDs, depth ties, and the lists of visible
// triangles.
#pragma once

#include "raster/tile_state.h"

TINCT_INLINE unsigned find_back_facing_lanes(const DrawState *draw, unsigned clockwise_lanes) {
    return has_triangles(draw->item) ? clockwise_lanes ^ (draw->is_mirrored ? ALL_LANES : 0) : 0;
}

// Associates the next record IDs with `lanes`. `triangle_indices` has the index in the meshlet of each lane.
// Returns whether the triangles need the per-sample tie test, and if so sets `*tie_tolerance`.
TINCT_INLINE bool append_tie_batch(TileState *tile, const RasterState *state, const vec4 corners[3],
                                   vfloat doubled_area, DepthPlanes planes, const uint8_t *triangle_indices,
                                   unsigned lanes, vfloat *tie_tolerance) {
    DepthTies *ties = &tile->ties;
    if (!ties->entry)
        return false;
    const vfloat slope_sums = compute_depth_slopes(planes);
    TriangleBatch *batch = &ties->batches.items[ties->batches.count++];
    batch->entry = ties->entry;
    batch->first_record_id = get_next_record_id(tile);
    batch->record_stride = state->record_size * (uint32_t)sizeof(TinctQuad);
    batch->lanes = (uint16_t)lanes;
    batch->back_facing_lanes = (uint16_t)find_back_facing_lanes(
        tile->projected_meshlet.draw, get_mask_bits(compare_greater(doubled_area, vzero())));
    __builtin_memcpy(batch->triangle_indices, triangle_indices, LANES);
    __builtin_memcpy(batch->depth_slopes, &slope_sums, sizeof slope_sums);
    const bool has_capacity = has_plane_capacity(&ties->filter);
    if (!ties->has_overlapping_bounds && !ties->has_translucent_surfaces && !has_capacity)
        return false;
    *tie_tolerance = compute_batch_tolerance(ties, planes);
    bool can_tie = !has_capacity;
    if (has_capacity) {
        const FilterPlanes filter_planes = make_filter_planes(corners, doubled_area, planes, *tie_tolerance);
        can_tie = depth_ties_filter_batch(ties, &filter_planes);
    }
    ties->has_translucent_ties |= can_tie && ties->has_translucent_surfaces;
    return can_tie && ties->has_overlapping_bounds;
}

// Returns consecutive record IDs for the first `triangle_count` lanes.
TINCT_INLINE vint allocate_records(TileState *tile, const RasterState *state, int triangle_count) {
    const vuint record_ids =
        get_next_record_id(tile) + (vuint)lane_index() * (state->record_size * (uint32_t)sizeof(TinctQuad));
    tile->records.count += (size_t)triangle_count * state->record_size;
    return (vint)record_ids;
}

TINCT_INLINE void append_visible_lanes(VisibleTriangles *visible_triangles, unsigned lanes,
                                       const uint32_t *triangles, const uint32_t *record_ids) {
    const int first_index = visible_triangles->count;
    compress_lanes(visible_triangles->triangles + first_index, lanes, triangles);
    compress_lanes(visible_triangles->record_ids + first_index, lanes, record_ids);
    visible_triangles->count = first_index + count_lanes(lanes);
}

// Adds `visible_lanes` to the front faces or the back faces of `tile`.
TINCT_INLINE void append_visible_triangles(TileState *tile, unsigned visible_lanes, unsigned clockwise_lanes,
                                           const uint32_t *triangles, const uint32_t *record_ids) {
    const unsigned back_facing_lanes =
        visible_lanes & find_back_facing_lanes(tile->projected_meshlet.draw, clockwise_lanes);
    append_visible_lanes(&tile->front_faces, visible_lanes & ~back_facing_lanes, triangles, record_ids);
    if (back_facing_lanes)
        append_visible_lanes(&tile->back_faces, back_facing_lanes, triangles, record_ids);
}
