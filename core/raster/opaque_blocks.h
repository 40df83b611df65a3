// Classifies the blocks of a strip of the visibility buffer. Most blocks are full: all their samples are
// pending, and each pixel is one fragment. A full block is one packet, which needs no coverage masks.
#pragma once

#include "raster/packet_assembly.h"
#include "raster/sample_merging.h"

// Each set has one bit per block.
typedef struct OpaqueBlocks {
    uint64_t nonempty_blocks; // with any pending sample
    uint64_t covered_blocks;  // with only pending samples
    uint64_t full_blocks;
    uint64_t uniform_blocks; // covered blocks whose `primary_ids` are equal
    TinctIndices primary_ids[BLOCKS_PER_STRIP];
    uint32_t
        pipeline_indices[BLOCKS_PER_STRIP]; // of the full blocks, in a tile with several opaque pipelines
} OpaqueBlocks;

TINCT_INLINE int get_first_slot(const TileState *tile, ShadingVariant variant, int block) {
    return (tile->strip.first_block + block) * variant.sample_count;
}

// Returns 1 if every lane of `mask` is set, and else 0.
TINCT_INLINE uint64_t get_full_mask_bit(LaneMask mask) {
    return (get_mask_bits(mask) + 1) >> LANES;
}

// Writes the `primary_ids` of the block at `samples`, and returns the pixels whose samples all have that ID.
TINCT_INLINE LaneMask find_single_triangle_pixels(const IntLanes *samples, int sample_count,
                                                  TinctIndices *primary_ids) {
    if (sample_count == 1) {
        primary_ids->vector = samples[0].vector;
        return make_lane_mask(ALL_LANES);
    }
    const vint record_ids[] = {samples[0].vector, samples[1].vector, samples[2].vector, samples[3].vector};
    primary_ids->vector = select_primary_ids(record_ids);
    return compare_equal(record_ids[1], record_ids[2]) & compare_equal(record_ids[0], record_ids[1]) &
           compare_equal(record_ids[0], record_ids[3]);
}

// A faster test than classify_coverage, which suffices in the interior of a surface. Depth is nonnegative.
TINCT_INLINE bool is_strip_covered(const vfloat *depth, int sample_count) {
    const int slot_count = BLOCKS_PER_STRIP * sample_count;
    if (!(depth[0][0] > 0 && depth[slot_count - 1][LANES - 1] > 0))
        return false;
    vint min_depth_bits[] = {(vint)depth[0], (vint)depth[1]};
    for (int slot = 2; slot < slot_count; slot += 2) {
        min_depth_bits[0] = min_int(min_depth_bits[0], (vint)depth[slot]);
        min_depth_bits[1] = min_int(min_depth_bits[1], (vint)depth[slot + 1]);
    }
    return get_full_mask_bit(compare_greater((vfloat)min_int(min_depth_bits[0], min_depth_bits[1]), vzero()));
}

TINCT_INLINE void classify_coverage(const TileState *tile, ShadingVariant variant, OpaqueBlocks *blocks) {
    const vfloat *depth = &tile->depth[get_first_slot(tile, variant, 0)];
    blocks->nonempty_blocks = blocks->covered_blocks = ALL_BLOCKS;
    if (!variant.has_transmittance && is_strip_covered(depth, variant.sample_count))
        return;
    uint64_t nonempty_blocks = 0;
    uint64_t covered_blocks = 0;
    for (int block = BLOCKS_PER_STRIP - 1; block >= 0; block--) {
        LaneMask is_any_sample_pending = make_lane_mask(0);
        LaneMask is_every_sample_pending = make_lane_mask(ALL_LANES);
        UNROLLED
        for (int sample = 0; sample < variant.sample_count; sample++) {
            const int slot = block * variant.sample_count + sample;
            const LaneMask is_pending =
                find_pending_samples(&tile->strip, variant, slot, depth[slot], vzero());
            is_any_sample_pending |= is_pending;
            is_every_sample_pending &= is_pending;
        }
        nonempty_blocks = 2 * nonempty_blocks + ((get_mask_bits(is_any_sample_pending) + ALL_LANES) >> LANES);
        covered_blocks = 2 * covered_blocks + get_full_mask_bit(is_every_sample_pending);
    }
    blocks->nonempty_blocks = nonempty_blocks;
    blocks->covered_blocks = covered_blocks;
}

// Finds the full and the uniform blocks among the covered blocks, before merging.
TINCT_INLINE void classify_record_ids(const TileState *tile, ShadingVariant variant, OpaqueBlocks *blocks) {
    const IntLanes *record_ids = &tile->record_ids[get_first_slot(tile, variant, 0)];
    uint64_t full_blocks = 0;
    uint64_t uniform_blocks = 0;
    for (uint64_t block_bits = blocks->covered_blocks; block_bits; block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        TinctIndices *primary_ids = &blocks->primary_ids[block];
        const LaneMask is_single_triangle = find_single_triangle_pixels(
            record_ids + block * variant.sample_count, variant.sample_count, primary_ids);
        full_blocks |= get_full_mask_bit(is_single_triangle) << block;
        uniform_blocks |=
            get_full_mask_bit(compare_equal(primary_ids->vector, splat_int((int32_t)primary_ids->lanes[0])))
            << block;
    }
    blocks->full_blocks = variant.sample_count == 1 ? blocks->covered_blocks : full_blocks;
    blocks->uniform_blocks = uniform_blocks;
}

// The first loop does not change the visibility buffer, and suffices for most blocks of a smooth surface. The
// second loop reduces the packet count of the other blocks, unless most edges are silhouettes and creases.
TINCT_INLINE void merge_strip_samples(TileState *tile, OpaqueBlocks *blocks) {
    IntLanes *record_ids = &tile->record_ids[tile->strip.first_block * MAX_SAMPLES];
    uint64_t merged_blocks = 0;
    for (uint64_t block_bits = blocks->covered_blocks & ~blocks->full_blocks; block_bits;
         block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        merged_blocks |= (uint64_t)can_merge_whole_block(tile, record_ids + block * MAX_SAMPLES,
                                                         &blocks->primary_ids[block])
                         << block;
    }
    blocks->full_blocks |= merged_blocks;
    const uint64_t unmerged_blocks = blocks->covered_blocks & ~blocks->full_blocks;
    if (__builtin_popcountll(merged_blocks) < __builtin_popcountll(unmerged_blocks))
        return;
    for (uint64_t block_bits = unmerged_blocks; block_bits; block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        merge_block_samples(tile, record_ids + block * MAX_SAMPLES, &blocks->primary_ids[block]);
    }
}

TINCT_INLINE void classify_opaque_blocks(TileState *tile, ShadingVariant variant, OpaqueBlocks *blocks) {
    classify_coverage(tile, variant, blocks);
    classify_record_ids(tile, variant, blocks);
    if (variant.sample_count > 1 && tile->edge_table.is_initialized)
        merge_strip_samples(tile, blocks);
}

// Returns whether one triangle supplies every fragment of the strip.
TINCT_INLINE bool is_single_triangle_strip(const OpaqueBlocks *blocks) {
    if ((blocks->full_blocks & blocks->uniform_blocks) != ALL_BLOCKS)
        return false;
    uint32_t difference_bits = 0;
    for (int block = 1; block < BLOCKS_PER_STRIP; block++)
        difference_bits |= blocks->primary_ids[block].lanes[0] ^ blocks->primary_ids[0].lanes[0];
    return difference_bits == 0;
}

// Fills `pipeline_indices`, and removes from `blocks->full_blocks` each block with several pipeline states.
TINCT_INLINE void classify_pipelines(TileState *tile, ShadingVariant variant, OpaqueBlocks *blocks) {
    for (uint64_t block_bits = blocks->full_blocks; block_bits; block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        blocks->pipeline_indices[block] =
            get_draw_constants(tile, blocks->primary_ids[block].lanes[0])->pipeline_index;
    }
    for (uint64_t block_bits = blocks->full_blocks & ~blocks->uniform_blocks; block_bits;
         block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        const vint pipeline_indices = (vint)gather_draw_constants(tile, &blocks->primary_ids[block], 1).x;
        if (get_full_mask_bit(
                compare_equal(pipeline_indices, splat_int((int32_t)blocks->pipeline_indices[block]))))
            continue;
        blocks->full_blocks &= ~(1ULL << block);
        for (int sample = 0; sample < variant.sample_count; sample++)
            tile->record_ids[get_first_slot(tile, variant, block) + sample].vector =
                blocks->primary_ids[block].vector;
    }
}

// Returns the full blocks with pipeline state `pipeline_index`.
TINCT_INLINE uint64_t find_pipeline_blocks(const OpaqueBlocks *blocks, uint32_t pipeline_index) {
    uint64_t pipeline_blocks = 0;
    for (uint64_t block_bits = blocks->full_blocks; block_bits; block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        pipeline_blocks |= (uint64_t)(blocks->pipeline_indices[block] == pipeline_index) << block;
    }
    return pipeline_blocks;
}

TINCT_INLINE void assemble_all_blocks(FragmentPackets *packets, const OpaqueBlocks *blocks) {
    for (int block = 0; block < BLOCKS_PER_STRIP; block++)
        packets->blocks[block] = block;
    UNROLLED
    for (int block = 0; block < BLOCKS_PER_STRIP; block++)
        packets->record_ids[block].vector = blocks->primary_ids[block].vector;
    packets->full_packet_count = BLOCKS_PER_STRIP;
    finish_packets(packets, BLOCKS_PER_STRIP, blocks->uniform_blocks);
}

// Starts a batch with the full blocks of one pipeline state, if any, and removes those blocks from
// `blocks->full_blocks`. Returns the index of that pipeline state.
TINCT_INLINE uint32_t assemble_full_packets(TileState *tile, OpaqueBlocks *blocks) {
    FragmentPackets *packets = &tile->strip.packets;
    uint64_t batch_blocks = blocks->full_blocks;
    uint32_t pipeline_index = 0;
    if (tile->opaque_pipeline_count > 1 && batch_blocks) {
        pipeline_index = blocks->pipeline_indices[__builtin_ctzll(batch_blocks)];
        batch_blocks = find_pipeline_blocks(blocks, pipeline_index);
    }
    blocks->full_blocks &= ~batch_blocks;
    if (batch_blocks == ALL_BLOCKS) {
        assemble_all_blocks(packets, blocks);
        return pipeline_index;
    }
    uint64_t uniform_bits = 0;
    int packet_count = 0;
    for (uint64_t block_bits = batch_blocks; block_bits; block_bits &= block_bits - 1, packet_count++) {
        const int block = __builtin_ctzll(block_bits);
        packets->blocks[packet_count] = block;
        packets->record_ids[packet_count].vector = blocks->primary_ids[block].vector;
        uniform_bits |= (blocks->uniform_blocks >> block & 1) << packet_count;
    }
    packets->full_packet_count = packet_count;
    finish_packets(packets, packet_count, uniform_bits);
    return pipeline_index;
}

// Initializes `layer` with the samples of `pending_blocks`.
TINCT_INLINE void mark_opaque_samples(TileState *tile, ShadingVariant variant, uint64_t pending_blocks,
                                      ShadingLayer *layer) {
    layer->record_ids = &tile->record_ids[get_first_slot(tile, variant, 0)].vector;
    layer->has_multiple_pipelines = tile->opaque_pipeline_count > 1;
    layer->pending_blocks = pending_blocks;
    for (uint64_t block_bits = pending_blocks; block_bits; block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        UNROLLED
        for (int sample = 0; sample < variant.sample_count; sample++)
            mark_pending_samples(&tile->strip, variant, layer, block, sample,
                                 tile->depth[get_first_slot(tile, variant, block) + sample], vzero());
    }
}
