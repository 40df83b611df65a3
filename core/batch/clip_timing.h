// Derives the frame count and the clips' speed from the output, where the user has not assigned them.
#pragma once

#include "batch/plan.h"

// For an animated output or a still, the frames cover the longest clip once. A turntable contains an integer
// number of repetitions of each clip.
[[nodiscard]] bool adjust_clip_timing(TinctScene *scene, const BatchPlan *plan, TinctError *error);
