// Triangulation of convex and concave polygons.
#pragma once

#include "base/math.h"
#include "base/memory.h"

#include <stdint.h>

typedef struct PolygonVertex {
    double x, y; // projected so that the polygon is counterclockwise
    uint32_t previous_index, next_index;
    bool is_clipped;
} PolygonVertex;

// Initialize to zero. The buffers are reused between polygons.
typedef struct Triangulator {
    ARRAY(PolygonVertex) points;
    ARRAY(uint32_t) reflex_corners; // the reflex corners, sorted by x
    ARRAY(uint32_t) triangles;      // the result: three polygon corner indices per triangle
    size_t ear_test_count;          // accumulated over all polygons
    size_t max_ear_test_count;
} Triangulator;

// Produces `corner_count` - 2 triangles from at least three `corners`, which index `positions`. Returns false
// if allocation fails or ear_test_count exceeds max_ear_test_count.
bool triangulate_polygon(Triangulator *triangulator, const Vector *positions, const uint32_t *corners,
                         uint32_t corner_count);
void triangulator_release(Triangulator *triangulator);
