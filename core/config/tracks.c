#include "config/tracks.h"

#include "config/precedence.h"
#include "config/scene_lists.h"

// In the order of the choices of `easing`.
static const Interpolation INTERPOLATION_BY_EASING[] = {INTERPOLATE_STEP, INTERPOLATE_LINEAR,
                                                        INTERPOLATE_SMOOTH, INTERPOLATE_MONOTONE};

bool section_clear_tracks(Config *config, Section *section) {
    Clip *clip = section->keyframe_clip;
    if (!clip)
        return true;
    if (!transaction_save(&config->transaction, clip, sizeof *clip))
        return false;
    clip->duration = 0;
    return transaction_reset_array(&config->transaction, &clip->tracks);
}

static Clip *find_or_create_clip(Config *config, Section *section) {
    if (section->keyframe_clip)
        return section->keyframe_clip;
    Clip *clip = scene_lists_add_clip(config);
    return clip && transaction_assign(&config->transaction, section->keyframe_clip, clip) ? clip : nullptr;
}

// A monotone spline would stop at each corner of a path, so an unbounded vector uses a Catmull-Rom spline,
// which may overshoot.
static Interpolation select_interpolation(const Config *config, const Section *section,
                                          const TinctParam *param) {
    if (param->type == TINCT_PARAM_BOOL || param->type == TINCT_PARAM_CHOICE)
        return INTERPOLATE_STEP;
    const Interpolation easing =
        INTERPOLATION_BY_EASING[(int)get_assigned_value(config, section, "easing").numbers[0]];
    const bool is_unbounded = param->min == param->max || param->min <= (float)-MAX_PROPERTY_MAGNITUDE;
    return easing == INTERPOLATE_MONOTONE && param->type == TINCT_PARAM_VECTOR && is_unbounded
               ? INTERPOLATE_CATMULL_ROM
               : easing;
}

// `track` is periodic only if it spans the whole loop of `clip`. Other tracks are constant outside their
// keys.
static void extend_clip_duration(Clip *clip, Track *track) {
    const double end_time = track->times[track->key_count - 1];
    for (size_t i = 0; end_time > clip->duration && i < clip->tracks.count; i++)
        clip->tracks.items[i].is_periodic = false;
    clip->duration = MAX(clip->duration, end_time);
    track->is_periodic = clip->is_looping && track->times[0] == 0 && end_time == clip->duration;
}

bool section_add_track(Config *config, Section *section, const Assignment *assignment,
                       const TinctParam *param, Track track) {
    const Property *property = assignment->property ? assignment->property : &(Property){.param = *param};
    Clip *clip = find_or_create_clip(config, section);
    if (!clip || !keyframe_sequence_fill_track(assignment->keyframes, property, param, &track, config->error))
        return false;
    track.interpolation = select_interpolation(config, section, param);
    clip->is_looping = get_assigned_value(config, section, "loop").numbers[0] != 0;
    clip->is_playing = true;
    extend_clip_duration(clip, &track);
    return array_push(&clip->tracks, track) || set_memory_error(config->error);
}

void section_remove_material_tracks(Section *section, const Material *material) {
    Clip *clip = section->keyframe_clip;
    if (!clip)
        return;
    size_t remaining_track_count = 0;
    for (size_t i = 0; i < clip->tracks.count; i++)
        if (clip->tracks.items[i].material != material)
            clip->tracks.items[remaining_track_count++] = clip->tracks.items[i];
    clip->tracks.count = remaining_track_count;
}
