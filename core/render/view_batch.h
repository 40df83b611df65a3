// Renders several views of one evaluated scene.
#pragma once

#include "render/passes/render_pass.h"

typedef struct ViewWorker ViewWorker;

// The per-thread resources for rendering views in parallel. A zero-initialized ViewWorkers is empty.
typedef struct ViewWorkers {
    ViewWorker *items;
    int count;
} ViewWorkers;

// `*request` has the outputs of every view, and its targets are those of the first view. On success,
// `*request` contains the results of the evaluation and the last view.
[[nodiscard]] bool view_batch_render(RenderContext *context, ViewWorkers *workers, const ViewBatch *batch,
                                     FrameRequest *request, TinctError *error);
void view_workers_release(ViewWorkers *workers);
