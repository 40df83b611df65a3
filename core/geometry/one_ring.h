// The one-ring of a position: the triangle corners at that position, with the normals of their triangles.
#pragma once

#include "geometry/float4.h"
#include "geometry/topology.h"

// Each array has an element for each corner. `next_positions` is followed by at least three readable
// elements.
typedef struct OneRing {
    uint32_t position, corner_count;
    const uint32_t *corners; // ascending
    // The positions at the opposite endpoints of the outgoing and the incoming edge.
    const uint32_t *next_positions, *previous_positions;
    // A unit vector with lane 3 zero; (0, 0, 0, 1) for a triangle without area, which is then perpendicular
    // to all other triangles.
    const Float4 *face_normals;
    // Lanes 0 to 2 are the face normal times the area and the corner's angle, and lane 3 is the area. The
    // unit of area is constant for a mesh.
    const Float4 *weighted_normals;
} OneRing;

constexpr uint32_t MAX_BATCH_RING_COUNT = 32;

// The one-rings of several positions, whose corners are processed together. The zero value is an empty batch.
typedef struct RingBatch {
    uint32_t ring_count;
    uint32_t positions[MAX_BATCH_RING_COUNT];
    uint32_t ring_offsets[MAX_BATCH_RING_COUNT + 1];
    ARRAY(uint32_t) corners;
    ARRAY(uint32_t) next_positions;
    ARRAY(uint32_t) previous_positions;
    ARRAY(Float4) face_normals;
    ARRAY(Float4) weighted_normals;
} RingBatch;

// Loads up to MAX_BATCH_RING_COUNT positions, from `first_position` in increments of `position_step`, below
// `end_position`. Positions without corners are omitted. Returns false if allocation fails.
[[nodiscard]] bool ring_batch_load(RingBatch *batch, const Mesh *mesh, const CornerLists *lists,
                                   size_t first_position, size_t end_position, size_t position_step);
void ring_batch_release(RingBatch *batch);

static inline OneRing ring_batch_get_ring(const RingBatch *batch, uint32_t ring_index) {
    const uint32_t first_slot = batch->ring_offsets[ring_index];
    return (OneRing){batch->positions[ring_index],
                     batch->ring_offsets[ring_index + 1] - first_slot,
                     batch->corners.items + first_slot,
                     batch->next_positions.items + first_slot,
                     batch->previous_positions.items + first_slot,
                     batch->face_normals.items + first_slot,
                     batch->weighted_normals.items + first_slot};
}

// The squared distance between the face normals `left_index` and `right_index` of `ring`: 2 - 2 cos(dihedral
// angle).
static inline float ring_compute_squared_normal_distance(const OneRing *ring, uint32_t left_index,
                                                         uint32_t right_index) {
    const Float4 difference = ring->face_normals[left_index] - ring->face_normals[right_index];
    return float4_sum_lanes(difference * difference);
}

// The sum of OneRing.weighted_normals over the list of `position_index`, in list order. Allocates no memory.
Float4 corner_lists_sum_normals(const CornerLists *lists, const Mesh *mesh, size_t position_index);

static inline Vector normalize_normal_sum(Float4 normal_sum) {
    return normalize_or_unit_z((Vector){normal_sum[0], normal_sum[1], normal_sum[2]});
}
