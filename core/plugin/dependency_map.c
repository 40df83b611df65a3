#include "plugin/dependency_map.h"

#include "base/memory.h"

static StringMap *find_dependent_set(const DependencyMap *map, const void *asset) {
    return string_map_find_bytes(&map->dependents_by_asset, &asset, sizeof asset);
}

static void destroy_dependent_set(void *, const char *, void *dependents) {
    string_map_release(dependents);
    free(dependents);
}

bool dependency_map_contains(const DependencyMap *map, const void *asset, const void *dependent) {
    const StringMap *dependents = find_dependent_set(map, asset);
    return dependents && string_map_find_bytes(dependents, &dependent, sizeof dependent);
}

bool dependency_map_add(DependencyMap *map, const void *asset, void *dependent) {
    StringMap *dependents = find_dependent_set(map, asset);
    if (!dependents) {
        dependents = calloc(1, sizeof *dependents);
        if (!dependents ||
            !string_map_insert_bytes(&map->dependents_by_asset, &asset, sizeof asset, dependents)) {
            free(dependents);
            return false;
        }
    }
    return string_map_find_bytes(dependents, &dependent, sizeof dependent) ||
           string_map_insert_bytes(dependents, &dependent, sizeof dependent, dependent);
}

void dependency_map_remove(DependencyMap *map, const void *asset, const void *dependent) {
    StringMap *dependents = find_dependent_set(map, asset);
    if (dependents)
        string_map_remove_bytes(dependents, &dependent, sizeof dependent);
}

void dependency_map_invalidate(DependencyMap *map, const void *asset, StringMapVisitor invalidate_dependent,
                               void *context) {
    StringMap *dependents = string_map_remove_bytes(&map->dependents_by_asset, &asset, sizeof asset);
    if (!dependents)
        return;
    string_map_for_each(dependents, invalidate_dependent, context);
    destroy_dependent_set(nullptr, nullptr, dependents);
}

void dependency_map_release(DependencyMap *map) {
    string_map_for_each(&map->dependents_by_asset, destroy_dependent_set, nullptr);
    string_map_release(&map->dependents_by_asset);
}
