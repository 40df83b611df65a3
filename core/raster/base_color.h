// The base color of fragments: the program's color, times its texture and the vertex colors.
#pragma once

#include "raster/tile_state.h"

// Fills the `color` rows of `tile->fragment_batch`, whose other inputs must already be interpolated.
#define base_color_compute_rows TINCT_ISA_NAME(base_color_compute_rows)
void base_color_compute_rows(TileState *tile, const PipelineState *pipeline);

TINCT_INLINE vfloat apply_alpha_operation(const ShaderProgram *program, vfloat alpha) {
    if (program->alpha_operation == ALPHA_OPERATION_CUTOFF)
        return vselect(alpha >= program->alpha_cutoff, 1.0F, 0.0F);
    return program->alpha_operation == ALPHA_OPERATION_FORCE_OPAQUE ? splat(1.0F) : alpha;
}

// Fills `batch->color` with `color` from `first_index` on, for a program without texture or vertex colors.
TINCT_INLINE void fill_color_rows(TinctBatch *batch, int first_index, const float color[4]) {
    const vec4 color_lanes = splat4(color);
    for (int i = first_index, fragment_count = batch->count; i < fragment_count; i += LANES)
        store4(batch->color, i, color_lanes);
}

// Writes to `constant_color` the result of the alpha operation of `program` on `color`, which is the color of
// `program` or of a program with a compatible pipeline state.
TINCT_INLINE void compute_constant_color(const ShaderProgram *program, const float color[4],
                                         float constant_color[4]) {
    __builtin_memcpy(constant_color, color, 3 * sizeof *color);
    constant_color[3] = apply_alpha_operation(program, splat(color[3]))[0];
}
