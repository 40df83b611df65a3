// Validation of the indices and attributes of a mesh from a file or a caller.
#pragma once

#include "geometry/mesh.h"

// Checks the ranges, indices and positions of `mesh` as `options->discarded_count` specifies, replaces
// out-of-range values of the other attributes with 0, and sets Submesh.has_translucent_colors.
[[nodiscard]] bool mesh_validate_input(Mesh *mesh, const MeshOptions *options, SourceLocation location,
                                       ThreadPool *pool, TinctError *error);
