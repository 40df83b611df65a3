// The fragment shader of the environment background.
#pragma once

#include "base/cpu.h"

#include <tinct/plugin.h>

typedef struct BackgroundUniforms {
    float image_distance; // the distance at which a pixel has the view's pixel_size
    float roughness;
} BackgroundUniforms;

// A TinctStage whose state is a BackgroundUniforms.
typedef void ShadeBackground(const void *state, TinctBatch *batch);
ISA_DECLARE(ShadeBackground, shade_background);
