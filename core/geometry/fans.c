#include "geometry/fans.h"

// A half-edge of a non-manifold edge is compared with at most this many preceding half-edges.
constexpr int MAX_PREDECESSOR_COUNT = 3;
// The number of preceding corners that are searched for a copy of the same vertex in the same fan. A missed
// match creates a redundant copy.
constexpr uint32_t MAX_COPY_SEARCH_LENGTH = 16;

// Whether `left_corner` and `right_corner` have the same nonzero group. Group 0 is not smoothed.
static bool is_same_smoothing_group(const uint32_t *smoothing_groups, uint32_t left_corner,
                                    uint32_t right_corner) {
    return smoothing_groups[left_corner / 3] != 0 &&
           smoothing_groups[left_corner / 3] == smoothing_groups[right_corner / 3];
}

// Whether `ring` has one vertex without an imported normal, and one nonzero smoothing group.
static bool is_uniform_ring(const Topology *topology, const OneRing *ring) {
    const uint32_t *indices = topology->mesh->indices;
    const uint32_t *smoothing_groups = topology->options->smoothing_groups;
    bool is_uniform = topology->copy_counts[ring->position] == 0;
    for (uint32_t i = 0; topology->lists.weld_indices && i < ring->corner_count; i++)
        is_uniform &= indices[ring->corners[i]] == ring->position;
    for (uint32_t i = 0; smoothing_groups && i < ring->corner_count; i++)
        is_uniform &= is_same_smoothing_group(smoothing_groups, ring->corners[0], ring->corners[i]);
    return is_uniform;
}

static void generate_single_normal(const Topology *topology, const OneRing *ring) {
    Float4 normal_sum = {};
    for (uint32_t i = 0; i < ring->corner_count; i++)
        normal_sum += ring->weighted_normals[i];
    vector_store_floats(normalize_normal_sum(normal_sum),
                        topology->mesh->normals + 3 * (size_t)ring->position);
    topology->copy_counts[ring->position] = 1;
    for (uint32_t i = 0; topology->fan_roots && i < ring->corner_count; i++)
        topology->fan_roots[ring->corners[i]] = ring->corners[0];
}

static uint32_t find_fan_root(FanCorner *corners, uint32_t corner_index) {
    while (corners[corner_index].parent != corner_index)
        corner_index = corners[corner_index].parent = corners[corners[corner_index].parent].parent;
    return corner_index;
}

// Merges the fans of the corners `left_index` and `right_index`, whose triangles share an edge, unless the
// edge is a crease.
static inline void merge_smooth_fans(const FanBuilder *builder, const OneRing *ring, uint32_t left_index,
                                     uint32_t right_index) {
    FanCorner *corners = builder->corners.items;
    const uint32_t *smoothing_groups = builder->topology->options->smoothing_groups;
    if (ring_compute_squared_normal_distance(ring, left_index, right_index) >=
            builder->squared_crease_distance ||
        corners[left_index].parent == NO_INDEX || corners[right_index].parent == NO_INDEX ||
        (smoothing_groups &&
         !is_same_smoothing_group(smoothing_groups, ring->corners[left_index], ring->corners[right_index])))
        return;
    const uint32_t left_root = find_fan_root(corners, left_index);
    const uint32_t right_root = find_fan_root(corners, right_index);
    corners[MAX(left_root, right_root)].parent = MIN(left_root, right_root);
}

static void find_fans(const FanBuilder *builder, const OneRing *ring, const RingEdges *edges) {
    const Topology *topology = builder->topology;
    for (uint32_t i = 0; i < ring->corner_count; i++) {
        const uint32_t vertex = topology->mesh->indices[ring->corners[i]];
        builder->corners.items[i] =
            (FanCorner){.parent = topology->copy_counts[vertex] == 0 ? i : NO_INDEX, .vertex = vertex};
    }
    for (uint32_t i = 0; edges->is_closed_manifold && i < ring->corner_count; i++)
        merge_smooth_fans(builder, ring, i, edges->twins.items[i] / 2);
    for (uint32_t half_edge_index = 0; !edges->is_closed_manifold && half_edge_index < 2 * ring->corner_count;
         half_edge_index++) {
        uint32_t predecessor_index = edges->predecessors.items[half_edge_index];
        for (int k = 0; k < MAX_PREDECESSOR_COUNT && predecessor_index != NO_INDEX; k++) {
            merge_smooth_fans(builder, ring, half_edge_index / 2, predecessor_index / 2);
            predecessor_index = edges->predecessors.items[predecessor_index];
        }
    }
}

// Sums the weighted normals of `ring` at each fan's root, and sets each parent in `corners` to its root.
static void sum_fan_normals(FanCorner *corners, const OneRing *ring) {
    for (uint32_t i = 0; i < ring->corner_count; i++) {
        if (corners[i].parent == NO_INDEX)
            continue;
        corners[i].parent = corners[corners[i].parent].parent;
        corners[corners[i].parent].normal_sum += ring->weighted_normals[i];
    }
}

// Returns an earlier corner with the same fan and vertex as `corner_index`, or nullptr.
static const FanCorner *find_equal_corner(const FanCorner *corners, uint32_t corner_index) {
    const FanCorner *corner = &corners[corner_index];
    if (corners[corner->parent].vertex == corner->vertex)
        return corner->parent == corner_index ? nullptr : &corners[corner->parent];
    for (uint32_t search_distance = 1; search_distance <= MIN(corner_index, MAX_COPY_SEARCH_LENGTH);
         search_distance++)
        if ((corner - search_distance)->parent == corner->parent &&
            (corner - search_distance)->vertex == corner->vertex)
            return corner - search_distance;
    return nullptr;
}

// Returns false if allocation fails.
static bool assign_vertex_copy(const FanBuilder *builder, uint32_t corner_index) {
    FanCorner *corner = &builder->corners.items[corner_index];
    const FanCorner *equal_corner = find_equal_corner(builder->corners.items, corner_index);
    corner->copy_index =
        equal_corner ? equal_corner->copy_index : builder->topology->copy_counts[corner->vertex]++;
    if (equal_corner)
        return true;
    VertexCopy vertex_copy = {corner->vertex, .copy_index = corner->copy_index};
    vector_store_floats(normalize_normal_sum(builder->corners.items[corner->parent].normal_sum),
                        corner->copy_index > 0
                            ? vertex_copy.normal
                            : builder->topology->mesh->normals + 3 * (size_t)corner->vertex);
    return corner->copy_index == 0 || array_push(&builder->range->vertex_copies, vertex_copy);
}

static bool generate_fan_normals(FanBuilder *builder, const OneRing *ring, const RingEdges *edges) {
    const Topology *topology = builder->topology;
    if (!array_reserve(&builder->corners, ring->corner_count))
        return false;
    find_fans(builder, ring, edges);
    sum_fan_normals(builder->corners.items, ring);
    for (uint32_t i = 0; i < ring->corner_count; i++) {
        const FanCorner *corner = &builder->corners.items[i];
        if (corner->parent != NO_INDEX && !assign_vertex_copy(builder, i))
            return false;
        if (corner->copy_index > 0) {
            topology->corner_flags[ring->corners[i]] |= CORNER_HAS_COPY;
            topology->copy_indices[ring->corners[i]] = corner->copy_index;
        }
        if (topology->fan_roots)
            topology->fan_roots[ring->corners[i]] =
                ring->corners[corner->parent == NO_INDEX ? i : corner->parent];
    }
    return true;
}

bool fans_generate_normals(FanBuilder *builder, const OneRing *ring, const RingEdges *edges,
                           uint32_t crease_count) {
    // A single crease does not disconnect a cycle.
    if (!edges->is_closed_manifold || crease_count > 1 || !is_uniform_ring(builder->topology, ring))
        return generate_fan_normals(builder, ring, edges);
    generate_single_normal(builder->topology, ring);
    return true;
}
