// A reference implementation of the edge adjacency of a mesh, by sorting all edges.
#pragma once

#include "geometry/topology.h"

static inline int compare_edge_keys(const void *left_key, const void *right_key) {
    return (*(const uint64_t *)left_key > *(const uint64_t *)right_key) -
           (*(const uint64_t *)left_key < *(const uint64_t *)right_key);
}

// The number of half-edges whose two positions are not connected by exactly one other half-edge. `mesh` must
// consist of triangles.
static inline size_t count_boundary_edges(const Mesh *mesh) {
    uint32_t *weld_indices = weld_positions(mesh->positions, mesh->vertex_count, nullptr);
    uint64_t *edge_keys = allocate_zeroed(mesh->index_count, sizeof *edge_keys);
    for (uint32_t corner_index = 0; corner_index < mesh->index_count; corner_index++) {
        const uint64_t start_vertex = weld_indices[mesh->indices[corner_index]];
        const uint64_t end_vertex = weld_indices[mesh->indices[get_next_corner(corner_index)]];
        edge_keys[corner_index] = MIN(start_vertex, end_vertex) << 32 | MAX(start_vertex, end_vertex);
    }
    qsort(edge_keys, mesh->index_count, sizeof *edge_keys, compare_edge_keys);
    size_t boundary_edge_count = 0;
    for (size_t run_begin = 0, run_end = 0; run_begin < mesh->index_count; run_begin = run_end) {
        while (run_end < mesh->index_count && edge_keys[run_end] == edge_keys[run_begin])
            run_end++;
        boundary_edge_count += run_end - run_begin == 2 ? 0 : run_end - run_begin;
    }
    free(edge_keys);
    free(weld_indices);
    return boundary_edge_count;
}
