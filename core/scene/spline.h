// The tangents of a cubic Hermite spline through the keys of a track.
#pragma once

#include "scene/animation.h"

constexpr int MAX_SPLINE_COMPONENT_COUNT = 3;

// Writes to `tangent` the derivative of `track` with respect to time at `key_index`, for
// INTERPOLATE_CATMULL_ROM or INTERPOLATE_MONOTONE. The track has at least two keys, and at most
// MAX_SPLINE_COMPONENT_COUNT components.
void spline_compute_tangent(const Track *track, size_t key_index, double *tangent);
