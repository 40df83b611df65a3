#include "plugin/instance.h"

#include <string.h>

static bool set_entry_point_error(const PluginInstance *instance, const char *entry_point_name,
                                  const TinctError *cause, TinctError *error) {
    if (!cause->message[0])
        return set_error(error, TINCT_ERROR_PLUGIN, "%s: %s returned false without calling host->fail",
                         instance->plugin->name, entry_point_name);
    return set_error(error, cause->code, "%s: %s", instance->plugin->name, cause->message);
}

// ---- Lifetime ----

static void write_parameter(PluginInstance *instance, const TinctParam *param, const void *value) {
    memcpy((char *)instance->state + param->offset, value, parameter_get_size(param));
}

static bool write_argument(PluginInstance *instance, const TinctParam *param,
                           const PluginArgument *argument) {
    if (param->type != TINCT_PARAM_MESH || !argument->mesh) {
        write_parameter(instance, param, argument);
        return true;
    }
    TinctMesh *mesh_view = instance->services.host.allocate(&instance->services.host, sizeof *mesh_view);
    if (!mesh_view)
        return false;
    *mesh_view = mesh_get_plugin_view(argument->mesh, nullptr);
    write_parameter(instance, param, &mesh_view);
    return true;
}

void instance_set_live_parameters(PluginInstance *instance, const InstanceKey *key) {
    memcpy(instance->key, key, instance_key_get_size(key));
    for (int i = 0; i < key->module->param_count; i++)
        if (is_live_parameter(&instance->plugin->params[i]))
            write_parameter(instance, &instance->plugin->params[i], &key->arguments[i]);
}

static bool initialize_state(PluginInstance *instance) {
    const TinctPlugin *plugin = instance->plugin;
    instance->state = instance->services.host.allocate(&instance->services.host, plugin->state_size);
    if (!instance->state)
        return false;
    for (int i = 0; i < instance->key->module->param_count; i++)
        if (!write_argument(instance, &plugin->params[i], &instance->key->arguments[i]))
            return false;
    return !plugin->create || plugin->create(instance->state, &instance->services.host);
}

PluginInstance *instance_create(const InstanceKey *key, StringMap *shared_data_cache, TinctError *error) {
    PluginInstance *instance = allocate_zeroed(1, sizeof *instance + instance_key_get_size(key));
    if (!instance) {
        set_memory_error(error);
        return nullptr;
    }
    TinctError cause = {};
    *instance = (PluginInstance){.plugin = &key->module->plugin,
                                 .key = memcpy(instance + 1, key, instance_key_get_size(key)),
                                 .services = host_services_make(key->is_linear, shared_data_cache, &cause)};
    instance->is_created = initialize_state(instance);
    instance->services.error = nullptr;
    if (instance->is_created)
        return instance;
    set_entry_point_error(instance, "create", &cause, error);
    instance_destroy(instance);
    return nullptr;
}

void instance_destroy(PluginInstance *instance) {
    if (!instance)
        return;
    if (instance->is_created && instance->plugin->destroy)
        instance->plugin->destroy(instance->state);
    string_map_release(&instance->prepared_meshes);
    host_services_release(&instance->services);
    free(instance);
}

// ---- Prepared meshes ----

typedef struct PreparedMesh {
    TinctMesh view;
    alignas(16) float attributes[];
} PreparedMesh;

static bool run_prepare(PluginInstance *instance, PreparedMesh *prepared_mesh, TinctError *error) {
    TinctError cause = {};
    instance->services.error = &cause;
    const bool is_prepared = instance->plugin->prepare(instance->state, &prepared_mesh->view,
                                                       prepared_mesh->attributes, &instance->services.host);
    instance->services.error = nullptr;
    return is_prepared || set_entry_point_error(instance, "prepare", &cause, error);
}

const float *instance_get_attributes(PluginInstance *instance, const TinctMesh *mesh, TinctError *error) {
    const uintptr_t vertex_range[] = {(uintptr_t)mesh->positions, mesh->vertex_count};
    PreparedMesh *prepared_mesh =
        string_map_find_bytes(&instance->prepared_meshes, vertex_range, sizeof vertex_range);
    if (prepared_mesh)
        return prepared_mesh->attributes;
    const size_t value_count = (size_t)mesh->vertex_count * (size_t)instance->plugin->attribute_count;
    prepared_mesh = allocate_zeroed(1, sizeof *prepared_mesh + value_count * sizeof(float));
    if (!prepared_mesh) {
        set_memory_error(error);
        return nullptr;
    }
    prepared_mesh->view = *mesh;
    if (!run_prepare(instance, prepared_mesh, error)) {
        free(prepared_mesh);
        return nullptr;
    }
    if (host_services_track_allocation(&instance->services, prepared_mesh) &&
        string_map_insert_bytes(&instance->prepared_meshes, vertex_range, sizeof vertex_range, prepared_mesh))
        return prepared_mesh->attributes;
    set_memory_error(error);
    return nullptr;
}

// ---- Plans ----

#define set_plan_error(instance, error, format, ...) \
    set_error(error, TINCT_ERROR_PLUGIN, "%s: invalid plan: " format, (instance)->plugin->name, __VA_ARGS__)

static bool validate_layer(const PluginInstance *instance, const TinctPlan *plan, int layer_index,
                           TinctError *error) {
    const TinctLayer *layer = &plan->layers[layer_index];
    if ((unsigned)layer->cull > TINCT_CULL_FRONT || (unsigned)layer->blend > TINCT_BLEND_ADD)
        return set_plan_error(instance, error,
                              "layers[%d] has an unknown cull or blend mode (cull=%d, blend=%d); cull must "
                              "be from 0 to %d, and blend from 0 to %d",
                              layer_index, layer->cull, layer->blend, TINCT_CULL_FRONT, TINCT_BLEND_ADD);
    return !layer->displaced || instance->plugin->displace ||
           set_plan_error(instance, error, "layers[%d] is displaced, but the descriptor has no .displace",
                          layer_index);
}

static bool validate_row_count(const PluginInstance *instance, const char *field_name, int row_count,
                               int max_row_count, TinctStage stage, const char *stage_name,
                               TinctError *error) {
    if (row_count < 0 || row_count > max_row_count)
        return set_plan_error(instance, error, "%s must be from 0 to %d, not %d", field_name, max_row_count,
                              row_count);
    return row_count == 0 || stage ||
           set_plan_error(instance, error, "%s is %d, but the descriptor has no .%s", field_name, row_count,
                          stage_name);
}

static bool validate_curves(const PluginInstance *instance, const TinctPlan *plan, TinctError *error) {
    if (plan->curve_density == 0)
        return true;
    if (!(plan->curve_density > 0 && plan->curve_min_spacing >= 0) ||
        isinf(plan->curve_density + plan->curve_min_spacing))
        return set_plan_error(instance, error,
                              "curve_density and curve_min_spacing must be finite and >= 0, not %g and %g",
                              plan->curve_density, plan->curve_min_spacing);
    if (!instance->plugin->emit_curves || !instance->plugin->shade_fragments)
        return set_plan_error(instance, error,
                              "curve_density is %g, but the plugin is not a surface with .emit_curves",
                              plan->curve_density);
    if (plan->curve_point_count < 2 || plan->curve_point_count > TINCT_MAX_CURVE_POINTS)
        return set_plan_error(instance, error, "curve_point_count must be from 2 to %d, not %d",
                              TINCT_MAX_CURVE_POINTS, plan->curve_point_count);
    return validate_row_count(instance, "curve_varying_count", plan->curve_varying_count, TINCT_MAX_VARYINGS,
                              instance->plugin->shade_roots, "shade_roots", error);
}

static bool validate_plan(const PluginInstance *instance, const TinctPlan *plan, TinctError *error) {
    const TinctPlugin *plugin = instance->plugin;
    if (!validate_row_count(instance, "varying_count", plan->varying_count, TINCT_MAX_VARYINGS,
                            plugin->shade_vertices, "shade_vertices", error) ||
        !validate_row_count(instance, "face_value_count", plan->face_value_count, TINCT_MAX_FACE_VALUES,
                            plugin->shade_faces, "shade_faces", error) ||
        !validate_row_count(instance, "corner_value_count", plan->corner_value_count, TINCT_MAX_CORNER_VALUES,
                            plugin->shade_faces, "shade_faces", error))
        return false;
    if (plan->corner_value_count > 0 && plan->varying_count == 0)
        return set_plan_error(instance, error, "corner_value_count is %d, but varying_count is 0",
                              plan->corner_value_count);
    if (!(plan->reach >= 0) || isinf(plan->reach))
        return set_plan_error(instance, error, "reach must be finite and >= 0, not %g", plan->reach);
    if (!(plan->max_edge_length >= 0) || isinf(plan->max_edge_length))
        return set_plan_error(instance, error, "max_edge_length must be finite and >= 0, not %g",
                              plan->max_edge_length);
    if (plan->layer_count < 1 || plan->layer_count > TINCT_MAX_LAYERS)
        return set_plan_error(instance, error, "layer_count must be from 1 to %d, not %d", TINCT_MAX_LAYERS,
                              plan->layer_count);
    if (plugin->shade_material && plan->layer_count != 1)
        return set_plan_error(instance, error, "a pattern's layer_count must be 1, not %d",
                              plan->layer_count);
    for (int i = 0; i < plan->layer_count; i++)
        if (!validate_layer(instance, plan, i, error))
            return false;
    return validate_curves(instance, plan, error);
}

bool instance_run_plan(PluginInstance *instance, const TinctFrame *frame, TinctPlan *plan,
                       TinctError *error) {
    memset(plan, 0, sizeof *plan);
    plan->layer_count = 1;
    if (instance->plugin->shade_material) {
        plan->fragment_inputs = TINCT_IN_MODEL_POSITION;
        plan->pattern_outputs = TINCT_OUT_COLOR;
    }
    if (instance->plugin->plan)
        instance->plugin->plan(instance->state, frame, plan);
    return validate_plan(instance, plan, error);
}
