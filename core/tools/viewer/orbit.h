// Orbit camera controls. `delta_x` and `delta_y` are in viewport heights, positive right and down.
#pragma once

#include <tinct/tinct.h>

// The scene follows the pointer. The elevation is clamped to exclude the poles.
void orbit_rotate_camera(TinctCamera *camera, double delta_x, double delta_y);
void orbit_pan_camera(TinctCamera *camera, double delta_x, double delta_y);
// A positive `step_count` zooms in.
void orbit_zoom_camera(TinctCamera *camera, double step_count);
