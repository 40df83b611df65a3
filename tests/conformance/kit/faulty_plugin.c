// A valid plugin, unless the environment variable FAULT selects a fault to inject.
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tinct/plugin.h>
#include <unistd.h>

typedef struct FaultyPluginState {
    float gain, displacement;
    float gain_at_create;
    int call_count;
} FaultyPluginState;

static const char *selected_fault = "";

static bool is_fault_selected(const char *fault_name) {
    return strcmp(selected_fault, fault_name) == 0;
}

static bool has_fault_prefix(const char *prefix) {
    return strncmp(selected_fault, prefix, strlen(prefix)) == 0;
}

static TinctParam params[] = {
    {TINCT_PARAM(FaultyPluginState, gain, FLOAT), .initial = "1", .max = 2, .live = true,
     .help = "Brightness"},
    {TINCT_PARAM(FaultyPluginState, displacement, FLOAT), .initial = "0.1", .max = 1, .live = true,
     .help = "Shell offset"},
    {0},
};

static bool create_instance(void *state, const TinctHost *host) {
    FaultyPluginState *plugin_state = state;
    plugin_state->gain_at_create = plugin_state->gain;
    if (is_fault_selected("abort in create"))
        abort();
    if (is_fault_selected("reject all") || (is_fault_selected("reject some") && plugin_state->gain == 0))
        return host->fail(host, "parameters rejected");
    return true;
}

static bool prepare_mesh(const void *, const TinctMesh *mesh, float *attributes, const TinctHost *) {
    for (uint32_t i = 0; i < mesh->vertex_count + is_fault_selected("attribute overrun"); i++)
        attributes[i] = is_fault_selected("attribute nan") ? NAN : 1;
    return true;
}

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    plan->vertex_inputs = TINCT_IN_NORMAL;
    plan->fragment_inputs = is_fault_selected("undeclared") ? 0 : TINCT_IN_COLOR;
    plan->varying_count = is_fault_selected("plan");
    plan->reach = is_fault_selected("reach") ? 0.1F : ((const FaultyPluginState *)state)->displacement;
    if (is_fault_selected("fragment flag") || is_fault_selected("deformer flag"))
        plan->vertex_inputs |= TINCT_IN_COLOR;
    if (is_fault_selected("vertex flag"))
        plan->fragment_inputs |= TINCT_IN_REST_POSITION;
    if (is_fault_selected("deformer color"))
        plan->fragment_inputs = 0;
    if (is_fault_selected("pattern unwritten"))
        plan->pattern_outputs |= TINCT_OUT_METALLIC;
    plan->layer_count = has_fault_prefix("pattern") ? 1 : 2;
    plan->layers[1].displaced = true;
    plan->has_cull_distances = is_fault_selected("cull distance");
    plan->corner_value_count = is_fault_selected("corner values");
    plan->curve_density = strncmp(selected_fault, "curve", strlen("curve")) == 0 ? 10 : 0;
    plan->curve_point_count = is_fault_selected("curve points") ? 1 : 3;
}

static void emit_curves(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        for (int row = 0; row < 4; row++) {
            batch->curve_point[row][i] = row < 3 ? batch->position[row][i] : batch->root_spacing[i];
            batch->result[row][i] = batch->color[row][i];
        }
        batch->curve_point[0][i] += is_fault_selected("curve reach") ? (float)batch->layer_index : 0;
        batch->curve_point[1][i] += is_fault_selected("curve input") ? 0.01F * batch->uv[0][0][i] : 0;
        batch->curve_point[2][i] += is_fault_selected("curve nan") ? NAN : 0;
        batch->curve_point[3][i] *= is_fault_selected("curve radius") ? -1 : 1;
    }
}

static void deform_vertices(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++)
        batch->position[0][i] += batch->color[0][i];
}

static void shade_material(const void *, TinctBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        batch->color[0][i] *= is_fault_selected("pattern input") ? batch->model_normal[0][i] : 0.5F;
        if (is_fault_selected("pattern output"))
            batch->roughness[i] = 1;
    }
}

static void displace_vertices(const void *state, TinctBatch *batch) {
    const float distance = ((const FaultyPluginState *)state)->displacement * batch->node->mesh->radius;
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < batch->count; i++)
            batch->position[axis][i] += distance * batch->normal[axis][i];
}

static float get_gain(const FaultyPluginState *plugin_state, const TinctBatch *batch) {
    static float call_count;
    if (is_fault_selected("counter"))
        return ++call_count;
    if (is_fault_selected("thread"))
        return gettid() == getpid() ? 1 : 2;
    if (is_fault_selected("neighbor"))
        return batch->color[1][1];
    if (is_fault_selected("not live"))
        return plugin_state->gain_at_create;
    return is_fault_selected("nan at an extreme") ? logf(plugin_state->gain) : plugin_state->gain;
}

static void inject_process_fault(const TinctBatch *batch) {
    if (is_fault_selected("crash") || (is_fault_selected("padding") && isnan(batch->color[0][40])))
        raise(SIGSEGV);
    if (is_fault_selected("exit"))
        exit(0);
    while (is_fault_selected("hang"))
        __asm__ volatile("" ::: "memory");
    if (is_fault_selected("sleep"))
        pause();
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    inject_process_fault(batch);
    const float gain = is_fault_selected("nan") ? NAN : get_gain(state, batch);
    const int element_count = is_fault_selected("count overrun") ? TINCT_BATCH : batch->count;
    for (int channel = 0; channel < 4 - is_fault_selected("no alpha"); channel++)
        for (int i = 0; i < element_count; i++)
            batch->result[channel][i] = batch->color[channel][i] * gain;
    if (is_fault_selected("overrun"))
        memset(batch + 1, 0, sizeof(float));
    if (is_fault_selected("input"))
        batch->uv[1][0][3] = 7;
    if (is_fault_selected("state"))
        ((FaultyPluginState *)state)->call_count++;
}

// The descriptor is not const, so that the constructor can inject descriptor faults.
TINCT_EXPORT TinctPlugin tinct_plugin = {TINCT_PLUGIN_HEAD,
                                         .name = "faulty",
                                         .help = "Injects faults",
                                         .params = params,
                                         .state_size = sizeof(FaultyPluginState),
                                         .attribute_count = 1,
                                         .create = create_instance,
                                         .prepare = prepare_mesh,
                                         .plan = plan_draw,
                                         .displace = displace_vertices,
                                         .shade_fragments = shade_fragments,
                                         .emit_curves = emit_curves};

static void select_plugin_kind(void) {
    if (has_fault_prefix("deformer")) {
        tinct_plugin.deform = deform_vertices;
        tinct_plugin.shade_fragments = nullptr;
    } else if (has_fault_prefix("pattern")) {
        tinct_plugin.shade_material = shade_material;
        tinct_plugin.shade_fragments = tinct_plugin.displace = nullptr;
    }
}

__attribute__((constructor)) static void inject_descriptor_fault(void) {
    const char *fault_name = getenv("FAULT");
    selected_fault = fault_name ? fault_name : "";
    if (is_fault_selected("crash on load"))
        raise(SIGILL);
    tinct_plugin.abi_version += is_fault_selected("version");
    tinct_plugin.size = is_fault_selected("truncated descriptor")
                            ? 16
                            : tinct_plugin.size + (is_fault_selected("larger descriptor") ? 64 : 0);
    tinct_plugin.isa = is_fault_selected("isa") ? TINCT_ISA_AVX512 : tinct_plugin.isa;
    tinct_plugin.state_size = is_fault_selected("state size") ? 0 : tinct_plugin.state_size;
    tinct_plugin.deform = is_fault_selected("two kinds") ? displace_vertices : nullptr;
    select_plugin_kind();
    params[0].initial = is_fault_selected("default") ? "3" : is_fault_selected("no default") ? nullptr : "1";
    params[0].max = is_fault_selected("no range") ? 0 : 2;
    params[0].type = is_fault_selected("type mismatch") ? TINCT_PARAM_VECTOR : TINCT_PARAM_FLOAT;
    params[1].name = is_fault_selected("duplicate name") ? "gain"
                     : is_fault_selected("uppercase")    ? "Displacement"
                                                         : "displacement";
}
