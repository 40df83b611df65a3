// Implements tinct/views.h.
#include "api/api.h"
#include "config/edit.h"
#include "render/frame_loop.h"
#include "scene/property_tables.h"

#include <tinct/views.h>

static bool check_intrinsics(const TinctIntrinsics *intrinsics, TinctError *error) {
    return (intrinsics->fx > 0 && intrinsics->fy > 0) ||
           set_error(error, TINCT_ERROR_INVALID_INPUT, "fx and fy must be positive (fx=%g, fy=%g)",
                     intrinsics->fx, intrinsics->fy);
}

bool tinct_camera_set_intrinsics(TinctScene *scene, const TinctIntrinsics *intrinsics, TinctError *error) {
    if (!check_argument(scene, error) || !check_argument(intrinsics, error) ||
        !check_intrinsics(intrinsics, error))
        return false;
    const Override overrides[] = {{.kind = "camera", .key = "projection", .value = TEXT_VALUE("perspective")},
                                  {.kind = "camera", .key = "fx", .value = NUMBER_VALUE(intrinsics->fx)},
                                  {.kind = "camera", .key = "fy", .value = NUMBER_VALUE(intrinsics->fy)},
                                  {.kind = "camera", .key = "cx", .value = NUMBER_VALUE(intrinsics->cx)},
                                  {.kind = "camera", .key = "cy", .value = NUMBER_VALUE(intrinsics->cy)}};
    return config_set(scene->config, overrides, COUNT_OF(overrides), error);
}

// Copies the scene's settings to `settings`, and applies each nonzero `width`, `height` and `sample_count`.
static bool override_settings(const TinctScene *scene, int width, int height, int sample_count,
                              RenderSettings *settings, TinctError *error) {
    *settings = scene->scene->settings;
    settings->width = width ? width : settings->width;
    settings->height = height ? height : settings->height;
    settings->sample_count = sample_count ? sample_count : settings->sample_count;
    return property_validate_object(&RENDER_PROPERTIES, settings, error);
}

bool tinct_camera_fit(TinctScene *scene, double time, const TinctFitOptions *options, TinctCamera *camera,
                      TinctError *error) {
    if (!check_argument(scene, error) || !check_argument(options, error) || !check_argument(camera, error) ||
        !check_time(time, error))
        return false;
    Camera fitted_camera = {.is_orthographic = options->is_orthographic,
                            .up = vector_load_doubles(options->up),
                            .azimuth = options->azimuth,
                            .elevation = options->elevation,
                            .fov = options->fov,
                            .margin = options->margin};
    RenderSettings settings;
    if (!override_settings(scene, options->width, options->height, 0, &settings, error) ||
        !property_validate_object(&CAMERA_PROPERTIES, &fitted_camera, error) ||
        !renderer_fit_camera(scene->renderer, time, &settings, &fitted_camera, error))
        return false;
    *camera = convert_to_public_camera(&fitted_camera, &settings);
    return true;
}

static bool convert_view_camera(const TinctViewCamera *view_camera, Camera *camera, TinctError *error) {
    const TinctCamera *source_camera = &view_camera->camera;
    const TinctIntrinsics *intrinsics = &view_camera->intrinsics;
    const bool has_intrinsics = intrinsics->fx != 0 && !source_camera->orthographic;
    *camera = (Camera){.is_orthographic = source_camera->orthographic,
                       .has_position = true,
                       .has_target = true,
                       .position = vector_load_doubles(source_camera->position),
                       .target = vector_load_doubles(source_camera->target),
                       .up = vector_load_doubles(source_camera->up),
                       .fov = has_intrinsics || source_camera->orthographic ? DEFAULT_CAMERA.fov
                                                                            : source_camera->fov,
                       .height = source_camera->orthographic ? source_camera->height : 0,
                       .near = view_camera->near,
                       .far = view_camera->far};
    if (has_intrinsics)
        camera->intrinsics =
            (Intrinsics){intrinsics->fx, intrinsics->fy, intrinsics->cx, intrinsics->cy, true, true};
    if (camera->is_orthographic && !(camera->height > 0))
        return set_error(error, TINCT_ERROR_INVALID_INPUT,
                         "the height of an orthographic view must be positive (height=%g)", camera->height);
    return (!has_intrinsics || check_intrinsics(intrinsics, error)) &&
           property_validate_object(&CAMERA_PROPERTIES, camera, error);
}

static bool convert_view_cameras(const TinctViewBatch *batch, Camera *cameras, TinctError *error) {
    TinctError cause;
    for (size_t i = 0; i < batch->view_count; i++)
        if (!convert_view_camera(&batch->cameras[i], &cameras[i], &cause))
            return set_error(error, cause.code, "camera %zu: %s", i, cause.message);
    return true;
}

// If `batch->cameras` is nullptr, `settings` must have the image size of `scene`, on which the fitted camera
// depends.
static bool check_view_batch(const TinctScene *scene, const TinctViewBatch *batch,
                             const RenderSettings *settings, TinctError *error) {
    const RenderSettings *scene_settings = &scene->scene->settings;
    const bool has_scene_size =
        settings->width == scene_settings->width && settings->height == scene_settings->height;
    return (batch->cameras ? batch->view_count > 0 : batch->view_count == 1 && has_scene_size) ||
           set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                     "tinct_render_views: a batch needs at least one camera, or else one view of the scene's "
                     "size, %dx%d (view_count=%zu, width=%d, height=%d)",
                     scene_settings->width, scene_settings->height, batch->view_count, batch->width,
                     batch->height);
}

bool tinct_render_views(TinctScene *scene, double time, const TinctViewBatch *batch,
                        const TinctRenderOutput *outputs, size_t output_count, TinctError *error) {
    ViewBatch view_batch = {};
    if (!check_argument(scene, error) || !check_argument(batch, error) || !check_argument(outputs, error) ||
        !check_time(time, error) ||
        !override_settings(scene, batch->width, batch->height, batch->samples, &view_batch.settings, error) ||
        !check_view_batch(scene, batch, &view_batch.settings, error))
        return false;
    Camera *cameras = batch->cameras ? allocate_aligned(batch->view_count, sizeof *cameras) : nullptr;
    if (batch->cameras && !cameras)
        return set_memory_error(error);
    view_batch.cameras = cameras;
    view_batch.view_count = batch->view_count;
    const bool has_succeeded = (!cameras || convert_view_cameras(batch, cameras, error)) &&
                               render_views(scene->renderer, time, &view_batch, outputs, output_count, error);
    free(cameras);
    return has_succeeded;
}
