#include "config/named_assets.h"

#include <string.h>

static bool validate_new_name(const StringMap *asset_map, const char *kind_name, const char *name,
                              TinctError *error) {
    return (*name && !strpbrk(name, "\r\n") && !string_map_find(asset_map, name)) ||
           set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "the %s name '%s' %s", kind_name, name,
                     !*name                  ? "is empty"
                     : strpbrk(name, "\r\n") ? "has a line break"
                                             : "is in use");
}

static Asset *find_named_asset(const StringMap *asset_map, const char *kind_name, const char *name,
                               TinctError *error) {
    Asset *asset = string_map_find(asset_map, name);
    if (!asset)
        set_error(error, TINCT_ERROR_NOT_FOUND, "no %s was added with the name '%s'", kind_name, name);
    return asset;
}

// The name owns one reference, until the asset is removed.
static Asset *add_named_asset(Config *config, StringMap *asset_map, const char *name, Asset asset_template,
                              TinctError *error) {
    asset_template.asset_map = asset_map;
    asset_template.source = asset_template.key = name;
    asset_template.key_size = strlen(name);
    Asset *asset = asset_store_add(&config->assets, &asset_template, error);
    asset_retain(asset);
    return asset;
}

static bool remove_named_asset(Config *config, const StringMap *asset_map, const char *kind_name,
                               const char *name, TinctError *error) {
    Asset *asset = find_named_asset(asset_map, kind_name, name, error);
    if (!asset)
        return false;
    if (asset->reference_count > 1)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "the %s '%s' is in use; change the %zu keys that reference it", kind_name, name,
                         asset->reference_count - 1);
    asset_release(&config->assets, asset);
    for (Asset *unreferenced_asset = nullptr;
         (unreferenced_asset = asset_store_pop_unreferenced(&config->assets));)
        asset_destroy(&config->assets, unreferenced_asset);
    return true;
}

// ---- Meshes ----

bool config_add_mesh(Config *config, const char *name, Mesh *source_mesh, TinctError *error) {
    StringMap *asset_map = &config->assets.meshes_by_name;
    Mesh *mesh =
        validate_new_name(asset_map, "mesh", name, error) ? scene_add_mesh(config->scene, error) : nullptr;
    if (!mesh || !add_named_asset(config, asset_map, name, (Asset){.mesh = mesh}, error))
        return false;
    scene_move_mesh(config->scene, mesh, source_mesh);
    return true;
}

static void invalidate_mesh_parameters(Scene *scene, const Mesh *mesh) {
    for (size_t i = 0; i < scene->materials.count; i++) {
        Material *material = scene->materials.items[i];
        for (size_t k = 0; k < material->parameters.count; k++)
            material->revision += material->parameters.items[k].value.mesh == mesh;
    }
    scene->revision++;
}

bool config_update_mesh(Config *config, const char *name, Mesh *source_mesh, TinctError *error) {
    Scene *scene = config->scene;
    const Asset *asset = find_named_asset(&config->assets.meshes_by_name, "mesh", name, error);
    if (!asset)
        return false;
    scene_move_mesh(scene, asset->mesh, source_mesh);
    invalidate_mesh_parameters(scene, asset->mesh);
    scene->structure_revision++;
    return true;
}

bool config_update_vertices(Config *config, const char *name, const float *positions, uint32_t vertex_count,
                            ThreadPool *pool, TinctError *error) {
    const Asset *asset = find_named_asset(&config->assets.meshes_by_name, "mesh", name, error);
    if (!asset ||
        !mesh_prepare_update(asset->mesh, positions, vertex_count, (SourceLocation){name, 0}, pool, error))
        return false;
    scene_invalidate_mesh(config->scene, asset->mesh);
    mesh_update_positions(asset->mesh, positions, pool);
    invalidate_mesh_parameters(config->scene, asset->mesh);
    return true;
}

bool config_remove_mesh(Config *config, const char *name, TinctError *error) {
    return remove_named_asset(config, &config->assets.meshes_by_name, "mesh", name, error);
}

// ---- Textures ----

bool config_add_texture(Config *config, const char *name, Image *image, TinctError *error) {
    StringMap *asset_map = &config->assets.textures_by_name;
    if (!validate_new_name(asset_map, "texture", name, error)) {
        image_destroy(image);
        return false;
    }
    return image_cache_insert(config->scene->image_cache, image, nullptr, error) &&
           add_named_asset(config, asset_map, name, (Asset){.image = image}, error);
}

static bool replace_image(const Image **image_reference, const Image *old_image, const Image *new_image) {
    const bool is_match = *image_reference == old_image;
    if (is_match)
        *image_reference = new_image;
    return is_match;
}

// A named texture is not shared by content, so every pointer to `old_image` was resolved from the texture's
// name.
static void replace_image_in_scene(Scene *scene, const Image *old_image, const Image *new_image) {
    replace_image(&scene->environment.image, old_image, new_image);
    for (size_t i = 0; i < scene->materials.count; i++) {
        Material *material = scene->materials.items[i];
        material->revision += replace_image(&material->texture.image, old_image, new_image);
        for (size_t k = 0; k < material->parameters.count; k++)
            material->revision +=
                replace_image(&material->parameters.items[k].value.map.image, old_image, new_image);
    }
    scene->revision++;
}

bool config_update_texture(Config *config, const char *name, Image *image, TinctError *error) {
    Asset *asset = find_named_asset(&config->assets.textures_by_name, "texture", name, error);
    if (!asset) {
        image_destroy(image);
        return false;
    }
    if (!image_cache_insert(config->scene->image_cache, image, nullptr, error))
        return false;
    replace_image_in_scene(config->scene, asset->image, image);
    scene_release_image(config->scene, asset->image);
    asset->image = image;
    return true;
}

bool config_remove_texture(Config *config, const char *name, TinctError *error) {
    return remove_named_asset(config, &config->assets.textures_by_name, "texture", name, error);
}
