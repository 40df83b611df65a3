#include "batch/clip_timing.h"

#include "api/api.h"
#include "config/model_instance.h"
#include "config/precedence.h"

#include <string.h>

constexpr double MAX_CLIP_SPEED = 1000;

static bool set_number_property(TinctScene *scene, TinctPropertyPath path, double number, TinctError *error) {
    const TinctAssignment assignment = {path, {.type = TINCT_VALUE_NUMBER, .numbers = {number}}};
    return tinct_scene_set_properties(scene, &assignment, 1, error);
}

static bool set_frame_count(TinctScene *scene, double frame_count, TinctError *error) {
    return set_number_property(scene, (TinctPropertyPath){.kind = "render", .key = "frames"},
                               fmin(fmax(round(frame_count), 1), MAX_FRAMES), error);
}

// Returns seconds, or 0 if the node of `section` plays no clip.
static double get_node_clip_period(const Section *section) {
    double period = 0;
    for (size_t i = 0; section->instance && i < section->instance->clip_count; i++)
        period = fmax(period, clip_get_period(section->instance->clips[i]));
    return period;
}

static double get_longest_clip_period(const TinctScene *scene) {
    double period = 0;
    for (const Section *section = scene->config->sections[OBJECT_NODE].head; section; section = section->next)
        period = fmax(period, get_node_clip_period(section));
    return period;
}

// PNG and WebP files are usually stills, and so is a contact sheet.
static bool is_animated_output(const BatchPlan *plan) {
    const char *format_name = plan->format->name;
    const bool is_animation_format = strcmp(format_name, "gif") == 0 || strcmp(format_name, "mp4") == 0 ||
                                     strcmp(format_name, "webm") == 0 ||
                                     is_equal_ignoring_case(strrchr(plan->pattern.text, '.'), ".apng");
    return (plan->pattern.has_frame || is_animation_format) && !batch_plan_is_contact_sheet(plan);
}

// With several frames, `clip = auto` selects a clip.
static bool fit_frames_to_clips(TinctScene *scene, TinctError *error) {
    return tinct_scene_list_clips(scene, nullptr, 0) == 0 ||
           (set_frame_count(scene, 2, error) &&
            set_frame_count(scene, get_longest_clip_period(scene) * scene->scene->settings.fps, error));
}

// The camera is fitted to the frames, so the frame range must include the still.
static bool extend_frames_to_still(TinctScene *scene, const TinctBatchOptions *options, TinctError *error) {
    const TinctSceneInfo scene_info = tinct_scene_info(scene);
    const double frame =
        options->still_frame ? *options->still_frame : ceil(*options->still_seconds * scene_info.fps);
    return frame < scene_info.frames || !scene_info.animated || set_frame_count(scene, frame + 1, error);
}

static bool extend_turntable(TinctScene *scene, TinctError *error) {
    const RenderSettings *settings = &scene->scene->settings;
    const double clip_frame_count = get_longest_clip_period(scene) * settings->fps;
    return clip_frame_count == 0 ||
           set_frame_count(scene, ceil((settings->frame_count - 0.5) / clip_frame_count) * clip_frame_count,
                           error);
}

static bool retime_clips(TinctScene *scene, TinctError *error) {
    const double orbit_seconds = scene->scene->settings.frame_count / scene->scene->settings.fps;
    for (const Section *section = scene->config->sections[OBJECT_NODE].head; section;
         section = section->next) {
        const double period = get_node_clip_period(section);
        if (period == 0 || !section->instance->clips[0]->is_looping ||
            find_assignment(scene->config, section, "clip_speed"))
            continue;
        const double speed = fmax(round(orbit_seconds / period), 1) * period / orbit_seconds;
        const TinctPropertyPath path = {.key = "clip_speed", .node_id = section->instance->owner->id};
        if (!set_number_property(scene, path, fmin(speed, MAX_CLIP_SPEED), error))
            return false;
    }
    return true;
}

bool adjust_clip_timing(TinctScene *scene, const BatchPlan *plan, TinctError *error) {
    const bool has_frame_count =
        find_assignment(scene->config, get_wildcard_section(scene->config, OBJECT_RENDER), "frames");
    if (scene->scene->camera.is_turntable)
        return (has_frame_count || extend_turntable(scene, error)) && retime_clips(scene, error);
    if (has_frame_count)
        return true;
    if (batch_plan_is_still(plan))
        return fit_frames_to_clips(scene, error) && extend_frames_to_still(scene, &plan->options, error);
    return !is_animated_output(plan) || fit_frames_to_clips(scene, error);
}
