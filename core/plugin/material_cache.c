#include "plugin/material_cache.h"

#include "image/deferred_image.h"
#include "plugin/instance_cache.h"
#include "plugin/parameter_lookup.h"

#include <string.h>

typedef struct CachedMaterial {
    ShaderChain chain;
    ChainStage *stages; // in the order of the chain
    int stage_count;
    ARRAY(CachedTexture *) textures; // one reference for each map in use
    bool is_bound;                   // for `revision` and `is_linear`
    unsigned revision;
    bool is_linear;
} CachedMaterial;

struct MaterialCache {
    PluginRegistry *registry;
    TextureCache textures;
    InstanceCache instances;
    ARRAY(CachedMaterial *) materials; // by material index; nullptr until first use
    DependencyMap materials_by_image;  // a stale pair only causes a redundant rebind
    ParameterWarnings warnings;
};

static const char CHAIN_ORDER_HINT[] = "a chain is any deformers, then any patterns, then one surface";

bool chain_validate(const TinctPlugin *const *plugins, int plugin_count, SourceLocation location,
                    TinctError *error) {
    if (plugin_count < 1)
        return set_input_error(error, location,
                               "the material has no shader; name one that 'tinct plugin list' shows");
    for (int i = 0; i < plugin_count; i++)
        if (tinct_plugin_get_kind(plugins[i]) == TINCT_KIND_EFFECT)
            return set_input_error(error, location,
                                   "'%s' is an effect, not a shader; use --effect or [effect %s]",
                                   plugins[i]->name, plugins[i]->name);
    for (int i = 0; i < plugin_count - 1; i++) {
        const TinctPluginKind kind = tinct_plugin_get_kind(plugins[i]);
        if (kind == TINCT_KIND_SURFACE)
            return set_input_error(error, location, "'%s' is a surface, so it must come last; %s",
                                   plugins[i]->name, CHAIN_ORDER_HINT);
        if (kind > tinct_plugin_get_kind(plugins[i + 1]))
            return set_input_error(error, location, "%s '%s' must come after %s '%s'; %s",
                                   tinct_plugin_get_kind_name(plugins[i]), plugins[i]->name,
                                   tinct_plugin_get_kind_name(plugins[i + 1]), plugins[i + 1]->name,
                                   CHAIN_ORDER_HINT);
    }
    const TinctPlugin *last_plugin = plugins[plugin_count - 1];
    return tinct_plugin_get_kind(last_plugin) == TINCT_KIND_SURFACE ||
           set_input_error(error, location,
                           "'%s' is a %s, and shades no fragments; end the chain with a surface",
                           last_plugin->name, tinct_plugin_get_kind_name(last_plugin));
}

// Instances are shared between materials, so their errors have no location. Returns false.
static bool add_error_location(const Material *material, TinctError *error) {
    return error && set_error_at(error, error->code, material->location, "%s", error->message);
}

// ---- Textures ----

// Sets `*texture` to nullptr if the image of `image_map` is corrupt.
static bool acquire_texture(MaterialCache *cache, ImageMap image_map, TextureUsage usage,
                            CachedTexture **texture, TinctError *error) {
    static const Image BLACK_IMAGE = {1, 1, .pixels = (void *)"\0\0\0\xff"};
    *texture = image_is_corrupt(image_map.image)
                   ? nullptr
                   : texture_cache_acquire(&cache->textures, &image_map, usage, error);
    if (*texture || !image_is_corrupt(image_map.image))
        return *texture != nullptr;
    if (!image_report_corruption(image_map.image, cache->warnings.reporter, error))
        return false;
    image_map.image = &BLACK_IMAGE;
    return !image_map.is_black_if_corrupt ||
           (*texture = texture_cache_acquire(&cache->textures, &image_map, usage, error));
}

// Assigns `map` member by member, so that its padding remains zero inside an InstanceKey.
static bool bind_map(MaterialCache *cache, CachedMaterial *cached_material, const ImageMap *image_map,
                     TextureUsage usage, TinctMap *map, TinctError *error) {
    map->uv_set = image_map->uv_set == 1;
    memcpy(map->transform, image_map->transform, sizeof map->transform);
    if (image_map->has_animated_transform)
        uv_transform_compute_matrix(&image_map->animated_transform, map->transform);
    map->texture = nullptr;
    if (!image_map->image)
        return true;
    for (int i = 0; i < 2; i++)
        map->transform[i][2] += (float)cached_material->chain.material->texture_offset[i];
    if (!array_reserve(&cached_material->textures, cached_material->textures.count + 1) ||
        !dependency_map_add(&cache->materials_by_image, image_map->image, cached_material))
        return set_memory_error(error);
    CachedTexture *texture = nullptr;
    if (!acquire_texture(cache, *image_map, usage, &texture, error))
        return false;
    if (!texture)
        return true;
    cached_material->textures.items[cached_material->textures.count++] = texture;
    map->texture = texture->texture;
    return true;
}

static void release_oldest_textures(MaterialCache *cache, CachedMaterial *cached_material,
                                    size_t texture_count) {
    for (size_t i = 0; i < texture_count; i++)
        texture_cache_release(&cache->textures, cached_material->textures.items[i]);
    cached_material->textures.count -= texture_count;
    for (size_t i = 0; i < cached_material->textures.count; i++)
        cached_material->textures.items[i] = cached_material->textures.items[texture_count + i];
}

// ---- Stages ----

// Deformed vertices are cached and used outside the frames that are repeated after a texture load.
static bool can_use_virtual_textures(const TinctPlugin *plugin) {
    return plugin->supports_virtual_textures && !plugin->deform;
}

static bool set_key_arguments(MaterialCache *cache, CachedMaterial *cached_material, InstanceKey *key,
                              TinctError *error) {
    for (int i = 0; i < key->module->param_count; i++) {
        const MaterialParameter *parameter =
            find_material_parameter(cached_material->chain.material, key->module, i);
        const Value *parameter_value = parameter ? &parameter->value : &key->module->defaults[i];
        const bool is_color_map = key->module->plugin.params[i].type == TINCT_PARAM_COLOR_MAP;
        const TextureUsage usage = {is_color_map ? get_color_texture_content(key->is_linear)
                                                 : TEXTURE_CONTENT_DATA,
                                    .can_be_virtual = can_use_virtual_textures(&key->module->plugin)};
        if (parameter_value->kind == VALUE_MESH)
            key->arguments[i].mesh = parameter_value->mesh;
        else if (parameter_value->kind != VALUE_MAP)
            instance_key_set_numbers(key, i, parameter_value->numbers);
        else if (!bind_map(cache, cached_material, &parameter_value->map, usage, &key->arguments[i].map,
                           error))
            return false;
    }
    return true;
}

static bool bind_stage(MaterialCache *cache, CachedMaterial *cached_material, ChainStage *stage,
                       const TinctPlugin *plugin, TinctError *error) {
    InstanceKey key;
    instance_key_initialize(&key, get_plugin_module(plugin), cached_material->is_linear);
    const uintptr_t previous_entry_address = (uintptr_t)stage->cache_entry;
    if (!set_key_arguments(cache, cached_material, &key, error))
        return false;
    if (!instance_cache_bind(&cache->instances, &stage->cache_entry, &key, error))
        return add_error_location(cached_material->chain.material, error);
    stage->material = cached_material->chain.material;
    stage->plugin = plugin;
    stage->state = stage->cache_entry->instance->state;
    if ((uintptr_t)stage->cache_entry != previous_entry_address)
        cached_material->chain.generation++;
    return true;
}

static void unbind_stages(CachedMaterial *cached_material) {
    for (int i = 0; i < cached_material->stage_count; i++) {
        instance_cache_unbind(cached_material->stages[i].cache_entry);
        cached_material->stages[i].cache_entry = nullptr;
        cached_material->stages[i].state = nullptr;
    }
}

static bool resize_chain(CachedMaterial *cached_material, int stage_count, TinctError *error) {
    if (stage_count == cached_material->stage_count)
        return true;
    ChainStage *stages = allocate_zeroed((size_t)stage_count, sizeof *stages);
    if (!stages)
        return set_memory_error(error);
    unbind_stages(cached_material);
    free(cached_material->stages);
    cached_material->stages = stages;
    cached_material->stage_count = stage_count;
    return true;
}

static void partition_stages(CachedMaterial *cached_material, const TinctPlugin *const *plugins) {
    ShaderChain *chain = &cached_material->chain;
    chain->deformer_count = 0;
    while (plugins[chain->deformer_count]->deform)
        chain->deformer_count++;
    chain->pattern_count = cached_material->stage_count - 1 - chain->deformer_count;
    chain->deformers = cached_material->stages;
    chain->patterns = chain->deformers + chain->deformer_count;
    chain->surface = chain->patterns + chain->pattern_count;
}

static bool bind_stages(MaterialCache *cache, CachedMaterial *cached_material, TinctError *error) {
    const Material *material = cached_material->chain.material;
    const TinctPlugin *plugins[MAX_CHAIN_LENGTH] = {};
    for (int i = 0; i < material->chain_length; i++) {
        plugins[i] = registry_find_plugin(cache->registry, material->chain[i], material->location, error);
        if (!plugins[i])
            return false;
    }
    if ((!material->is_effect &&
         !chain_validate(plugins, material->chain_length, material->location, error)) ||
        !report_unsupported_parameters(&cache->warnings, material, plugins, error) ||
        !resize_chain(cached_material, material->chain_length, error))
        return false;
    partition_stages(cached_material, plugins);
    for (int i = 0; i < cached_material->stage_count; i++)
        if (!bind_stage(cache, cached_material, &cached_material->stages[i], plugins[i], error))
            return false;
    return true;
}

// ---- Materials ----

// Instances are destroyed first, because a plugin's `destroy` may read its maps.
static void unbind_material(void *cache, const char *, void *cache_entry) {
    CachedMaterial *cached_material = cache_entry;
    unbind_stages(cached_material);
    release_oldest_textures(cache, cached_material, cached_material->textures.count);
    cached_material->chain.texture.texture = nullptr;
    cached_material->is_bound = false;
}

static bool is_binding_up_to_date(const CachedMaterial *cached_material, bool is_linear) {
    if (!cached_material->is_bound ||
        cached_material->revision != cached_material->chain.material->revision ||
        cached_material->is_linear != is_linear)
        return false;
    for (int i = 0; i < cached_material->stage_count; i++)
        if (!cached_material->stages[i].cache_entry->instance)
            return false;
    return true;
}

static TextureUsage get_base_color_usage(const Material *material, bool is_linear) {
    const Image *image = material->texture.image;
    const bool is_alpha_coverage = material->alpha_mode == ALPHA_AUTO ? image && image_is_translucent(image)
                                                                      : material->alpha_mode != ALPHA_OPAQUE;
    return (TextureUsage){get_color_texture_content(is_linear), is_alpha_coverage, .can_be_virtual = true};
}

// The previous textures are released last, so that the textures still in use are not rebuilt.
static bool bind_material(MaterialCache *cache, CachedMaterial *cached_material, bool is_linear,
                          TinctError *error) {
    ShaderChain *chain = &cached_material->chain;
    const Material *material = chain->material;
    for (int i = 0; i < 3; i++)
        chain->color[i] =
            (float)(is_linear ? material->color[i] : convert_linear_to_srgb(material->color[i]));
    chain->color[3] = (float)material->opacity;
    cached_material->revision = material->revision;
    cached_material->is_linear = is_linear;
    const size_t previous_texture_count = cached_material->textures.count;
    cached_material->is_bound = bind_stages(cache, cached_material, error) &&
                                bind_map(cache, cached_material, &material->texture,
                                         get_base_color_usage(material, is_linear), &chain->texture, error);
    if (cached_material->is_bound)
        release_oldest_textures(cache, cached_material, previous_texture_count);
    else
        unbind_material(cache, nullptr, cached_material);
    return cached_material->is_bound;
}

// Copies only the layers in use, so that the other entries of TinctPlan.layers are not loaded into the CPU
// cache.
static bool plan_stage(ChainStage *stage, const Material *material, const TinctFrame *frame,
                       TinctError *error) {
    TinctPlan plan;
    if (!instance_run_plan(stage->cache_entry->instance, frame, &plan, error))
        return add_error_location(material, error);
    for (int i = 0; i < plan.layer_count; i++)
        if (plan.layers[i].cull == TINCT_CULL_AS_MATERIAL)
            plan.layers[i].cull = material->cull;
    memcpy(&stage->plan, &plan, offsetof(TinctPlan, layers) + (size_t)plan.layer_count * sizeof(TinctLayer));
    constexpr size_t LAYERS_END = offsetof(TinctPlan, layers) + sizeof plan.layers;
    memcpy((char *)&stage->plan + LAYERS_END, (char *)&plan + LAYERS_END, sizeof plan - LAYERS_END);
    return true;
}

// The patterns and the surface share the interpolated rows.
static bool merge_shading_plans(ShaderChain *chain, TinctError *error) {
    int varying_count = 0;
    chain->shading_inputs = 0;
    for (const ChainStage *stage = chain->patterns; stage <= chain->surface; stage++) {
        chain->shading_inputs |= stage->plan.vertex_inputs | stage->plan.fragment_inputs;
        varying_count += stage->plan.varying_count;
    }
    return varying_count <= TINCT_MAX_VARYINGS ||
           set_error_at(error, TINCT_ERROR_LIMIT_EXCEEDED, chain->material->location,
                        "the patterns and the surface '%s' have %d varyings in total; the limit is %d",
                        chain->surface->plugin->name, varying_count, TINCT_MAX_VARYINGS);
}

// Returns nullptr if allocation fails.
static CachedMaterial *get_or_create_cached_material(MaterialCache *cache, const Material *material) {
    while (cache->materials.count <= material->index)
        if (!array_push(&cache->materials, nullptr))
            return nullptr;
    CachedMaterial **cached_material = &cache->materials.items[material->index];
    if (!*cached_material)
        *cached_material = allocate_zeroed(1, sizeof **cached_material);
    return *cached_material;
}

static CachedMaterial *get_bound_material(MaterialCache *cache, const Material *material, bool is_linear,
                                          TinctError *error) {
    CachedMaterial *cached_material = get_or_create_cached_material(cache, material);
    if (!cached_material) {
        set_memory_error(error);
        return nullptr;
    }
    cached_material->chain.material = material;
    return is_binding_up_to_date(cached_material, is_linear) ||
                   bind_material(cache, cached_material, is_linear, error)
               ? cached_material
               : nullptr;
}

const ChainStage *material_cache_bind_effect(MaterialCache *cache, const Material *effect,
                                             TinctError *error) {
    const CachedMaterial *cached_material = get_bound_material(cache, effect, true, error);
    return cached_material ? cached_material->stages : nullptr;
}

ShaderChain *material_cache_update(MaterialCache *cache, const Material *material, const TinctFrame *frame,
                                   TinctError *error) {
    CachedMaterial *cached_material = get_bound_material(cache, material, frame->linear, error);
    if (!cached_material)
        return nullptr;
    for (int i = 0; i < cached_material->stage_count; i++)
        if (!plan_stage(&cached_material->stages[i], material, frame, error))
            return nullptr;
    return merge_shading_plans(&cached_material->chain, error) ? &cached_material->chain : nullptr;
}

bool chain_stage_get_attributes(ChainStage *stage, const Mesh *mesh, const Submesh *submesh,
                                const float **attributes, TinctError *error) {
    *attributes = nullptr;
    if (!stage->plugin->prepare)
        return true;
    *attributes = instance_cache_get_attributes(stage->cache_entry, mesh, submesh, error);
    return *attributes || add_error_location(stage->material, error);
}

// ---- Eviction and lifetime ----

void material_cache_evict_image(MaterialCache *cache, const Image *image) {
    dependency_map_invalidate(&cache->materials_by_image, image, unbind_material, cache);
}

void material_cache_evict_mesh(MaterialCache *cache, const Mesh *mesh) {
    instance_cache_evict_mesh(&cache->instances, mesh);
}

void material_cache_evict_material(MaterialCache *cache, const Material *material) {
    if (material->index < cache->materials.count && cache->materials.items[material->index])
        unbind_material(cache, nullptr, cache->materials.items[material->index]);
}

MaterialCache *material_cache_create(PluginRegistry *registry, ThreadPool *pool, TinctError *error) {
    MaterialCache *cache = allocate_zeroed(1, sizeof *cache);
    if (!cache) {
        set_memory_error(error);
        return nullptr;
    }
    *cache = (MaterialCache){.registry = registry, .textures = {.pool = pool}};
    return cache;
}

TextureCache *material_cache_get_textures(MaterialCache *cache) {
    return &cache->textures;
}

void material_cache_set_reporter(MaterialCache *cache, const Reporter *reporter) {
    cache->warnings.reporter = reporter;
}

void material_cache_destroy(MaterialCache *cache) {
    if (!cache)
        return;
    for (size_t i = 0; i < cache->materials.count; i++) {
        CachedMaterial *cached_material = cache->materials.items[i];
        if (!cached_material)
            continue;
        unbind_material(cache, nullptr, cached_material);
        free(cached_material->stages);
        free(cached_material->textures.items);
        free(cached_material);
    }
    free(cache->materials.items);
    dependency_map_release(&cache->materials_by_image);
    instance_cache_release(&cache->instances);
    string_map_release(&cache->warnings.reported_warning_keys);
    free(cache);
}
