// ETC1S decoding: KTX 2.0 specification, "BasisLZ Global Data" and "BasisLZ/ETC1S Bitstream Specification".
#pragma once

#include "image/ktx2/huffman.h"

// The four RGBA colors that a block's selectors index, darkest first.
typedef struct Etc1sEndpoint {
    uint8_t colors[4][4];
} Etc1sEndpoint;

// The data that all mip levels share.
typedef struct Etc1sCodebook {
    Arena arena;
    unsigned endpoint_count, selector_count, selector_history_size;
    Etc1sEndpoint *endpoints;
    uint32_t *selectors; // two bits for each texel, in row-major order from the least significant
    HuffmanTable predictor_table, endpoint_delta_table, selector_table, selector_run_table;
    const uint8_t *image_descriptors; // one descriptor for each level
} Etc1sCodebook;

constexpr size_t ETC1S_IMAGE_DESCRIPTOR_SIZE = 20;

// `codebook` must be zero-initialized. The caller frees its arena, also on failure.
[[nodiscard]] bool etc1s_read_codebook(const Decoder *decoder, Bytes global_data, Etc1sCodebook *codebook);

// Decodes the color slice of level `level_index` of `decoder->image` from `level_data`, and the
// level's alpha slice if present.
[[nodiscard]] bool etc1s_decode_level(const Decoder *decoder, const Etc1sCodebook *codebook, Bytes level_data,
                                      int level_index);
