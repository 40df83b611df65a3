// Reads properties and plugin parameters back from the scene.
#pragma once

#include "config/document.h"

#include <tinct/tinct.h>

// Returns the value of `property` of `object`, which `section` describes. A file is returned as an absolute
// path.
PropertyValue query_property(const Config *config, const Section *section, const void *object,
                             const Property *property);

// Returns the text of `assignment`, whose `param` is a texture or a mesh. A file is returned as an absolute
// path.
const char *query_asset_source(const Assignment *assignment, const TinctParam *param);

// See tinct_scene_get_property.
[[nodiscard]] bool config_get_property(Config *config, const TinctPropertyPath *path, TinctValue *value,
                                       TinctError *error);
