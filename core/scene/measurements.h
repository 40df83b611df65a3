// Counts, size, area and volume of a scene's geometry.
#pragma once

#include "scene/scene.h"

// Each instance of a mesh is counted separately.
typedef struct Measurements {
    uint64_t triangle_count, line_count, point_count;
    uint64_t vertex_count; // the distinct positions of each mesh
    Box bounds;            // in world space
    double area;
    bool is_closed; // triangle_count > 0, and every directed edge has an opposite edge
    double volume;  // meaningful only if `is_closed`; a shell that faces inward is a cavity
} Measurements;

// Measures the visible and framed nodes of `scene` in their current pose, which is the rest pose until a
// frame is evaluated. The result does not depend on the thread count.
[[nodiscard]] bool scene_measure(Scene *scene, ThreadPool *pool, Measurements *measurements,
                                 TinctError *error);
