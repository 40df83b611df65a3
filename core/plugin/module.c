#include "plugin/module.h"

#include "base/cpu.h"
#include "scene/value.h"

#include <dlfcn.h>
#include <string.h>
#include <strings.h>

constexpr size_t MAX_STATE_SIZE = 64 << 20;
// The size of the members that TINCT_PLUGIN initializes. Every later member is optional, or is checked by
// validate_descriptor.
constexpr size_t MIN_DESCRIPTOR_SIZE = offsetof(TinctPlugin, name);

#define PARAMETER_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

bool plugin_name_is_valid(const char *name, size_t length) {
    return length > 0 && length <= MAX_PLUGIN_NAME_LENGTH &&
           strspn(name, PARAMETER_NAME_CHARACTERS "-ABCDEFGHIJKLMNOPQRSTUVWXYZ") >= length;
}

size_t parameter_get_size(const TinctParam *param) {
    static const size_t VALUE_SIZES[] = {[VALUE_NUMBER] = sizeof(float),
                                         [VALUE_VECTOR] = sizeof(float[3]),
                                         [VALUE_COLOR] = sizeof(float[3]),
                                         [VALUE_MAP] = sizeof(TinctMap),
                                         [VALUE_MESH] = sizeof(const TinctMesh *)};
    return param->type == TINCT_PARAM_BOOL ? sizeof(bool) : VALUE_SIZES[parameter_get_value_kind(param)];
}

#define set_plugin_error(error, location, ...) set_error_at(error, TINCT_ERROR_PLUGIN, location, __VA_ARGS__)

// ---- The parameter table ----

static bool validate_parameter_layout(const TinctPlugin *plugin, const TinctParam *param,
                                      SourceLocation location, TinctError *error) {
    if (param->offset > plugin->state_size || parameter_get_size(param) > plugin->state_size - param->offset)
        return set_plugin_error(error, location,
                                "parameter '%s' is outside the state (offset=%zu, state_size=%zu); set "
                                ".state_size to the size of its struct",
                                param->name, (size_t)param->offset, (size_t)plugin->state_size);
    for (const TinctParam *preceding_param = plugin->params; preceding_param < param; preceding_param++) {
        if (strcmp(preceding_param->name, param->name) == 0)
            return set_plugin_error(error, location, "parameter '%s' is declared twice", param->name);
        if (preceding_param->offset < param->offset + parameter_get_size(param) &&
            param->offset < preceding_param->offset + parameter_get_size(preceding_param))
            return set_plugin_error(
                error, location,
                "parameters '%s' and '%s' overlap; declare a separate field of the matching type for each",
                preceding_param->name, param->name);
    }
    return true;
}

static bool validate_parameter(const TinctPlugin *plugin, const TinctParam *param, SourceLocation location,
                               TinctError *error) {
    const char *name = param->name;
    if (!*name || name[strspn(name, PARAMETER_NAME_CHARACTERS)])
        return set_plugin_error(error, location,
                                "parameter '%s' needs a name of lower-case letters, digits and _", name);
    if ((unsigned)param->type > TINCT_PARAM_MESH)
        return set_plugin_error(
            error, location,
            "parameter '%s' has an unknown type (%d); .type must be a TinctParamType, from 0 to %d", name,
            param->type, TINCT_PARAM_MESH);
    if (!param->help)
        return set_plugin_error(error, location,
                                "parameter '%s' has no .help; set it to a one-line description", name);
    if (!(param->min <= param->max))
        return set_plugin_error(
            error, location,
            "parameter '%s' has a .min greater than its .max, or a NaN bound (min=%g, max=%g)", name,
            param->min, param->max);
    if (param->type == TINCT_PARAM_CHOICE && !param->choices)
        return set_plugin_error(error, location,
                                "parameter '%s' has no .choices; set it to a space-separated list", name);
    return validate_parameter_layout(plugin, param, location, error);
}

static bool validate_parameter_table(const TinctPlugin *plugin, int *param_count, SourceLocation location,
                                     TinctError *error) {
    for (*param_count = 0; plugin->params && plugin->params[*param_count].name; ++*param_count) {
        if (*param_count == MAX_PARAMETERS)
            return set_plugin_error(error, location, "has more than %d parameters; end the table with {0}",
                                    MAX_PARAMETERS);
        if (!validate_parameter(plugin, &plugin->params[*param_count], location, error))
            return false;
    }
    return true;
}

static bool parse_default_value(const TinctParam *param, Value *value, SourceLocation location,
                                TinctError *error) {
    *value = (Value){.kind = parameter_get_value_kind(param), .map = IMAGE_MAP(nullptr)};
    if (value->kind == VALUE_MAP || value->kind == VALUE_MESH)
        return true;
    if (!param->initial)
        return set_plugin_error(error, location, "parameter '%s' has no default; set .initial", param->name);
    TinctError cause;
    return parameter_parse(param, param->initial, (SourceLocation){}, value, &cause) ||
           set_plugin_error(error, location, "invalid default for %s", cause.message);
}

// ---- The descriptor ----

// Copies `source_descriptor` to `descriptor`, up to the smaller of their sizes. Members appended after the
// plugin was built are zeroed.
static bool read_descriptor(const TinctPlugin *source_descriptor, TinctPlugin *descriptor,
                            SourceLocation location, TinctError *error) {
    if (source_descriptor->abi_version != TINCT_ABI_VERSION)
        return set_plugin_error(error, location,
                                "has ABI version %u, but this Tinct has version %d; rebuild the plugin",
                                source_descriptor->abi_version, TINCT_ABI_VERSION);
    if (source_descriptor->size < MIN_DESCRIPTOR_SIZE || source_descriptor->size % alignof(TinctPlugin) != 0)
        return set_plugin_error(error, location,
                                "its descriptor has an invalid .size of %u bytes (expected a multiple of "
                                "%zu, at least %zu); define it with TINCT_PLUGIN",
                                source_descriptor->size, alignof(TinctPlugin), (size_t)MIN_DESCRIPTOR_SIZE);
    *descriptor = (TinctPlugin){};
    memcpy(descriptor, source_descriptor, MIN(source_descriptor->size, sizeof *descriptor));
    return (unsigned)descriptor->isa < TINCT_ISA_COUNT ||
           set_plugin_error(
               error, location,
               "is built for an unknown instruction set (isa=%d, max=%d); define it with TINCT_PLUGIN",
               descriptor->isa, TINCT_ISA_COUNT - 1);
}

static bool validate_kind(const TinctPlugin *plugin, SourceLocation location, TinctError *error) {
    const int kind_count =
        !!plugin->deform + !!plugin->shade_material + !!plugin->shade_fragments + !!plugin->shade_pixels;
    if (kind_count != 1)
        return set_plugin_error(error, location,
                                "must have exactly one of .deform, .shade_material, .shade_fragments and "
                                ".shade_pixels, and has %d",
                                kind_count);
    if (plugin->shade_pixels && (plugin->plan || plugin->prepare || plugin->displace ||
                                 plugin->shade_vertices || plugin->shade_faces || plugin->cover_fragments))
        return set_plugin_error(error, location,
                                "is an effect, whose only entry points are .create, .destroy, .plan_effect, "
                                ".prefilter_pixels and .shade_pixels");
    if (plugin->shade_material && (plugin->displace || plugin->shade_faces || plugin->cover_fragments))
        return set_plugin_error(error, location,
                                "is a pattern, whose only stages are .shade_vertices and .shade_material");
    return true;
}

static bool validate_descriptor(const TinctPlugin *plugin, SourceLocation location, TinctError *error) {
    const char *file_name = strrchr(location.file, '/') + 1;
    const size_t stem_length = strcspn(file_name, ".");
    if (!plugin->name || !plugin_name_is_valid(plugin->name, strlen(plugin->name)))
        return set_plugin_error(error, location,
                                "its .name must be 1 to %d letters, digits, _ and -, not '%.80s'",
                                MAX_PLUGIN_NAME_LENGTH, plugin->name ? plugin->name : "");
    if (strlen(plugin->name) != stem_length || strncasecmp(plugin->name, file_name, stem_length) != 0)
        return set_plugin_error(error, location, "its .name is '%s'; name the file %s.so, or change .name",
                                plugin->name, plugin->name);
    if (!plugin->help)
        return set_plugin_error(error, location, "has no .help; set it to a one-line description");
    if (!validate_kind(plugin, location, error))
        return false;
    if (plugin->state_size > MAX_STATE_SIZE)
        return set_plugin_error(
            error, location,
            "its .state_size of %zu bytes exceeds the limit of %zu; allocate tables in create",
            (size_t)plugin->state_size, MAX_STATE_SIZE);
    if (plugin->attribute_count < 0 || plugin->attribute_count > TINCT_MAX_ATTRIBUTES)
        return set_plugin_error(error, location, "its .attribute_count must be from 0 to %d, not %d",
                                TINCT_MAX_ATTRIBUTES, plugin->attribute_count);
    if (plugin->attribute_count > 0 && !plugin->prepare)
        return set_plugin_error(error, location,
                                "has an .attribute_count of %d, but no .prepare to fill the attributes",
                                plugin->attribute_count);
    return true;
}

// Copies to `variant_descriptor` the variant with the highest instruction set that does not exceed `isa`.
static bool select_variant(const TinctPlugin *exported_descriptor, TinctIsa isa,
                           TinctPlugin *variant_descriptor, SourceLocation location, TinctError *error) {
    if (!exported_descriptor)
        return set_plugin_error(error, location,
                                "has no symbol tinct_plugin; end the source with TINCT_PLUGIN(...)");
    if (!read_descriptor(exported_descriptor, variant_descriptor, location, error))
        return false;
    for (int i = 0; i < TINCT_ISA_COUNT; i++) {
        TinctPlugin variant;
        if (!exported_descriptor->variants[i])
            continue;
        if (!read_descriptor(exported_descriptor->variants[i], &variant, location, error))
            return false;
        if (variant.isa <= isa && variant.isa > variant_descriptor->isa)
            *variant_descriptor = variant;
    }
    return variant_descriptor->isa <= isa ||
           set_error_at(
               error, TINCT_ERROR_UNSUPPORTED, location,
               "needs %s, but the instruction set in use is %s; build it without -march or -mavx flags",
               cpu_get_isa_name(variant_descriptor->isa), cpu_get_isa_name(isa));
}

// ---- Modules ----

static PluginModule *create_module(const TinctPlugin *plugin, SourceLocation location, TinctError *error) {
    int param_count;
    if (!validate_descriptor(plugin, location, error) ||
        !validate_parameter_table(plugin, &param_count, location, error))
        return nullptr;
    PluginModule *module = allocate_zeroed(1, sizeof *module + (size_t)param_count * sizeof(Value));
    if (!module) {
        set_memory_error(error);
        return nullptr;
    }
    module->plugin = *plugin;
    module->param_count = param_count;
    for (int i = 0; i < param_count; i++) {
        if (!parse_default_value(&plugin->params[i], &module->defaults[i], location, error)) {
            free(module);
            return nullptr;
        }
    }
    return module;
}

PluginModule *module_open(const char *path, TinctIsa isa, TinctError *error) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        set_error(error, TINCT_ERROR_PLUGIN, "%s; it cannot be loaded as a plugin", dlerror());
        return nullptr;
    }
    const SourceLocation location = {path, 0};
    const TinctPlugin *exported_descriptor = dlsym(handle, "tinct_plugin");
    TinctPlugin plugin;
    PluginModule *module = select_variant(exported_descriptor, isa, &plugin, location, error)
                               ? create_module(&plugin, location, error)
                               : nullptr;
    if (!module) {
        dlclose(handle);
        return nullptr;
    }
    module->handle = handle;
    module->exported_descriptor = exported_descriptor;
    return module;
}

void module_close(PluginModule *module) {
    if (module)
        dlclose(module->handle);
    free(module);
}
