// Loads a scene from its layers: the defaults, a scene file or a model, and the overrides.
#pragma once

#include "config/document.h"

#include <tinct/tinct.h>

// `scene` must be new. `scene`, `registry` and `import_options->pool` must outlive the result.
Config *config_create(Scene *scene, PluginRegistry *registry, const ImportOptions *import_options,
                      TinctError *error);
void config_destroy(Config *config);

// Call once, before any edit. `path` names a scene file or a model file, or is nullptr for an empty scene.
// `bytes` replaces the file's content, unless `bytes.data` is nullptr. After a failure, destroy `config`.
[[nodiscard]] bool config_load(Config *config, const char *path, Bytes bytes, const TinctLoadOptions *options,
                               TinctError *error);
