#include "plugin/validate/stages.h"

static void fill_root_rows(const ValidationRun *run, const TinctPlan *plan, TinctBatch *batch) {
    for (int i = 0; i < TINCT_BATCH; i++) {
        batch->root_random[i] = (float)(i * 37 % TINCT_BATCH) / (float)TINCT_BATCH;
        batch->root_spacing[i] = (float)run->fixture->mesh.radius / plan->curve_density;
        for (int k = 0; k < 9; k++)
            batch->root_rotation[k / 3][k % 3][i] = k % 4 == 0 ? 1 : 0;
    }
}

static bool check_curve_points(const ValidationRun *run, const TinctPlan *plan, const TinctBatch *batch,
                               TinctError *error) {
    for (int i = 0; i < TINCT_BATCH; i++) {
        const Vector point = {batch->curve_point[0][i], batch->curve_point[1][i], batch->curve_point[2][i]};
        const Vector offset = vector_subtract(point, vector_load_floats(run->fixture->positions[i]));
        const double distance_in_radii = vector_compute_length(offset) / run->fixture->mesh.radius;
        if (distance_in_radii > plan->reach * 1.001 + 1e-5)
            return set_error(error, TINCT_ERROR_PLUGIN,
                             "emit_curves emits a point %.3g bounding radii from its root, beyond the plan's "
                             "reach of %.3g, %s",
                             distance_in_radii, plan->reach, run->description);
        if (batch->curve_point[3][i] < 0)
            return set_error(error, TINCT_ERROR_PLUGIN, "emit_curves writes the negative radius %.3g %s",
                             batch->curve_point[3][i], run->description);
    }
    return true;
}

bool check_curve_stages(ValidationRun *run, const TinctPlan *plan, TinctError *error) {
    const TinctPlugin *plugin = run->instance->plugin;
    const uint32_t inputs = (plan->vertex_inputs & ROOT_INPUTS) | TINCT_IN_POSITION | TINCT_IN_NORMAL |
                            TINCT_IN_COLOR | IN_ATTRIBUTES | IN_ROOTS;
    const StageContract root_contract = {
        "shade_roots",      plugin->shade_roots,       inputs,
        ROW_INDEX(varying), plan->curve_varying_count, .available_inputs = ROOT_INPUTS};
    const StageContract curve_contract = {"emit_curves",
                                          plugin->emit_curves,
                                          inputs | IN_VARYINGS,
                                          ROW_INDEX(result),
                                          4,
                                          .available_inputs = ROOT_INPUTS,
                                          .first_extra_output_row = ROW_INDEX(curve_point),
                                          .extra_output_row_count = 4};
    TinctBatch root_batch;
    fixture_fill_batch(run->fixture, run->attributes, plugin->attribute_count, &root_batch);
    fill_root_rows(run, plan, &root_batch);
    if (plan->curve_varying_count > 0 && !check_stage(run, root_contract, &root_batch, error))
        return false;
    for (int sample_index = 0; sample_index < 3; sample_index++) {
        TinctBatch batch = root_batch;
        batch.layer_index = sample_index * (plan->curve_point_count - 1) / 2;
        if (!check_stage(run, curve_contract, &batch, error) || !check_curve_points(run, plan, &batch, error))
            return false;
    }
    return true;
}
