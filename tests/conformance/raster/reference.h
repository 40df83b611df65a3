// A scalar reference rasterizer, which tests one sample against one triangle.
#pragma once

#include "fixture.h"

#include <stdint.h>

// A point in clip space: x and y are 1/256 pixels from the frame's center, times w, with y down. The near
// plane is z = w.
typedef struct ClipPoint {
    double position[4];
    bool is_intersection; // created by clipping
} ClipPoint;

// A clipped triangle, snapped to subpixels.
typedef struct Polygon {
    int vertex_count;
    int64_t x[9], y[9];
} Polygon;

Polygon reference_clip_triangle(const ClipPoint triangle[3]);
bool reference_is_sample_covered(const Polygon *polygon, int64_t x, int64_t y);

// Projects, clips and snaps `triangle` with the camera of the fixture.
Polygon make_reference_polygon(const Vertex triangle[3]);
// Returns one bit for each sample of pixel (`x`, `y`) of the fixture's frame that `polygon` covers.
unsigned compute_reference_sample_mask(const Polygon *polygon, int sample_count, int x, int y);
