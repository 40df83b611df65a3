// Traverses the pass list until every texel that the frame samples is resident.
#pragma once

#include "render/view_batch.h"

// A zero-initialized TextureFeedback is in the initial state.
typedef struct TextureFeedback {
    bool has_loaded_textures;
    int prefetched_frame_count; // the prefix of the FrameOrder whose requests have been recorded
} TextureFeedback;

// Calls view_batch_render, or pass_list_execute if `batch` is nullptr. The statistics in `request` are the
// sums over all traversals.
[[nodiscard]] bool texture_feedback_render(TextureFeedback *feedback, RenderContext *context,
                                           ViewWorkers *workers, const ViewBatch *batch,
                                           FrameRequest *request, TinctError *error);
