// Substitutes derived meshes in the draw items whose plans require them, and caches the derived meshes
// between links.
#pragma once

#include "base/string_map.h"
#include "render/deform/derived_model.h"

// A zero-initialized ModelCache is empty.
typedef struct ModelCache {
    ARRAY(struct CachedModel *) entries;
    StringMap entries_by_key;
    ARRAY(uint32_t) mesh_revisions; // by mesh index
    bool has_reported_tessellation_limit;
} ModelCache;

GeometryRequirements get_geometry_requirements(const ShaderChain *chain);

void model_cache_release(ModelCache *cache, MaterialCache *material_cache);
// Invalidates the meshes derived from `mesh`.
void model_cache_invalidate_mesh(ModelCache *cache, const Mesh *mesh);

// Replaces `mesh`, `submesh` and `plugin_mesh` in `items`, which must be the scene's on entry, with `program`
// set. Frees unused meshes and thereby evicts plugin instances, so plan the materials again afterward.
[[nodiscard]] bool model_cache_link(ModelCache *cache, const Scene *scene, MaterialCache *material_cache,
                                    DrawItem *items, size_t item_count, TinctError *error);
