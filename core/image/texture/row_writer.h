// Converts rows to a texture's texel format, and stores their resident parts.
#pragma once

#include "image/texture/build.h"

typedef struct RowWriter {
    const TextureBuild *build;
    uint16_t color_from_byte[UINT8_MAX + 1]; // for TINCT_TEXEL_U16 and TINCT_TEXEL_GAMMA8
} RowWriter;

// Either `bytes` or `texels` is nullptr.
typedef struct TexelRow {
    const uint8_t *bytes; // as in the image
    const Texel *texels;  // linear; premultiplied by the weight, if alpha is coverage
} TexelRow;

// If alpha is coverage, a texel's weight is its alpha plus this value, so that a fully transparent region
// retains its mean color.
constexpr float MIN_COVERAGE_WEIGHT = 0x1p-40F;

// `linear_from_byte` has the color value of each byte of an 8-bit image.
void row_writer_initialize(RowWriter *writer, const TextureBuild *build, const float *linear_from_byte);
// `level_index` is a level of the image.
void row_writer_store_row(const RowWriter *writer, int level_index, int y, TexelRow row);
