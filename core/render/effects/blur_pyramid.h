// Builds the filtered image of an effect.
#pragma once

#include "render/effects/effect_kernels.h"

// Sets the texels of level 0 that `tile_bounds` covers to zero.
#define blur_pyramid_clear_tile TINCT_ISA_NAME(blur_pyramid_clear_tile)
void blur_pyramid_clear_tile(const BlurPyramid *pyramid, PixelRectangle tile_bounds);

// Box filters `color`, the RGBA of one strip of `tile_bounds`, and adds the result to level 0 of `pyramid`.
#define blur_pyramid_add_strip TINCT_ISA_NAME(blur_pyramid_add_strip)
void blur_pyramid_add_strip(const BlurPyramid *pyramid, PixelRectangle tile_bounds, int strip_index,
                            TinctRow *color);

// Blurs level 0 of `pyramid` in place.
#define blur_pyramid_filter TINCT_ISA_NAME(blur_pyramid_filter)
void blur_pyramid_filter(const BlurPyramid *pyramid, ThreadPool *pool);
