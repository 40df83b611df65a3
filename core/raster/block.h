// The SIMD layout of a tile.
//
// One vector covers a block of 4 by LANES / 4 pixels, with one vector per sample. Blocks are stored in
// row-major order, and a slot is one sample of one block. A strip is the rows of one fragment batch.
#pragma once

#include "raster/simd.h"
#include "raster/viewport.h"

constexpr int BLOCK_WIDTH = 4;
constexpr int BLOCK_HEIGHT = LANES / BLOCK_WIDTH;
constexpr int BLOCKS_PER_ROW = TILE_SIZE / BLOCK_WIDTH;
constexpr int BLOCKS_PER_TILE = TILE_SIZE * TILE_SIZE / LANES;
constexpr int BLOCKS_PER_STRIP = TINCT_BATCH / LANES;
constexpr uint64_t ALL_BLOCKS = ~0ULL >> (64 - BLOCKS_PER_STRIP); // one bit per block of a strip
constexpr int MAX_SMALL_TRIANGLE_BLOCKS = LANES * 3 / 4;

// The coordinates of each lane's pixel within its block.
TINCT_INLINE vint get_lane_x(void) {
    return lane_index() & (BLOCK_WIDTH - 1);
}

TINCT_INLINE vint get_lane_y(void) {
    return lane_index() >> 2;
}

// The position of a sample, in eighths of a pixel from the pixel's top left corner.
typedef struct SamplePosition {
    int x, y;
} SamplePosition;

// Returns the position of `sample` in the standard 4x MSAA pattern if `is_multisampled`, else the pixel
// center.
TINCT_INLINE SamplePosition get_sample_position(int sample, bool is_multisampled) {
    static constexpr SamplePosition pattern[MAX_SAMPLES] = {{3, 1}, {7, 3}, {1, 5}, {5, 7}};
    return is_multisampled ? pattern[sample] : (SamplePosition){4, 4};
}

// The distance from the border of a pixel to the nearest sample, in subpixels.
TINCT_INLINE int get_sample_inset(bool is_multisampled) {
    return is_multisampled ? SUBPIXELS / 8 : SUBPIXELS / 2;
}

// Returns the first pixel with a sample >= `min_coordinate`, in subpixels.
TINCT_INLINE int find_first_pixel(int min_coordinate, bool is_multisampled) {
    return (min_coordinate + get_sample_inset(is_multisampled) - 1) >> SUBPIXEL_BITS;
}

// Returns the last pixel with a sample <= `max_coordinate`, in subpixels.
TINCT_INLINE int find_last_pixel(int max_coordinate, bool is_multisampled) {
    return (max_coordinate - get_sample_inset(is_multisampled)) >> SUBPIXEL_BITS;
}
