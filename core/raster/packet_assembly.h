// Groups the visible samples of a strip into fragment packets, one batch per pipeline state at a time.
#pragma once

#include "raster/tile_state.h"

// Compile-time constants in each inlined copy of the loops.
typedef struct ShadingVariant {
    int sample_count;
    int id_sample_count;    // record IDs per pixel: `sample_count`, or 1 if the samples share an ID
    bool is_translucent;    // of the fragments being shaded
    bool has_transmittance; // translucent fragments may be in front of the fragments being shaded
} ShadingVariant;

TINCT_INLINE ShadingVariant make_translucent_variant(int sample_count, int id_sample_count) {
    return (ShadingVariant){sample_count, id_sample_count, .is_translucent = true, .has_transmittance = true};
}

// At most one fragment per sample of a strip: one A-buffer layer, or the opaque samples.
typedef struct ShadingLayer {
    const vint *record_ids; // of the first slot; in an A-buffer layer, a member of a FragmentLayer
    bool has_multiple_pipelines;
    uint64_t pending_blocks; // one bit per block that has an unshaded sample
    LaneMask pending_samples[BLOCKS_PER_STRIP][MAX_SAMPLES];
} ShadingLayer;

TINCT_INLINE vint get_record_ids(const ShadingLayer *layer, ShadingVariant variant, int block, int sample) {
    const int slot = block * variant.id_sample_count + sample % variant.id_sample_count;
    return layer
        ->record_ids[(size_t)slot * (variant.is_translucent ? sizeof(FragmentLayer) / sizeof(vint) : 1)];
}

// Returns the pixels that are set in any of the `sample_count` `masks`.
TINCT_INLINE LaneMask merge_sample_masks(const LaneMask masks[], int sample_count) {
    LaneMask pixel_mask = make_lane_mask(0);
    UNROLLED
    for (int sample = 0; sample < sample_count; sample++)
        pixel_mask |= masks[sample];
    return pixel_mask;
}

TINCT_INLINE LaneMask get_pending_pixels(const ShadingLayer *layer, ShadingVariant variant, int block) {
    return merge_sample_masks(layer->pending_samples[block], variant.sample_count);
}

// Early termination: a fragment behind this transmittance cannot change an 8-bit sRGB value by more than 1.
constexpr float MIN_TRANSMITTANCE = 1.0F / 4096;

// A sample is pending if `depth` is in front of `occluder_depth` and its transmittance is not negligible.
TINCT_INLINE LaneMask find_pending_samples(const Strip *strip, ShadingVariant variant, int slot, vfloat depth,
                                           vfloat occluder_depth) {
    LaneMask is_pending = compare_greater(depth, occluder_depth);
    if (variant.has_transmittance)
        is_pending &= compare_greater(strip->transmittance[slot], splat(MIN_TRANSMITTANCE));
    return is_pending;
}

TINCT_INLINE void mark_pending_samples(const Strip *strip, ShadingVariant variant, ShadingLayer *layer,
                                       int block, int sample, vfloat depth, vfloat occluder_depth) {
    layer->pending_samples[block][sample] =
        find_pending_samples(strip, variant, block * variant.sample_count + sample, depth, occluder_depth);
}

TINCT_INLINE uint64_t get_pending_block_bit(const ShadingLayer *layer, ShadingVariant variant, int block) {
    return (uint64_t)(get_mask_bits(get_pending_pixels(layer, variant, block)) != 0) << block;
}

// Returns whether one triangle of `layer` covers the whole strip.
TINCT_INLINE bool is_single_triangle_layer(const ShadingLayer *layer, ShadingVariant variant) {
    const vint first_id = splat_int(get_record_ids(layer, variant, 0, 0)[0]);
    if (layer->pending_blocks != ALL_BLOCKS ||
        get_record_ids(layer, variant, BLOCKS_PER_STRIP - 1, 0)[LANES - 1] != first_id[0])
        return false;
    LaneMask is_same_triangle = layer->pending_samples[0][0];
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        UNROLLED
        for (int sample = 0; sample < variant.sample_count; sample++)
            is_same_triangle &= layer->pending_samples[block][sample] &
                                compare_equal(get_record_ids(layer, variant, block, sample), first_id);
    }
    return get_mask_bits(is_same_triangle) == ALL_LANES;
}

// Makes the strip one batch of triangle `record_id`. Returns the index of the batch's pipeline state.
TINCT_INLINE uint32_t assemble_full_strip(TileState *tile, uint32_t record_id) {
    FragmentPackets *packets = &tile->strip.packets;
    packets->record_ids[0].vector = splat_int((int32_t)record_id);
    packets->count = packets->full_packet_count = BLOCKS_PER_STRIP;
    packets->uniform_bits = ALL_BLOCKS;
    packets->is_full_strip = true;
    return get_draw_constants(tile, record_id)->pipeline_index;
}

// Returns the record ID at the first pending sample of each pixel.
TINCT_INLINE vint find_first_pending_ids(const ShadingLayer *layer, ShadingVariant variant, int block) {
    vint record_ids = get_record_ids(layer, variant, block, variant.id_sample_count - 1);
    UNROLLED
    for (int sample = variant.id_sample_count - 2; sample >= 0; sample--)
        record_ids = select_int_lanes(layer->pending_samples[block][sample],
                                      get_record_ids(layer, variant, block, sample), record_ids);
    return record_ids;
}

// Moves the pending samples of `pixels` that belong to `record_ids` into `coverage`. Returns the pixels that
// are still pending.
TINCT_INLINE LaneMask consume_pending_samples(ShadingLayer *layer, ShadingVariant variant, int block,
                                              LaneMask pixels, vint record_ids, LaneMask *coverage) {
    LaneMask pending_samples[MAX_SAMPLES];
    LaneMask is_covered[MAX_SAMPLES];
    UNROLLED
    for (int sample = 0; sample < variant.sample_count; sample++) {
        is_covered[sample] = pixels & layer->pending_samples[block][sample];
        if (variant.id_sample_count > 1)
            is_covered[sample] &= compare_equal(get_record_ids(layer, variant, block, sample), record_ids);
        pending_samples[sample] = layer->pending_samples[block][sample] ^ is_covered[sample];
    }
    UNROLLED
    for (int sample = 0; sample < variant.sample_count; sample++) {
        coverage[sample] = is_covered[sample];
        layer->pending_samples[block][sample] = pending_samples[sample];
    }
    return merge_sample_masks(pending_samples, variant.sample_count);
}

// Sets the inactive lanes of `record_ids` to the ID of the first lane in `is_active`, so that their loads are
// in bounds. Returns whether all lanes then have the same ID.
TINCT_INLINE bool fill_inactive_lanes(TinctIndices *record_ids, LaneMask is_active) {
    const vint first_ids = splat_int((int32_t)record_ids->lanes[find_first_lane(get_mask_bits(is_active))]);
    record_ids->vector = select_int_lanes(is_active, record_ids->vector, first_ids);
    return get_mask_bits(compare_equal(record_ids->vector, first_ids)) == ALL_LANES;
}

// Returns the `pixels` whose `record_ids` have pipeline state `*pipeline_index`, or none if the first of
// `pixels` has a different state. If `is_first_packet`, that pixel sets `*pipeline_index`.
TINCT_INLINE LaneMask select_pipeline_pixels(const TileState *tile, LaneMask pixels, vint record_ids,
                                             bool is_first_packet, uint32_t *pipeline_index) {
    TinctIndices valid_ids;
    spill_indices(&valid_ids, record_ids);
    const bool is_uniform = fill_inactive_lanes(&valid_ids, pixels);
    const uint32_t first_pipeline_index =
        get_draw_constants(tile, valid_ids.lanes[find_first_lane(get_mask_bits(pixels))])->pipeline_index;
    if (is_first_packet)
        *pipeline_index = first_pipeline_index;
    if (first_pipeline_index != *pipeline_index)
        return make_lane_mask(0);
    return is_uniform ? pixels
                      : pixels & compare_equal((vint)gather_draw_constants(tile, &valid_ids, 1).x,
                                               splat_int((int32_t)first_pipeline_index));
}

TINCT_INLINE void finish_packets(FragmentPackets *packets, int packet_count, uint64_t uniform_bits) {
    packets->count = packet_count;
    packets->uniform_bits = uniform_bits;
    packets->is_full_strip = false;
}

TINCT_INLINE void clear_packets(FragmentPackets *packets) {
    packets->full_packet_count = 0;
    finish_packets(packets, 0, 0);
}

// Appends one packet from each block of `*candidate_blocks` while the batch has capacity. Removes from
// `*candidate_blocks` each block that has no further fragment for this batch. Inactive lanes have invalid
// IDs.
TINCT_INLINE void assemble_packet_round(TileState *tile, ShadingVariant variant, ShadingLayer *layer,
                                        bool has_multiple_pipelines, uint64_t *candidate_blocks,
                                        uint32_t *pipeline_index) {
    FragmentPackets *packets = &tile->strip.packets;
    uint64_t finished_blocks = 0;
    int packet_count = packets->count;
    for (uint64_t block_bits = *candidate_blocks; block_bits && packet_count < BLOCKS_PER_STRIP;
         block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        const vint record_ids = find_first_pending_ids(layer, variant, block);
        LaneMask pixels = get_pending_pixels(layer, variant, block);
        if (has_multiple_pipelines) {
            pixels = select_pipeline_pixels(tile, pixels, record_ids, packet_count == 0, pipeline_index);
            if (!get_mask_bits(pixels)) {
                *candidate_blocks &= ~(1ULL << block);
                continue;
            }
        }
        packets->record_ids[packet_count].vector = record_ids;
        packets->blocks[packet_count] = block;
        const LaneMask pending_pixels = consume_pending_samples(
            layer, variant, block, has_multiple_pipelines ? pixels : make_lane_mask(ALL_LANES), record_ids,
            packets->coverage[packet_count++]);
        finished_blocks |= (uint64_t)!get_mask_bits(pending_pixels) << block;
    }
    packets->count = packet_count;
    *candidate_blocks &= ~finished_blocks;
    layer->pending_blocks &= ~finished_blocks;
}

// Fills the batch round-robin from the pending blocks of `layer`. `pipeline_index` is that of the packets
// already in the batch, if any. Returns the index of the batch's pipeline state.
TINCT_INLINE uint32_t assemble_batch(TileState *tile, ShadingVariant variant, ShadingLayer *layer,
                                     uint32_t pipeline_index) {
    FragmentPackets *packets = &tile->strip.packets;
    for (uint64_t candidate_blocks = layer->pending_blocks;
         candidate_blocks && packets->count < BLOCKS_PER_STRIP;) {
        if (layer->has_multiple_pipelines)
            assemble_packet_round(tile, variant, layer, true, &candidate_blocks, &pipeline_index);
        else
            assemble_packet_round(tile, variant, layer, false, &candidate_blocks, &pipeline_index);
    }
    uint64_t uniform_bits = packets->uniform_bits;
    for (int i = packets->full_packet_count, packet_count = packets->count; i < packet_count; i++)
        uniform_bits |=
            (uint64_t)fill_inactive_lanes(&packets->record_ids[i],
                                          merge_sample_masks(packets->coverage[i], variant.sample_count))
            << i;
    packets->uniform_bits = uniform_bits;
    return get_draw_constants(tile, packets->record_ids[0].lanes[0])->pipeline_index;
}

// A branchless assemble_batch for the common case of one pipeline state and one record ID per pixel, which
// yields one packet per block.
TINCT_INLINE uint32_t assemble_single_pipeline_batch(TileState *tile, ShadingVariant variant,
                                                     ShadingLayer *layer) {
    FragmentPackets *packets = &tile->strip.packets;
    const int first_block = __builtin_ctzll(layer->pending_blocks);
    const int first_lane = find_first_lane(get_mask_bits(get_pending_pixels(layer, variant, first_block)));
    const int32_t first_id = get_record_ids(layer, variant, first_block, 0)[first_lane];
    uint64_t uniform_bits = 0;
    int packet_count = 0;
    for (uint64_t block_bits = layer->pending_blocks; block_bits;
         block_bits &= block_bits - 1, packet_count++) {
        const int block = __builtin_ctzll(block_bits);
        const vint record_ids =
            select_int_lanes(get_pending_pixels(layer, variant, block),
                             get_record_ids(layer, variant, block, 0), splat_int(first_id));
        packets->record_ids[packet_count].vector = record_ids;
        packets->blocks[packet_count] = block;
        UNROLLED
        for (int sample = 0; sample < variant.sample_count; sample++)
            packets->coverage[packet_count][sample] = layer->pending_samples[block][sample];
        const bool is_uniform =
            get_mask_bits(compare_equal(record_ids, splat_int(record_ids[0]))) == ALL_LANES;
        uniform_bits |= (uint64_t)is_uniform << packet_count;
    }
    layer->pending_blocks = 0;
    finish_packets(packets, packet_count, uniform_bits);
    return get_draw_constants(tile, (uint32_t)first_id)->pipeline_index;
}
