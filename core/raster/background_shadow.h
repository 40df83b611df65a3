// Samples the background shadow of a pass. Shared by the MSAA resolves.
#pragma once

#include "raster/strip_access.h"

// The shadow in the blocks of a strip that are not covered by opaque samples.
typedef struct ShadowedBlocks {
    int block_count;
    int block_indices[BLOCKS_PER_STRIP];
    TinctRow alphas; // one vector for each of `block_indices`
} ShadowedBlocks;

// Returns the part of `bounds` within the background shadow of `pass`; empty if `pass` has no such shadow.
static inline PixelRectangle clip_to_background_shadow(const RasterPass *pass, PixelRectangle bounds) {
    return intersect_rectangles(bounds, pass->background_shadow.bounds);
}

// Applies `shadow_alpha` to `background`, which is either opaque or transparent black, and so needs no
// premultiplication.
TINCT_INLINE vec4 darken_background(vec4 background, vfloat shadow_alpha) {
    return make4(scale3(xyz(background), 1.0F - shadow_alpha), vmix(background.w, 1.0F, shadow_alpha));
}

TINCT_INLINE void sample_shadowed_blocks(const TileState *tile, int sample_count,
                                         ShadowedBlocks *shadowed_blocks) {
    const RasterPass *pass = tile->context->pass;
    const int top = tile->y + tile->strip.first_block / BLOCKS_PER_STRIP * STRIP_HEIGHT;
    shadowed_blocks->block_count = 0;
    if (!pass->background_shadow.sample_alphas ||
        clip_to_background_shadow(pass, (PixelRectangle){tile->x, top, TILE_SIZE, STRIP_HEIGHT}).width == 0)
        return;
    TinctRow pixel_centers[2];
    int block_count = 0;
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const vint x = get_lane_x() + (tile->x + block % BLOCKS_PER_ROW * BLOCK_WIDTH);
        const vint y = get_lane_y() + (top + block / BLOCKS_PER_ROW * BLOCK_HEIGHT);
        store2(pixel_centers, block_count * LANES, make2(to_float(x) + 0.5F, to_float(y) + 0.5F));
        shadowed_blocks->block_indices[block_count] = block;
        block_count += any(sum_background_transmittance(tile, false, sample_count, block) > 0.0F);
    }
    shadowed_blocks->block_count = block_count;
    pass->background_shadow.sample_alphas(pass->background_shadow.state, &tile->context->view, pixel_centers,
                                          block_count * LANES, shadowed_blocks->alphas);
}
