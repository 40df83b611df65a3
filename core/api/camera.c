// Reading, setting and printing the camera.
#include "api/api.h"
#include "config/edit.h"
#include "config/print.h"
#include "render/camera_fit/camera_fit.h"

static bool evaluate_camera(TinctScene *scene, double time, Camera *camera, TinctError *error) {
    return check_time(time, error) && renderer_prepare(scene->renderer, time, camera, error);
}

TinctCamera convert_to_public_camera(const Camera *camera, const RenderSettings *settings) {
    const double half_height = camera_compute_frustum(camera, settings).half_height;
    return (TinctCamera){.position = {camera->position.x, camera->position.y, camera->position.z},
                         .target = {camera->target.x, camera->target.y, camera->target.z},
                         .up = {camera->up.x, camera->up.y, camera->up.z},
                         .orthographic = camera->is_orthographic,
                         .fov = has_intrinsics(camera) ? atan(half_height) * (360 / M_PI) : camera->fov,
                         .height = camera->height};
}

bool tinct_camera_get(TinctScene *scene, double time, TinctCamera *camera, TinctError *error) {
    Camera fitted_camera;
    if (!check_argument(scene, error) || !check_argument(camera, error) ||
        !evaluate_camera(scene, time, &fitted_camera, error))
        return false;
    *camera = convert_to_public_camera(&fitted_camera, &scene->scene->settings);
    return true;
}

static Override create_vector_override(const char *key, const double vector[3]) {
    return (Override){.kind = "camera", .key = key, .value = TRIPLE_VALUE(vector[0], vector[1], vector[2])};
}

bool tinct_camera_set(TinctScene *scene, const TinctCamera *camera, TinctError *error) {
    if (!check_argument(scene, error) || !check_argument(camera, error))
        return false;
    const Override overrides[] = {
        {.kind = "camera", .key = "parent", .value = TEXT_VALUE("none")},
        create_vector_override("position", camera->position),
        create_vector_override("target", camera->target),
        create_vector_override("up", camera->up),
        {.kind = "camera",
         .key = "projection",
         .value = TEXT_VALUE(camera->orthographic ? "orthographic" : "perspective")},
        {.kind = "camera",
         .key = camera->orthographic ? "height" : "fov",
         .value = NUMBER_VALUE(camera->orthographic ? camera->height : camera->fov)},
        {.kind = "camera", .key = "fx", .value = NUMBER_VALUE(0)},
        {.kind = "camera", .key = "fy", .value = NUMBER_VALUE(0)},
        {.kind = "camera", .key = "cx", .value = TEXT_VALUE("center")},
        {.kind = "camera", .key = "cy", .value = TEXT_VALUE("center")},
        // camera.turntable and render.frames disable a turntable and preserve its frame count.
        {.kind = "camera", .key = "turntable", .value = NUMBER_VALUE(false)},
        {.kind = "render", .key = "frames", .value = NUMBER_VALUE(scene->scene->settings.frame_count)},
    };
    const Camera *current_camera = &scene->scene->camera;
    const size_t omitted_override_count = current_camera->is_turntable     ? 0
                                          : has_intrinsics(current_camera) ? 2
                                                                           : 6;
    return config_set(scene->config, overrides, COUNT_OF(overrides) - omitted_override_count, error);
}

char *tinct_camera_to_ini(TinctScene *scene, double time, TinctError *error) {
    Camera fitted_camera;
    return check_argument(scene, error) && evaluate_camera(scene, time, &fitted_camera, error)
               ? config_print_camera(scene->config, &fitted_camera, error)
               : nullptr;
}
