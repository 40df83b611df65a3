// The plugins that the viewer builds from --plugin-source files.
#pragma once

#include "options.h"
#include "watcher.h"

#include <tinct/catalog.h>

// Prints an error and returns false unless each of `source_paths` yields a distinct, valid plugin name.
[[nodiscard]] bool plugin_sources_validate_names(const StringList *source_paths);
bool plugin_sources_has_plugin(const StringList *source_paths, const char *plugin_name);

// Watches each of `source_paths`, and the headers in its directory.
void plugin_sources_watch(const StringList *source_paths, Watcher *watcher);
// Compiles each of `source_paths` into `output_directory`, and stops at the first error.
[[nodiscard]] bool plugin_sources_compile(const StringList *source_paths, const char *output_directory,
                                          TinctError *error);

// Returns the shader chain of the plugins of `source_paths`, ordered by kind, and ending with the default
// surface if no plugin is a surface. Returns nullptr if all plugins are effects; otherwise the caller frees
// the result.
char *plugin_sources_format_chain(const StringList *source_paths, TinctEngine *engine);
// Returns the override that runs the effects among the plugins of `source_paths`, for the caller to free.
char *plugin_sources_format_effects(const StringList *source_paths, TinctEngine *engine);
