// Processes the meshes of a scene together, because a small mesh has too little work for several threads.
#pragma once

#include "geometry/mesh.h"

// Calls mesh_ensure_meshlets and mesh_ensure_framed_bounds for each of `meshes`. `meshes` may contain
// duplicates, and is overwritten.
[[nodiscard]] bool meshes_prepare_drawing(Mesh **meshes, size_t mesh_count, ThreadPool *pool,
                                          TinctError *error);
