#include "config/parameters.h"

#include "config/asset_loader.h"
#include "config/chain.h"
#include "config/precedence.h"
#include "config/tracks.h"

#include <string.h>

// ---- Application ----

static bool resolve_value(Config *config, Assignment *assignment, const TinctParam *param, Value *value) {
    *value = (Value){.kind = parameter_get_value_kind(param), .map = IMAGE_MAP(nullptr)};
    const Property property = {.param = *param};
    const bool has_keyframes = assignment_has_keyframes(assignment);
    if (has_keyframes && property_has_text_value(&property))
        return set_input_error(config->error, assignment->location,
                               "%s names a file, and cannot have keyframes", assignment->name);
    const Keyframe input_keyframe =
        has_keyframes ? *keyframe_sequence_get(assignment->keyframes, 0)
                      : (Keyframe){.value = assignment->value, .location = assignment->location};
    PropertyValue validated_value;
    if (!property_validate(&property, &input_keyframe.value, input_keyframe.location, &validated_value,
                           config->error))
        return false;
    memcpy(value->numbers, validated_value.numbers, sizeof value->numbers);
    if (value->kind == VALUE_MAP)
        return resolve_assigned_image(config, assignment, &value->map.image);
    return value->kind != VALUE_MESH || resolve_assigned_mesh(config, assignment, &value->mesh);
}

static bool apply_plugin_parameters(Config *config, Section *section, const LoadedChain *chain,
                                    const TinctPlugin *plugin, Material *material) {
    for (const TinctParam *param = plugin->params; param && param->name; param++) {
        Assignment *assignment = chain_find_assignment(config, section, chain, plugin, param);
        if (!assignment)
            continue;
        MaterialParameter parameter = {.name = param->name, .plugin = plugin->name};
        const Track track = {.material = material, .parameter_index = material->parameters.count};
        if (!resolve_value(config, assignment, param, &parameter.value) ||
            !material_set_parameter(material, parameter, config->error) ||
            (assignment_has_keyframes(assignment) &&
             !section_add_track(config, section, assignment, param, track)))
            return false;
    }
    return true;
}

bool parameters_apply(Config *config, Section *section, Material *material) {
    LoadedChain chain;
    if (!chain_load_for_section(config, section, &chain))
        return false;
    for (int i = 0; i < chain.plugin_count; i++)
        if (!chain_is_repeated_plugin(&chain, i) &&
            !apply_plugin_parameters(config, section, &chain, chain.plugins[i], material))
            return false;
    return true;
}

// ---- Validation ----

static bool is_declared_by_chain(const Assignment *assignment, const LoadedChain *chain) {
    for (int i = 0; i < chain->plugin_count; i++)
        if (assignment_matches_plugin(assignment, chain->plugins[i]) &&
            parameter_find(chain->plugins[i], assignment->name))
            return true;
    return false;
}

static void add_key_candidates(Suggestion *suggestion, const Assignment *assignment,
                               const LoadedChain *chain) {
    for (int i = 0; i < chain->plugin_count; i++)
        for (const TinctParam *param = chain->plugins[i]->params; param && param->name; param++)
            if (assignment_matches_plugin(assignment, chain->plugins[i]))
                suggestion_add_candidate(suggestion, param->name);
    for (const Property *property =
             (chain->assignment ? &MATERIAL_PROPERTIES : &EFFECT_PROPERTIES)->properties;
         property->param.name && !assignment->plugin; property++)
        suggestion_add_candidate(suggestion, property->param.name);
}

static bool set_unknown_parameter_error(Config *config, const Assignment *assignment,
                                        const LoadedChain *chain) {
    const char *chain_text = chain_get_text(chain);
    Suggestion suggestion = {.misspelled_name = assignment->plugin};
    bool has_matching_plugin = !assignment->plugin;
    for (int i = 0; i < chain->plugin_count && assignment->plugin; i++) {
        has_matching_plugin |= assignment_matches_plugin(assignment, chain->plugins[i]);
        suggestion_add_candidate(&suggestion, chain->plugins[i]->name);
    }
    if (!has_matching_plugin)
        return set_input_error(config->error, assignment->location, "'%s' is not in the chain '%s'%s",
                               assignment->plugin, chain_text, suggestion.text);
    suggestion = (Suggestion){.misspelled_name = assignment->name};
    add_key_candidates(&suggestion, assignment, chain);
    return set_input_error(config->error, assignment->location, "%s has no parameter '%s'%s",
                           assignment->plugin ? assignment->plugin : chain_text, assignment->name,
                           suggestion.text[0] ? suggestion.text
                                              : "; `tinct plugin list` shows all parameters");
}

// A wildcard parameter is valid if the chain of any material declares the parameter.
static bool validate_wildcard_parameter(Config *config, const Assignment *assignment) {
    Suggestion suggestion = {.misspelled_name = assignment->name};
    for (const Section *section = config->sections[OBJECT_MATERIAL].head; section; section = section->next) {
        LoadedChain chain;
        if (!chain_load_for_section(config, section, &chain))
            return false;
        if (is_declared_by_chain(assignment, &chain) ||
            (!assignment->is_override && chain.assignment->layer > assignment->layer))
            return true;
        add_key_candidates(&suggestion, assignment, &chain);
    }
    return set_input_error(config->error, assignment->location,
                           "no material's shader has a parameter '%s%s%s'%s",
                           assignment->plugin ? assignment->plugin : "", assignment->plugin ? "." : "",
                           assignment->name, suggestion.text);
}

// A parameter from INI text is checked against the chain of its own layer, which a later layer may replace.
static bool validate_parameter(Config *config, const Section *section, Assignment *assignment,
                               const LoadedChain *chain) {
    const LoadedChain *reported_chain = chain;
    LoadedChain original_chain;
    if (!assignment->is_override) {
        const Assignment *shader_assignment =
            find_assignment_in_layers(config, section, "shader", assignment->layer);
        const ChainNames *chain_names = chain_parse(config, shader_assignment);
        if (!chain_names)
            return false;
        // A replaced plugin need not be installed.
        const bool is_loaded = chain_load(config, shader_assignment, &original_chain, nullptr);
        if (is_loaded ? is_declared_by_chain(assignment, &original_chain)
                      : shader_assignment != chain->assignment) {
            assignment->details->original_chain = chain_names;
            return true;
        }
        reported_chain = is_loaded ? &original_chain : chain;
    }
    if (section->is_wildcard)
        return validate_wildcard_parameter(config, assignment);
    return is_declared_by_chain(assignment, chain) ||
           set_unknown_parameter_error(config, assignment, reported_chain);
}

bool parameters_validate(Config *config, Section *section) {
    LoadedChain chain;
    if (!chain_load_for_section(config, section, &chain))
        return false;
    for (Assignment *assignment = section->assignments;
         assignment && assignment->layer >= config->first_new_layer; assignment = assignment->previous)
        if (!assignment->property && !validate_parameter(config, section, assignment, &chain))
            return false;
    return true;
}

// A wildcard parameter is valid if any effect declares the parameter.
static bool validate_effect_parameter(Config *config, const Section *section, const Assignment *assignment) {
    Suggestion suggestion = {.misspelled_name = assignment->name};
    const Section *effect_section = section->is_wildcard ? config->sections[OBJECT_EFFECT].head : section;
    for (; effect_section; effect_section = effect_section->next) {
        LoadedChain chain;
        if (!chain_load_for_section(config, effect_section, &chain))
            return false;
        if (is_declared_by_chain(assignment, &chain))
            return true;
        if (!section->is_wildcard)
            return set_unknown_parameter_error(config, assignment, &chain);
        add_key_candidates(&suggestion, assignment, &chain);
    }
    return set_input_error(config->error, assignment->location,
                           "no effect of the scene has a parameter '%s%s%s'%s",
                           assignment->plugin ? assignment->plugin : "", assignment->plugin ? "." : "",
                           assignment->name, suggestion.text);
}

bool parameters_validate_effect(Config *config, const Section *section) {
    for (const Assignment *assignment = section->assignments;
         assignment && assignment->layer >= config->first_new_layer; assignment = assignment->previous)
        if (!assignment->property && !validate_effect_parameter(config, section, assignment))
            return false;
    return true;
}
