// Fragment merging (Fatahalian et al., "Reducing shading on GPUs using quad-fragment merging"), per pixel.
// The samples of triangles that adjacency.h has linked use the record of the pixel's primary triangle, and
// are therefore shaded as one fragment. Coverage and depth do not change.
#pragma once

#include "raster/tile_state.h"

// The primary triangle covers the pixel center if any triangle covers two opposite samples.
TINCT_INLINE vint select_primary_ids(const vint record_ids[MAX_SAMPLES]) {
    return select_int_lanes(compare_equal(record_ids[1], record_ids[2]), record_ids[1], record_ids[0]);
}

// The record IDs of each lane's triangle, and of the three triangles that are linked to it.
typedef struct TriangleNeighborhood {
    vint record_ids[4];
} TriangleNeighborhood;

// A missing link yields a negative ID.
TINCT_INLINE TriangleNeighborhood gather_neighborhood(const TileState *tile, const TinctIndices *record_ids) {
    const vec4 links = gather4_at(tile->records.items, record_ids->lanes, 1);
    return (TriangleNeighborhood){{record_ids->vector, ~(vint)links.x, ~(vint)links.y, ~(vint)links.z}};
}

TINCT_INLINE LaneMask find_neighborhood_members(const TriangleNeighborhood *neighborhood, vint record_ids) {
    return (compare_equal(neighborhood->record_ids[0], record_ids) |
            compare_equal(neighborhood->record_ids[1], record_ids)) |
           (compare_equal(neighborhood->record_ids[2], record_ids) |
            compare_equal(neighborhood->record_ids[3], record_ids));
}

// Returns whether all `record_ids` of a fully covered block are equal or linked to `primary_ids`.
TINCT_INLINE bool can_merge_whole_block(const TileState *tile, const IntLanes record_ids[MAX_SAMPLES],
                                        const TinctIndices *primary_ids) {
    const TriangleNeighborhood neighborhood = gather_neighborhood(tile, primary_ids);
    LaneMask is_merged = make_lane_mask(ALL_LANES);
    UNROLLED
    for (int sample = 0; sample < MAX_SAMPLES; sample++)
        is_merged &= find_neighborhood_members(&neighborhood, record_ids[sample].vector);
    return get_mask_bits(is_merged) == ALL_LANES;
}

// Replaces with `primary_ids` the `record_ids` of a fully covered block that are linked to `primary_ids`.
TINCT_INLINE void merge_block_samples(const TileState *tile, IntLanes record_ids[MAX_SAMPLES],
                                      const TinctIndices *primary_ids) {
    const TriangleNeighborhood neighborhood = gather_neighborhood(tile, primary_ids);
    UNROLLED
    for (int sample = 0; sample < MAX_SAMPLES; sample++)
        record_ids[sample].vector =
            select_int_lanes(find_neighborhood_members(&neighborhood, record_ids[sample].vector),
                             primary_ids->vector, record_ids[sample].vector);
}
