// Lists the files that an input depends on, without loading the input.
#pragma once

#include "import/import.h"
#include "plugin/registry.h"

#include <tinct/tinct.h>

// See tinct_list_input_files.
[[nodiscard]] bool config_list_input_files(const char *path, const TinctLoadOptions *options,
                                           PluginRegistry *registry, const ImportOptions *import_options,
                                           TinctFileCallback callback, void *user, TinctError *error);
