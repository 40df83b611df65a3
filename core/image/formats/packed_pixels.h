// The pixel formats that BMP and TGA share: little-endian bit fields.
#pragma once

#include "image/byte_reader.h"

typedef struct PackedFormat {
    size_t pixel_size; // 1 to 4 bytes; one byte is always gray
    uint32_t masks[4]; // RGBA; without a mask, color is 0 and alpha is opaque
} PackedFormat;

// X1R5G5B5 for a `bits_per_pixel` of 15 or 16, B8G8R8 for 24, and B8G8R8A8 for 32.
PackedFormat get_default_packed_format(unsigned bits_per_pixel);

// Converts `pixel_count` pixels of `source`, in `format`, to RGBA in `target`.
void unpack_pixels(const PackedFormat *format, const uint8_t *source, size_t pixel_count, uint8_t *target);
