#include "raster/translucency.h"

#include "raster/curves/curve_composite.h"
#include "raster/depth_peeling.h"
#include "raster/shade.h"
#include "raster/visible_samples.h"

// `fragments` is the A-buffer layer that was composited last.
static void select_translucent_visible_samples(TileState *tile, const FragmentLayer *fragments) {
    const int sample_count = tile->context->sample_count;
    for (int slot = 0; slot < BLOCKS_PER_STRIP * sample_count; slot++) {
        const int block = sample_count == 1 ? slot : slot / MAX_SAMPLES;
        const FragmentLayer *layer = &fragments[tile->a_buffer.sample_count == sample_count ? slot : block];
        LaneMask candidate_lanes =
            compare_greater(splat(DEPTH_TRANSMITTANCE_THRESHOLD), tile->strip.transmittance[slot]);
        if (tile->context->pass->peel_mode == PEEL_BEHIND)
            candidate_lanes |= depth_peeling_find_boundary_lanes(tile, layer);
        if (get_mask_bits(candidate_lanes))
            update_visible_sample(tile, slot, candidate_lanes, *layer);
    }
}

// Marks the pending samples of `fragments` in `layer`. Returns one bit per block that has a pending sample.
TINCT_INLINE uint64_t mark_translucent_samples(const TileState *tile, ShadingVariant variant,
                                               ShadingLayer *layer, const FragmentLayer *fragments) {
    const vfloat *opaque_depth = &tile->depth[(size_t)tile->strip.first_block * (size_t)variant.sample_count];
    uint64_t pending_blocks = 0;
    for (int block = 0; block < BLOCKS_PER_STRIP; block++) {
        UNROLLED
        for (int sample = 0; sample < variant.sample_count; sample++) {
            // A fragment that all samples share was depth tested against the farthest sample only.
            const vfloat occluder_depth = variant.id_sample_count < variant.sample_count
                                              ? opaque_depth[block * variant.sample_count + sample]
                                              : vzero();
            const vfloat depth =
                fragments[block * variant.id_sample_count + sample % variant.id_sample_count].depth;
            mark_pending_samples(&tile->strip, variant, layer, block, sample, depth, occluder_depth);
        }
        pending_blocks |= get_pending_block_bit(layer, variant, block);
    }
    return pending_blocks;
}

TINCT_INLINE void shade_translucent_layers(TileState *tile, ShadingVariant variant) {
    const uint32_t layer_count = a_buffer_sort_strip(&tile->a_buffer, tile->strip.first_block);
    depth_ties_sort_strip(&tile->ties, &tile->a_buffer, tile->strip.first_block, layer_count);
    const PeelMode peel_mode = tile->context->pass->peel_mode;
    if (peel_mode != PEEL_NONE)
        depth_peeling_peel_strip(tile, layer_count);
    ShadingLayer layer;
    layer.has_multiple_pipelines = tile->pipelines.count - tile->opaque_pipeline_count > 1;
    for (uint32_t layer_index = 1; layer_index <= layer_count; layer_index++) {
        const FragmentLayer *fragments =
            a_buffer_get_layer(&tile->a_buffer, layer_index, tile->strip.first_block);
        if (tile->has_curves)
            curve_composite_strip(tile, fragments);
        layer.record_ids = &fragments->record_ids;
        layer.pending_blocks = mark_translucent_samples(tile, variant, &layer, fragments);
        if (!layer.pending_blocks && peel_mode == PEEL_FRONT)
            continue;
        if (!layer.pending_blocks)
            return;
        shade_translucent_layer(tile, &layer);
        if (needs_visible_samples(tile))
            select_translucent_visible_samples(tile, fragments);
    }
}

static void shade_a_buffer(TileState *tile) {
    if (tile->context->sample_count == 1)
        shade_translucent_layers(tile, make_translucent_variant(1, 1));
    else if (tile->a_buffer.sample_count == 1)
        shade_translucent_layers(tile, make_translucent_variant(MAX_SAMPLES, 1));
    else
        shade_translucent_layers(tile, make_translucent_variant(MAX_SAMPLES, MAX_SAMPLES));
}

static bool is_strip_saturated(const Strip *strip, int sample_count) {
    for (int slot = 0; slot < BLOCKS_PER_STRIP * sample_count; slot++)
        if (get_mask_bits(compare_greater(strip->transmittance[slot], splat(MIN_TRANSMITTANCE))))
            return false;
    return true;
}

static void select_covering_visible_samples(TileState *tile, const CoveringTriangle *triangle) {
    FragmentLayer fragments[BLOCKS_PER_STRIP * MAX_SAMPLES];
    const int sample_count = tile->a_buffer.sample_count;
    for (int block = 0; block < BLOCKS_PER_STRIP; block++)
        for (int sample = 0; sample < sample_count; sample++)
            fragments[block * sample_count + sample] =
                compute_covering_fragments(triangle, tile->strip.first_block + block, sample);
    select_translucent_visible_samples(tile, fragments);
}

// Shades the covering triangles from `begin_index` to `end_index` - 1, with `sample_count` transmittances
// per pixel.
static void shade_covering_triangles(TileState *tile, int begin_index, int end_index, int sample_count) {
    for (int i = begin_index; i < end_index && !is_strip_saturated(&tile->strip, sample_count); i++) {
        const CoveringTriangle *triangle = &tile->covering_triangles.items[i];
        shade_covering_triangle(tile, triangle->record_id, sample_count);
        if (needs_visible_samples(tile))
            select_covering_visible_samples(tile, triangle);
    }
}

// Converts `strip` from one transmittance per pixel to MAX_SAMPLES, in place.
static void replicate_samples(Strip *strip) {
    for (int block = BLOCKS_PER_STRIP - 1; block >= 0; block--) {
        const vfloat transmittance = strip->transmittance[block];
        UNROLLED
        for (int sample = 0; sample < MAX_SAMPLES; sample++)
            strip->transmittance[block * MAX_SAMPLES + sample] = transmittance;
        strip->color[block] = scale3(strip->color[block], (float)MAX_SAMPLES);
    }
}

// The samples of a pixel are equal up to the first A-buffer layer, so one sample suffices for display color.
static void shade_front_triangles(TileState *tile) {
    const RasterContext *context = tile->context;
    const int front_triangle_count = tile->covering_triangles.front_count;
    const bool can_share_samples = front_triangle_count > 0 && !context->view.is_hdr &&
                                   !context->needs_normals && !needs_visible_samples(tile);
    const int sample_count = can_share_samples ? 1 : context->sample_count;
    for (int slot = 0; slot < BLOCKS_PER_STRIP * sample_count; slot++)
        tile->strip.transmittance[slot] = splat(1.0F);
    shade_covering_triangles(tile, 0, front_triangle_count, sample_count);
    if (sample_count < context->sample_count)
        replicate_samples(&tile->strip);
}

void translucency_shade_strip(TileState *tile) {
    const CoveringTriangles *triangles = &tile->covering_triangles;
    shade_front_triangles(tile);
    if (tile->a_buffer.max_layer_count > 0)
        shade_a_buffer(tile);
    shade_covering_triangles(tile, triangles->front_count, triangles->triangle_count,
                             tile->context->sample_count);
}
