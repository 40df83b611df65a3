// The bounds of a mesh for the camera fit.
#pragma once

#include "geometry/mesh.h"

// Sets `framed_bounds`, `is_partially_framed` and `outlier_count` of `mesh` on the first call. The framed
// bounds omit degenerate triangles, unreferenced vertices, and outliers (outliers.h), in a mesh of only
// triangles or only points. The framed bounds of a mesh with morph targets equal its bounds, since a morph
// target can expand any triangle.
void mesh_ensure_framed_bounds(Mesh *mesh);

// Whether the height of the triangle with `first_edge` and `second_edge` is below the precision of a float,
// relative to its longest edge.
static inline bool has_degenerate_edges(Vector first_edge, Vector second_edge) {
    constexpr double min_aspect_ratio = 1e-6;
    const Vector third_edge = vector_subtract(second_edge, first_edge);
    const double max_squared_length =
        MAX(MAX(vector_dot(first_edge, first_edge), vector_dot(second_edge, second_edge)),
            vector_dot(third_edge, third_edge));
    return vector_compute_length(vector_cross(first_edge, second_edge)) <=
           min_aspect_ratio * max_squared_length;
}
