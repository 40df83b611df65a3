// Splits the triangles of a SourceMesh into subtriangles at edge midpoints, which adjacent triangles share.
#pragma once

#include "import/3mf/surface.h"
#include "import/polygons.h"

typedef struct SubtriangleCorner {
    uint32_t vertex;
    float weights[3]; // barycentric, in the source triangle
} SubtriangleCorner;

// A part of a source triangle, with its winding.
typedef struct Subtriangle {
    SubtriangleCorner corners[3];
    uint32_t triangle_index;
    uint32_t filament; // the painted filament, from 1; 0 if unpainted
} Subtriangle;

// A split edge, in the linked lists of both endpoints. A link is an edge index plus 1; 0 ends a list.
typedef struct SplitEdge {
    uint32_t endpoints[2];
    uint32_t next_links[2];
} SplitEdge;

typedef struct Subdivision {
    ModelReader *model;
    Polygons *polygons;  // has the source's positions, and then the midpoint of each split edge
    Indices first_links; // per position; empty until an edge is split
    ARRAY(SplitEdge) edges;
    ARRAY(Subtriangle)
    subtriangles; // sorted by triangle_index; a triangle that is neither split nor painted has no
                  // subtriangles
} Subdivision;

Subtriangle subtriangle_create_from_source(const SourceMesh *mesh, uint32_t triangle_index);
// Edge i connects corner i to corner i + 1. Splits edge `edge_index` at `midpoint`, and returns the half at
// the edge's start, or at its end if `half_index` is 1.
Subtriangle subtriangle_bisect(const Subtriangle *subtriangle, size_t edge_index, SubtriangleCorner midpoint,
                               size_t half_index);

// Returns false if the edge from `start` to `end` is not split.
bool subdivision_find_midpoint(const Subdivision *subdivision, SubtriangleCorner start, SubtriangleCorner end,
                               SubtriangleCorner *midpoint);
bool subdivision_split_edge(Subdivision *subdivision, SubtriangleCorner start, SubtriangleCorner end,
                            SubtriangleCorner *midpoint);
bool subdivision_add_subtriangle(Subdivision *subdivision, const Subtriangle *subtriangle);
void subdivision_release(Subdivision *subdivision);

// Adds `triangle_count` to the number of generated triangles, and checks the model's limit.
bool model_record_generated_triangles(ModelReader *model, size_t triangle_count);

// Adds the subtriangles that the slicer's paint on `triangle` describes. Malformed paint causes a warning.
bool subdivision_add_paint(Subdivision *subdivision, const Subtriangle *triangle,
                           const TriangleAppearance *appearance);
// Adds subtriangles whose linearly interpolated vertex colors approximate `surface`, unless `triangle` is
// already within the tolerance.
bool subdivision_add_gradient(Subdivision *subdivision, const Subtriangle *triangle,
                              const SurfaceShading *surface);
// The number of times that a triangle with a gradient may be bisected.
int model_get_max_gradient_depth(const ModelReader *model);

// Sets `*normals` to the normal of each corner of `source`, computed without subdivision. The caller frees
// `*normals`.
bool compute_source_normals(Import *import, const SourceMesh *source, float (**normals)[3]);
