// A separable binomial blur of float images, for inlining into SIMD kernels.
#pragma once

#include "base/memory.h"

#include <string.h>
#include <tinct/lanes.h>

constexpr int MAX_BLUR_RADIUS = 3;
constexpr int MAX_BLUR_TAP_COUNT = 2 * MAX_BLUR_RADIUS + 1;

typedef struct BinomialBlur {
    int radius;        // in taps, from 1 to MAX_BLUR_RADIUS; a constant lets the compiler unroll the filter
    int dilation;      // the distance between taps, in pixels
    int channel_count; // interleaved floats per pixel
    int width, height; // in pixels; width * channel_count must be a multiple of TINCT_LANES
    // A row of zeros to use beyond every edge, or nullptr to repeat the edge pixels.
    const float *zero_row;
} BinomialBlur;

// The source rows of the weighted sum for one output row. Only the first 2 * radius + 1 rows are read.
typedef struct BlurTaps {
    const float *rows[MAX_BLUR_TAP_COUNT];
} BlurTaps;

// The number of floats that blur_filter_row writes on each side of its source row.
TINCT_INLINE int blur_get_padding(const BinomialBlur *blur) {
    return blur->radius * blur->dilation * blur->channel_count;
}

// Returns the filtered floats that start at `float_index` in the rows of `taps`.
TINCT_INLINE vfloat blur_sum_taps(const BinomialBlur *blur, const BlurTaps *taps, int float_index) {
    static constexpr float coefficients[MAX_BLUR_RADIUS][MAX_BLUR_RADIUS + 1] = {
        {1, 2}, {1, 4, 6}, {1, 6, 15, 20}};
    const float *weights = coefficients[blur->radius - 1];
    const int last_tap_index = 2 * blur->radius;
    vfloat weighted_sum =
        load_floats(taps->rows[0] + float_index) + load_floats(taps->rows[last_tap_index] + float_index);
#pragma GCC unroll 2
    for (int k = 1; k < blur->radius; k++)
        weighted_sum = vmad(load_floats(taps->rows[k] + float_index) +
                                load_floats(taps->rows[last_tap_index - k] + float_index),
                            weights[k], weighted_sum);
    return vmad(load_floats(taps->rows[blur->radius] + float_index), weights[blur->radius], weighted_sum) *
           (1.0F / (float)(1 << last_tap_index));
}

TINCT_INLINE void blur_write_row(const BinomialBlur *blur, const BlurTaps *taps, float *destination) {
    for (int i = 0; i < blur->width * blur->channel_count; i += TINCT_LANES)
        store(destination, i, blur_sum_taps(blur, taps, i));
}

// The horizontal pass. `source` must have blur_get_padding writable floats on each side.
TINCT_INLINE void blur_filter_row(const BinomialBlur *blur, float *source, float *destination) {
    const int float_count = blur->width * blur->channel_count;
    const size_t pixel_size = (size_t)blur->channel_count * sizeof(float);
    const float *first_pixel = blur->zero_row ? blur->zero_row : source;
    const float *last_pixel = blur->zero_row ? blur->zero_row : source + float_count - blur->channel_count;
    for (int offset = 0; offset < blur_get_padding(blur); offset += blur->channel_count) {
        memcpy(source - blur->channel_count - offset, first_pixel, pixel_size);
        memcpy(source + float_count + offset, last_pixel, pixel_size);
    }
    BlurTaps taps;
    for (int k = 0; k < MAX_BLUR_TAP_COUNT; k++)
        taps.rows[k] = source + MIN(k - blur->radius, blur->radius) * blur->dilation * blur->channel_count;
    blur_write_row(blur, &taps, destination);
}

// The taps of the vertical pass for row `y` of the tightly packed `image`.
TINCT_INLINE BlurTaps blur_get_column_taps(const BinomialBlur *blur, const float *image, int y) {
    BlurTaps taps;
    for (int k = 0; k < MAX_BLUR_TAP_COUNT; k++) {
        const int tap_y = y + (k - blur->radius) * blur->dilation;
        const int clamped_y = MIN(MAX(tap_y, 0), blur->height - 1);
        taps.rows[k] = blur->zero_row && tap_y != clamped_y
                           ? blur->zero_row
                           : image + clamped_y * blur->width * blur->channel_count;
    }
    return taps;
}
