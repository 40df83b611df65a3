// The parts of KHR_meshopt_compression that meshoptimizer 0.18 lacks, implemented from appendices A and B of
// the extension's specification.
#pragma once

#include "base/file.h"

// Decodes version 1 of mode ATTRIBUTES into `element_count` elements. `stride` must be a multiple of 4, from
// 4 to 256. Returns false if `stream`, which includes the header byte, is invalid.
[[nodiscard]] bool decode_meshopt_attributes_v1(uint8_t *output, size_t element_count, size_t stride,
                                                Bytes stream);

// Applies the filter COLOR to `elements` in place. `stride` must be 4 or 8.
void decode_meshopt_color_filter(void *elements, size_t element_count, size_t stride);
