// The variable-length LZW coding of GIF89a, appendix F. Segments of an image are compressed independently,
// each from an empty dictionary, and their codes are then packed into one bit stream.
#pragma once

#include "output/destination.h"

#include <stdint.h>

// A code in the low 12 bits, and its width in the high 4 bits.
typedef uint16_t LzwCode;

typedef struct LzwSegment {
    LzwCode *codes;
    size_t code_count;
} LzwSegment;

// The capacity that a segment of `index_count` indices requires, in codes.
static inline size_t lzw_get_max_code_count(size_t index_count) {
    return index_count + index_count / 2048 + 2;
}

// Compresses `index_count` >= 1 `indices` into `segment`. `bit_depth` is from 2 to 8. The last code is a
// clear code.
void lzw_compress_segment(const uint8_t *indices, size_t index_count, int bit_depth, LzwSegment *segment);

// Writes the image data: the minimum code size, the sub-blocks and the block terminator. Replaces the last
// code of the last of `segments` with the end-of-information code.
[[nodiscard]] bool lzw_write_segments(LzwSegment *segments, size_t segment_count, int bit_depth,
                                      const Destination *destination, TinctError *error);
