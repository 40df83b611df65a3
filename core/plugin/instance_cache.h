// Reference-counted plugin instances. Materials with equal keys share one instance, and thus the tables that
// its `create` builds.
#pragma once

#include "plugin/dependency_map.h"
#include "plugin/instance.h"

// A zero-initialized cache is empty.
typedef struct InstanceCache {
    StringMap shared_instances; // InstanceKey to CachedInstance
    DependencyMap instances_by_mesh;
    StringMap shared_data_cache; // see HostServices
} InstanceCache;

typedef struct CachedInstance {
    InstanceCache *cache;
    PluginInstance *instance; // nullptr after eviction
    size_t reference_count;
    bool is_shared;             // true if shared_instances contains this entry
    ARRAY(const Mesh *) meshes; // the instance's mesh arguments and prepared meshes
} CachedInstance;

// Sets `*cached_instance`, which may be nullptr, to a reference to an instance for `key`. If only live
// parameters differ and there is no other reference, the instance is updated in place, without allocation.
bool instance_cache_bind(InstanceCache *cache, CachedInstance **cached_instance, const InstanceKey *key,
                         TinctError *error);
// Releases one reference to `cached_instance`, which may be nullptr, and destroys the instance when the
// reference count reaches 0.
void instance_cache_unbind(CachedInstance *cached_instance);

// Returns the output of the plugin's `prepare` for `submesh`, and records the dependency on `mesh`.
const float *instance_cache_get_attributes(CachedInstance *cached_instance, const Mesh *mesh,
                                           const Submesh *submesh, TinctError *error);

// Destroys every instance that has received `mesh`: the ABI guarantees that a mesh outlives the instances
// that received it.
void instance_cache_evict_mesh(InstanceCache *cache, const Mesh *mesh);

// Every CachedInstance of `cache` must be unbound first.
void instance_cache_release(InstanceCache *cache);
