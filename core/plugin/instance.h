// A plugin instance: the plugin's state from `create` to `destroy`, and the host's allocations for that
// state.
#pragma once

#include "plugin/host_services.h"
#include "plugin/instance_key.h"

typedef struct PluginInstance {
    const TinctPlugin *plugin;
    InstanceKey *key; // only instance_key_get_size bytes are allocated
    void *state;      // the first argument of the plugin's entry points
    HostServices services;
    StringMap prepared_meshes; // vertex range to PreparedMesh
    bool is_created;
} PluginInstance;

// Copies `key`. Instances with the same `shared_data_cache` share the results of TinctHost.get_shared_data.
PluginInstance *instance_create(const InstanceKey *key, StringMap *shared_data_cache, TinctError *error);
void instance_destroy(PluginInstance *instance);

// `key` may differ from the key of `instance` in live parameters only.
void instance_set_live_parameters(PluginInstance *instance, const InstanceKey *key);

// Calls the plugin's `plan` entry point for `frame`, and validates the resulting `*plan`.
bool instance_run_plan(PluginInstance *instance, const TinctFrame *frame, TinctPlan *plan, TinctError *error);

// Returns the cached output of `prepare` for the vertices of `mesh`. The plugin must define `prepare`.
const float *instance_get_attributes(PluginInstance *instance, const TinctMesh *mesh, TinctError *error);
