// Accumulates shaded fragments into the colors of a strip, in a frame without HDR. Colors are clamped before
// blending, as on any 8-bit target; otherwise the edges of bright surfaces would alias.
#pragma once

#include "raster/encode.h"
#include "raster/packet_assembly.h"

TINCT_INLINE vec3 load_clamped_result(TinctBatch *batch, int index) {
    return clamp3(load3(batch->result, index), 0.0F, 1.0F);
}

// Composites the packet at `index` of `batch` with the "under" operator. A `coverage` of nullptr selects all
// samples.
TINCT_INLINE void composite_packet(Strip *strip, ShadingVariant variant, int block, const LaneMask *coverage,
                                   TinctBatch *batch, int index) {
    const vfloat alpha = variant.is_translucent ? vsaturate(load(batch->result[3], index)) : splat(1.0F);
    vfloat pixel_weight = vzero();
    UNROLLED
    for (int sample = 0; sample < variant.sample_count; sample++) {
        vfloat *transmittance = &strip->transmittance[block * variant.sample_count + sample];
        vfloat sample_weight = variant.has_transmittance ? *transmittance * alpha : alpha;
        if (coverage)
            sample_weight = zero_inactive_lanes(coverage[sample], sample_weight);
        pixel_weight = sample == 0 ? sample_weight : pixel_weight + sample_weight;
        if (variant.is_translucent)
            *transmittance -= sample_weight;
    }
    const vec3 color = load_clamped_result(batch, index);
    const bool is_only_packet = !coverage && !variant.has_transmittance;
    strip->color[block] =
        is_only_packet ? scale3(color, pixel_weight) : mad3(color, pixel_weight, strip->color[block]);
}

TINCT_INLINE vfloat encode_opaque_result(TinctBatch *batch, int index, bool is_linear) {
    return (vfloat)pack_rgba8(load_clamped_result(batch, index), (vuint)splat_int(255), is_linear);
}

// Returns whether the resolve of a full block of `tile` without transmittance is only the encoding of its
// fragments.
TINCT_INLINE bool can_encode_full_blocks(const TileState *tile) {
    return !tile->float_frame;
}

TINCT_INLINE void encode_full_packets(Strip *strip, TinctBatch *batch, bool is_linear) {
    const FragmentPackets *packets = &strip->packets;
    uint64_t encoded_blocks = 0;
    for (int i = 0, full_packet_count = packets->full_packet_count; i < full_packet_count; i++) {
        const int block = get_packet_block(packets, i);
        strip->pixels[block] = encode_opaque_result(batch, i * LANES, is_linear);
        encoded_blocks |= 1ULL << block;
    }
    strip->encoded_blocks |= encoded_blocks;
    strip->shaded_blocks &= ~encoded_blocks;
}

TINCT_INLINE void composite_batch(TileState *tile, ShadingVariant variant) {
    Strip *strip = &tile->strip;
    const FragmentPackets *packets = &strip->packets;
    TinctBatch *batch = &tile->fragment_batch;
    const int full_packet_count = packets->full_packet_count;
    if (!variant.has_transmittance && can_encode_full_blocks(tile)) {
        if (batch->frame->linear)
            encode_full_packets(strip, batch, true);
        else
            encode_full_packets(strip, batch, false);
    } else if (packets->is_full_strip) {
        for (int block = 0; block < BLOCKS_PER_STRIP; block++)
            composite_packet(strip, variant, block, nullptr, batch, block * LANES);
    } else {
        for (int i = 0; !variant.is_translucent && i < full_packet_count; i++)
            composite_packet(strip, variant, packets->blocks[i], nullptr, batch, i * LANES);
    }
    for (int i = full_packet_count, packet_count = packets->count; i < packet_count; i++)
        composite_packet(strip, variant, packets->blocks[i], packets->coverage[i], batch, i * LANES);
}

// Additive blending: the shaded batch is attenuated by the layers in front of it, and does not reduce the
// transmittance.
static inline void composite_batch_additively(TileState *tile, int sample_count) {
    Strip *strip = &tile->strip;
    TinctBatch *batch = &tile->fragment_batch;
    for (int i = 0; i < strip->packets.count; i++) {
        const int block = get_packet_block(&strip->packets, i);
        vfloat weight = vzero();
        for (int sample = 0; sample < sample_count; sample++)
            weight += zero_inactive_lanes(get_packet_coverage(&strip->packets, i, sample),
                                          strip->transmittance[block * sample_count + sample]);
        strip->color[block] =
            mad3(load_clamped_result(batch, i * LANES), weight * vsaturate(load(batch->result[3], i * LANES)),
                 strip->color[block]);
    }
}
