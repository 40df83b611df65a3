#include "raster/base_color.h"

#include <string.h>

static bool is_same_color(const float color[4], const float other_color[4]) {
    return color[0] == other_color[0] && color[1] == other_color[1] && color[2] == other_color[2] &&
           color[3] == other_color[3];
}

// Consecutive batches usually have the same color, so only the fragments beyond `tile->cached_color_count`
// are written.
static void fill_constant_color(TileState *tile, const ShaderProgram *program, const float program_color[4]) {
    float color[4];
    compute_constant_color(program, program_color, color);
    if (!is_same_color(tile->cached_color, color))
        tile->cached_color_count = 0;
    fill_color_rows(&tile->fragment_batch, tile->cached_color_count, color);
    tile->cached_color_count = MAX(tile->cached_color_count, tile->fragment_batch.count);
    memcpy(tile->cached_color, color, sizeof color);
}

static void multiply_color_rows(TinctBatch *batch, TinctRow *color_factors) {
    TINCT_FOR_LANES(i, batch) {
        store4(batch->color, i, mul4(load4(batch->color, i), load4(color_factors, i)));
    }
}

static void scale_color_rows(TinctBatch *batch, const float color[4]) {
    const vec4 color_factors = splat4(color);
    TINCT_FOR_LANES(i, batch) {
        store4(batch->color, i, mul4(load4(batch->color, i), color_factors));
    }
}

// Writes the color of each fragment's program to `rows`. Separate loops shorten the chain of dependent loads.
static void gather_program_colors(TileState *tile, TinctRow *rows) {
    const FragmentPackets *packets = &tile->strip.packets;
    const TinctQuad *records = tile->records.items;
    TinctIndices constants_ids[BLOCKS_PER_STRIP];
    for (uint64_t packet_bits = get_nonuniform_packets(packets); packet_bits;
         packet_bits &= packet_bits - 1) {
        const int i = __builtin_ctzll(packet_bits);
        constants_ids[i].vector = (vint)gather4_at(records, packets->record_ids[i].lanes, 1).w;
    }
    for (uint64_t packet_bits = packets->uniform_bits; packet_bits; packet_bits &= packet_bits - 1) {
        const int i = __builtin_ctzll(packet_bits);
        store4(rows, i * LANES, splat4(get_draw_constants(tile, packets->record_ids[i].lanes[0])->color));
    }
    for (uint64_t packet_bits = get_nonuniform_packets(packets); packet_bits;
         packet_bits &= packet_bits - 1) {
        const int i = __builtin_ctzll(packet_bits);
        store4(rows, i * LANES, gather4_at(records, constants_ids[i].lanes, 1));
    }
}

static void apply_alpha_operation_to_rows(TinctBatch *batch, const ShaderProgram *program) {
    if (program->alpha_operation == ALPHA_OPERATION_NONE)
        return;
    TINCT_FOR_LANES(i, batch) {
        store(batch->color[3], i, apply_alpha_operation(program, load(batch->color[3], i)));
    }
}

// The first varying factor is written to the `color` rows, and the `result` rows are scratch space for the
// second factor.
void base_color_compute_rows(TileState *tile, const PipelineState *pipeline) {
    TinctBatch *batch = &tile->fragment_batch;
    const FragmentPackets *packets = &tile->strip.packets;
    const float *color = get_draw_constants(tile, packets->record_ids[0].lanes[0])->color;
    const bool has_multiple_colors = pipeline->has_multiple_colors && !packets->is_full_strip;
    if (!pipeline->has_texture && !pipeline->has_vertex_colors && !has_multiple_colors) {
        fill_constant_color(tile, pipeline->program, color);
        return;
    }
    tile->cached_color_count = 0;
    TinctRow *color_factors = pipeline->has_vertex_colors ? batch->result : batch->color;
    // Programs with textures share no pipeline state, so such a batch has one color.
    if (pipeline->has_texture)
        sample_map_rows(&pipeline->program->texture, batch, color_factors);
    else if (has_multiple_colors)
        gather_program_colors(tile, color_factors);
    if (pipeline->has_vertex_colors && (pipeline->has_texture || has_multiple_colors))
        multiply_color_rows(batch, color_factors);
    if (!has_multiple_colors && !is_same_color(color, (const float[]){1, 1, 1, 1}))
        scale_color_rows(batch, color);
    apply_alpha_operation_to_rows(batch, pipeline->program);
}
