// Renders the scene color, which refractive surfaces sample in the color pass.
#pragma once

#include "render/device.h"
#include "render/frame_state.h"

#include <tinct/lanes/scene_color.h>

typedef struct SceneColor {
    TinctSceneColor image;
    TinctView plugin_view; // a copy of the color pass's view that points to `image`
} SceneColor;

// `color_pass` supplies the draw list, the view and the frame's size; its attachments are not written.
[[nodiscard]] bool scene_color_render(SceneColor *scene_color, RenderDevice *device, const FrameState *state,
                                      const RasterPass *color_pass, TinctError *error);
