#include "raster/patterns.h"

static void swap_rows(const TinctBatch *batch, float *first_row, float *second_row) {
    TINCT_FOR_LANES(i, batch) {
        const vfloat first_value = load(first_row, i);
        store(first_row, i, load(second_row, i));
        store(second_row, i, first_value);
    }
}

// Moves the `rows` of `pattern` to row 0 if `moves_to_front`, and otherwise restores them. The swap order is
// valid for overlapping row ranges.
static void move_pattern_rows(const TinctBatch *batch, const PatternProgram *pattern, TinctRow *rows,
                              bool moves_to_front) {
    const int row_count = pattern->first_varying > 0 ? pattern->plan->varying_count : 0;
    for (int k = 0; k < row_count; k++) {
        const int row = moves_to_front ? k : row_count - 1 - k;
        swap_rows(batch, rows[row], rows[pattern->first_varying + row]);
    }
}

static void move_pattern_varyings(TinctBatch *batch, const PatternProgram *pattern, bool moves_to_front) {
    move_pattern_rows(batch, pattern, batch->varying, moves_to_front);
    for (int axis = 0; pattern->plan->fragment_inputs & TINCT_IN_GRADIENTS && axis < 2; axis++)
        move_pattern_rows(batch, pattern, batch->varying_gradient[axis], moves_to_front);
}

// The last pattern runs first, because each pattern writes from row 0 before its rows are moved.
void patterns_shade_vertices(TileState *tile, const PipelineState *pipeline) {
    TinctBatch *batch = &tile->vertex_batch;
    const ShaderProgram *program = pipeline->program;
    const DrawItem *item = tile->projected_meshlet.draw->item;
    for (int k = program->pattern_count - 1; k >= 0; k--) {
        const PatternProgram *pattern = &program->patterns[k];
        if (pattern->plan->varying_count == 0)
            continue;
        project_load_attributes(&tile->projected_meshlet, batch, pattern->plugin,
                                item->uniforms->pattern_attributes[k]);
        pattern->plugin->shade_vertices(pattern->state, batch);
        move_pattern_rows(batch, pattern, batch->varying, false);
    }
    project_load_attributes(&tile->projected_meshlet, batch, program->plugin, item->attributes);
}

static void add_emission(TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        store3(batch->result, i, add3(load3(batch->result, i), load3(batch->emission, i)));
    }
}

void patterns_shade_fragments(TileState *tile, const PipelineState *pipeline) {
    TinctBatch *batch = &tile->fragment_batch;
    const ShaderProgram *program = pipeline->program;
    tile->cached_color_count = 0;
    for (const PatternProgram *pattern = program->patterns;
         pattern < program->patterns + program->pattern_count; pattern++) {
        move_pattern_varyings(batch, pattern, true);
        pattern->plugin->shade_material(pattern->state, batch);
        move_pattern_varyings(batch, pattern, false);
        batch->pattern_outputs |= pattern->plan->pattern_outputs;
    }
    pipeline->fragment_shader(program->state, batch);
    if (batch->pattern_outputs & TINCT_OUT_EMISSION && !(program->plan->fragment_inputs & TINCT_IN_MATERIAL))
        add_emission(batch);
    batch->pattern_outputs = 0;
}
