// Decompresses a raw deflate stream with ISA-L, which is loaded on demand and is about three times as fast as
// the zlib within libzip.
#pragma once

#include "base/error.h"

typedef struct Inflater Inflater;

// Reads up to `capacity` compressed bytes into `buffer`. Returns the byte count: 0 at the end, and negative
// on failure.
typedef int64_t (*InflaterSource)(void *context, void *buffer, size_t capacity);

// Returns nullptr on failure. The caller frees the result with free.
[[nodiscard]] Inflater *inflater_create(InflaterSource read_input, void *context, SourceLocation location,
                                        TinctError *error);

// Returns the number of bytes written to `output`, which is less than `byte_count` only at the end of the
// stream, or -1 if the stream is truncated or corrupt. `byte_count` must be less than 2^32.
[[nodiscard]] int64_t inflater_read_bytes(Inflater *inflater, void *output, size_t byte_count);
// The CRC-32 of the decompressed bytes.
uint32_t inflater_get_checksum(const Inflater *inflater);
