// Concatenation of DEFLATE streams, so that separate threads can compress the parts of one stream.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The number of bytes after a stream that deflate_make_appendable may access.
constexpr size_t DEFLATE_JOIN_PADDING = 8;

// Clears the BFINAL bit of `stream` and aligns its end to a byte, as Z_SYNC_FLUSH does. Returns the new size.
// `stream` is not validated, and must be the unmodified output of a compressor.
size_t deflate_make_appendable(uint8_t *stream);
