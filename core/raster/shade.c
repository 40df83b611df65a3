#include "raster/shade.h"

#include "raster/composite.h"
#include "raster/curves/curve_composite.h"
#include "raster/face_colors.h"
#include "raster/hdr_composite.h"
#include "raster/interpolate.h"
#include "raster/normals.h"
#include "raster/opaque_blocks.h"
#include "raster/patterns.h"
#include "raster/translucency.h"
#include "raster/visible_samples.h"

static void apply_alpha_cutoff(TinctBatch *batch, float cutoff) {
    TINCT_FOR_LANES(i, batch) {
        store(batch->result[3], i, vselect(load(batch->result[3], i) >= cutoff, 1.0F, 0.0F));
    }
}

// Returns whether a covered fragment of the shaded batch has alpha > 0.
static bool has_nonzero_alpha(const TileState *tile, int sample_count) {
    const FragmentPackets *packets = &tile->strip.packets;
    for (int i = 0; i < packets->count; i++) {
        const LaneMask pixels = i < packets->full_packet_count
                                    ? make_lane_mask(ALL_LANES)
                                    : merge_sample_masks(packets->coverage[i], sample_count);
        if (get_mask_bits(pixels & compare_greater(load(tile->fragment_batch.result[3], i * LANES), vzero())))
            return true;
    }
    return false;
}

TINCT_INLINE void shade_batch(TileState *tile, ShadingVariant variant, uint32_t pipeline_index) {
    const PipelineState *pipeline = &tile->pipelines.items[pipeline_index];
    const bool is_additive = variant.is_translucent && pipeline->blend == TINCT_BLEND_ADD;
    const bool has_normals = tile->context->needs_normals && !pipeline->is_backdrop && !is_additive;
    interpolate_fragment_inputs(tile, pipeline);
    if (has_normals)
        normals_save_batch(tile);
    tile->fragment_batch.is_radiance = false;
    if (pipeline->has_patterns)
        patterns_shade_fragments(tile, pipeline);
    else if (pipeline->fragment_shader && !pipeline->is_shaded_per_face)
        pipeline->fragment_shader(pipeline->program->state, &tile->fragment_batch);
    if (variant.is_translucent && pipeline->blend == TINCT_BLEND_MASK)
        apply_alpha_cutoff(&tile->fragment_batch, pipeline->program->alpha_cutoff);
    if (has_normals)
        normals_accumulate_batch(tile, variant);
    if (!pipeline->fragment_shader)
        return;
    if (!tile->worker->has_visible_fragments && !pipeline->is_backdrop)
        tile->worker->has_visible_fragments =
            !variant.is_translucent || has_nonzero_alpha(tile, variant.sample_count);
    if (is_additive)
        tile->strip.has_additive_light = true;
    if (tile->context->view.is_hdr)
        hdr_composite_batch(tile, variant, is_additive);
    else if (is_additive)
        composite_batch_additively(tile, variant.sample_count);
    else
        composite_batch(tile, variant);
}

static void select_opaque_visible_samples(TileState *tile) {
    const int sample_count = tile->context->sample_count;
    const int first_slot = tile->strip.first_block * sample_count;
    for (int slot = 0; slot < BLOCKS_PER_STRIP * sample_count; slot++) {
        const FragmentLayer opaque_fragments = {tile->depth[first_slot + slot],
                                                tile->record_ids[first_slot + slot].vector};
        tile->strip.visible_samples[slot] = tile->has_opaque_backdrop ? (FragmentLayer){} : opaque_fragments;
        if (tile->has_opaque_backdrop)
            update_visible_sample(tile, slot, make_lane_mask(ALL_LANES), opaque_fragments);
    }
}

// ---- Translucent layers ----

TINCT_INLINE void shade_layer(TileState *tile, ShadingVariant variant, ShadingLayer *layer) {
    if (is_single_triangle_layer(layer, variant)) {
        shade_covering_triangle(tile, (uint32_t)get_record_ids(layer, variant, 0, 0)[0],
                                variant.sample_count);
        return;
    }
    tile->strip.shaded_blocks |= layer->pending_blocks;
    while (layer->pending_blocks) {
        clear_packets(&tile->strip.packets);
        shade_batch(tile, variant,
                    variant.id_sample_count == 1 && !layer->has_multiple_pipelines
                        ? assemble_single_pipeline_batch(tile, variant, layer)
                        : assemble_batch(tile, variant, layer, 0));
    }
}

void shade_translucent_layer(TileState *tile, ShadingLayer *layer) {
    if (tile->context->sample_count == 1)
        shade_layer(tile, make_translucent_variant(1, 1), layer);
    else if (tile->a_buffer.sample_count == 1)
        shade_layer(tile, make_translucent_variant(MAX_SAMPLES, 1), layer);
    else
        shade_layer(tile, make_translucent_variant(MAX_SAMPLES, MAX_SAMPLES), layer);
}

void shade_covering_triangle(TileState *tile, uint32_t record_id, int sample_count) {
    tile->strip.shaded_blocks = ALL_BLOCKS;
    const uint32_t pipeline_index = assemble_full_strip(tile, record_id);
    if (sample_count == 1)
        shade_batch(tile, make_translucent_variant(1, 1), pipeline_index);
    else
        shade_batch(tile, make_translucent_variant(MAX_SAMPLES, 1), pipeline_index);
}

// ---- Opaque samples ----

// Each batch starts with the full blocks of one pipeline state, followed by packets from `layer`.
TINCT_INLINE void shade_opaque_layer(TileState *tile, ShadingVariant variant) {
    OpaqueBlocks blocks;
    classify_opaque_blocks(tile, variant, &blocks);
    tile->strip.shaded_blocks |= blocks.nonempty_blocks;
    if (is_single_triangle_strip(&blocks)) {
        shade_batch(tile, variant, assemble_full_strip(tile, blocks.primary_ids[0].lanes[0]));
        return;
    }
    if (tile->opaque_pipeline_count > 1)
        classify_pipelines(tile, variant, &blocks);
    ShadingLayer layer;
    mark_opaque_samples(tile, variant, blocks.nonempty_blocks & ~blocks.full_blocks, &layer);
    while (blocks.full_blocks | layer.pending_blocks) {
        const uint32_t pipeline_index = assemble_full_packets(tile, &blocks);
        shade_batch(tile, variant, assemble_batch(tile, variant, &layer, pipeline_index));
    }
}

TINCT_INLINE void shade_all_layers(TileState *tile, int sample_count) {
    if (tile->has_translucency)
        translucency_shade_strip(tile);
    if (tile->has_curves)
        curve_composite_strip(tile, nullptr);
    if (tile->opaque_pipeline_count == 0 ||
        (tile->context->pass->kind != RASTER_PASS_COLOR && !tile->context->needs_normals))
        return;
    if (tile->has_translucency)
        shade_opaque_layer(tile, (ShadingVariant){sample_count, sample_count, .has_transmittance = true});
    else if (tile->has_fragment_shading)
        shade_opaque_layer(tile, (ShadingVariant){sample_count, sample_count, .has_transmittance = false});
    else
        face_colors_composite_strip(tile);
}

void shade_strip(TileState *tile, int first_block) {
    tile->strip.first_block = first_block;
    tile->strip.shaded_blocks = tile->strip.encoded_blocks = 0;
    tile->curves.is_strip_started = false;
    tile->strip.has_additive_light = false;
    if (needs_visible_samples(tile))
        select_opaque_visible_samples(tile);
    for (int block = 0; tile->context->needs_normals && block < BLOCKS_PER_STRIP; block++)
        tile->strip.normal_sums[block] = grey3(0.0F);
    if (tile->context->sample_count == 1)
        shade_all_layers(tile, 1);
    else
        shade_all_layers(tile, MAX_SAMPLES);
}
