// The bounding sphere and the normal cone of a meshlet.
#pragma once

#include "geometry/meshlets.h"

// `triangles` is MeshletList.triangles. Returns the area of `meshlet`.
double meshlet_fit_bounds(Meshlet *meshlet, const Mesh *mesh, const uint32_t *triangles);
