#include "config/asset_loader.h"

#include "config/paths.h"
#include "config/scene_lists.h"
#include "image/deferred_image.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum AssetType : uint64_t { ASSET_IMAGE, ASSET_PRIMITIVE, ASSET_MODEL, ASSET_GEOMETRY } AssetType;

// The identity is equal for all paths to one version of a file in one directory; a model's references depend
// on the directory. The struct is compared bytewise, and therefore has no padding.
typedef struct AssetIdentity {
    AssetType type;
    uint64_t device, inode, directory_inode;
    int64_t file_size, modified_seconds, modified_nanoseconds;
    int64_t options[2];
    Hash archive_entry, scene, variant;
} AssetIdentity;

static Asset *find_asset(const Config *config, const AssetIdentity *identity) {
    return string_map_find_bytes(&config->assets.assets_by_identity, identity, sizeof *identity);
}

static Asset *add_asset(Config *config, const AssetIdentity *identity, Asset asset_template) {
    asset_template.asset_map = &config->assets.assets_by_identity;
    asset_template.key = identity;
    asset_template.key_size = sizeof *identity;
    return asset_store_add(&config->assets, &asset_template, config->error);
}

// Asset.source is an absolute path, so that a printed scene loads from any directory.
static Asset *add_file_asset(Config *config, const AssetIdentity *identity, const char *path,
                             Asset asset_template) {
    char absolute_path[2 * PATH_MAX];
    const size_t directory_length =
        path[0] != '/' && getcwd(absolute_path, PATH_MAX) ? strlen(absolute_path) : 0;
    snprintf(absolute_path + directory_length, sizeof absolute_path - directory_length, "%s%s",
             directory_length > 1 ? "/" : "", path);
    asset_template.source = absolute_path;
    return add_asset(config, identity, asset_template);
}

static uint64_t get_directory_inode(const char *path) {
    const char *separator = strrchr(path, '/');
    char directory[PATH_MAX + 1];
    snprintf(directory, sizeof directory, "%.*s.", separator ? (int)(separator + 1 - path) : 0, path);
    struct stat file_status;
    return stat(directory, &file_status) == 0 ? file_status.st_ino : 0;
}

static bool read_file_identity(Config *config, const char *path, AssetIdentity *identity) {
    struct stat file_status;
    if (stat(path, &file_status) != 0)
        return set_error_at(config->error, errno == ENOENT ? TINCT_ERROR_NOT_FOUND : TINCT_ERROR_IO,
                            ((SourceLocation){path, 0}), "cannot open the file: %s", strerror(errno));
    identity->device = file_status.st_dev;
    identity->inode = file_status.st_ino;
    identity->directory_inode = get_directory_inode(path);
    identity->file_size = file_status.st_size;
    identity->modified_seconds = file_status.st_mtim.tv_sec;
    identity->modified_nanoseconds = file_status.st_mtim.tv_nsec;
    return true;
}

// Returns the file whose directory is the base of a relative path, or nullptr for the working directory.
static const char *get_base_file(const Config *config, const Assignment *assignment) {
    if (assignment->layer >= config->first_style_layer && assignment->layer < config->end_style_layer)
        return assignment->location.file;
    return config->scene->is_standalone_model ? nullptr : config->scene->path;
}

static bool resolve_path(Config *config, const Assignment *assignment, char path[static PATH_MAX]) {
    const char *reference = assignment->value.text;
    const bool is_within_limit = assignment->is_literal_path
                                     ? snprintf(path, PATH_MAX, "%s", reference) < PATH_MAX
                                     : resolve_scene_reference(get_base_file(config, assignment), reference,
                                                               assignment->is_override, path);
    return is_within_limit ||
           set_error(config->error, TINCT_ERROR_LIMIT_EXCEEDED,
                     "the path for %s is too long; the limit is %d bytes", assignment->name, PATH_MAX - 1);
}

// ---- Images ----

static Asset *load_image_file(Config *config, const char *path) {
    AssetIdentity identity = {.type = ASSET_IMAGE};
    if (!read_file_identity(config, path, &identity))
        return nullptr;
    Asset *asset = find_asset(config, &identity);
    Bytes bytes;
    if (asset || !check_not_cancelled(config->import_options.cancellation_flag, config->error) ||
        !scene_lists_add_file(config, path) ||
        !file_read_parallel(path, config->import_options.pool, &bytes, config->error))
        return asset;
    const Image *image = image_cache_decode(config->scene->image_cache, bytes, path, config->error);
    if (image)
        image_set_required(image);
    return image ? add_file_asset(config, &identity, path, (Asset){.image = image}) : nullptr;
}

bool resolve_assigned_image(Config *config, Assignment *assignment, const Image **image) {
    if (!assignment->details->image_asset) {
        const char *text = assignment->value.text;
        Asset *asset = string_map_find(&config->assets.textures_by_name, text);
        char path[PATH_MAX];
        if (!asset && !is_equal_ignoring_case(text, "none") &&
            (!resolve_path(config, assignment, path) || !(asset = load_image_file(config, path))))
            return add_error_location(config, assignment->location);
        asset_retain(asset);
        assignment->details->image_asset = asset;
    }
    *image = assignment->details->image_asset ? assignment->details->image_asset->image : nullptr;
    return true;
}

// ---- Meshes and models ----

static Asset *load_primitive(Config *config, size_t primitive_index, int division_count) {
    const AssetIdentity identity = {.type = ASSET_PRIMITIVE,
                                    .options = {(int64_t)primitive_index, division_count}};
    Asset *asset = find_asset(config, &identity);
    Mesh *mesh =
        asset ? nullptr : scene_add_primitive(config->scene, primitive_index, division_count, config->error);
    return mesh ? add_asset(config, &identity,
                            (Asset){.mesh = mesh, .source = primitive_get_name(primitive_index)})
                : asset;
}

static Asset *import_model(Config *config, const ModelSource *source, const MeshRequest *request,
                           const AssetIdentity *identity) {
    ImportOptions options = config->import_options;
    options.up_axis = request->up_axis;
    options.has_crease = request->has_crease;
    options.crease_degrees = request->crease_degrees;
    options.archive_entry = request->archive_entry;
    options.scene = request->scene;
    options.variant = request->variant;
    Model *model = check_not_cancelled(options.cancellation_flag, config->error)
                       ? model_load(config->scene, source, &options, config->error)
                       : nullptr;
    Asset *asset = model ? add_file_asset(config, identity, source->path, (Asset){.model = model}) : nullptr;
    for (size_t i = 0; asset && i < model->content->files.count; i++)
        if (!scene_lists_add_file(config, model->content->files.items[i]))
            return nullptr;
    return asset;
}

static Hash hash_selector(const char *selector) {
    return selector ? hash_bytes(selector, strlen(selector)) : (Hash){};
}

static Asset *load_model(Config *config, const Assignment *assignment, const MeshRequest *request) {
    char path[PATH_MAX];
    const ModelSource source = {path, assignment->is_literal_path ? config->model_bytes : (Bytes){},
                                request->is_geometry_only};
    AssetIdentity identity = {
        .type = request->is_geometry_only ? ASSET_GEOMETRY : ASSET_MODEL,
        .options = {request->up_axis, request->has_crease ? llround(1000 * request->crease_degrees) : -1}};
    if (!resolve_path(config, assignment, path) ||
        (!source.bytes.data && !read_file_identity(config, path, &identity)))
        return nullptr;
    identity.archive_entry = hash_selector(import_is_archive(path) ? request->archive_entry : nullptr);
    identity.scene = hash_selector(request->scene);
    identity.variant = hash_selector(request->variant);
    Asset *asset = find_asset(config, &identity);
    return asset ? asset : import_model(config, &source, request, &identity);
}

static bool set_unknown_mesh_error(Config *config, const Assignment *assignment) {
    Suggestion suggestion = {.misspelled_name = assignment->value.text};
    for (size_t i = 0; primitive_get_name(i); i++)
        suggestion_add_candidate(&suggestion, primitive_get_name(i));
    return set_error_at(config->error, TINCT_ERROR_NOT_FOUND, assignment->location,
                        "'%s' is neither a primitive nor a model file%s", assignment->value.text,
                        suggestion.text[0] ? suggestion.text
                                           : "; the primitives are cube, sphere, plane, torus and knot");
}

bool load_mesh_asset(Config *config, const Assignment *assignment, const MeshRequest *request,
                     Asset **asset) {
    const char *text = assignment->value.text;
    const bool can_be_name = !assignment->is_literal_path;
    size_t primitive_index = 0;
    *asset = can_be_name ? string_map_find(&config->assets.meshes_by_name, text) : nullptr;
    if (*asset || (can_be_name && is_equal_ignoring_case(text, "none")))
        return true;
    if (can_be_name && find_primitive_index(text, &primitive_index))
        *asset = load_primitive(config, primitive_index, request->division_count);
    else if (can_be_name && !strpbrk(text, "./\\"))
        return set_unknown_mesh_error(config, assignment);
    else
        *asset = load_model(config, assignment, request);
    return *asset || add_error_location(config, assignment->location);
}

bool resolve_assigned_mesh(Config *config, Assignment *assignment, const Mesh **mesh) {
    Asset *asset = assignment->details->mesh_asset;
    if (!asset) {
        if (!load_mesh_asset(config, assignment, &(MeshRequest){.is_geometry_only = true}, &asset))
            return false;
        asset_retain(asset);
        assignment->details->mesh_asset = asset;
    }
    *mesh = !asset ? nullptr : asset->model ? model_get_first_mesh(asset->model) : asset->mesh;
    return true;
}
