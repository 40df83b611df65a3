// Interpolation follows appendix C of the glTF 2.0 specification.
#include "scene/animation.h"

#include "scene/spline.h"

#include <math.h>
#include <string.h>

// Files store key times as floats or with six decimals, so a key time may exceed the time of its frame by
// these tolerances: in seconds, and as a fraction of the time.
constexpr double ABSOLUTE_TIME_TOLERANCE = 1e-6;
constexpr double RELATIVE_TIME_TOLERANCE = 2.5e-7;

constexpr size_t TRACKS_PER_TASK = 256;
constexpr size_t MAX_MATERIAL_COMPONENT_COUNT = 4;

// Returns the index of the last key at or before `time`, or 0 if there is none.
static size_t find_key_index(const Track *track, double time) {
    size_t low_index = 0;
    for (size_t high_index = track->key_count; high_index - low_index > 1;) {
        const size_t midpoint_index = low_index + (high_index - low_index) / 2;
        if (track->times[midpoint_index] <= time)
            low_index = midpoint_index;
        else
            high_index = midpoint_index;
    }
    return low_index;
}

static const double *get_key_value(const Track *track, size_t key_index) {
    return track->values + (size_t)track->component_count *
                               (track->interpolation == INTERPOLATE_CUBIC ? 3 * key_index + 1 : key_index);
}

static double compute_quaternion_dot_product(const double *left, const double *right) {
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3];
}

static void normalize_quaternion(double *quaternion) {
    const double length = sqrt(compute_quaternion_dot_product(quaternion, quaternion));
    const bool is_normalizable = length > 0 && isfinite(length);
    for (int i = 0; i < 4; i++)
        quaternion[i] = is_normalizable ? quaternion[i] / length : i == 3;
}

// Spherical linear interpolation along the shorter arc. The result is not normalized.
static void slerp_quaternions(const double *start_value, const double *end_value, double fraction,
                              double *output) {
    const double cosine = compute_quaternion_dot_product(start_value, end_value);
    const double angle = acos(fmin(fabs(cosine), 1));
    const double start_weight = angle > 1e-6 ? sin((1 - fraction) * angle) : 1 - fraction;
    const double end_weight = copysign(angle > 1e-6 ? sin(fraction * angle) : fraction, cosine);
    for (int i = 0; i < 4; i++)
        output[i] = start_weight * start_value[i] + end_weight * end_value[i];
}

static void interpolate_hermite(const double *start_value, const double *out_tangent,
                                const double *in_tangent, const double *end_value, int component_count,
                                double interval_seconds, double fraction, double *output) {
    for (int i = 0; i < component_count; i++)
        output[i] = start_value[i] +
                    fraction * fraction * (3 - 2 * fraction) * (end_value[i] - start_value[i]) +
                    interval_seconds * fraction * (1 - fraction) *
                        ((1 - fraction) * out_tangent[i] - fraction * in_tangent[i]);
}

static void interpolate_spline(const Track *track, size_t key_index, double interval_seconds, double fraction,
                               double *output) {
    double out_tangent[MAX_SPLINE_COMPONENT_COUNT];
    double in_tangent[MAX_SPLINE_COMPONENT_COUNT];
    spline_compute_tangent(track, key_index, out_tangent);
    spline_compute_tangent(track, key_index + 1, in_tangent);
    const double *start_value = get_key_value(track, key_index);
    const double *end_value = get_key_value(track, key_index + 1);
    interpolate_hermite(start_value, out_tangent, in_tangent, end_value, track->component_count,
                        interval_seconds, fraction, output);
    // Clamps to the range of the two keys, which rounding errors may exceed.
    for (int i = 0; track->interpolation == INTERPOLATE_MONOTONE && i < track->component_count; i++)
        output[i] =
            fmin(fmax(output[i], fmin(start_value[i], end_value[i])), fmax(start_value[i], end_value[i]));
}

static void interpolate_keys(const Track *track, size_t key_index, double time, double *output) {
    const double *start_value = get_key_value(track, key_index);
    const double *end_value = get_key_value(track, key_index + 1);
    const double interval_seconds = track->times[key_index + 1] - track->times[key_index];
    double fraction = (time - track->times[key_index]) / interval_seconds;
    if (track->interpolation == INTERPOLATE_SMOOTH)
        fraction = fraction * fraction * (3 - 2 * fraction);
    if (track->interpolation == INTERPOLATE_CUBIC)
        interpolate_hermite(start_value, start_value + track->component_count,
                            end_value - track->component_count, end_value, track->component_count,
                            interval_seconds, fraction, output);
    else if (track->interpolation == INTERPOLATE_CATMULL_ROM || track->interpolation == INTERPOLATE_MONOTONE)
        interpolate_spline(track, key_index, interval_seconds, fraction, output);
    else if (track->is_quaternion)
        slerp_quaternions(start_value, end_value, fraction, output);
    else
        for (int i = 0; i < track->component_count; i++)
            output[i] = start_value[i] + fraction * (end_value[i] - start_value[i]);
}

void track_sample(const Track *track, double time, double *output) {
    const size_t key_index = find_key_index(track, time);
    if (track->interpolation != INTERPOLATE_STEP && key_index + 1 < track->key_count &&
        time > track->times[key_index])
        interpolate_keys(track, key_index, time, output);
    else
        memcpy(output, get_key_value(track, key_index), (size_t)track->component_count * sizeof *output);
    if (track->is_quaternion)
        normalize_quaternion(output);
}

double *track_get_target(const Track *track) {
    if (track->target)
        return track->target;
    return (double *)((char *)track->material->parameters.items[track->parameter_index].value.numbers +
                      track->parameter_offset);
}

// An unchanged value does not increment the material's revision, so the plugin instances are not rebound.
static void apply_material_track(const Track *track, double time) {
    Material *material = track->material;
    double *target = track_get_target(track);
    double sampled_value[MAX_MATERIAL_COMPONENT_COUNT] = {};
    const size_t byte_count = (size_t)track->component_count * sizeof *sampled_value;
    track_sample(track, time, sampled_value);
    if (memcmp(sampled_value, target, byte_count) != 0)
        __atomic_fetch_add(&material->revision, 1, __ATOMIC_RELAXED);
    memcpy(target, sampled_value, byte_count);
}

// Returns true if the visibility of the node that `track` targets changed.
static bool apply_visibility_track(const Track *track, double time) {
    const bool was_visible = *track->target != 0;
    track_sample(track, time, track->target);
    return was_visible != (*track->target != 0);
}

typedef struct PlaybackJob {
    const Track *tracks;
    double time, step_time; // `step_time` applies to INTERPOLATE_STEP
    atomic_bool has_visibility_changed;
} PlaybackJob;

static void apply_tracks(void *context, size_t begin, size_t end, int) {
    PlaybackJob *playback = context;
    for (const Track *track = playback->tracks + begin; track < playback->tracks + end; track++) {
        const double time = track->interpolation == INTERPOLATE_STEP ? playback->step_time : playback->time;
        if (track->material)
            apply_material_track(track, time);
        else if (!track->is_visibility)
            track_sample(track, time, track->target);
        else if (apply_visibility_track(track, time))
            playback->has_visibility_changed = true;
    }
}

double clip_get_period(const Clip *clip) {
    return clip->speed != 0 ? clip->duration / fabs(clip->speed) : 0;
}

bool clip_apply(const Clip *clip, double time, ThreadPool *pool) {
    time *= fabs(clip->speed);
    const double tolerance = ABSOLUTE_TIME_TOLERANCE + RELATIVE_TIME_TOLERANCE * fabs(time);
    if (clip->is_looping && clip->duration > 0)
        time -= clip->duration * floor((time + tolerance) / clip->duration);
    if (clip->speed < 0)
        time = clip->duration - time;
    PlaybackJob playback = {clip->tracks.items, time, .step_time = time + tolerance};
    thread_pool_run(pool, clip->tracks.count, TRACKS_PER_TASK, apply_tracks, &playback);
    return playback.has_visibility_changed;
}
