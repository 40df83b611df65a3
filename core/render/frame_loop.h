// Validates the caller's output buffers, and renders single frames or a fixed-step sequence into them.
#pragma once

#include "render/renderer.h"

#include <tinct/tinct.h>

// Implements tinct_render_outputs.
[[nodiscard]] bool render_outputs(Renderer *renderer, const RenderSettings *settings, double time,
                                  const TinctRenderOutput *outputs, size_t output_count, TinctError *error);

// Implements tinct_render_views.
[[nodiscard]] bool render_views(Renderer *renderer, double time, const ViewBatch *batch,
                                const TinctRenderOutput *outputs, size_t output_count, TinctError *error);

// Implements tinct_render.
[[nodiscard]] bool render_target(Renderer *renderer, const RenderSettings *settings, double time,
                                 const TinctTarget *target, TinctError *error);

// Implements tinct_render_frames. The sink may edit the scene, and therefore `*settings`, between frames.
[[nodiscard]] bool render_frames(Renderer *renderer, const RenderSettings *settings, int first_frame,
                                 int step, const TinctSink *sink, TinctError *error);

// Returns the size in bytes of a pixel of `kind`, which must be a valid TinctOutputKind.
size_t get_output_pixel_size(TinctOutputKind kind);
