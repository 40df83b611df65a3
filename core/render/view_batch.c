// The scene's passes run once. Each view then runs the remaining passes on a copy of the FrameState with its
// own camera: either sequentially on all threads, or each view on one thread with its own RenderContext.
#include "render/view_batch.h"

#include <string.h>

// The resources that do not depend on the camera.
constexpr ResourceSet SCENE_RESOURCES = RESOURCE_BIT(VIEW) - 1;

// A larger view has enough tiles for all threads, and a copy of its buffers per thread would be costly.
constexpr size_t MAX_SINGLE_THREAD_PIXEL_COUNT = 1 << 19;

struct ViewWorker {
    RenderContext context;
    FrameState state;
    ARRAY(DrawItem) draw_items; // a copy, because the color pass appends items
    bool has_failed;
    TinctError error;
};

typedef struct ViewBatchJob {
    const ViewBatch *batch;
    FrameRequest evaluated_request;
    FrameRequest *last_view_request;
    ViewWorker *workers;
    atomic_bool has_failed;
} ViewBatchJob;

static FrameTargets get_view_targets(FrameTargets targets, size_t view_index) {
    Framebuffer *framebuffer = &targets.framebuffer;
    Attachment *attachments[] = {&framebuffer->color, &framebuffer->depth, &framebuffer->node_id,
                                 &framebuffer->normal, &targets.linear_color};
    for (size_t i = 0; i < COUNT_OF(attachments); i++)
        if (attachments[i]->data)
            attachments[i]->data = (char *)attachments[i]->data +
                                   view_index * (size_t)attachments[i]->height * attachments[i]->stride;
    return targets;
}

// Hashes the fields of `state` that a view may override.
static Hash compute_override_key(const FrameState *state) {
    const Camera *camera = &state->camera;
    const Intrinsics *intrinsics = &camera->intrinsics;
    return HASH_NUMBERS(state->settings.width, state->settings.height, state->settings.sample_count,
                        camera->position.x, camera->position.y, camera->position.z, camera->target.x,
                        camera->target.y, camera->target.z, camera->up.x, camera->up.y, camera->up.z,
                        camera->is_orthographic, camera->fov, camera->height, camera->near, camera->far,
                        intrinsics->fx, intrinsics->fy, intrinsics->cx, intrinsics->cy, intrinsics->has_cx);
}

// `state` must equal `context->state`.
static bool render_view(RenderContext *context, FrameState *state, const ViewBatchJob *job, size_t view_index,
                        TinctError *error) {
    const ViewBatch *batch = job->batch;
    state->settings.width = batch->settings.width;
    state->settings.height = batch->settings.height;
    state->settings.sample_count = batch->settings.sample_count;
    if (batch->cameras)
        state->camera = batch->cameras[view_index];
    FrameRequest request = job->evaluated_request;
    request.excluded_resources = SCENE_RESOURCES;
    request.targets = get_view_targets(request.targets, view_index);
    request.override_key = compute_override_key(state);
    request.override_key.high += batch->cameras != nullptr;
    if (!pass_list_execute(context, &request, error))
        return false;
    if (view_index + 1 == batch->view_count)
        *job->last_view_request = request;
    return true;
}

static bool render_views_in_sequence(RenderContext *context, const ViewBatchJob *job, TinctError *error) {
    const FrameState *evaluated_state = context->state;
    FrameState state = *evaluated_state;
    context->state = &state;
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < job->batch->view_count; i++)
        succeeded = render_view(context, &state, job, i, error);
    context->state = evaluated_state;
    return succeeded;
}

// ---- One thread per view ----

// `worker` shares the scene resources of `source_context`, and owns all other resources.
static bool prepare_worker(ViewWorker *worker, const RenderContext *source_context, TinctError *error) {
    RenderContext *context = &worker->context;
    RenderDevice *device = &context->device;
    device->isa = source_context->device.isa;
    device->cancellation_flag = source_context->device.cancellation_flag;
    if (!device->raster &&
        !(device->raster = raster_create(nullptr, device->isa, device->cancellation_flag, error)))
        return false;
    if (!array_reserve(&worker->draw_items, source_context->state->item_count + MAX_BACKDROP_COUNT))
        return set_memory_error(error);
    worker->has_failed = false;
    worker->state = *source_context->state;
    worker->state.items = memcpy(worker->draw_items.items, source_context->state->items,
                                 source_context->state->item_count * sizeof(DrawItem));
    context->state = &worker->state;
    context->scene = source_context->scene;
    context->camera_fit = source_context->camera_fit;
    context->studio_map = source_context->studio_map;
    context->image_map = source_context->image_map;
    context->occlusion = source_context->occlusion;
    memcpy(context->caches, source_context->caches, RESOURCE_VIEW * sizeof *context->caches);
    return true;
}

static bool prepare_workers(ViewWorkers *workers, const RenderContext *source_context, TinctError *error) {
    const int thread_count = thread_pool_get_thread_count(source_context->device.pool);
    if (!workers->items && !(workers->items = allocate_zeroed((size_t)thread_count, sizeof *workers->items)))
        return set_memory_error(error);
    workers->count = thread_count;
    for (int i = 0; i < workers->count; i++)
        if (!prepare_worker(&workers->items[i], source_context, error))
            return false;
    return true;
}

static void render_view_range(void *batch_job, size_t begin, size_t end, int worker_index) {
    ViewBatchJob *job = batch_job;
    ViewWorker *worker = &job->workers[worker_index];
    for (size_t i = begin; i < end && !job->has_failed; i++)
        if (!render_view(&worker->context, &worker->state, job, i, &worker->error))
            job->has_failed = worker->has_failed = true;
}

static bool render_views_in_parallel(const RenderContext *context, ViewWorkers *workers, ViewBatchJob *job,
                                     TinctError *error) {
    if (!prepare_workers(workers, context, error))
        return false;
    job->workers = workers->items;
    thread_pool_run(context->device.pool, job->batch->view_count, 1, render_view_range, job);
    for (int i = 0; error && i < workers->count; i++)
        if (workers->items[i].has_failed)
            *error = workers->items[i].error;
    return !job->has_failed;
}

// The plans of effects depend on the view, and are written to instances that all views share.
static bool can_render_in_parallel(const RenderContext *context, const ViewBatchJob *job) {
    const RenderSettings *settings = &job->batch->settings;
    const size_t thread_count = (size_t)thread_pool_get_thread_count(context->device.pool);
    const size_t pixel_count = (size_t)(settings->width * settings->supersample_factor) *
                               (size_t)(settings->height * settings->supersample_factor);
    const bool has_effects = job->evaluated_request.outputs & RESOURCE_BIT(POST_PROCESS) &&
                             EFFECT_PLANS_PASS.is_enabled(context, &job->evaluated_request);
    return thread_count > 1 && job->batch->view_count >= thread_count &&
           pixel_count <= MAX_SINGLE_THREAD_PIXEL_COUNT && !has_effects;
}

bool view_batch_render(RenderContext *context, ViewWorkers *workers, const ViewBatch *batch,
                       FrameRequest *request, TinctError *error) {
    request->excluded_resources = ~SCENE_RESOURCES;
    if (!pass_list_execute(context, request, error))
        return false;
    ViewBatchJob job = {batch, *request, .last_view_request = request};
    return can_render_in_parallel(context, &job) ? render_views_in_parallel(context, workers, &job, error)
                                                 : render_views_in_sequence(context, &job, error);
}

void view_workers_release(ViewWorkers *workers) {
    for (int i = 0; i < workers->count; i++) {
        render_context_release_view_resources(&workers->items[i].context);
        free(workers->items[i].draw_items.items);
    }
    free(workers->items);
}
