#include "geometry/ring_edges.h"

// Up to this valence, comparing all pairs of edges is faster than hashing.
constexpr uint32_t MAX_COMPARED_CORNER_COUNT = 16;
// Added to a twin for each match, so that no match and several matches are both out of range.
constexpr uint32_t MATCH_INCREMENT = 1 << 8;

// Finds the incoming edge that matches each outgoing edge of `ring`, stores it in `twins`, and tests whether
// the matches form one cycle.
static bool match_closed_manifold(uint32_t *twins, const OneRing *ring) {
    const uint32_t corner_count = ring->corner_count;
    for (uint32_t i = 0; i < corner_count; i += 4) {
        Int4 next_positions;
        memcpy(&next_positions, ring->next_positions + i, sizeof next_positions);
        Int4 twin_lanes = (Int4){} - (int32_t)MATCH_INCREMENT;
        Int4 increments = (Int4){} + (int32_t)MATCH_INCREMENT + 1;
        for (uint32_t k = 0; k < corner_count; k++, increments += 2)
            twin_lanes += (next_positions == (int32_t)ring->previous_positions[k]) & increments;
        memcpy(twins + i, &twin_lanes, sizeof twin_lanes);
    }
    uint32_t corner_index = 0;
    for (uint32_t step_count = 1; step_count < corner_count; step_count++) {
        corner_index = twins[corner_index] / 2;
        if (corner_index - 1 >= corner_count - 1)
            return false;
    }
    return twins[corner_index] == 1;
}

static uint32_t get_opposite_position(const OneRing *ring, uint32_t half_edge_index) {
    return (half_edge_index % 2 == 0 ? ring->next_positions : ring->previous_positions)[half_edge_index / 2];
}

static bool is_degenerate_corner(const OneRing *ring, uint32_t corner_index) {
    const uint32_t next_position = ring->next_positions[corner_index];
    const uint32_t previous_position = ring->previous_positions[corner_index];
    return next_position == previous_position || next_position == ring->position ||
           previous_position == ring->position;
}

// Each slot of the hash table stores the latest half-edge to one position.
static void insert_half_edge(RingEdges *edges, const OneRing *ring, uint32_t half_edge_index) {
    uint32_t *slots = edges->hash_slots.items;
    const uint32_t opposite_position = get_opposite_position(ring, half_edge_index);
    // Seeding with the table's address prevents precomputed collisions, and does not affect the result.
    const uint64_t hash = (opposite_position ^ (uintptr_t)slots) * 0x9e3779b97f4a7c15ULL >> 32;
    size_t slot_index = hash * edges->hash_slots.count >> 32;
    while (slots[slot_index] != NO_INDEX &&
           get_opposite_position(ring, slots[slot_index]) != opposite_position)
        slot_index = slot_index + 1 == edges->hash_slots.count ? 0 : slot_index + 1;
    edges->predecessors.items[half_edge_index] = slots[slot_index];
    slots[slot_index] = half_edge_index;
}

static void collect_twins(RingEdges *edges) {
    const uint32_t *predecessors = edges->predecessors.items;
    for (size_t slot_index = 0; slot_index < edges->hash_slots.count; slot_index++) {
        const uint32_t half_edge_index = edges->hash_slots.items[slot_index];
        const uint32_t twin_index = half_edge_index == NO_INDEX ? NO_INDEX : predecessors[half_edge_index];
        if (twin_index == NO_INDEX || predecessors[twin_index] != NO_INDEX)
            continue;
        if (half_edge_index % 2 == 0)
            edges->twins.items[half_edge_index / 2] = twin_index;
        if (twin_index % 2 == 0)
            edges->twins.items[twin_index / 2] = half_edge_index;
    }
}

static bool match_edges_by_hashing(RingEdges *edges, const OneRing *ring) {
    const size_t half_edge_count = 2 * (size_t)ring->corner_count;
    const size_t slot_count = half_edge_count + half_edge_count / 2;
    if (!array_reserve(&edges->predecessors, half_edge_count) ||
        !array_reserve(&edges->hash_slots, slot_count))
        return false;
    edges->hash_slots.count = slot_count;
    memset(edges->hash_slots.items, UINT8_MAX, slot_count * sizeof(uint32_t));
    for (uint32_t half_edge_index = 0; half_edge_index < half_edge_count; half_edge_index++) {
        edges->twins.items[half_edge_index / 2] = edges->predecessors.items[half_edge_index] = NO_INDEX;
        if (!is_degenerate_corner(ring, half_edge_index / 2))
            insert_half_edge(edges, ring, half_edge_index);
    }
    collect_twins(edges);
    return true;
}

bool ring_edges_match(RingEdges *edges, const OneRing *ring) {
    if (!array_reserve(&edges->twins, (size_t)ring->corner_count + 3))
        return false;
    // A cycle of one or two corners can consist of a degenerate triangle.
    edges->is_closed_manifold = ring->corner_count >= 3 && ring->corner_count <= MAX_COMPARED_CORNER_COUNT &&
                                match_closed_manifold(edges->twins.items, ring);
    return edges->is_closed_manifold || match_edges_by_hashing(edges, ring);
}

void ring_edges_release(RingEdges *edges) {
    free(edges->twins.items);
    free(edges->predecessors.items);
    free(edges->hash_slots.items);
}
