// [material OWNER/NAME]: a copy of the model's material NAME that only the instance below [node OWNER] draws.
#pragma once

#include "config/document.h"

// Marks as dirty the sections that name a material of the instance of `owner_section`, which is being added
// or removed.
[[nodiscard]] bool mark_instance_materials_dirty(Config *config, const Section *owner_section);

// Makes the materials of `section`, a [material] section, override the materials of the instance that the
// section's name selects, if any.
[[nodiscard]] bool link_instance_materials(Config *config, Section *section);

// Returns the [node] with a model that `name` starts with, and sets `*material_name` to the text after the
// slash. Returns nullptr if there is none.
const Section *find_material_owner(const Config *config, const char *name, const char **material_name);
