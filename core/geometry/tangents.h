// Tangents for a normal map that is not addressed by the untransformed first UV set.
#pragma once

#include "geometry/mesh.h"

// The texture coordinates of a map, up to a translation: `matrix` times the column (u, v) of `uv_set`.
typedef struct UvMapping {
    int uv_set;
    double matrix[2][2];
} UvMapping;

// Replaces the tangents of `submesh` in the finalized `mesh` with those of `mapping`.
[[nodiscard]] bool mesh_generate_submesh_tangents(Mesh *mesh, const Submesh *submesh, UvMapping mapping,
                                                  TinctError *error);
