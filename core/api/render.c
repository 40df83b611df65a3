// The public rendering and statistics functions.
#include "api/api.h"
#include "api/arguments.h"
#include "render/frame_loop.h"

bool check_time(double time, TinctError *error) {
    return isfinite(time) ||
           set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "time must be a finite number (time=%g)", time);
}

bool tinct_render(TinctScene *scene, double time, const TinctTarget *target, TinctError *error) {
    return check_argument(scene, error) && check_argument(target, error) && check_time(time, error) &&
           render_target(scene->renderer, &scene->scene->settings, time, target, error);
}

bool tinct_render_outputs(TinctScene *scene, double time, const TinctRenderOutput *outputs,
                          size_t output_count, TinctError *error) {
    return check_argument(scene, error) && check_argument(outputs, error) && check_time(time, error) &&
           render_outputs(scene->renderer, &scene->scene->settings, time, outputs, output_count, error);
}

bool tinct_render_frames(TinctScene *scene, int first, int step, const TinctSink *sink, TinctError *error) {
    return check_argument(scene, error) && check_argument(sink, error) &&
           render_frames(scene->renderer, &scene->scene->settings, first, step, sink, error);
}

TinctStats tinct_scene_stats(const TinctScene *scene) {
    return scene ? renderer_get_stats(scene->renderer) : (TinctStats){};
}

size_t tinct_get_pass_count(void) {
    return renderer_get_pass_count();
}

TinctPassStats tinct_scene_get_pass_stats(const TinctScene *scene, size_t index) {
    return scene && index < renderer_get_pass_count() ? renderer_get_pass_stats(scene->renderer, index)
                                                      : (TinctPassStats){};
}
