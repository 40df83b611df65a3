#include "raster/hdr_composite.h"

// Prevents overflow in sums and squares of radiance.
constexpr float MAX_RADIANCE = 1e9F;

TINCT_INLINE bool is_coverage_uniform(const FragmentPackets *packets, int packet_index) {
    if (packet_index < packets->full_packet_count)
        return true;
    const LaneMask *coverage = packets->coverage[packet_index];
    return !get_mask_bits((coverage[0] ^ coverage[1]) | (coverage[0] ^ coverage[2]) |
                          (coverage[0] ^ coverage[3]));
}

// Returns whether `block` is multisampled after packet `packet_index`.
TINCT_INLINE bool update_multisampled_block(TileState *tile, int block, int packet_index) {
    Strip *strip = &tile->strip;
    if (get_multisampled_blocks(tile) >> block & 1)
        return true;
    if (is_coverage_uniform(&strip->packets, packet_index))
        return false;
    strip->multisampled_blocks |= 1ULL << block;
    UNROLLED
    for (int sample = 1; sample < MAX_SAMPLES; sample++)
        strip->hdr_samples[block * MAX_SAMPLES + sample] = strip->hdr_samples[block * MAX_SAMPLES];
    return true;
}

// The "under" operator for one sample. `fragment` has the tone weight in w. Returns the new transmittance.
TINCT_INLINE vfloat composite_hdr_sample(TileState *tile, ShadingVariant variant, int slot, vec4 fragment,
                                         vfloat alpha, bool is_occluding) {
    Strip *strip = &tile->strip;
    const vfloat transmittance = variant.has_transmittance ? strip->transmittance[slot] : splat(1.0F);
    const vfloat weight = transmittance * alpha;
    // Display values are clamped for blending, so that the result equals that of an 8-bit frame.
    if (variant.has_transmittance && !tile->fragment_batch.is_radiance && is_occluding)
        fragment = make4(min3(xyz(fragment), grey3(vselect(weight < 1.0F, 1.0F, MAX_RADIANCE))), 0.0F);
    strip->hdr_samples[slot] = mad4(fragment, weight, strip->hdr_samples[slot]);
    return transmittance - weight;
}

TINCT_INLINE void composite_hdr_packet(TileState *tile, ShadingVariant variant, int packet_index,
                                       bool is_occluding) {
    Strip *strip = &tile->strip;
    TinctBatch *batch = &tile->fragment_batch;
    const int fragment_index = packet_index * LANES;
    const vfloat alpha =
        variant.is_translucent ? vsaturate(load(batch->result[3], fragment_index)) : splat(1.0F);
    const vec4 fragment = make4(clamp3(load3(batch->result, fragment_index), 0.0F, MAX_RADIANCE),
                                batch->is_radiance ? 1.0F : 0.0F);
    const int block = get_packet_block(&strip->packets, packet_index);
    const bool is_multisampled =
        variant.sample_count > 1 && update_multisampled_block(tile, block, packet_index);
    vfloat transmittance = vzero();
    UNROLLED
    for (int sample = 0; sample < variant.sample_count; sample++) {
        const int slot = block * variant.sample_count + sample;
        if (sample == 0 || is_multisampled)
            transmittance = composite_hdr_sample(
                tile, variant, slot, fragment,
                zero_inactive_lanes(get_packet_coverage(&strip->packets, packet_index, sample), alpha),
                is_occluding);
        if (variant.is_translucent && is_occluding)
            strip->transmittance[slot] = transmittance;
    }
}

TINCT_INLINE void composite_hdr_packets(TileState *tile, ShadingVariant variant) {
    for (int i = 0; i < tile->strip.packets.count; i++)
        composite_hdr_packet(tile, variant, i, true);
}

TINCT_INLINE void composite_with_sample_count(TileState *tile, ShadingVariant variant, int sample_count) {
    if (variant.is_translucent)
        composite_hdr_packets(
            tile, (ShadingVariant){sample_count, .is_translucent = true, .has_transmittance = true});
    else if (variant.has_transmittance)
        composite_hdr_packets(tile, (ShadingVariant){sample_count, .has_transmittance = true});
    else
        composite_hdr_packets(tile, (ShadingVariant){sample_count, .has_transmittance = false});
}

void hdr_composite_batch(TileState *tile, ShadingVariant variant, bool is_additive) {
    if (is_additive) // weighted by alpha, without reducing the transmittance
        for (int i = 0; i < tile->strip.packets.count; i++)
            composite_hdr_packet(tile, variant, i, false);
    else if (variant.sample_count == 1)
        composite_with_sample_count(tile, variant, 1);
    else
        composite_with_sample_count(tile, variant, MAX_SAMPLES);
}
