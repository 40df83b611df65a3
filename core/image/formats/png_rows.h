// The fast path for PNG files that are not interlaced, have no palette or color key, and have 8 or 16 bits
// per sample.
#pragma once

#include "image/decoder.h"

// Whether every chunk of `bytes` up to IEND is complete and has the correct CRC.
bool png_has_valid_chunks(Bytes bytes);

// Decodes the IDAT chunks into `decoder->image`, which must be allocated. `sample_size` is 1 or 2 bytes.
bool png_decode_rows(const Decoder *decoder, int channel_count, int sample_size);
