// Binds a scene's materials to plugin instances and textures, and stores each frame's plans.
#pragma once

#include "plugin/registry.h"
#include "plugin/texture_cache.h"
#include "scene/scene.h"

typedef struct ChainStage {
    const TinctPlugin *plugin;
    void *state;
    TinctPlan plan; // validated, with TINCT_CULL_AS_MATERIAL resolved
    struct CachedInstance *cache_entry;
    const Material *material; // for error messages
} ChainStage;

typedef struct ShaderChain {
    const Material *material;
    int deformer_count, pattern_count;
    ChainStage *deformers, *patterns;
    ChainStage *surface;
    uint32_t shading_inputs; // the vertex and fragment inputs of the patterns and the surface
    float color[4];          // base color in the frame's color space, and opacity
    TinctMap texture;
    unsigned generation; // incremented when an instance is replaced, which invalidates its attributes
} ShaderChain;

// Checks that `plugins` is any deformers, then any patterns, then one surface.
bool chain_validate(const TinctPlugin *const *plugins, int plugin_count, SourceLocation location,
                    TinctError *error);

typedef struct MaterialCache MaterialCache;

MaterialCache *material_cache_create(PluginRegistry *registry, ThreadPool *pool, TinctError *error);
void material_cache_destroy(MaterialCache *cache);

TextureCache *material_cache_get_textures(MaterialCache *cache);

// Enables warnings about corrupt images, and imported parameters that a chain does not support. `reporter`
// must outlive the cache.
void material_cache_set_reporter(MaterialCache *cache, const Reporter *reporter);

// Rebinds `material` if it changed or was evicted, and plans it for `frame`. The result has the same address
// for each material index. This function allocates only to create an instance or a texture.
ShaderChain *material_cache_update(MaterialCache *cache, const Material *material, const TinctFrame *frame,
                                   TinctError *error);

// material_cache_update for `effect`, which is always bound in linear light. The effect's stage has no plan.
const ChainStage *material_cache_bind_effect(MaterialCache *cache, const Material *effect, TinctError *error);

// Each function below frees the instances and textures that depend on the asset. Call it before the asset is
// freed or modified. Any chain may be affected, so call material_cache_update before using a chain again.
void material_cache_evict_image(MaterialCache *cache, const Image *image);
void material_cache_evict_mesh(MaterialCache *cache, const Mesh *mesh);
void material_cache_evict_material(MaterialCache *cache, const Material *material);

// Sets `*attributes` to the cached `prepare` output of `stage`, or to nullptr if it has none. The array
// begins at the first vertex of `submesh`, and is followed by SIMD_PADDING bytes.
bool chain_stage_get_attributes(ChainStage *stage, const Mesh *mesh, const Submesh *submesh,
                                const float **attributes, TinctError *error);
