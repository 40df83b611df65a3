// Copies a tile and its surrounding pixels into windows (effect_kernels.h), where an effect can address
// pixels by offset. Coordinates outside the frame are clamped to its edge.
#pragma once

#include "render/effects/effect_kernels.h"

typedef struct TileWindow {
    PixelRectangle tile;        // within the frame
    int first_strip, end_strip; // the strips to copy, plus `radius` rows on each side
    int radius;
    float *planes; // consecutive windows, one per channel
} TileWindow;

#define tile_window_copy_image TINCT_ISA_NAME(tile_window_copy_image)
void tile_window_copy_image(const TileWindow *window, const TiledImage *image);

// Upsamples level 0 of `pyramid` bilinearly.
#define tile_window_upsample_level TINCT_ISA_NAME(tile_window_upsample_level)
void tile_window_upsample_level(const TileWindow *window, const BlurPyramid *pyramid, int frame_width,
                                int frame_height);

// Whether level 0 of `pyramid`, upsampled into `window`, would contain only values that cannot change an
// 8-bit pixel.
#define tile_window_is_level_negligible TINCT_ISA_NAME(tile_window_is_level_negligible)
bool tile_window_is_level_negligible(const TileWindow *window, const BlurPyramid *pyramid);

// The pixels that an effect can read for `window->tile`.
static inline PixelRectangle tile_window_get_bounds(const TileWindow *window) {
    return expand_rectangle(window->tile, window->radius);
}

// The address of the first pixel of the tile's row `y`, which may be negative.
static inline float *tile_window_get_row(const TileWindow *window, int channel, int y) {
    return window->planes + (size_t)channel * get_window_size(window->radius) +
           (y + window->radius) * get_window_stride(window->radius) + get_window_margin(window->radius);
}
