// Vertex adjacency for normal accumulation. Each SIMD lane gathers the faces of its own vertex in a fixed
// order, so no two threads add to one sum and the results are deterministic.
#pragma once

#include "geometry/mesh.h"

constexpr int SLICE_ROW_COUNT = 16;

// One list per row, in the sliced ELLPACK layout: the lists of SLICE_ROW_COUNT rows are interleaved, and
// padded with zeros to the maximum length in the slice.
typedef struct SlicedLists {
    uint32_t row_count;
    // Offsets into `entries`, followed by the end offset. nullptr if every row would list only itself.
    size_t *slice_offsets;
    uint32_t *entries;
} SlicedLists;

// Face normals are summed per vertex, those sums per wedge, and those per position. A wedge is the set of
// vertices that share a position and a normal, and so have no crease between them.
typedef enum AccumulationLevel {
    LEVEL_VERTICES,
    LEVEL_WEDGES,
    LEVEL_POSITIONS,
    LEVEL_COUNT
} AccumulationLevel;

// Four floats per row: an unnormalized direction, and the circular variance of its terms in [0, 1]. Row 0 is
// zero, for padding entries. A level without lists aliases the rows of the previous level.
typedef struct NormalSums {
    float *levels[LEVEL_COUNT];
} NormalSums;

typedef struct Adjacency {
    // For LEVEL_VERTICES, the two opposite corners of each incident triangle; otherwise, rows of the previous
    // level.
    SlicedLists lists[LEVEL_COUNT];
    uint32_t *wedge_of_vertex, *position_of_vertex; // row indices into NormalSums
    NormalSums rest_sums;                           // of the rest pose; filled by the caller
} Adjacency;

// adjacency_create and adjacency_allocate_sums allocate from `arena`.
Adjacency *adjacency_create(Mesh *mesh, Arena *arena, TinctError *error);
bool adjacency_allocate_sums(const Adjacency *adjacency, NormalSums *sums, Arena *arena);
