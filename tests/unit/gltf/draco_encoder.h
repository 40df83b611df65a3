// Generates Draco data with libdraco's encoder.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Encodes the unit square in the xy plane as two triangles, or as four points if `is_point_cloud`, into
// `output`. The attribute ids are: 0 is the position; 1 is (x / 2, y / 4) as floats; 2 is (255 x, 255 y, 0,
// 255) as bytes; 3 is (x, 0, 0, 0) as 32-bit integers. Returns the encoded size in bytes, or 0 if encoding
// fails or the size exceeds `capacity`.
#ifdef __cplusplus
extern "C"
#endif
    size_t encode_draco_square(bool is_point_cloud, uint8_t *output, size_t capacity);
