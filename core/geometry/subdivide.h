// Linear tessellation: adds vertices to a mesh without changing its surface.
//
// An edge is split into equal segments, whose number depends only on its length. Triangles that share an edge
// therefore have equal vertices on that edge, regardless of their vertex indices, submeshes or meshes.
#pragma once

#include "geometry/mesh.h"

// No edge of a tessellated mesh is longer than this many times the spacing.
constexpr double MAX_EDGE_LENGTH_IN_SPACINGS = 3;

// Whether a triangle edge or a line of `mesh` is longer than `length`.
bool mesh_has_longer_edge(const Mesh *mesh, double length);

// The number of triangles and lines that mesh_tessellate would add. Counting stops when the number exceeds
// `max_primitive_count`.
size_t mesh_count_added_primitives(const Mesh *mesh, double spacing, size_t max_primitive_count);

// Writes to the zeroed `target_mesh` a copy of the finalized `source_mesh`, with vertices about `spacing`
// apart. An infinite `spacing` adds no vertices. Returns false if allocation fails; the caller releases
// `target_mesh` in either case.
[[nodiscard]] bool mesh_tessellate(const Mesh *source_mesh, double spacing, Mesh *target_mesh);
