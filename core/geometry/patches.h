// Surface patches: the connected components of a submesh, where triangles are connected if they share a
// vertex index. Creases and attribute seams split vertices, so a patch is typically one face or smooth
// region.
#pragma once

#include "geometry/mesh.h"

typedef struct SurfacePatch {
    double area;
    uint32_t first_vertex; // the lowest vertex index, relative to the submesh
    uint32_t ordinal;      // from 1, in the order of the triangles
} SurfacePatch;

// Returns the patch of each vertex of `submesh`, which consists of triangles, from `submesh->first_vertex`
// on, or nullptr if allocation fails. The caller frees the array. `*can_overlap` becomes true if there are
// several patches, and one patch is planar, such as a decal, or two patches may be duplicates.
SurfacePatch *patches_compute(const Mesh *mesh, const Submesh *submesh, bool *can_overlap);
