// A draw item that the renderer adds behind the scene: the unit square in the xz plane, with a built-in
// shader.
#pragma once

#include "raster/draw_item.h"

// Self-referential: a Backdrop must not be copied.
typedef struct Backdrop {
    Mesh mesh;
    TinctMesh plugin_mesh;
    VertexStreams streams;
    TinctPlugin plugin;
    ShaderProgram program;
    DrawItem item; // the caller sets `item.world_from_mesh`
} Backdrop;

// `backdrop` must be zeroed, and must be released even after a failure. `plan` and `state` must outlive
// `backdrop`.
[[nodiscard]] bool backdrop_initialize(Backdrop *backdrop, const TinctPlugin *plugin, const TinctPlan *plan,
                                       const void *state, TinctError *error);
void backdrop_release(Backdrop *backdrop);
