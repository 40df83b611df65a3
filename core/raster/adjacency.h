// Finds the visible triangles of a tile that share an edge, so that sample_merging.h can shade a pixel once
// across that edge.
//
// Two triangles are linked if they have the same draw and facing, and the same two mesh vertices. Every
// interpolated attribute is then continuous across the edge: a crease, a UV seam and a material border all
// have separate vertices on each side. Slot k of a record's first quad is the bitwise complement of the
// record ID of the triangle across edge k. Any other content of these slots is nonnegative as an int32_t.
#pragma once

#include "raster/simd.h"

constexpr int EDGE_TABLE_BITS = 10;

// A direct-mapped cache of directed edges. The key of an edge is the difference of two 64-bit hashes of a
// vertex index, a draw and a facing. An evicted edge is not linked, so its pixels are shaded twice.
typedef struct EdgeTable {
    bool is_initialized;                          // for the current band
    uint64_t reversed_keys[1 << EDGE_TABLE_BITS]; // 0 in an empty entry
    uint32_t slot_offsets[1 << EDGE_TABLE_BITS];  // the byte offset of each edge's slot among the records
} EdgeTable;

// One bit per triangle of a VisibleTriangles.
typedef unsigned __int128 TriangleSet;
static_assert(MESHLET_MAX_TRIANGLES <= 8 * sizeof(TriangleSet));

typedef struct TileState TileState;
typedef struct VisibleTriangles VisibleTriangles;

// Links the `triangle_set` of `faces`, whose records must be written, to each other and to the triangles of
// earlier calls in this band. `faces` belong to `tile->projected_meshlet`.
#define adjacency_link_triangles TINCT_ISA_NAME(adjacency_link_triangles)
void adjacency_link_triangles(TileState *tile, const VisibleTriangles *faces, TriangleSet triangle_set,
                              bool is_back_facing);
