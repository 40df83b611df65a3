#include "plugin/instance_cache.h"

static void unshare_instance(CachedInstance *cached_instance) {
    if (cached_instance->is_shared)
        string_map_remove_bytes(&cached_instance->cache->shared_instances, cached_instance->instance->key,
                                instance_key_get_size(cached_instance->instance->key));
    cached_instance->is_shared = false;
}

static void evict_instance(void *, const char *, void *dependent) {
    CachedInstance *cached_instance = dependent;
    if (!cached_instance->instance)
        return;
    unshare_instance(cached_instance);
    for (size_t i = 0; i < cached_instance->meshes.count; i++)
        dependency_map_remove(&cached_instance->cache->instances_by_mesh, cached_instance->meshes.items[i],
                              cached_instance);
    cached_instance->meshes.count = 0;
    instance_destroy(cached_instance->instance);
    cached_instance->instance = nullptr;
}

void instance_cache_unbind(CachedInstance *cached_instance) {
    if (!cached_instance || --cached_instance->reference_count > 0)
        return;
    evict_instance(nullptr, nullptr, cached_instance);
    free(cached_instance->meshes.items);
    free(cached_instance);
}

static bool add_mesh_dependency(CachedInstance *cached_instance, const Mesh *mesh, TinctError *error) {
    DependencyMap *dependencies = &cached_instance->cache->instances_by_mesh;
    return dependency_map_contains(dependencies, mesh, cached_instance) ||
           (array_push(&cached_instance->meshes, mesh) &&
            dependency_map_add(dependencies, mesh, cached_instance)) ||
           set_memory_error(error);
}

static bool register_instance(CachedInstance *cached_instance, bool is_shared, TinctError *error) {
    const InstanceKey *key = cached_instance->instance->key;
    for (int i = 0; i < key->module->param_count; i++)
        if (key->module->plugin.params[i].type == TINCT_PARAM_MESH && key->arguments[i].mesh &&
            !add_mesh_dependency(cached_instance, key->arguments[i].mesh, error))
            return false;
    if (is_shared && !string_map_insert_bytes(&cached_instance->cache->shared_instances, key,
                                              instance_key_get_size(key), cached_instance))
        return set_memory_error(error);
    cached_instance->is_shared = is_shared;
    return true;
}

static CachedInstance *acquire_instance(InstanceCache *cache, const InstanceKey *key, bool is_shared,
                                        TinctError *error) {
    CachedInstance *cached_instance =
        is_shared ? string_map_find_bytes(&cache->shared_instances, key, instance_key_get_size(key))
                  : nullptr;
    if (cached_instance) {
        cached_instance->reference_count++;
        return cached_instance;
    }
    cached_instance = malloc(sizeof *cached_instance);
    if (!cached_instance) {
        set_memory_error(error);
        return nullptr;
    }
    *cached_instance = (CachedInstance){.cache = cache,
                                        .instance = instance_create(key, &cache->shared_data_cache, error),
                                        .reference_count = 1};
    if (cached_instance->instance && register_instance(cached_instance, is_shared, error))
        return cached_instance;
    instance_cache_unbind(cached_instance);
    return nullptr;
}

bool instance_cache_bind(InstanceCache *cache, CachedInstance **cached_instance, const InstanceKey *key,
                         TinctError *error) {
    CachedInstance *previous_cached_instance = *cached_instance;
    const bool has_instance = previous_cached_instance && previous_cached_instance->instance;
    if (has_instance && instance_key_is_equal(previous_cached_instance->instance->key, key))
        return true;
    const bool is_live_change =
        has_instance && instance_key_is_equal_except_live(previous_cached_instance->instance->key, key);
    if (is_live_change && previous_cached_instance->reference_count == 1) {
        unshare_instance(previous_cached_instance);
        instance_set_live_parameters(previous_cached_instance->instance, key);
        return true;
    }
    // A live parameter that changed is probably animated, so the replacement instance is not shared.
    CachedInstance *new_cached_instance = acquire_instance(cache, key, !is_live_change, error);
    if (!new_cached_instance)
        return false;
    instance_cache_unbind(previous_cached_instance);
    *cached_instance = new_cached_instance;
    return true;
}

const float *instance_cache_get_attributes(CachedInstance *cached_instance, const Mesh *mesh,
                                           const Submesh *submesh, TinctError *error) {
    const TinctMesh mesh_view = mesh_get_plugin_view(mesh, submesh);
    return add_mesh_dependency(cached_instance, mesh, error)
               ? instance_get_attributes(cached_instance->instance, &mesh_view, error)
               : nullptr;
}

void instance_cache_evict_mesh(InstanceCache *cache, const Mesh *mesh) {
    dependency_map_invalidate(&cache->instances_by_mesh, mesh, evict_instance, nullptr);
}

void instance_cache_release(InstanceCache *cache) {
    dependency_map_release(&cache->instances_by_mesh);
}
