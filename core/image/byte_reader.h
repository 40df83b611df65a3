// Bounds-checked reading of little-endian bytes and bits.
#pragma once

#include "base/file.h"

#include <endian.h>
#include <string.h>

// `byte_count` is at most 8.
static inline uint64_t load_little_endian(const uint8_t *bytes, size_t byte_count) {
    uint64_t stored_bits = 0;
    memcpy(&stored_bits, bytes, byte_count);
    return le64toh(stored_bits);
}

static inline uint16_t load_uint16(const uint8_t *bytes) {
    return (uint16_t)load_little_endian(bytes, 2);
}

static inline uint32_t load_uint32(const uint8_t *bytes) {
    return (uint32_t)load_little_endian(bytes, 4);
}

static inline uint64_t load_uint64(const uint8_t *bytes) {
    return load_little_endian(bytes, 8);
}

// Returns false unless the `byte_count` bytes at `byte_offset` are inside `bytes`.
[[nodiscard]] static inline bool slice_bytes(Bytes bytes, uint64_t byte_offset, uint64_t byte_count,
                                             Bytes *slice) {
    if (byte_offset > bytes.size || byte_count > bytes.size - byte_offset)
        return false;
    *slice = (Bytes){bytes.data + byte_offset, byte_count};
    return true;
}

// Removes the first `byte_count` bytes from `stream` and returns them, or returns nullptr if `stream` is
// shorter.
static inline const uint8_t *consume_bytes(Bytes *stream, size_t byte_count) {
    if (byte_count > stream->size)
        return nullptr;
    *stream = (Bytes){stream->data + byte_count, stream->size - byte_count};
    return stream->data - byte_count;
}

// Reads the least significant bit of each byte first. Bits past the end are zero.
typedef struct BitReader {
    Bytes bytes;
    size_t bit_position;
} BitReader;

// `bit_count` is at most 32.
static inline uint32_t peek_bits(const BitReader *reader, unsigned bit_count) {
    const size_t byte_offset = reader->bit_position / 8;
    uint64_t bit_window = 0;
    if (byte_offset + 8 <= reader->bytes.size)
        bit_window = load_uint64(reader->bytes.data + byte_offset);
    else
        for (size_t i = reader->bytes.size; i > byte_offset; i--)
            bit_window = bit_window << 8 | reader->bytes.data[i - 1];
    return (uint32_t)((bit_window >> reader->bit_position % 8) & ((UINT64_C(1) << bit_count) - 1));
}

static inline uint32_t read_bits(BitReader *reader, unsigned bit_count) {
    const uint32_t field_bits = peek_bits(reader, bit_count);
    reader->bit_position += bit_count;
    return field_bits;
}

static inline bool has_read_past_end(const BitReader *reader) {
    return reader->bit_position > 8 * reader->bytes.size;
}

// `half_bits` is IEEE 754 binary16. Without F16C, a _Float16 conversion is a much slower library call.
static inline float convert_half_to_float(uint16_t half_bits) {
    const bool is_finite = (half_bits & 0x7C00) != 0x7C00;
    const uint32_t bits =
        (half_bits & 0x8000U) << 16 | (half_bits & 0x7FFFU) << 13 | (is_finite ? 0 : 0x7F800000U);
    float unscaled_value;
    memcpy(&unscaled_value, &bits, sizeof unscaled_value);
    return unscaled_value * 0x1p112F;
}
