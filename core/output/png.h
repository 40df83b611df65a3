// The PNG and APNG encoder.
#pragma once

#include "output/destination.h"
#include "output/quantize.h"

#include <tinct/output.h>

typedef struct PngEncoder PngEncoder;

// If `kind` is TINCT_OUTPUT_DEPTH, writes 16-bit gray from the first two of each pixel's four bytes. Only
// TINCT_OUTPUT_COLOR is tagged as sRGB.
PngEncoder *png_encoder_create(const TinctWriterOptions *options, TinctOutputKind kind, TinctError *error);
void png_encoder_destroy(PngEncoder *encoder);

// Sets the `range` that the next still depth image stores in its tEXt chunks.
void png_encoder_set_depth_range(PngEncoder *encoder, DepthRange range);

// Also writes the file header before frame 0, and IEND after frame `frame_count` - 1.
[[nodiscard]] bool png_encode_frame(PngEncoder *encoder, const uint8_t *pixels, int frame_index,
                                    int frame_count, const Destination *destination, TinctError *error);
