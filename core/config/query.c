#include "config/query.h"

#include "config/chain.h"
#include "config/edit.h"
#include "config/node_graph.h"
#include "config/node_lookup.h"
#include "config/sections/section_type.h"

#include <stdio.h>
#include <string.h>

// The value of a texture that a model supplies, and that no key names.
static const char IMPORTED_TEXTURE[] = "imported";

typedef struct QueryTarget {
    ObjectKind kind;
    const Section *section;
    const void *object;
} QueryTarget;

const char *query_asset_source(const Assignment *assignment, const TinctParam *param) {
    const Asset *asset =
        param->type == TINCT_PARAM_MESH ? assignment->details->mesh_asset : assignment->details->image_asset;
    return asset ? asset->source : assignment->value.text;
}

PropertyValue query_property(const Config *config, const Section *section, const void *object,
                             const Property *property) {
    if (property_is_stored(property))
        return property_get(property, object);
    if (property->param.type == TINCT_PARAM_MESH && section->mesh_asset)
        return TEXT_VALUE(section->mesh_asset->source);
    const Assignment *assignment = find_effective_assignment(config, section, property->param.name);
    if (assignment)
        return property->set_image ? TEXT_VALUE(query_asset_source(assignment, &property->param))
                                   : assignment->value;
    if (property->set_image && section->kind == OBJECT_MATERIAL && ((const Material *)object)->texture.image)
        return TEXT_VALUE(IMPORTED_TEXTURE);
    return property_get(property, object);
}

// ---- Plugin parameters ----

// Searches backward, because the user's value follows the imported value and takes precedence.
static const MaterialParameter *find_material_parameter(const Material *material, const TinctPlugin *plugin,
                                                        const TinctParam *param) {
    for (size_t i = material->parameters.count; i-- > 0;) {
        const MaterialParameter *parameter = &material->parameters.items[i];
        if (strcmp(parameter->name, param->name) == 0 &&
            parameter->value.kind == parameter_get_value_kind(param) &&
            (!parameter->plugin || strcmp(parameter->plugin, plugin->name) == 0))
            return parameter;
    }
    return nullptr;
}

static PropertyValue query_parameter(Config *config, const QueryTarget *target, const LoadedChain *chain,
                                     const TinctPlugin *plugin, const TinctParam *param) {
    const MaterialParameter *parameter = find_material_parameter(target->object, plugin, param);
    if (param->type >= TINCT_PARAM_COLOR_MAP) {
        const Assignment *assignment = chain_find_assignment(config, target->section, chain, plugin, param);
        return TEXT_VALUE(assignment  ? query_asset_source(assignment, param)
                          : parameter ? IMPORTED_TEXTURE
                                      : "none");
    }
    Value value = parameter ? parameter->value : (Value){};
    if (!parameter && param->initial)
        parameter_parse(param, param->initial, (SourceLocation){}, &value, nullptr);
    PropertyValue property_value = {.number_count = parameter_get_component_count(param)};
    for (int i = 0; i < property_value.number_count; i++)
        property_value.numbers[i] =
            parameter && parameter->is_imported ? parameter_clamp(param, value.numbers[i]) : value.numbers[i];
    return property_value;
}

// `key` is "name" or "plugin.name".
static const TinctParam *find_parameter_by_key(const TinctPlugin *plugin, const char *key) {
    const char *dot_position = strchr(key, '.');
    char plugin_name[PROPERTY_TEXT_SIZE];
    snprintf(plugin_name, sizeof plugin_name, "%.*s", dot_position ? (int)(dot_position - key) : 0, key);
    return !dot_position || is_equal_ignoring_case(plugin_name, plugin->name)
               ? parameter_find(plugin, dot_position ? dot_position + 1 : key)
               : nullptr;
}

// ---- Conversion to TinctValue ----

static TinctValue convert_to_public_value(Config *config, const Property *property,
                                          const PropertyValue *value) {
    TinctValue public_value = {.type = TINCT_VALUE_NUMBER};
    memcpy(public_value.numbers, value->numbers, sizeof public_value.numbers);
    const TinctParamType type = property->param.type;
    if (value->number_count == 0 || type == TINCT_PARAM_CHOICE) {
        public_value.type = TINCT_VALUE_STRING;
        public_value.string = property_format(property, value, config->value_text);
    } else if (type == TINCT_PARAM_BOOL) {
        public_value.type = TINCT_VALUE_BOOLEAN;
    } else if (value->number_count > 1) {
        public_value.type = type == TINCT_PARAM_COLOR ? TINCT_VALUE_COLOR : TINCT_VALUE_VECTOR;
    }
    return public_value;
}

static bool get_plugin_parameter(Config *config, const QueryTarget *target, const char *key,
                                 TinctValue *value) {
    LoadedChain chain;
    if (target->kind == OBJECT_EFFECT
            ? !chain_load_for_section(config, target->section, &chain)
            : !chain_load(config, find_assignment(config, target->section, "shader"), &chain, config->error))
        return false;
    for (int i = 0; i < chain.plugin_count; i++) {
        const TinctParam *param = find_parameter_by_key(chain.plugins[i], key);
        if (!param)
            continue;
        const PropertyValue property_value = query_parameter(config, target, &chain, chain.plugins[i], param);
        *value = convert_to_public_value(config, &(Property){.param = *param}, &property_value);
        return true;
    }
    return set_error(config->error, TINCT_ERROR_INVALID_INPUT, "%s has no parameter '%s'",
                     chain_get_text(&chain), key);
}

static bool find_node_target(Config *config, uint32_t node_id, QueryTarget *target) {
    const NodeRecord *record = node_graph_find_record(config, node_id, config->error);
    if (record)
        *target = (QueryTarget){record->is_model_node ? OBJECT_MODEL_NODE : OBJECT_NODE, record->section,
                                record->node};
    return record != nullptr;
}

static bool find_target(Config *config, const TinctPropertyPath *path, QueryTarget *target) {
    if (path->node_id)
        return find_node_target(config, path->node_id, target);
    ObjectKind kind = OBJECT_RENDER;
    if (!parse_object_kind(path->kind, (SourceLocation){}, &kind, config->error))
        return false;
    const bool is_node = kind == OBJECT_NODE || kind == OBJECT_MODEL_NODE;
    const Node *node = is_node && path->name ? find_node_by_name(config, path->name) : nullptr;
    if (node)
        return find_node_target(config, node->id, target);
    const SectionList *section_list = &config->sections[kind];
    const Section *default_section =
        get_property_table(kind)->has_named_instances ? section_list->head : &section_list->wildcard;
    const Section *section = path->name ? section_find(config, kind, path->name) : default_section;
    *target = (QueryTarget){kind, section, section ? section_get_object(section) : nullptr};
    const char *name = path->name ? path->name : "";
    return target->object || set_error(config->error, TINCT_ERROR_NOT_FOUND, "there is no %s '%s'%s",
                                       path->kind, name, suggest_section_name(config, kind, name).text);
}

bool config_get_property(Config *config, const TinctPropertyPath *path, TinctValue *value,
                         TinctError *error) {
    config_set_error_output(config, error);
    QueryTarget target = {};
    if (!find_target(config, path, &target))
        return false;
    const Property *property = property_find(get_property_table(target.kind), path->key);
    if (!property)
        return get_property_table(target.kind)->has_parameters
                   ? get_plugin_parameter(config, &target, path->key, value)
                   : set_unknown_property_error(target.kind, path->key, (SourceLocation){}, error);
    const PropertyValue property_value = query_property(config, target.section, target.object, property);
    *value = convert_to_public_value(config, property, &property_value);
    return true;
}
