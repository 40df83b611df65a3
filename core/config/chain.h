// Shader chains, and the matching of parameter assignments to their plugins.
#pragma once

#include "config/document.h"

// The value of a `shader` key. Values are interned: equal texts share one ChainNames.
typedef struct ChainNames {
    const char *names[MAX_CHAIN_LENGTH];
    int plugin_count;
} ChainNames;

typedef struct LoadedChain {
    const TinctPlugin *plugins[MAX_CHAIN_LENGTH];
    int plugin_count;
    const Assignment *assignment; // of the `shader` key; nullptr for an effect
} LoadedChain;

// Returns nullptr on failure.
const ChainNames *chain_parse(Config *config, const Assignment *shader_assignment);
// Loads and validates the plugins that `shader_assignment` names. `error` may be nullptr.
[[nodiscard]] bool chain_load(Config *config, const Assignment *shader_assignment, LoadedChain *chain,
                              TinctError *error);
// As chain_load, for the chain of `section`, a material section. The default chain is loaded by the renderer,
// and has length 0 here unless a parameter is assigned. The chain of an effect section is the effect's
// plugin.
[[nodiscard]] bool chain_load_for_section(Config *config, const Section *section, LoadedChain *chain);

// Returns the name of `chain` for error messages.
static inline const char *chain_get_text(const LoadedChain *chain) {
    return chain->assignment ? chain->assignment->value.text : chain->plugins[0]->name;
}

// Returns whether the plugin at `plugin_index` also occurs earlier in `chain`. All occurrences share their
// parameters.
bool chain_is_repeated_plugin(const LoadedChain *chain, int plugin_index);

// Returns whether `assignment` is unqualified, or is qualified with the name of `plugin`.
bool assignment_matches_plugin(const Assignment *assignment, const TinctPlugin *plugin);

// Returns the assignment that determines `param` of `plugin`, or nullptr.
Assignment *chain_find_assignment(const Config *config, const Section *section, const LoadedChain *chain,
                                  const TinctPlugin *plugin, const TinctParam *param);
