// render.dimensions: the overall width and height of a model, drawn as on a technical drawing.
#pragma once

#include "base/math.h"
#include "batch/stroke_drawing.h"

#include <tinct/tinct.h>

// `camera` must be orthographic, and look along an axis of `bounds`. `units` may be nullptr. Sets the
// stroke of `canvas`.
void draw_dimensions(Canvas canvas, const TinctCamera *camera, const Box *bounds, const char *units);
