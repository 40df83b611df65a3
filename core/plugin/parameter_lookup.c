#include "plugin/parameter_lookup.h"

#include "base/text.h"
#include "scene/value.h"

#include <stdio.h>
#include <string.h>

static int get_precedence(const MaterialParameter *parameter) {
    return 2 * !parameter->is_imported + (parameter->plugin != nullptr);
}

const MaterialParameter *find_material_parameter(const Material *material, const PluginModule *module,
                                                 int param_index) {
    const char *name = module->plugin.params[param_index].name;
    const MaterialParameter *best_match = nullptr;
    for (size_t i = 0; i < material->parameters.count; i++) {
        const MaterialParameter *parameter = &material->parameters.items[i];
        if (parameter->value.kind == module->defaults[param_index].kind &&
            is_equal_ignoring_case(parameter->name, name) &&
            (!parameter->plugin || is_equal_ignoring_case(parameter->plugin, module->plugin.name)) &&
            (!best_match || get_precedence(parameter) >= get_precedence(best_match)))
            best_match = parameter;
    }
    return best_match;
}

// ---- Warnings ----

// `warning_text` follows the material's name in the message. A strict reporter fails on every call.
static bool emit_warning_once(ParameterWarnings *warnings, const Material *material,
                              const TinctPlugin *plugin, const char *parameter_name, const char *warning_text,
                              TinctError *error) {
    char warning_key[256];
    snprintf(warning_key, sizeof warning_key, "%s.%s", plugin->name, parameter_name);
    if (string_map_find(&warnings->reported_warning_keys, warning_key))
        return true;
    return emit_warning(warnings->reporter, error, material->location, "material '%.80s': %s",
                        material->name ? material->name : "(unnamed)", warning_text) &&
           (string_map_insert(&warnings->reported_warning_keys, warning_key, warnings) ||
            set_memory_error(error));
}

static bool report_clamped_value(ParameterWarnings *warnings, const Material *material,
                                 const TinctPlugin *plugin, const TinctParam *param, const Value *value,
                                 TinctError *error) {
    constexpr double RELATIVE_TOLERANCE = 1e-3;
    const int component_count = value->kind == VALUE_NUMBER                                 ? 1
                                : value->kind == VALUE_VECTOR || value->kind == VALUE_COLOR ? 3
                                                                                            : 0;
    for (int i = 0; i < component_count; i++) {
        const double clamped_value = parameter_clamp(param, value->numbers[i]);
        if (fabs(clamped_value - value->numbers[i]) <= RELATIVE_TOLERANCE * fmax(1, fabs(clamped_value)))
            continue;
        char warning_text[256];
        snprintf(warning_text, sizeof warning_text,
                 "%.80s = %g is outside the range of shader '%s', and is clamped to %g", param->name,
                 value->numbers[i], plugin->name, clamped_value);
        return emit_warning_once(warnings, material, plugin, param->name, warning_text, error);
    }
    return true;
}

// Imported texture parameters are named *_map. A surface with no *_map parameter, such as a debug view,
// ignores imported maps by design.
static bool accepts_imported_maps(const TinctPlugin *plugin) {
    for (const TinctParam *param = plugin->params; param && param->name; param++) {
        const char *suffix = strrchr(param->name, '_');
        if (suffix && strcmp(suffix, "_map") == 0 && parameter_get_value_kind(param) == VALUE_MAP)
            return true;
    }
    return false;
}

static bool is_map_declared(const TinctPlugin *const *plugins, int plugin_count, const char *map_name) {
    for (int i = 0; i < plugin_count; i++) {
        const TinctParam *param = parameter_find(plugins[i], map_name);
        if (param && parameter_get_value_kind(param) == VALUE_MAP)
            return true;
    }
    return false;
}

static bool report_ignored_maps(ParameterWarnings *warnings, const Material *material,
                                const TinctPlugin *const *plugins, TinctError *error) {
    const TinctPlugin *surface = plugins[material->chain_length - 1];
    for (size_t i = 0; i < material->parameters.count; i++) {
        const MaterialParameter *parameter = &material->parameters.items[i];
        if (!parameter->is_imported || parameter->value.kind != VALUE_MAP || !parameter->value.map.image ||
            !accepts_imported_maps(surface) ||
            is_map_declared(plugins, material->chain_length, parameter->name))
            continue;
        char warning_text[256];
        snprintf(warning_text, sizeof warning_text,
                 "%.80s is ignored, because shader '%s' has no such parameter", parameter->name,
                 surface->name);
        if (!emit_warning_once(warnings, material, surface, parameter->name, warning_text, error))
            return false;
    }
    return true;
}

bool report_unsupported_parameters(ParameterWarnings *warnings, const Material *material,
                                   const TinctPlugin *const *plugins, TinctError *error) {
    if (!warnings->reporter)
        return true;
    for (int stage_index = 0; stage_index < material->chain_length; stage_index++) {
        const PluginModule *module = get_plugin_module(plugins[stage_index]);
        for (int i = 0; i < module->param_count; i++) {
            const MaterialParameter *parameter = find_material_parameter(material, module, i);
            if (parameter && parameter->is_imported &&
                !report_clamped_value(warnings, material, plugins[stage_index], &module->plugin.params[i],
                                      &parameter->value, error))
                return false;
        }
    }
    return report_ignored_maps(warnings, material, plugins, error);
}
