#include "config/config.h"

#include "config/defaults.h"
#include "config/edit.h"
#include "config/material_bindings.h"
#include "config/model_instance.h"
#include "config/paths.h"
#include "config/scene_lists.h"
#include "config/style.h"

static bool copy_asset_directories(Config *config) {
    const char *const *directories = config->import_options.asset_dirs;
    size_t directory_count = 0;
    while (directories && directories[directory_count])
        directory_count++;
    const char **directory_copies =
        arena_allocate(&config->scene->arena, directory_count + 1, sizeof *directory_copies);
    for (size_t i = 0; directory_copies && i < directory_count; i++)
        if (!(directory_copies[i] = arena_copy_string(&config->scene->arena, directories[i])))
            return false;
    config->import_options.asset_dirs = directory_copies;
    return directory_copies != nullptr;
}

Config *config_create(Scene *scene, PluginRegistry *registry, const ImportOptions *import_options,
                      TinctError *error) {
    Config *config = allocate_zeroed(1, sizeof *config);
    if (config) {
        *config = (Config){.scene = scene, .registry = registry, .import_options = *import_options};
        asset_store_initialize(&config->assets, scene);
        for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
            config->sections[kind] =
                (SectionList){.wildcard = {.kind = kind, .layer = -1, .is_wildcard = true},
                              .by_name.is_case_insensitive = true};
        if (copy_asset_directories(config))
            return config;
    }
    free(config);
    set_memory_error(error);
    return nullptr;
}

static void release_section_list(Config *config, SectionList *section_list) {
    string_map_release(&section_list->by_name); // in one call, which is cheaper than one removal per section
    while (section_list->tail) {
        if (section_list->tail->instance)
            model_instance_destroy(nullptr, section_list->tail->instance);
        section_destroy(config, section_list->tail);
    }
    section_release(config, &section_list->wildcard);
    free(section_list->dirty_sections.items);
}

void config_destroy(Config *config) {
    if (!config)
        return;
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        release_section_list(config, &config->sections[kind]);
    asset_store_release(&config->assets);
    string_map_release(&config->chains_by_text);
    string_map_release(&config->files_by_path);
    free(config->node_records.items);
    free(config->keyframed_assignments.items);
    free(config);
}

// ---- Loading ----

static bool bind_built_in_objects(Config *config) {
    Scene *scene = config->scene;
    Material *default_material = scene->materials.items[0];
    Section *default_section =
        section_create(config, OBJECT_MATERIAL, default_material->name, (SourceLocation){});
    return default_section && section_bind(config, default_section, (Binding){.object = default_material}) &&
           section_bind(config, get_wildcard_section(config, OBJECT_RENDER),
                        (Binding){.object = &scene->settings}) &&
           section_bind(config, get_wildcard_section(config, OBJECT_CAMERA),
                        (Binding){.object = &scene->camera}) &&
           section_bind(config, get_wildcard_section(config, OBJECT_ENVIRONMENT),
                        (Binding){.object = &scene->environment});
}

// `bytes` replaces the file's content, unless `bytes.data` is nullptr.
static bool read_ini_file(Config *config, const char *path, Bytes bytes) {
    if (bytes.data)
        return layer_read_ini(config, bytes, path);
    if (!scene_lists_add_file(config, path) || !file_read(path, &bytes, config->error))
        return false;
    const bool has_succeeded = layer_read_ini(config, bytes, path);
    file_release(&bytes);
    return has_succeeded;
}

// The model becomes the mesh of the single node in the model defaults.
static bool read_standalone_model(Config *config, Bytes bytes) {
    config->model_bytes = bytes;
    Assignment *mesh_assignment = layer_assign(config, config->sections[OBJECT_NODE].head, "mesh",
                                               &TEXT_VALUE(config->scene->path), (SourceLocation){});
    if (mesh_assignment)
        mesh_assignment->is_literal_path = true;
    return mesh_assignment != nullptr;
}

static bool read_input(Config *config, const char *path, Bytes bytes) {
    Scene *scene = config->scene;
    if (path && !*path)
        return set_error(config->error, TINCT_ERROR_INVALID_ARGUMENT,
                         "the name of the scene or model is empty");
    if (path && !(scene->path = arena_copy_string(&scene->arena, path)))
        return set_memory_error(config->error);
    scene->is_standalone_model = path && !is_scene_file_path(path);
    if (!layer_read_ini(config, SCENE_DEFAULTS_INI, nullptr) ||
        (scene->is_standalone_model && !layer_read_ini(config, MODEL_DEFAULTS_INI, nullptr)) ||
        !layer_finish(config))
        return false;
    return (!path || (scene->is_standalone_model ? read_standalone_model(config, bytes)
                                                 : read_ini_file(config, scene->path, bytes))) &&
           layer_finish(config);
}

// [node *] is allowed, because a wildcard adds no node.
static bool check_style_has_no_nodes(Config *config) {
    for (const Section *section = config->sections[OBJECT_NODE].head; section; section = section->next)
        if (section->layer == config->layer)
            return set_input_error(config->error, section->location,
                                   "a style cannot have nodes; use [node *] for the keys of every node");
    return true;
}

static bool read_style(Config *config, const char *style) {
    const Bytes style_text = find_built_in_style(style);
    if (!style_text.data && !is_scene_file_path(style))
        return set_error(config->error, TINCT_ERROR_NOT_FOUND,
                         "the style '%s' is neither an .ini file nor one of " BUILT_IN_STYLE_NAMES, style);
    const char *path = arena_copy_string(&config->scene->arena, style);
    return (path || set_memory_error(config->error)) && read_ini_file(config, path, style_text) &&
           check_style_has_no_nodes(config) && layer_finish(config);
}

static bool read_styles(Config *config, const char *const *overrides) {
    config->first_style_layer = config->layer;
    for (const char *const *override = overrides; override && *override; override++)
        if (get_override_style(*override) && !read_style(config, get_override_style(*override)))
            return false;
    config->end_style_layer = config->layer;
    return true;
}

static bool add_override_layer(Config *config, const char *kind, const char *key, PropertyValue value) {
    return layer_add_override(config, &(Override){.kind = kind, .key = key, .value = value},
                              (SourceLocation){}) &&
           layer_finish(config);
}

static bool read_options(Config *config, const TinctLoadOptions *options) {
    if ((options->turntable && !add_override_layer(config, "camera", "turntable", NUMBER_VALUE(true))) ||
        (options->shader && !add_override_layer(config, "material", "shader", TEXT_VALUE(options->shader))))
        return false;
    for (const char *const *override_text = options->overrides; override_text && *override_text;
         override_text++) {
        if (get_override_style(*override_text))
            continue;
        // An override has no file or line, so the override's text is used as the location.
        const SourceLocation location = {arena_copy_string(&config->scene->arena, *override_text), 0};
        if (!location.file)
            return set_memory_error(config->error);
        if (!layer_read_override(config, *override_text, location) || !layer_finish(config))
            return false;
    }
    return true;
}

bool config_load(Config *config, const char *path, Bytes bytes, const TinctLoadOptions *options,
                 TinctError *error) {
    config->transaction.is_irreversible = true;
    const bool is_recorded = config_begin_edit(config, error) && bind_built_in_objects(config) &&
                             read_input(config, path, bytes) && read_styles(config, options->overrides) &&
                             read_options(config, options);
    const bool is_loaded = config_end_edit(config, is_recorded) && warn_about_misspelled_materials(config);
    config->model_bytes = (Bytes){};
    return is_loaded;
}
