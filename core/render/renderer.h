// Renders frames of one scene through the pass list, and owns the resources that the passes cache.
#pragma once

#include "plugin/registry.h"
#include "raster/raster.h"
#include "render/lighting/environment.h"
#include "scene/scene.h"

#include <tinct/frame.h>

typedef struct Renderer Renderer;

// The caller's buffers for one frame.
typedef struct FrameTargets {
    Framebuffer framebuffer;
    Attachment linear_color; // PIXEL_FORMAT_RGBA32F
    // Depth and node ID are those of the color pass's nearest sample instead of the pixel center, which saves
    // a pass.
    bool uses_nearest_sample;
} FrameTargets;

// Views that replace the scene's camera, size and sample count for one call.
typedef struct ViewBatch {
    const Camera *cameras; // each with a position and a target; nullptr for the scene's camera
    size_t view_count;
    RenderSettings settings;
} ViewBatch;

// The renderer is the observer of `scene` until renderer_destroy. `*studio_map` is created on first use and
// belongs to the caller, whose other scenes can share it. Any thread may set `*cancellation_flag`; the
// current frame then fails.
[[nodiscard]] Renderer *renderer_create(Scene *scene, PluginRegistry *registry, EnvironmentMap **studio_map,
                                        ThreadPool *pool, TinctIsa isa, const atomic_bool *cancellation_flag,
                                        TinctError *error);
void renderer_destroy(Renderer *renderer);

// Evaluates the scene at `time` without rasterizing, and sets `*camera` to the scene's camera, including the
// fitted values.
[[nodiscard]] bool renderer_prepare(Renderer *renderer, double time, Camera *camera, TinctError *error);
// Sets the fitted values of `*camera`, for the scene with `*camera` and `settings` at `time`.
[[nodiscard]] bool renderer_fit_camera(Renderer *renderer, double time, const RenderSettings *settings,
                                       Camera *camera, TinctError *error);
// Runs every pass that the color pass depends on, and describes the color pass in `*pass`, without
// attachments, for another rasterizer to execute. `*pass` is valid until the next call with `renderer`.
[[nodiscard]] bool renderer_prepare_color_pass(Renderer *renderer, double time, RasterPass *pass,
                                               TinctError *error);

// At least one attachment of `targets` must be bound, and each must have the size of the scene's frame.
[[nodiscard]] bool renderer_render(Renderer *renderer, double time, const FrameTargets *targets,
                                   TinctError *error);
// `targets` are those of the first view, and the rows of each further view follow those of the previous view.
// `batch` may be nullptr.
[[nodiscard]] bool renderer_render_views(Renderer *renderer, double time, const ViewBatch *batch,
                                         const FrameTargets *targets, TinctError *error);

// Whether the last successful call of renderer_render_views rendered color, and its last view was empty.
bool renderer_is_last_view_empty(const Renderer *renderer);

// Statistics are those of the last successful renderer_render.
TinctStats renderer_get_stats(const Renderer *renderer);
size_t renderer_get_pass_count(void);
// `index` must be less than renderer_get_pass_count.
TinctPassStats renderer_get_pass_stats(const Renderer *renderer, size_t index);
