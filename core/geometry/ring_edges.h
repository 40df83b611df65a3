// Matches the edges of a one-ring that connect the same two positions.
//
// Half-edge 2i is the outgoing edge of the ring's corner i, and half-edge 2i + 1 is the incoming edge.
#pragma once

#include "geometry/one_ring.h"

// The zero value is empty. The arrays are reused between rings.
typedef struct RingEdges {
    // Whether the triangles form one consistently wound cycle around the position.
    bool is_closed_manifold;
    // For each corner, the twin of the outgoing edge, or NO_INDEX unless exactly two triangles share the
    // edge.
    ARRAY(uint32_t) twins;
    // For each half-edge, the preceding half-edge between the same positions, or NO_INDEX. Unset if
    // `is_closed_manifold`.
    ARRAY(uint32_t) predecessors;
    ARRAY(uint32_t) hash_slots;
} RingEdges;

// A triangle of `ring` with two coincident corners matches no edge, so that its neighbors are adjacent.
// Returns false if allocation fails.
[[nodiscard]] bool ring_edges_match(RingEdges *edges, const OneRing *ring);
void ring_edges_release(RingEdges *edges);
