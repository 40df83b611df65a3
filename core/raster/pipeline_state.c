#include "raster/pipeline_state.h"

#define ROW_OFFSET(member) ((RowOffset)offsetof(TinctBatch, member))

static void append_rows(RowOffset *rows, int *row_count, RowOffset first_row, int added_row_count) {
    for (int i = 0; i < added_row_count; i++)
        rows[(*row_count)++] = first_row + (RowOffset)i * (RowOffset)sizeof(TinctRow);
}

static void pad_rows_to_quad(RowOffset *rows, int row_count) {
    while (row_count % 4 != 0)
        rows[row_count++] = SCRATCH_ROW;
}

// Adds `row_count` planes if the fragment shader reads `input`.
static void add_interpolated_input(PipelineState *pipeline, uint32_t input, RowOffset first_row,
                                   int row_count) {
    if (pipeline->fragment_inputs & input) {
        pipeline->vertex_inputs |= input;
        append_rows(pipeline->plane_rows, &pipeline->plane_count, first_row, row_count);
    }
}

static void assign_plane_rows(PipelineState *pipeline, int varying_count, bool is_orthographic) {
    append_rows(pipeline->plane_rows, &pipeline->plane_count, SCRATCH_ROW, 1);
    add_interpolated_input(pipeline, TINCT_IN_UV0, ROW_OFFSET(uv[0]), 2);
    add_interpolated_input(pipeline, TINCT_IN_UV1, ROW_OFFSET(uv[1]), 2);
    pipeline->uv_plane_count = pipeline->plane_count - 1;
    add_interpolated_input(pipeline, TINCT_IN_MODEL_POSITION, ROW_OFFSET(model_position), 3);
    add_interpolated_input(pipeline, TINCT_IN_MODEL_NORMAL, ROW_OFFSET(model_normal), 3);
    if (pipeline->fragment_inputs & TINCT_IN_NORMAL_GRADIENT)
        pipeline->fragment_inputs |= TINCT_IN_NORMAL;
    pipeline->first_normal_plane = pipeline->plane_count;
    add_interpolated_input(pipeline, TINCT_IN_NORMAL, ROW_OFFSET(normal), 3);
    add_interpolated_input(pipeline, TINCT_IN_TANGENT, ROW_OFFSET(tangent), 4);
    pipeline->first_color_plane = pipeline->plane_count;
    if (pipeline->has_vertex_colors)
        add_interpolated_input(pipeline, TINCT_IN_COLOR, ROW_OFFSET(color), 4);
    // Position x and y are reconstructed from the pixel coordinates, and in perspective z from w.
    if (is_orthographic)
        add_interpolated_input(pipeline, TINCT_IN_POSITION, ROW_OFFSET(position[2]), 1);
    pipeline->first_varying_plane = pipeline->plane_count;
    append_rows(pipeline->plane_rows, &pipeline->plane_count, ROW_OFFSET(varying), varying_count);
    pad_rows_to_quad(pipeline->plane_rows, pipeline->plane_count);
    if (pipeline->plane_count == 1 &&
        !(pipeline->fragment_inputs & (TINCT_IN_POSITION | TINCT_IN_BARYCENTRIC)))
        pipeline->plane_count = 0;
}

// Writes the offsets of the flat inputs of `pipeline` to `rows`, and returns the row count.
static int list_flat_inputs(const PipelineState *pipeline, int face_value_count, RowOffset *rows) {
    int row_count = 0;
    if (pipeline->is_shaded_per_face) {
        append_rows(rows, &row_count, ROW_OFFSET(result), 3);
        append_rows(rows, &row_count, ENCODED_COLOR_ROW, 1);
        return row_count;
    }
    append_rows(rows, &row_count, ROW_OFFSET(face_value), face_value_count);
    if (pipeline->fragment_inputs & TINCT_IN_FACING)
        append_rows(rows, &row_count, ROW_OFFSET(facing), 1);
    if (pipeline->fragment_inputs & TINCT_IN_LAYER)
        append_rows(rows, &row_count, ROW_OFFSET(layer), 1);
    return row_count;
}

static void assign_flat_rows(PipelineState *pipeline, int face_value_count) {
    RowOffset *rows = pipeline->flat_rows;
    int row_count = 0;
    while (pipeline->has_link_slots && row_count < DRAW_CONSTANTS_SLOT)
        rows[row_count++] = SCRATCH_ROW;
    row_count += list_flat_inputs(pipeline, face_value_count, rows + row_count);
    if (row_count > DRAW_CONSTANTS_SLOT)
        rows[row_count] = rows[DRAW_CONSTANTS_SLOT];
    rows[MIN(row_count, DRAW_CONSTANTS_SLOT)] = SCRATCH_ROW;
    pipeline->flat_value_count = row_count + 1;
    pad_rows_to_quad(rows, pipeline->flat_value_count);
}

// cover_fragments may approximate the alpha, so a depth pass, which must match a color pass, cannot use that
// stage.
static void select_stages(PipelineState *pipeline, const DrawItem *item, bool is_shadow_pass) {
    const ShaderProgram *program = item->program;
    const TinctPlugin *plugin = program->plugin;
    pipeline->fragment_shader =
        is_shadow_pass && plugin->cover_fragments ? plugin->cover_fragments : plugin->shade_fragments;
    pipeline->has_vertex_shader = program->plan->varying_count > 0;
    pipeline->has_face_shader = program->plan->face_value_count > 0;
}

static void add_pattern_inputs(PipelineState *pipeline, const PatternProgram *pattern) {
    const TinctPlan *plan = pattern->plan;
    pipeline->has_patterns = true;
    pipeline->fragment_inputs |= plan->fragment_inputs | TINCT_IN_COLOR;
    if (plan->pattern_outputs & TINCT_OUT_NORMAL)
        pipeline->fragment_inputs |= TINCT_IN_NORMAL;
    if (plan->varying_count > 0) {
        pipeline->has_pattern_varyings = true;
        pipeline->vertex_inputs |= plan->vertex_inputs | TINCT_IN_POSITION;
    }
}

static int count_varyings(const ShaderProgram *program) {
    if (program->pattern_count == 0)
        return program->plan->varying_count;
    const PatternProgram *last_pattern = &program->patterns[program->pattern_count - 1];
    return last_pattern->first_varying + last_pattern->plan->varying_count;
}

static void select_inputs(PipelineState *pipeline, const DrawItem *item) {
    const ShaderProgram *program = item->program;
    pipeline->fragment_inputs = program->plan->fragment_inputs;
    for (int k = 0; k < program->pattern_count; k++)
        add_pattern_inputs(pipeline, &program->patterns[k]);
    if (pipeline->fragment_inputs & INPUTS_WITH_GRADIENT_PASS)
        pipeline->fragment_inputs |= TINCT_IN_POSITION;
    if (pipeline->fragment_inputs & TINCT_IN_COLOR) {
        pipeline->has_vertex_colors = item->submesh->has_colors && !program->ignores_vertex_colors;
        pipeline->has_texture = program->texture.texture != nullptr;
        if (pipeline->has_texture)
            pipeline->fragment_inputs |= (uint32_t)TINCT_IN_UV0 << program->texture.uv_set;
    }
    if (pipeline->has_vertex_shader)
        pipeline->vertex_inputs |= program->plan->vertex_inputs;
    if (pipeline->has_vertex_shader || pipeline->has_face_shader)
        pipeline->vertex_inputs |= TINCT_IN_POSITION;
}

// `pipeline` must be opaque. A shader can derive the face normal from TINCT_IN_GRADIENTS.
static void select_shading_rate(PipelineState *pipeline, const RasterPass *pass) {
    constexpr uint32_t per_face_inputs = TINCT_IN_COLOR | TINCT_IN_FACING | TINCT_IN_LAYER;
    constexpr uint32_t discontinuous_inputs =
        TINCT_IN_BARYCENTRIC | TINCT_IN_EDGE_DISTANCE | TINCT_IN_GRADIENTS;
    pipeline->is_shaded_per_face = pipeline->fragment_shader && !pipeline->has_patterns && !pass->hdr_frame &&
                                   pipeline->plane_count == 0 &&
                                   !(pipeline->fragment_inputs & ~per_face_inputs);
    pipeline->has_link_slots = pass->samples > 1 && !pipeline->is_shaded_per_face;
    pipeline->can_merge_samples =
        pipeline->has_link_slots && pipeline->plane_count > 0 && !pipeline->has_face_shader &&
        (pipeline->uv_plane_count == 0 || pipeline->program->plan->merges_textured_samples) &&
        !(pipeline->fragment_inputs & discontinuous_inputs);
}

static void compute_record_layout(PipelineState *pipeline) {
    // Edge distances are derived from the barycentric planes.
    const bool needs_barycentrics =
        pipeline->fragment_inputs & (TINCT_IN_BARYCENTRIC | TINCT_IN_EDGE_DISTANCE);
    pipeline->first_barycentric_quad = 1 + (pipeline->plane_count + 3) / 4 * PLANE_QUAD_COUNT;
    pipeline->first_flat_quad =
        pipeline->first_barycentric_quad + (needs_barycentrics ? BARYCENTRIC_QUAD_COUNT : 0);
    pipeline->record_size = pipeline->first_flat_quad + (pipeline->flat_value_count - 1) / 4;
}

void pipeline_state_initialize(PipelineState *pipeline, const RasterPass *pass, const DrawItem *item,
                               TinctBlend blend) {
    *pipeline = (PipelineState){.program = item->program,
                                .blend = blend,
                                .submesh_has_colors = item->submesh->has_colors,
                                .is_backdrop = item->is_backdrop};
    const TinctPlan *plan = item->program->plan;
    const bool is_shaded = pass->kind == RASTER_PASS_COLOR || blend != TINCT_BLEND_OPAQUE;
    if (!is_shaded && !pass->framebuffer.node_id.data && !needs_normals(pass))
        return;
    if (is_shaded) {
        select_stages(pipeline, item, pass->kind == RASTER_PASS_SHADOW);
        select_inputs(pipeline, item);
    }
    if (needs_normals(pass) && !item->is_backdrop)
        pipeline->fragment_inputs |= TINCT_IN_NORMAL;
    assign_plane_rows(pipeline, is_shaded ? count_varyings(item->program) : 0, pass->projection.orthographic);
    if (blend == TINCT_BLEND_OPAQUE)
        select_shading_rate(pipeline, pass);
    assign_flat_rows(pipeline, is_shaded ? plan->face_value_count : 0);
    compute_record_layout(pipeline);
}

static bool has_equal_pattern_states(const ShaderProgram *program, const ShaderProgram *candidate_program) {
    bool is_equal = program->pattern_count == candidate_program->pattern_count;
    for (int k = 0; is_equal && k < program->pattern_count; k++)
        is_equal = program->patterns[k].state == candidate_program->patterns[k].state;
    return is_equal;
}

bool pipeline_state_is_compatible(const PipelineState *pipeline, const DrawItem *item, TinctBlend blend) {
    const ShaderProgram *program = pipeline->program;
    const ShaderProgram *candidate_program = item->program;
    if (pipeline->blend != blend || pipeline->is_backdrop != item->is_backdrop ||
        pipeline->submesh_has_colors != item->submesh->has_colors)
        return false;
    return program == candidate_program ||
           (program->plugin == candidate_program->plugin && program->state == candidate_program->state &&
            !program->texture.texture && !candidate_program->texture.texture &&
            program->ignores_vertex_colors == candidate_program->ignores_vertex_colors &&
            program->alpha_operation == candidate_program->alpha_operation &&
            program->alpha_cutoff == candidate_program->alpha_cutoff &&
            has_equal_pattern_states(program, candidate_program));
}
