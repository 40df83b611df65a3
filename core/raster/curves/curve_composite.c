#include "raster/curves/curve_composite.h"

#include "raster/curves/curve_pass.h"

// Copies the depth, node ID and normal from `interval` to `lanes` of the sample at `slot`.
static void store_visible_curve_samples(TileState *tile, const CurveInterval *interval, int block, int slot,
                                        unsigned lanes) {
    Strip *strip = &tile->strip;
    const float *normals = (const float *)tile->context->curves->points;
    for (; lanes; lanes &= lanes - 1) {
        const int lane = find_first_lane(lanes);
        strip->visible_samples[slot].depth[lane] = interval->depth[lane];
        const CurveSegment *segment = &tile->curves.segments.items[interval->segment_indices[lane]];
        strip->visible_samples[slot].record_ids[lane] = (int32_t)segment->record_id;
        if (!tile->context->needs_normals)
            continue;
        strip->normal_sums[block].x[lane] += normals[segment->normal_offset];
        strip->normal_sums[block].y[lane] += normals[segment->normal_offset + CURVE_GROUP_SIZE];
        strip->normal_sums[block].z[lane] += normals[segment->normal_offset + 2 * CURVE_GROUP_SIZE];
    }
}

// Compile-time constants in each inlined copy of the loop.
typedef struct CompositeVariant {
    int sample_count;
    bool has_only_display_color; // the pass has neither an HDR frame nor a depth, normal or node ID output
} CompositeVariant;

// `far_bounds` has one element for each sample of `block`.
TINCT_INLINE void composite_interval(TileState *tile, CompositeVariant variant, const CurveInterval *interval,
                                     int block, const vfloat *far_bounds) {
    Strip *strip = &tile->strip;
    const vfloat transmittance_threshold = splat(DEPTH_TRANSMITTANCE_THRESHOLD);
    const bool is_hdr = !variant.has_only_display_color && tile->context->view.is_hdr;
    vfloat pixel_weight = vzero();
    UNROLLED
    for (int sample = 0; sample < variant.sample_count; sample++) {
        const int slot = block * variant.sample_count + sample;
        const LaneMask lanes =
            clear_lanes(compare_greater(interval->depth, far_bounds[sample]),
                        compare_greater(interval->depth, tile->curves.composited_depth[slot]));
        const vfloat weight = zero_inactive_lanes(lanes, strip->transmittance[slot]);
        const vfloat transmittance = weight * interval->transmittance;
        strip->transmittance[slot] = select_lanes(lanes, transmittance, strip->transmittance[slot]);
        pixel_weight += weight;
        if (is_hdr)
            strip->hdr_samples[slot] = mad4(make4(interval->color, 0.0F), weight, strip->hdr_samples[slot]);
        if (!variant.has_only_display_color && needs_curve_depth(tile->context))
            store_visible_curve_samples(
                tile, interval, block, slot,
                get_mask_bits(clear_lanes(compare_greater(transmittance_threshold, transmittance),
                                          compare_greater(transmittance_threshold, weight))));
    }
    if (!is_hdr)
        strip->color[block] = mad3(interval->color, pixel_weight, strip->color[block]);
    if (any(pixel_weight * interval->transmittance < pixel_weight)) {
        strip->shaded_blocks |= 1ULL << block;
        tile->worker->has_visible_fragments = true;
    }
}

TINCT_INLINE void composite_blocks(TileState *tile, CompositeVariant variant,
                                   const FragmentLayer *fragments) {
    CurveTile *curves = &tile->curves;
    const int sample_count = variant.sample_count;
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        const int tile_block = tile->strip.first_block + block;
        vfloat far_bounds[MAX_SAMPLES];
        UNROLLED
        for (int sample = 0; sample < sample_count; sample++) {
            const int layer_slot = tile->a_buffer.sample_count > 1 ? block * sample_count + sample : block;
            far_bounds[sample] = vmax(tile->depth[tile_block * sample_count + sample],
                                      fragments ? fragments[layer_slot].depth : vzero());
        }
        for (int interval_index = 0; interval_index < curves->interval_counts[tile_block]; interval_index++)
            composite_interval(tile, variant,
                               &curves->intervals[interval_index * BLOCKS_PER_TILE + tile_block], block,
                               far_bounds);
        UNROLLED
        for (int sample = 0; sample < sample_count; sample++) {
            vfloat *depth = &curves->composited_depth[block * sample_count + sample];
            *depth = vmin(*depth, far_bounds[sample]);
        }
    }
}

void curve_composite_strip(TileState *tile, const FragmentLayer *fragments) {
    const RasterContext *context = tile->context;
    for (int slot = 0; !tile->curves.is_strip_started && slot < BLOCKS_PER_STRIP * context->sample_count;
         slot++)
        tile->curves.composited_depth[slot] = splat(INFINITY);
    tile->curves.is_strip_started = true;
    const bool has_only_display_color = !context->view.is_hdr && !needs_curve_depth(context);
    if (context->sample_count == 1)
        composite_blocks(tile, (CompositeVariant){1, has_only_display_color}, fragments);
    else if (has_only_display_color)
        composite_blocks(tile, (CompositeVariant){MAX_SAMPLES, true}, fragments);
    else
        composite_blocks(tile, (CompositeVariant){MAX_SAMPLES, false}, fragments);
}
