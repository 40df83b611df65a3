// The screen-space polygon edges near a tile, for TINCT_IN_EDGE_DISTANCE.
//
// The nearest edge of a polygon need not belong to the fragment's triangle: a triangulation has slivers along
// its boundary, and triangles that touch the boundary only at a vertex. An edge of another triangle applies
// to a fragment if the edge is in the plane of the fragment's triangle.
#pragma once

#include "raster/block.h"

constexpr int EDGE_CELL_SIZE = 8; // in pixels
constexpr int EDGE_CELLS_PER_ROW = TILE_SIZE / EDGE_CELL_SIZE;
// Edges beyond either capacity are omitted. Bin entries are added front to back.
constexpr int MAX_POLYGON_EDGES = 4096;
constexpr int MAX_EDGE_CELL_NODES = 16384;

// x and y are in pixels of the tile. z is the planar depth; see get_planar_depth.
typedef struct PolygonEdge {
    float start[3], direction[3];
    float inverse_squared_length; // of x and y
} PolygonEdge;

typedef struct EdgeCellNode {
    uint16_t edge_index, next_node_index; // node 0 ends a list
} EdgeCellNode;

// A uniform grid, in which each cell lists the edges within `search_radius`.
typedef struct PolygonEdges {
    int edge_count, node_count;
    float search_radius; // in pixels
    uint16_t cell_heads[EDGE_CELLS_PER_ROW][EDGE_CELLS_PER_ROW];
    PolygonEdge edges[MAX_POLYGON_EDGES];
    EdgeCellNode nodes[MAX_EDGE_CELL_NODES];
} PolygonEdges;

typedef struct TileState TileState;

// Adds the edges of `tile->projected_meshlet` that bound a polygon of several triangles.
#define polygon_edges_add_meshlet TINCT_ISA_NAME(polygon_edges_add_meshlet)
void polygon_edges_add_meshlet(TileState *tile);

// Returns the minimum of `distance` and the distances from `points`, which are in one block, to the edges in
// `depth_plane`: the x gradient, y gradient and origin value of the planar depth. `grid` must have an edge.
#define polygon_edges_reduce_distance TINCT_ISA_NAME(polygon_edges_reduce_distance)
vfloat polygon_edges_reduce_distance(const PolygonEdges *grid, vec2 points, vec3 depth_plane,
                                     vfloat distance);

// Returns a function of depth that is linear in screen space: the depth if `is_orthographic`, else 1 / w.
TINCT_INLINE vfloat get_planar_depth(vec4 screen_position, bool is_orthographic) {
    return is_orthographic ? screen_position.z : screen_position.w;
}
