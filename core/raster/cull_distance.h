// Discards the triangles of a displaced layer whose vertices all have a cull distance of 0 or less.
#pragma once

#include "raster/project.h"

static_assert(MESHLET_MAX_VERTICES == 64, "a uint64_t has one bit per vertex");

// Layer 0 is exempt because depth ties refer to its triangles by index. A shadow pass draws few layers, and
// its view is not the camera's.
static inline bool has_cull_distances(const RasterPass *pass, const TinctPlan *plan, int layer_index) {
    return plan->has_cull_distances && layer_index > 0 && pass->kind != RASTER_PASS_SHADOW;
}

// Returns one bit per vertex of the displaced `batch`, set if its cull distance is positive.
static inline uint64_t find_retained_vertices(const TinctBatch *batch) {
    uint64_t vertex_bits = 0;
    TINCT_FOR_LANES(i, batch) {
        vertex_bits |= (uint64_t)lane_bits(load(batch->cull_distance, i) > 0.0F) << i;
    }
    return vertex_bits;
}

// Removes from `projected_meshlet->triangles` the triangles that have none of its `retained_vertices`.
static inline void discard_culled_triangles(ProjectedMeshlet *projected_meshlet) {
    const uint64_t vertex_bits = projected_meshlet->retained_vertices;
    if ((~vertex_bits << (MESHLET_MAX_VERTICES - projected_meshlet->meshlet->vertex_count)) == 0)
        return;
    size_t retained_count = 0;
    for (int i = 0, triangle_count = projected_meshlet->triangle_count; i < triangle_count; i++) {
        const uint32_t triangle = projected_meshlet->retained_triangles[retained_count] =
            projected_meshlet->triangles[i];
        retained_count += (vertex_bits >> (triangle & 63) | vertex_bits >> (triangle >> CORNER_BITS & 63) |
                           vertex_bits >> (triangle >> 2 * CORNER_BITS & 63)) &
                          1;
    }
    projected_meshlet->triangles = projected_meshlet->retained_triangles;
    projected_meshlet->triangle_count = (int)retained_count;
}
