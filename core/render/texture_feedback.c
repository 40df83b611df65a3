#include "render/texture_feedback.h"

#include "render/frame_order.h"

// Rendering one pixel takes about as long as decoding TEXELS_PER_RENDERED_PIXEL texels.
constexpr size_t TEXELS_PER_RENDERED_PIXEL = 16;

static void add_pass_stats(TinctPassStats *total_stats, const TinctPassStats *traversal_stats) {
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        total_stats[i].elapsed_seconds += traversal_stats[i].elapsed_seconds;
        if (traversal_stats[i].status == TINCT_PASS_EXECUTED)
            total_stats[i].status = TINCT_PASS_EXECUTED;
    }
}

// Records the requests of other frames of the animation, for about as long as the pending load takes. An
// error in such a frame is ignored until the caller renders that frame.
static void prefetch_animation(TextureFeedback *feedback, RenderContext *context, FrameRequest *request) {
    const RenderSettings settings = context->state->settings;
    const FrameOrder frame_order = make_frame_order(settings.frame_count);
    const size_t pixel_count = (size_t)(settings.width * settings.supersample_factor) *
                               (size_t)(settings.height * settings.supersample_factor);
    const TextureCache *texture_cache =
        material_cache_get_textures(scene_evaluator_get_material_cache(context->evaluator));
    const size_t max_frame_count =
        texture_cache_count_requested_pixels(texture_cache) / (TEXELS_PER_RENDERED_PIXEL * pixel_count);
    for (size_t i = 0; i < max_frame_count && feedback->prefetched_frame_count < frame_order.frame_count;
         i++) {
        FrameRequest prefetch_request = {
            frame_order_get_frame(frame_order, feedback->prefetched_frame_count++) / settings.fps,
            request->outputs, request->targets,
            .excluded_resources =
                RESOURCE_BIT(TEXTURES) | RESOURCE_BIT(POST_PROCESS) | RESOURCE_BIT(COVERAGE)};
        TinctError ignored_error;
        if (!pass_list_execute(context, &prefetch_request, &ignored_error))
            return;
        add_pass_stats(request->stats, prefetch_request.stats);
    }
}

static bool traverse_pass_list(RenderContext *context, ViewWorkers *workers, const ViewBatch *batch,
                               FrameRequest *request, TinctError *error) {
    return batch ? view_batch_render(context, workers, batch, request, error)
                 : pass_list_execute(context, request, error);
}

// A traversal that samples a placeholder is repeated, even if it fails. The loop ends because each traversal
// starts by making more texels resident. The first load does not prefetch, because the caller may render only
// one frame.
bool texture_feedback_render(TextureFeedback *feedback, RenderContext *context, ViewWorkers *workers,
                             const ViewBatch *batch, FrameRequest *request, TinctError *error) {
    const FrameRequest initial_request = *request;
    bool succeeded = traverse_pass_list(context, workers, batch, request, error);
    if (has_texture_requests(context) && feedback->has_loaded_textures && !batch &&
        context->state->settings.frame_count > 1)
        prefetch_animation(feedback, context, request);
    while (has_texture_requests(context)) {
        const FrameRequest discarded_request = *request;
        *request = initial_request;
        feedback->has_loaded_textures = true;
        succeeded = traverse_pass_list(context, workers, batch, request, error);
        add_pass_stats(request->stats, discarded_request.stats);
    }
    return succeeded;
}
