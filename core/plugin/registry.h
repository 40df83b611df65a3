// Finds and loads plugins by name.
#pragma once

#include "base/error.h"

#include <tinct/catalog.h>

typedef struct PluginRegistry PluginRegistry;

// `directories` is nullptr or ends with nullptr. TINCT_PLUGIN_PATH and the installed directory are searched
// after `directories`.
PluginRegistry *registry_create(const char *const *directories, TinctIsa isa, TinctError *error);
void registry_destroy(PluginRegistry *registry);

// Returns the variant of the plugin `name` for the registry's instruction set, valid for the lifetime of
// `registry`. `location` is the source location of `name`.
const TinctPlugin *registry_find_plugin(PluginRegistry *registry, const char *name, SourceLocation location,
                                        TinctError *error);

// Lists the file for each plugin name, sorted by name, without loading the plugins. `*files` is valid until
// the next call, or until registry_find_plugin is called with an unlisted name.
bool registry_list_plugins(PluginRegistry *registry, const TinctPluginFile **files, size_t *file_count,
                           TinctError *error);

// Returns the loaded module at `module_index`, or nullptr if `module_index` is out of range.
// Async-signal-safe.
const struct PluginModule *registry_get_module(const PluginRegistry *registry, size_t module_index);
