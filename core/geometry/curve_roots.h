// Points distributed over a submesh by area, at which curves are rooted.
#pragma once

#include "geometry/mesh.h"

constexpr int ROOT_WEIGHT_SCALE = UINT16_MAX;

// Barycentric coordinates bind a root to its triangle under any deformation.
typedef struct CurveRoot {
    uint32_t vertices[3]; // mesh vertex indices
    uint32_t weights;     // of the second vertex in the low 16 bits, and of the third in the high 16 bits
} CurveRoot;

// Consecutive roots are spatially adjacent, and every nth root is itself a stratified sample of the surface.
typedef struct CurveRoots {
    uint32_t count;
    float spacing;       // the square root of the area per root, in mesh space
    float uv_spacing[2]; // the square root of the area per root, in each UV set
    CurveRoot items[];
} CurveRoots;

// The following functions read the rest pose. `submesh` must consist of triangles and have meshlets.
double curve_roots_measure_area(const Mesh *mesh, const Submesh *submesh);
// `area` is the result of curve_roots_measure_area. Returns nullptr if allocation fails.
[[nodiscard]] CurveRoots *curve_roots_sample(const Mesh *mesh, const Submesh *submesh, double area,
                                             uint32_t root_count, Arena *arena);
