// The environment map as the background of a frame.
#pragma once

#include "render/lighting/backdrop.h"
#include "render/lighting/background_kernels.h"
#include "render/lighting/view_state.h"

// Zero is a valid initial value. The struct is self-referential, and must not be copied.
typedef struct Background {
    Backdrop backdrop;
    BackgroundUniforms uniforms;
} Background;

// Sizes `background->backdrop.item` to cover the frame of `view`, which must have an environment.
[[nodiscard]] bool background_update(Background *background, const FrameState *state, const ViewState *view,
                                     TinctIsa isa, TinctError *error);
