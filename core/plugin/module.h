// A loaded plugin file with a validated descriptor.
#pragma once

#include "scene/material.h"

constexpr int MAX_PLUGIN_NAME_LENGTH = 48;
constexpr int MAX_PARAMETERS = 128;

typedef struct PluginModule {
    TinctPlugin plugin; // a copy of the variant selected for the instruction set
    const TinctPlugin
        *exported_descriptor; // inside the shared object: the variant with the lowest instruction set
    void *handle;             // from dlopen
    int param_count;
    Value defaults[];
} PluginModule;

// Accepts a `length` from 1 to MAX_PLUGIN_NAME_LENGTH of letters, digits, '_' and '-', so that `name` is
// neither a path nor INI key syntax.
bool plugin_name_is_valid(const char *name, size_t length);

// `path` must contain a slash. Error messages begin with `path`.
PluginModule *module_open(const char *path, TinctIsa isa, TinctError *error);
void module_close(PluginModule *module);

// `plugin` must belong to a module, as every descriptor from the registry does.
static inline const PluginModule *get_plugin_module(const TinctPlugin *plugin) {
    return (const PluginModule *)plugin;
}

// The size of the field of `param` in the plugin's state.
size_t parameter_get_size(const TinctParam *param);
