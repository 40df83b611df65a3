// Color quantization: a palette for a histogram, and the ordered dithering of each of its cells.
#pragma once

#include "base/thread_pool.h"
#include "output/gif/color_histogram.h"

constexpr int MAX_PALETTE_SIZE = 256;
constexpr int DITHER_LEVEL_COUNT = 64;

typedef struct Palette {
    int color_count;
    uint8_t colors[MAX_PALETTE_SIZE][3];             // in ascending order of the sum of their channels
    uint8_t search_start_indices[3 * UINT8_MAX + 1]; // by channel sum: a color with a similar sum
} Palette;

// A pixel uses `indices[1]` if its dither threshold is below `mix_level`, and otherwise `indices[0]`.
typedef struct DitherPair {
    uint8_t indices[2];
    uint8_t mix_level; // from 0 to DITHER_LEVEL_COUNT / 2
} DitherPair;

typedef struct WeightedColor {
    uint8_t channels[3];
    uint8_t palette_index; // of the nearest color
    uint32_t pixel_count;
} WeightedColor;

typedef struct ColorQuantizer {
    Palette palette;
    DitherPair dither_pairs[MAX_COLOR_CELL_COUNT]; // by cell index
    int cell_count;
    WeightedColor cell_colors[MAX_COLOR_CELL_COUNT];
    WeightedColor partitioned_colors[MAX_COLOR_CELL_COUNT];
} ColorQuantizer;

// Sets the palette of `quantizer`, of at most `max_color_count` colors, and its dither pairs. The palette is
// exact if `histogram` has at most `max_color_count` colors.
void color_quantizer_build_palette(ColorQuantizer *quantizer, const ColorHistogram *histogram,
                                   int max_color_count, ThreadPool *pool);
