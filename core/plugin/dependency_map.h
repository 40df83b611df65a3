// A multimap from an asset (an image or a mesh) to the cache entries that depend on it, so that the cost of
// an eviction is proportional to the number of affected entries.
#pragma once

#include "base/string_map.h"

// A zero-initialized map is empty.
typedef struct DependencyMap {
    StringMap dependents_by_asset;
} DependencyMap;

bool dependency_map_contains(const DependencyMap *map, const void *asset, const void *dependent);
// Allocates only if the pair of `asset` and `dependent` is absent. Returns false if allocation fails.
[[nodiscard]] bool dependency_map_add(DependencyMap *map, const void *asset, void *dependent);
void dependency_map_remove(DependencyMap *map, const void *asset, const void *dependent);

// Removes `asset`, then calls `invalidate_dependent` with each of its dependents. `invalidate_dependent` may
// modify the map.
void dependency_map_invalidate(DependencyMap *map, const void *asset, StringMapVisitor invalidate_dependent,
                               void *context);

void dependency_map_release(DependencyMap *map);
