// Converts the depth, normal and id outputs for the formats with integer channels. docs/command-line.md
// specifies the encodings.
#pragma once

#include <tinct/frame.h>

// The nearest and the farthest depth of a frame; both are 0 if the frame has only background.
typedef struct DepthRange {
    float min, max;
} DepthRange;

// Each quantize function converts `pixels` in place to four bytes per pixel, with opaque alpha.

// Writes gray levels. If `is_16_bit`, the first two bytes are instead the level in big-endian order.
DepthRange quantize_depth(void *pixels, size_t pixel_count, bool is_16_bit);
void quantize_normals(void *pixels, size_t pixel_count);
void quantize_ids(void *pixels, size_t pixel_count);
