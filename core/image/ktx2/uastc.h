// UASTC decoding, as in the Khronos Data Format Specification, "Universal ASTC Compressed Texture Images".
#pragma once

#include "image/image_view.h"

constexpr size_t UASTC_BLOCK_SIZE = 16;

// `blocks` has one block for each 4x4 texels of `level`. Returns false if a block has a reserved mode or
// partition pattern, and sets `invalid_block_index`.
[[nodiscard]] bool uastc_decode_level(const uint8_t *blocks, bool is_srgb, ImageView level,
                                      size_t *invalid_block_index);
