// Sutherland-Hodgman clipping in double precision, for the rare triangles that cross the near plane or the
// guard band.
#pragma once

#include "raster/viewport.h"

typedef struct ClipVertex {
    float x, y, z, w;
} ClipVertex;

// A projected vertex. `x` and `y` are in subpixels from the frame's center.
typedef struct ScreenVertex {
    int32_t x, y;
    float depth;
} ScreenVertex;

constexpr int CLIP_PLANE_COUNT = 5;
// Each plane can add one vertex.
constexpr int MAX_CLIPPED_VERTICES = 3 + CLIP_PLANE_COUNT;

// Writes the clipped `polygon` with the winding of `triangle`, and returns its vertex count. Triangles that
// share an edge intersect it at the same point, and an unclipped vertex snaps exactly as in project.c.
int clip_triangle(const ClipVertex triangle[3], ScreenVertex polygon[MAX_CLIPPED_VERTICES]);

// Writes to `planes` the screen-space plane equation of each barycentric coordinate of `triangle` divided by
// w: the x gradient, the y gradient, and the value at (`x`, `y`), in pixels from the frame's center. The
// equation is also valid for vertices behind the eye (Olano and Greer, "Triangle scan conversion using 2D
// homogeneous coordinates").
void clip_compute_barycentric_planes(const ClipVertex triangle[3], double x, double y, Vector planes[3]);
