// Barycentric interpolation of every vertex attribute.
#pragma once

#include "geometry/mesh.h"

// Computes the attributes of `target_mesh`, whose `vertex_sources` index the vertices of `source_mesh` on
// entry. On return, `vertex_sources` contains file indices, or is nullptr if no vertex is new. Returns false
// if allocation fails.
[[nodiscard]] bool mesh_interpolate_vertices(Mesh *target_mesh, const Mesh *source_mesh);
