// Binds materials to the [material] sections with the same names.
#pragma once

#include "config/document.h"

// Returns whether a scene file can address a material by `name`. Otherwise, the material is named
// "unnamed-N".
bool is_valid_material_name(const char *name);

// Binds each material of the newly loaded `model_asset`, creating sections as needed. Idempotent.
[[nodiscard]] bool bind_model_materials(Config *config, Asset *model_asset);
// Call before destroying `model`. Unbinding cannot be rolled back.
void unbind_model_materials(Config *config, const Model *model);

// Adds a material that `section` owns.
[[nodiscard]] bool add_section_material(Config *config, Section *section);
// Adds a material for `section` if it has none.
[[nodiscard]] bool ensure_section_material(Config *config, Section *section);

// Resolves `assignment`, a node's `material` key. `*binding` is empty for "none".
[[nodiscard]] bool resolve_node_material(Config *config, const Assignment *assignment, Binding *binding);

// Warns about an unused section whose name is close to the name of a model's material.
[[nodiscard]] bool warn_about_misspelled_materials(Config *config);
