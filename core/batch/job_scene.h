// The scene of a job in one variant: its loading, and the rendering of its stills, views and contact sheets.
#pragma once

#include "api/description.h"
#include "batch/worker.h"

// Initialize `worker` and `job`, and destroy `scene` after the last render.
typedef struct JobScene {
    Worker *worker;
    const Job *job;

    TinctScene *scene;
    TinctSceneInfo output_info; // the size of a contact sheet, and one frame for a still
    ViewSetup view_setup;
    const View *current_view; // applied to the scene's camera; may be nullptr
    bool has_nonempty_view;   // a view has drawn a primitive
    Box dimension_bounds;     // empty unless dimensions are drawn
} JobScene;

// Loads the file of `job`, or standard input.
TinctScene *job_load_input(const Worker *worker, const Job *job, const TinctLoadOptions *options,
                           bool skips_images, TinctError *error);

// `variant` is a value of node.variant, or nullptr.
[[nodiscard]] bool job_scene_load(JobScene *job_scene, const char *variant, TinctError *error);
// After job_scene_load: adapts the scene to the plan, and fills the remaining members of `job_scene`.
[[nodiscard]] bool job_scene_prepare(JobScene *job_scene, TinctError *error);

// Renders `frame` into `outputs`, whose buffers have the output image's size. If `view` is nullptr, renders
// all of the plan's views, or else the scene's own camera.
[[nodiscard]] bool job_scene_render(JobScene *job_scene, const View *view, int frame,
                                    const TinctRenderOutput *outputs, size_t output_count, TinctError *error);
