// Transforms meshes into a common space and welds their smooth normals, so that the meshes deform as one
// surface.
#pragma once

#include "geometry/mesh.h"

// Applies the invertible `transform` to all vertex attributes of `mesh`, and reverses the winding if the
// determinant is negative. `mesh` must have no meshlets. `smooth_normals` is freed, and `origin` and `radius`
// are unchanged.
void mesh_transform(Mesh *mesh, const Affine *transform);

// Computes the smooth normals of `meshes`, which are in one space, and equalizes the normals where positions
// of different meshes coincide within about `tolerance`.
[[nodiscard]] bool meshes_weld_smooth_normals(Mesh *const *meshes, size_t mesh_count, double tolerance,
                                              TinctError *error);
