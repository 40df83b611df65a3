// Estimates properties of the surface that a submesh of points samples. The neighbors of a point are
// approximated by its adjacent points in the Morton order of the submesh's meshlets.
#pragma once

#include "geometry/meshlets.h"

// Returns the square root of the surface area per point at the median density, or 0 for fewer than seven
// distinct points.
float estimate_point_spacing(const Mesh *mesh, const MeshletList *meshlets, size_t point_count);

// Fits unoriented normals to each submesh of points that has neither normals nor varying colors, and would
// otherwise appear as a silhouette. `mesh` must be finalized.
bool mesh_estimate_point_normals(Mesh *mesh, ThreadPool *pool, TinctError *error);
