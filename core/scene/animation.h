// Keyframe animation: the clips of models, and the keyframes of scene files.
#pragma once

#include "base/thread_pool.h"
#include "scene/material.h"

typedef enum Interpolation {
    INTERPOLATE_STEP,
    INTERPOLATE_LINEAR,
    INTERPOLATE_CUBIC,       // each key stores an in-tangent, a value and an out-tangent, as in glTF
    INTERPOLATE_SMOOTH,      // smoothstep between keys
    INTERPOLATE_CATMULL_ROM, // a spline that may overshoot its keys
    INTERPOLATE_MONOTONE,    // a spline that does not overshoot its keys
} Interpolation;

// A track does not own its arrays. Outside the range of `times`, the value is clamped to the first or the
// last key.
typedef struct Track {
    Interpolation interpolation;
    bool is_quaternion;
    int component_count; // components of one value
    size_t key_count;
    const double *times; // ascending
    const double *values;

    double *target; // a field of a node, the camera, a light or a material
    // The material whose revision to increment, if any; `component_count` is then at most 4.
    Material *material;
    size_t parameter_index;  // with a material and no target: the index of the parameter to write
    size_t parameter_offset; // the byte offset from that parameter's `value.numbers`
    bool is_visibility;      // the target is Node.visibility
    bool is_periodic;        // a spline continues from its last key to its first
} Track;

typedef struct Clip {
    const char *name;
    size_t index; // in the scene
    double duration;
    double speed; // multiplies the time; if negative, the clip plays backward from its end
    bool is_playing;
    bool is_looping;
    ARRAY(Track) tracks;
} Clip;

// Returns the duration of one playback of `clip` in scene time, or 0 if `clip->speed` is 0.
double clip_get_period(const Clip *clip);

double *track_get_target(const Track *track);

// Writes the value of `track` at `time` to `output`.
void track_sample(const Track *track, double time, double *output);

// Writes the value at `time` of each track of `clip` to its target. No two tracks of a clip have the same
// target. Returns true if the visibility of a node changed.
bool clip_apply(const Clip *clip, double time, ThreadPool *pool);
