// The keys of a [material] or [effect] section that are parameters of its plugins.
#pragma once

#include "config/document.h"

// Fails unless a plugin declares each parameter that the current edit assigns in `section`.
[[nodiscard]] bool parameters_validate(Config *config, Section *section);
[[nodiscard]] bool parameters_validate_effect(Config *config, const Section *section);

// Appends the parameters that `section` assigns to `material`, which must have only imported parameters.
[[nodiscard]] bool parameters_apply(Config *config, Section *section, Material *material);
