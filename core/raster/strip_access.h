// Reads the results of a shaded strip, and stores them in row-major order. Shared by the MSAA resolves.
#pragma once

#include "raster/tile_state.h"

#include <string.h>

// The destination of a strip.
typedef struct PixelRows {
    uint8_t *data;
    size_t stride;
} PixelRows;

// Stores `blocks`, which have one 32-bit lane per pixel, in `rows`. BLOCK_HEIGHT adjacent blocks transpose
// into one vector per row.
static inline void store_32_bit_strip(PixelRows rows, const vfloat blocks[BLOCKS_PER_STRIP]) {
    for (size_t block = 0; block < BLOCKS_PER_STRIP; block += BLOCK_HEIGHT) {
        uint8_t *destination = rows.data + block / BLOCKS_PER_ROW * BLOCK_HEIGHT * rows.stride +
                               block % BLOCKS_PER_ROW * sizeof(TinctQuad);
        vfloat row_vectors[BLOCK_HEIGHT];
        transpose_quads(blocks + block, row_vectors);
        UNROLLED
        for (size_t row = 0; row < BLOCK_HEIGHT; row++)
            memcpy(destination + row * rows.stride, &row_vectors[row], sizeof row_vectors[row]);
    }
}

// Returns the transmittance to the background of `sample` of `block`.
TINCT_INLINE vfloat get_background_transmittance(const TileState *tile, bool has_translucency,
                                                 int sample_count, int block, int sample) {
    const Strip *strip = &tile->strip;
    const vfloat transmittance =
        has_translucency ? strip->transmittance[block * sample_count + sample] : splat(1.0F);
    const vfloat opaque_depth = tile->depth[(strip->first_block + block) * sample_count + sample];
    return select_lanes(compare_greater(opaque_depth, vzero()), vzero(), transmittance);
}

// Returns the transmittance to the background, summed over the samples of each pixel.
TINCT_INLINE vfloat sum_background_transmittance(const TileState *tile, bool has_translucency,
                                                 int sample_count, int block) {
    vfloat transmittance_sum = get_background_transmittance(tile, has_translucency, sample_count, block, 0);
    UNROLLED
    for (int sample = 1; sample < sample_count; sample++)
        transmittance_sum +=
            get_background_transmittance(tile, has_translucency, sample_count, block, sample);
    return transmittance_sum;
}

// Returns the nearest of the visible samples of each pixel.
TINCT_INLINE FragmentLayer find_nearest_visible_sample(const TileState *tile, int block) {
    const int sample_count = tile->context->sample_count;
    const FragmentLayer *samples = &tile->strip.visible_samples[block * sample_count];
    FragmentLayer nearest_sample = samples[0];
    for (int i = 1; i < sample_count; i++)
        nearest_sample = select_fragments(compare_greater(samples[i].depth, nearest_sample.depth), samples[i],
                                          nearest_sample);
    return nearest_sample;
}

// Stores the node IDs of the strip in `rows`, with 0 on the background.
static inline void store_node_id_strip(TileState *tile, PixelRows rows) {
    vfloat blocks[BLOCKS_PER_STRIP];
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const FragmentLayer visible_sample = find_nearest_visible_sample(tile, block);
        IntLanes node_ids = {};
        for (unsigned lanes = lane_bits(visible_sample.depth > 0.0F); lanes; lanes &= lanes - 1) {
            const int lane = find_first_lane(lanes);
            node_ids.lanes[lane] =
                (int32_t)get_draw_constants(tile, (uint32_t)visible_sample.record_ids[lane])->node_id;
        }
        blocks[block] = (vfloat)node_ids.vector;
    }
    store_32_bit_strip(rows, blocks);
}
