#include "plugin/validate/rows.h"

// Rejects flags outside `available_inputs`. Rendering ignores such flags, for compatibility with released
// plugins.
static bool check_input_flags(const ValidationRun *run, const char *field_name, uint32_t inputs,
                              uint32_t available_inputs, const char *stage_description, TinctError *error) {
    const uint32_t invalid_inputs = inputs & ~available_inputs;
    if (!invalid_inputs)
        return true;
    const char *flag_name = get_input_flag_name(invalid_inputs);
    return set_error(error, TINCT_ERROR_PLUGIN, "the plan's %s has %s, which %s cannot have%s, %s",
                     field_name, flag_name ? flag_name : "an unknown flag", stage_description,
                     invalid_inputs & TINCT_IN_COLOR ? VERTEX_COLOR_HINT : "", run->description);
}

static bool check_plan_flags(const ValidationRun *run, const TinctPlan *plan, TinctError *error) {
    if (run->instance->plugin->deform)
        return check_input_flags(run, "vertex_inputs", plan->vertex_inputs, MESH_SPACE_INPUTS, "a deformer",
                                 error) &&
               check_input_flags(run, "fragment_inputs", plan->fragment_inputs, 0, "a deformer", error);
    return check_input_flags(run, "vertex_inputs", plan->vertex_inputs, VERTEX_INPUTS, "a vertex stage",
                             error) &&
           check_input_flags(run, "fragment_inputs", plan->fragment_inputs, FRAGMENT_INPUTS,
                             "a fragment stage", error);
}

static StageContract create_mesh_space_contract(const char *name, TinctStage function,
                                                const TinctPlan *plan) {
    const uint32_t inputs = (plan->vertex_inputs & MESH_SPACE_INPUTS) | TINCT_IN_POSITION | IN_ATTRIBUTES;
    return (StageContract){
        name, function, inputs, ROW_INDEX(position), 3, .available_inputs = MESH_SPACE_INPUTS};
}

// `first_row` and `row_count` specify the output rows.
static StageContract create_fragment_contract(const char *name, TinctStage function, const TinctPlan *plan,
                                              int first_row, int row_count) {
    uint32_t inputs = plan->fragment_inputs | IN_VARYINGS | IN_FACE_VALUES;
    if (inputs & TINCT_IN_NORMAL_GRADIENT)
        inputs |= TINCT_IN_NORMAL;
    if (inputs & TINCT_IN_GRADIENTS)
        inputs |= TINCT_IN_POSITION;
    return (StageContract){name, function, inputs, first_row, row_count, .available_inputs = FRAGMENT_INPUTS};
}

static bool check_displacement_bound(const ValidationRun *run, const TinctPlan *plan, const TinctBatch *batch,
                                     TinctError *error) {
    for (int i = 0; i < TINCT_BATCH; i++) {
        const Vector displaced_position = {batch->position[0][i], batch->position[1][i],
                                           batch->position[2][i]};
        const Vector offset =
            vector_subtract(displaced_position, vector_load_floats(run->fixture->positions[i]));
        const double distance_in_radii = vector_compute_length(offset) / run->fixture->mesh.radius;
        if (distance_in_radii > plan->reach * 1.001 + 1e-5)
            return set_error(
                error, TINCT_ERROR_PLUGIN,
                "displace moves a vertex by %.3g bounding radii, beyond the plan's reach of %.3g, %s",
                distance_in_radii, plan->reach, run->description);
    }
    return true;
}

static bool check_displacement(ValidationRun *run, const TinctPlan *plan, TinctBatch *batch,
                               TinctError *error) {
    StageContract contract = create_mesh_space_contract("displace", run->instance->plugin->displace, plan);
    contract.first_extra_output_row = ROW_INDEX(cull_distance);
    contract.extra_output_row_count = plan->has_cull_distances;
    return check_stage(run, contract, batch, error) && check_displacement_bound(run, plan, batch, error);
}

static bool check_vertex_shader(ValidationRun *run, const TinctPlan *plan, TinctBatch *batch,
                                TinctError *error) {
    const bool has_cull_distances = plan->has_cull_distances && plan->layers[batch->layer_index].displaced;
    const StageContract contract = {"shade_vertices",
                                    run->instance->plugin->shade_vertices,
                                    plan->vertex_inputs | TINCT_IN_POSITION | IN_ATTRIBUTES |
                                        TINCT_IN_FACING | (has_cull_distances ? IN_CULL_DISTANCE : 0),
                                    ROW_INDEX(varying),
                                    plan->varying_count,
                                    .available_inputs = VERTEX_INPUTS,
                                    .first_extra_output_row = ROW_INDEX(vertex_value),
                                    .extra_output_row_count = plan->corner_value_count};
    return check_stage(run, contract, batch, error);
}

// The corners of face i are three consecutive vertices, from vertex i on.
static bool check_face_shader(ValidationRun *run, const TinctPlan *plan, TinctBatch *batch,
                              TinctError *error) {
    for (int row = 0; row < plan->corner_value_count; row++)
        for (int i = 0; i < 3 * TINCT_BATCH; i++)
            batch->corner_value[i % 3][row][i / 3] = batch->vertex_value[row][(i / 3 + i % 3) % TINCT_BATCH];
    const StageContract contract = {"shade_faces",
                                    run->instance->plugin->shade_faces,
                                    TINCT_IN_POSITION | TINCT_IN_NORMAL | TINCT_IN_FACING | IN_CORNER_VALUES,
                                    ROW_INDEX(face_value),
                                    plan->face_value_count,
                                    .available_inputs = 0};
    return check_stage(run, contract, batch, error);
}

static bool check_geometry_stages(ValidationRun *run, const TinctPlan *plan, TinctBatch *batch,
                                  TinctError *error) {
    if (plan->layers[batch->layer_index].displaced && !check_displacement(run, plan, batch, error))
        return false;
    fixture_transform_to_view(run->fixture, batch);
    return (plan->varying_count == 0 || check_vertex_shader(run, plan, batch, error)) &&
           (plan->face_value_count == 0 || check_face_shader(run, plan, batch, error));
}

static bool check_material_stage(ValidationRun *run, const TinctPlan *plan, TinctBatch *batch,
                                 TinctError *error) {
    StageContract contract =
        create_fragment_contract("shade_material", run->instance->plugin->shade_material, plan, 0, 0);
    contract.inputs |= TINCT_IN_COLOR | (plan->pattern_outputs & TINCT_OUT_NORMAL ? TINCT_IN_NORMAL : 0);
    contract.pattern_outputs = plan->pattern_outputs;
    return check_stage(run, contract, batch, error);
}

static bool check_fragment_stages(ValidationRun *run, const TinctPlan *plan, TinctBatch *batch,
                                  TinctError *error) {
    const TinctPlugin *plugin = run->instance->plugin;
    for (int i = 0; i < TINCT_BATCH; i++)
        batch->layer[i] = (float)batch->layer_index;
    batch->node = nullptr;
    if (plugin->shade_material)
        return check_material_stage(run, plan, batch, error);
    const StageContract coverage_contract =
        create_fragment_contract("cover_fragments", plugin->cover_fragments, plan, ROW_INDEX(result) + 3, 1);
    StageContract fragment_contract =
        create_fragment_contract("shade_fragments", plugin->shade_fragments, plan, ROW_INDEX(result), 4);
    fragment_contract.is_last_row_optional = plan->layers[batch->layer_index].blend == TINCT_BLEND_OPAQUE;
    TinctBatch coverage_batch = *batch;
    return (!plugin->cover_fragments || check_stage(run, coverage_contract, &coverage_batch, error)) &&
           check_stage(run, fragment_contract, batch, error);
}

static bool check_deformer(ValidationRun *run, const TinctPlan *plan, TinctError *error) {
    const TinctPlugin *plugin = run->instance->plugin;
    TinctBatch batch;
    fixture_fill_batch(run->fixture, run->attributes, plugin->attribute_count, &batch);
    batch.view = nullptr;
    return check_stage(run, create_mesh_space_contract("deform", plugin->deform, plan), &batch, error);
}

// Checks layers 0, 1, layer_count / 2 and layer_count - 1.
static bool check_surface_or_pattern(ValidationRun *run, const TinctPlan *plan, TinctError *error) {
    for (int layer_index = 0; layer_index < plan->layer_count; layer_index++) {
        if (layer_index > 1 && layer_index != plan->layer_count / 2 && layer_index != plan->layer_count - 1)
            continue;
        TinctBatch batch;
        fixture_fill_batch(run->fixture, run->attributes, run->instance->plugin->attribute_count, &batch);
        batch.layer_index = layer_index;
        if (!check_geometry_stages(run, plan, &batch, error) ||
            !check_fragment_stages(run, plan, &batch, error))
            return false;
    }
    return true;
}

bool check_all_stages(ValidationRun *run, TinctError *error) {
    TinctPlan plan;
    TinctError cause;
    watchdog_begin_step(run->watchdog, "in plan %s", run->description);
    if (!instance_run_plan(run->instance, &run->fixture->frame, &plan, &cause))
        return set_error(error, cause.code, "%s %s", cause.message, run->description);
    if (!check_plan_flags(run, &plan, error))
        return false;
    run->fixture->view.environment = plan.needs_environment ? &run->fixture->environment : nullptr;
    if (plan.curve_density > 0 && !check_curve_stages(run, &plan, error))
        return false;
    return run->instance->plugin->deform ? check_deformer(run, &plan, error)
                                         : check_surface_or_pattern(run, &plan, error);
}
