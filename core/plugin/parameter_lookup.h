// Matches a material's parameters to the parameter declarations of its plugins.
#pragma once

#include "base/string_map.h"
#include "plugin/module.h"

// Returns the material parameter with the highest precedence for parameter `param_index` of `module`, or
// nullptr.
const MaterialParameter *find_material_parameter(const Material *material, const PluginModule *module,
                                                 int param_index);

typedef struct ParameterWarnings {
    const Reporter *reporter;        // nullptr disables the warnings
    StringMap reported_warning_keys; // "plugin.parameter"
} ParameterWarnings;

// Warns about imported values of `material` that the chain `plugins` clamps, and about imported maps that the
// chain ignores, once for each plugin and parameter name.
bool report_unsupported_parameters(ParameterWarnings *warnings, const Material *material,
                                   const TinctPlugin *const *plugins, TinctError *error);
