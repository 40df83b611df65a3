#include "render/frame_loop.h"

typedef struct OutputDescription {
    const char *name;
    PixelFormat format;
    size_t alignment;         // of the data and of the stride, in bytes
    size_t attachment_offset; // in FrameTargets
} OutputDescription;

#define ATTACHMENT(member) offsetof(FrameTargets, member)
static const OutputDescription OUTPUTS[] = {
    [TINCT_OUTPUT_COLOR] = {"color", PIXEL_FORMAT_RGBA8, 1, ATTACHMENT(framebuffer.color)},
    [TINCT_OUTPUT_DEPTH] = {"depth", PIXEL_FORMAT_R32F, alignof(float), ATTACHMENT(framebuffer.depth)},
    [TINCT_OUTPUT_ID] = {"id", PIXEL_FORMAT_R32UI, alignof(uint32_t), ATTACHMENT(framebuffer.node_id)},
    [TINCT_OUTPUT_NORMAL] = {"normal", PIXEL_FORMAT_RGB32F, alignof(float), ATTACHMENT(framebuffer.normal)},
    [TINCT_OUTPUT_LINEAR_COLOR] = {"linear color", PIXEL_FORMAT_RGBA32F, alignof(float),
                                   ATTACHMENT(linear_color)},
};

size_t get_output_pixel_size(TinctOutputKind kind) {
    return get_pixel_size(OUTPUTS[kind].format);
}

static bool check_output_layout(const OutputDescription *description, const Attachment *attachment,
                                TinctError *error) {
    const size_t row_size = get_pixel_size(attachment->format) * (size_t)attachment->width;
    if (!attachment->data)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "the %s output's data must not be NULL",
                         description->name);
    if (attachment->stride < row_size || attachment->stride > PTRDIFF_MAX / (size_t)attachment->height)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "the %s output's stride is %zu bytes, but a row needs %zu%s", description->name,
                         attachment->stride, row_size,
                         attachment->stride < row_size ? "" : " and the rows must fit the address space");
    return ((uintptr_t)attachment->data | attachment->stride) % description->alignment == 0 ||
           set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                     "the %s output's data and stride must be multiples of %zu bytes (data=%p, stride=%zu)",
                     description->name, description->alignment, attachment->data, attachment->stride);
}

static bool bind_output(FrameTargets *targets, const RenderSettings *settings,
                        const TinctRenderOutput *output, TinctError *error) {
    if ((size_t)output->kind >= COUNT_OF(OUTPUTS))
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "output kind %d is not a TinctOutputKind",
                         (int)output->kind);
    const OutputDescription *description = &OUTPUTS[output->kind];
    Attachment *attachment = (Attachment *)((char *)targets + description->attachment_offset);
    if (attachment->data)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "the %s output is listed twice",
                         description->name);
    *attachment = attachment_wrap_memory(output->data, description->format, settings->width, settings->height,
                                         output->stride);
    return check_output_layout(description, attachment, error);
}

static bool bind_outputs(FrameTargets *targets, const RenderSettings *settings,
                         const TinctRenderOutput *outputs, size_t output_count, TinctError *error) {
    if (output_count == 0)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "output_count must be at least 1, not 0");
    for (size_t i = 0; i < output_count; i++)
        if (!bind_output(targets, settings, &outputs[i], error))
            return false;
    return true;
}

bool render_outputs(Renderer *renderer, const RenderSettings *settings, double time,
                    const TinctRenderOutput *outputs, size_t output_count, TinctError *error) {
    FrameTargets targets = {};
    return bind_outputs(&targets, settings, outputs, output_count, error) &&
           renderer_render(renderer, time, &targets, error);
}

bool render_views(Renderer *renderer, double time, const ViewBatch *batch, const TinctRenderOutput *outputs,
                  size_t output_count, TinctError *error) {
    FrameTargets targets = {};
    return bind_outputs(&targets, &batch->settings, outputs, output_count, error) &&
           renderer_render_views(renderer, time, batch, &targets, error);
}

bool render_target(Renderer *renderer, const RenderSettings *settings, double time, const TinctTarget *target,
                   TinctError *error) {
    if (!target->pixels)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "target->pixels is NULL; use tinct_render_outputs to render without color");
    TinctRenderOutput outputs[COUNT_OF(OUTPUTS)] = {{TINCT_OUTPUT_COLOR, target->pixels, target->stride}};
    size_t output_count = 1;
    if (target->depth)
        outputs[output_count++] = (TinctRenderOutput){TINCT_OUTPUT_DEPTH, .data = target->depth};
    if (target->node_ids)
        outputs[output_count++] = (TinctRenderOutput){TINCT_OUTPUT_ID, .data = target->node_ids};
    FrameTargets targets = {.uses_nearest_sample = true};
    return bind_outputs(&targets, settings, outputs, output_count, error) &&
           renderer_render(renderer, time, &targets, error);
}

typedef ARRAY(uint32_t) PixelBuffer;

static bool acquire_target(const RenderSettings *settings, const TinctSink *sink, int frame,
                           PixelBuffer *default_buffer, TinctTarget *target, TinctError *error) {
    if (sink->supply)
        return sink->supply(sink->user, frame, target, error);
    if (!array_reserve(default_buffer, (size_t)settings->width * (size_t)settings->height))
        return set_memory_error(error);
    *target = (TinctTarget){.pixels = (uint8_t *)default_buffer->items,
                            .stride = sizeof(uint32_t) * (size_t)settings->width};
    return true;
}

bool render_frames(Renderer *renderer, const RenderSettings *settings, int first_frame, int step,
                   const TinctSink *sink, TinctError *error) {
    if (first_frame < 0 || step < 1)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "tinct_render_frames: first must be >= 0 and step >= 1 (first=%d, step=%d)",
                         first_frame, step);
    // The sink's callbacks always receive a valid error pointer, and need not write to it.
    TinctError frame_error = {"the sink stopped the frame loop", TINCT_ERROR_CANCELLED};
    PixelBuffer default_buffer = {};
    bool succeeded = true;
    for (int64_t frame = first_frame; succeeded && frame < settings->frame_count; frame += step) {
        TinctTarget target = {};
        succeeded = acquire_target(settings, sink, (int)frame, &default_buffer, &target, &frame_error) &&
                    render_target(renderer, settings, (double)frame / settings->fps, &target, &frame_error) &&
                    (!sink->receive || sink->receive(sink->user, (int)frame, &target, &frame_error));
    }
    free(default_buffer.items);
    // A callback that assigns the whole error struct may leave the code unset.
    const bool has_code = frame_error.code != TINCT_ERROR_NONE;
    return succeeded || set_error(error, has_code ? frame_error.code : TINCT_ERROR_CANCELLED, "%.*s",
                                  (int)sizeof frame_error.message, frame_error.message);
}
