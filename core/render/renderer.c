#include "render/renderer.h"

#include "render/texture_feedback.h"

#include <string.h>

struct Renderer {
    Scene *scene;
    RenderContext context;
    ViewWorkers view_workers;
    TextureFeedback texture_feedback;
    TinctStats stats;
    TinctPassStats pass_stats[RESOURCE_COUNT];
    bool is_last_view_empty;
};

// ---- Cache eviction ----

static void on_release_image(void *render_context, const Image *image) {
    RenderContext *context = render_context;
    context->asset_release_count++;
    scene_evaluator_release_image(context->evaluator, image);
    if (image != context->environment_image)
        return;
    environment_destroy(context->image_map);
    context->image_map = nullptr;
    context->environment_image = nullptr;
    context->caches[RESOURCE_ENVIRONMENT].is_valid = false;
}

static void on_release_mesh(void *render_context, const Mesh *mesh) {
    RenderContext *context = render_context;
    context->asset_release_count++;
    scene_evaluator_release_mesh(context->evaluator, mesh);
}

static void on_release_material(void *render_context, const Material *material) {
    RenderContext *context = render_context;
    context->asset_release_count++;
    scene_evaluator_release_material(context->evaluator, material);
}

// ---- Lifetime ----

static bool create_components(RenderContext *context, Scene *scene, PluginRegistry *registry,
                              TinctError *error) {
    RenderDevice *device = &context->device;
    context->evaluator = scene_evaluator_create(scene, registry, device->pool, device->isa, error);
    if (!context->evaluator)
        return false;
    context->state = scene_evaluator_get_state(context->evaluator);
    context->bounds_sampler = bounds_sampler_create(scene, context->evaluator, device->pool, device->isa,
                                                    device->cancellation_flag, error);
    if (context->bounds_sampler)
        device->raster = raster_create(device->pool, device->isa, device->cancellation_flag, error);
    return device->raster != nullptr;
}

Renderer *renderer_create(Scene *scene, PluginRegistry *registry, EnvironmentMap **studio_map,
                          ThreadPool *pool, TinctIsa isa, const atomic_bool *cancellation_flag,
                          TinctError *error) {
    Renderer *renderer = allocate_zeroed(1, sizeof *renderer);
    if (!renderer) {
        set_memory_error(error);
        return nullptr;
    }
    RenderContext *context = &renderer->context;
    context->scene = renderer->scene = scene;
    context->device = (RenderDevice){.pool = pool, .isa = isa, .cancellation_flag = cancellation_flag};
    context->studio_map = studio_map;
    if (!create_components(context, scene, registry, error)) {
        renderer_destroy(renderer);
        return nullptr;
    }
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        renderer->pass_stats[i].name = pass_list_get_pass(i)->name;
    scene->observer = (SceneObserver){on_release_image, on_release_mesh, on_release_material, context};
    return renderer;
}

void render_context_release_view_resources(RenderContext *context) {
    backdrop_release(&context->background.backdrop);
    shadow_catcher_destroy(context->shadow_catcher);
    post_processor_release(&context->post_processor);
    attachment_pool_release(&context->device.attachments);
    raster_destroy(context->device.raster);
}

void renderer_destroy(Renderer *renderer) {
    if (!renderer)
        return;
    RenderContext *context = &renderer->context;
    renderer->scene->observer = (SceneObserver){};
    view_workers_release(&renderer->view_workers);
    render_context_release_view_resources(context);
    environment_destroy(context->image_map);
    bounds_sampler_destroy(context->bounds_sampler);
    scene_evaluator_destroy(context->evaluator);
    free(renderer);
}

// ---- Frames ----

bool renderer_prepare(Renderer *renderer, double time, Camera *camera, TinctError *error) {
    RenderContext *context = &renderer->context;
    if (!pass_list_execute(context, &(FrameRequest){time, .outputs = RESOURCE_BIT(GEOMETRY)}, error))
        return false;
    *camera = camera_fit_get_camera(&context->camera_fit, context->state);
    return true;
}

bool renderer_fit_camera(Renderer *renderer, double time, const RenderSettings *settings, Camera *camera,
                         TinctError *error) {
    RenderContext *context = &renderer->context;
    Scene *scene = renderer->scene;
    const Camera scene_camera = scene->camera;
    const RenderSettings scene_settings = scene->settings;
    scene->camera = *camera;
    scene->settings = *settings;
    context->caches[RESOURCE_CAMERA_FIT].version++;
    CameraFit temporary_fit;
    const bool succeeded = camera_fit_compute(&temporary_fit, scene, context->bounds_sampler, error) &&
                           scene_evaluate(context->evaluator, time, error);
    if (succeeded)
        *camera = camera_fit_get_camera(&temporary_fit, context->state);
    scene->camera = scene_camera;
    scene->settings = scene_settings;
    return succeeded;
}

bool renderer_prepare_color_pass(Renderer *renderer, double time, RasterPass *pass, TinctError *error) {
    FrameRequest request = {time, .outputs = COLOR_PASS.reads};
    if (!pass_list_execute(&renderer->context, &request, error))
        return false;
    *pass = make_color_raster_pass(&renderer->context, &request);
    return true;
}

static double sum_pass_seconds(const FrameRequest *request, Resource first_resource, Resource last_resource) {
    double elapsed_seconds = 0;
    for (size_t i = first_resource; i <= last_resource; i++)
        elapsed_seconds += request->stats[i].elapsed_seconds;
    return elapsed_seconds;
}

static TinctStats summarize_stats(const FrameRequest *request, double parallel_seconds) {
    const double total_seconds = sum_pass_seconds(request, RESOURCE_TEXTURES, RESOURCE_COUNT - 1);
    return (TinctStats){.pose = sum_pass_seconds(request, RESOURCE_CAMERA_FIT, RESOURCE_GEOMETRY),
                        .shadows = sum_pass_seconds(request, RESOURCE_ENVIRONMENT, RESOURCE_SHADOW_CATCHER),
                        .bin = request->raster_result.bin_seconds,
                        .tiles = request->raster_result.tile_seconds,
                        .total = total_seconds,
                        .serial = total_seconds - parallel_seconds,
                        .triangles = request->raster_result.triangle_count};
}

bool renderer_render_views(Renderer *renderer, double time, const ViewBatch *batch,
                           const FrameTargets *targets, TinctError *error) {
    const ThreadPool *pool = renderer->context.device.pool;
    const double initial_parallel_seconds = thread_pool_get_parallel_seconds(pool);
    FrameRequest request = {time, .outputs = RESOURCE_BIT(DEPTH), .targets = *targets};
    if (targets->framebuffer.color.data || targets->linear_color.data)
        request.outputs |= RESOURCE_BIT(POST_PROCESS) | (batch ? 0 : RESOURCE_BIT(COVERAGE));
    if (!texture_feedback_render(&renderer->texture_feedback, &renderer->context, &renderer->view_workers,
                                 batch, &request, error))
        return false;
    renderer->stats =
        summarize_stats(&request, thread_pool_get_parallel_seconds(pool) - initial_parallel_seconds);
    memcpy(renderer->pass_stats, request.stats, sizeof request.stats);
    renderer->is_last_view_empty = batch && is_resource_available(&request, RESOURCE_COLOR) &&
                                   is_empty_frame(&renderer->context, &request);
    return true;
}

bool renderer_render(Renderer *renderer, double time, const FrameTargets *targets, TinctError *error) {
    return renderer_render_views(renderer, time, nullptr, targets, error);
}

bool renderer_is_last_view_empty(const Renderer *renderer) {
    return renderer->is_last_view_empty;
}

TinctStats renderer_get_stats(const Renderer *renderer) {
    return renderer->stats;
}

size_t renderer_get_pass_count(void) {
    return RESOURCE_COUNT;
}

TinctPassStats renderer_get_pass_stats(const Renderer *renderer, size_t index) {
    return renderer->pass_stats[index];
}
