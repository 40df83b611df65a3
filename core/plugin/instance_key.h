// The inputs that determine a plugin instance: the plugin, the color space and the parameter values.
#pragma once

#include "geometry/mesh.h"
#include "plugin/module.h"

// A parameter value in the representation that the plugin reads. Unused bytes are zero.
typedef union PluginArgument {
    float numbers[3];
    int integer;
    bool boolean;
    TinctMap map;
    const Mesh *mesh;
} PluginArgument;

// Keys are compared as memory, padding included, over their first instance_key_get_size bytes.
typedef struct InstanceKey {
    const PluginModule *module;
    bool is_linear;
    PluginArgument arguments[MAX_PARAMETERS];
} InstanceKey;

static inline size_t instance_key_get_size(const InstanceKey *key) {
    return offsetof(InstanceKey, arguments) + (size_t)key->module->param_count * sizeof(PluginArgument);
}

// A mesh parameter is never live, because the instance stores a TinctMesh view of the mesh.
static inline bool is_live_parameter(const TinctParam *param) {
    return param->live && param->type != TINCT_PARAM_MESH;
}

// Zeroes the first instance_key_get_size bytes of `key`, then sets its module and color space.
void instance_key_initialize(InstanceKey *key, const PluginModule *module, bool is_linear);

// Clamps `numbers` (a scalar, vector or color) to the range of parameter `param_index`, and stores the result
// in the key's color space.
void instance_key_set_numbers(InstanceKey *key, int param_index, const double *numbers);

bool instance_key_is_equal(const InstanceKey *left_key, const InstanceKey *right_key);
bool instance_key_is_equal_except_live(const InstanceKey *left_key, const InstanceKey *right_key);
