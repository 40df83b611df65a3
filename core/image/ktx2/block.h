// The 4x4 texel blocks of ETC1S and UASTC.
#pragma once

#include "base/memory.h"
#include "image/image_view.h"

constexpr int BLOCK_DIMENSION = 4;
constexpr int BLOCK_TEXEL_COUNT = 16;

typedef struct TexelBlock {
    uint8_t texels[BLOCK_TEXEL_COUNT][4]; // RGBA in row-major order
} TexelBlock;

static inline int count_blocks(int texel_count) {
    return (texel_count + BLOCK_DIMENSION - 1) / BLOCK_DIMENSION;
}

// Writes the part of `block` that is inside `level`.
static inline void store_block(ImageView level, int block_x, int block_y, const TexelBlock *block) {
    const int x = block_x * BLOCK_DIMENSION;
    const int y = block_y * BLOCK_DIMENSION;
    for (int row_index = 0; row_index < MIN(BLOCK_DIMENSION, level.height - y); row_index++) {
        const uint8_t *source_row = (const uint8_t *)block + 4 * BLOCK_DIMENSION * row_index;
        if (level.width - x >= BLOCK_DIMENSION)
            memcpy(get_texel_address(level, x, y + row_index), source_row, 4 * (size_t)BLOCK_DIMENSION);
        else
            memcpy(get_texel_address(level, x, y + row_index), source_row, 4 * (size_t)(level.width - x));
    }
}
