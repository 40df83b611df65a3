// The range of each pose value over a set of frames. The pose values are the elements of each node's
// transform and its morph weights: these values determine the vertex positions, except for plugins.
#pragma once

#include "scene/scene.h"

typedef struct PoseValue {
    float current_value, min, max;
} PoseValue;

typedef struct MotionRange {
    PoseValue *values;
    size_t value_count;
} MotionRange;

// Initializes every range as empty. Call motion_range_release even after a failure.
[[nodiscard]] bool motion_range_initialize(MotionRange *range, const Scene *scene, TinctError *error);
void motion_range_release(MotionRange *range);

// Reads the current pose from `scene`, with the node transforms expressed in the space of `space_from_world`.
void motion_range_load_pose(MotionRange *range, const Scene *scene, const Affine *space_from_world);
// Whether every value of the current pose is in its range, to within a small fraction of the range's width.
bool motion_range_contains_pose(const MotionRange *range);
// Extends the ranges to the current pose.
void motion_range_add_pose(MotionRange *range);
