#include "raster/face_colors.h"

#include "raster/base_color.h"
#include "raster/composite.h"
#include "raster/opaque_blocks.h"

void face_colors_shade_faces(TileState *tile, const PipelineState *pipeline) {
    TinctBatch *batch = &tile->vertex_batch;
    const ShaderProgram *program = tile->projected_meshlet.draw->item->program;
    float color[4];
    compute_constant_color(program, program->color, color);
    fill_color_rows(batch, 0, color);
    batch->node = nullptr;
    pipeline->fragment_shader(program->state, batch);
    TINCT_FOR_LANES(i, batch) {
        store3(batch->result, i, load_clamped_result(batch, i));
        store(get_batch_row(batch, ENCODED_COLOR_ROW), i,
              encode_opaque_result(batch, i, batch->frame->linear));
    }
}

// Sums the colors of the covered samples. The color of record 0 is black.
TINCT_INLINE vec3 sum_sample_colors(const TileState *tile, int first_slot, int sample_count) {
    TinctIndices record_ids[MAX_SAMPLES];
    UNROLLED
    for (int sample = 0; sample < sample_count; sample++)
        spill_indices(&record_ids[sample], get_covered_record_ids(tile, first_slot + sample));
    vec3 color_sum = xyz(gather4_at(tile->records.items, record_ids[0].lanes, 1));
    UNROLLED
    for (int sample = 1; sample < sample_count; sample++)
        color_sum = add3(color_sum, xyz(gather4_at(tile->records.items, record_ids[sample].lanes, 1)));
    return color_sum;
}

TINCT_INLINE void copy_encoded_colors(TileState *tile, const OpaqueBlocks *blocks) {
    const TinctQuad *encoded_colors = tile->records.items + 1;
    vfloat *pixels = tile->strip.pixels;
    for (uint64_t block_bits = blocks->full_blocks & blocks->uniform_blocks; block_bits;
         block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        int32_t pixel = 0;
        memcpy(&pixel, get_record(encoded_colors, blocks->primary_ids[block].lanes[0]), sizeof pixel);
        pixels[block] = (vfloat)splat_int(pixel);
    }
    for (uint64_t block_bits = blocks->full_blocks & ~blocks->uniform_blocks; block_bits;
         block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        pixels[block] = gather4_at(encoded_colors, blocks->primary_ids[block].lanes, 1).x;
    }
    tile->strip.encoded_blocks = blocks->full_blocks;
}

TINCT_INLINE void composite_face_colors(TileState *tile, ShadingVariant variant) {
    Strip *strip = &tile->strip;
    OpaqueBlocks blocks;
    classify_opaque_blocks(tile, variant, &blocks);
    if (can_encode_full_blocks(tile))
        copy_encoded_colors(tile, &blocks);
    strip->shaded_blocks = blocks.nonempty_blocks & ~strip->encoded_blocks;
    for (uint64_t block_bits = strip->shaded_blocks; block_bits; block_bits &= block_bits - 1) {
        const int block = __builtin_ctzll(block_bits);
        strip->color[block] =
            sum_sample_colors(tile, get_first_slot(tile, variant, block), variant.sample_count);
    }
}

void face_colors_composite_strip(TileState *tile) {
    if (tile->context->sample_count == 1)
        composite_face_colors(tile, (ShadingVariant){1, .id_sample_count = 1});
    else
        composite_face_colors(tile, (ShadingVariant){MAX_SAMPLES, .id_sample_count = MAX_SAMPLES});
    tile->worker->has_visible_fragments |= (tile->strip.shaded_blocks | tile->strip.encoded_blocks) != 0;
}
