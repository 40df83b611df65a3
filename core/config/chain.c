#include "config/chain.h"

#include "config/precedence.h"
#include "plugin/material_cache.h"

#include <string.h>

static bool split_plugin_names(Config *config, const Assignment *shader_assignment, char *text,
                               ChainNames *chain) {
    fold_ascii_case(text);
    char *tokenizer_state = nullptr;
    for (char *name = strtok_r(text, ", \t", &tokenizer_state); name;
         name = strtok_r(nullptr, ", \t", &tokenizer_state)) {
        if (chain->plugin_count == MAX_CHAIN_LENGTH)
            return set_limit_error(config->error, shader_assignment->location,
                                   "the chain has more than %d shaders, which is the limit",
                                   MAX_CHAIN_LENGTH);
        chain->names[chain->plugin_count++] = name;
    }
    return chain->plugin_count > 0 ||
           set_input_error(config->error, shader_assignment->location, "shader names no plugin");
}

const ChainNames *chain_parse(Config *config, const Assignment *shader_assignment) {
    const char *text = shader_assignment->value.text;
    ChainNames *chain = string_map_find(&config->chains_by_text, text);
    if (chain)
        return chain;
    chain = arena_allocate(&config->scene->arena, 1, sizeof *chain);
    char *text_copy = arena_copy_string(&config->scene->arena, text);
    if (chain && text_copy && !split_plugin_names(config, shader_assignment, text_copy, chain))
        return nullptr;
    if (chain && text_copy && string_map_insert(&config->chains_by_text, text, chain))
        return chain;
    set_memory_error(config->error);
    return nullptr;
}

bool chain_load(Config *config, const Assignment *shader_assignment, LoadedChain *chain, TinctError *error) {
    *chain = (LoadedChain){.assignment = shader_assignment};
    const ChainNames *chain_names = chain_parse(config, shader_assignment);
    if (!chain_names)
        return false;
    for (; chain->plugin_count < chain_names->plugin_count; chain->plugin_count++) {
        chain->plugins[chain->plugin_count] = registry_find_plugin(
            config->registry, chain_names->names[chain->plugin_count], shader_assignment->location, error);
        if (!chain->plugins[chain->plugin_count])
            return false;
    }
    return chain_validate(chain->plugins, chain->plugin_count, shader_assignment->location, error);
}

static bool has_parameter_assignments(const Section *section) {
    const Assignment *assignment = section->assignments;
    while (assignment && assignment->property)
        assignment = assignment->previous;
    return assignment != nullptr;
}

static bool load_effect(Config *config, const Section *section, LoadedChain *chain) {
    const TinctPlugin *plugin =
        registry_find_plugin(config->registry, section->name, section->location, config->error);
    *chain = (LoadedChain){.plugins = {plugin}, .plugin_count = 1};
    return plugin && (tinct_plugin_get_kind(plugin) == TINCT_KIND_EFFECT ||
                      set_input_error(config->error, section->location,
                                      "'%s' is a %s, not an effect; list it in a material's shader key",
                                      plugin->name, tinct_plugin_get_kind_name(plugin)));
}

bool chain_load_for_section(Config *config, const Section *section, LoadedChain *chain) {
    if (section->kind == OBJECT_EFFECT)
        return load_effect(config, section, chain);
    const Assignment *shader_assignment = find_assignment(config, section, "shader");
    *chain = (LoadedChain){.assignment = shader_assignment};
    const bool needs_loading = shader_assignment->layer != LAYER_DEFAULTS ||
                               has_parameter_assignments(section) ||
                               has_parameter_assignments(get_wildcard_section(config, OBJECT_MATERIAL));
    return !needs_loading || chain_load(config, shader_assignment, chain, config->error);
}

bool chain_is_repeated_plugin(const LoadedChain *chain, int plugin_index) {
    for (int i = 0; i < plugin_index; i++)
        if (chain->plugins[i] == chain->plugins[plugin_index])
            return true;
    return false;
}

bool assignment_matches_plugin(const Assignment *assignment, const TinctPlugin *plugin) {
    return !assignment->plugin || is_equal_ignoring_case(assignment->plugin, plugin->name);
}

// After a chain is replaced, its parameters apply only to the plugins common to the old and the new chain.
static bool is_for_replaced_plugin(const Assignment *assignment, const LoadedChain *chain,
                                   const TinctPlugin *plugin) {
    const ChainNames *original_chain = assignment->details->original_chain;
    if (!original_chain || assignment->layer >= chain->assignment->layer)
        return false;
    for (int i = 0; i < original_chain->plugin_count; i++)
        if (is_equal_ignoring_case(original_chain->names[i], plugin->name))
            return false;
    return true;
}

Assignment *chain_find_assignment(const Config *config, const Section *section, const LoadedChain *chain,
                                  const TinctPlugin *plugin, const TinctParam *param) {
    Assignment *assignment_lists[] = {section->assignments,
                                      config->sections[section->kind].wildcard.assignments};
    Assignment *effective_assignment = nullptr;
    for (size_t i = 0; i < COUNT_OF(assignment_lists); i++)
        for (Assignment *assignment = assignment_lists[i]; assignment; assignment = assignment->previous)
            if (!assignment->property && is_equal_ignoring_case(assignment->name, param->name) &&
                assignment_matches_plugin(assignment, plugin) &&
                !is_for_replaced_plugin(assignment, chain, plugin) &&
                assignment_has_precedence(assignment, effective_assignment))
                effective_assignment = assignment;
    return effective_assignment;
}
