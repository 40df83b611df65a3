// Creating, loading and destroying scenes.
#include "api/description.h"
#include "config/input_files.h"

static TinctLoadOptions get_options_or_defaults(const TinctLoadOptions *options) {
    return options ? *options : (TinctLoadOptions){};
}

static ImportOptions get_import_options(TinctEngine *engine, const TinctLoadOptions *options) {
    ImportOptions import_options = {.asset_dirs = options->asset_dirs,
                                    .reporter = engine->reporter,
                                    .cancellation_flag = &engine->cancellation_flag,
                                    .pool = engine->pool};
    import_options.reporter.is_strict = options->strict;
    return import_options;
}

bool scene_validate_images(const TinctScene *scene, TinctError *error) {
    return image_cache_validate(scene->scene->image_cache, scene->engine->pool,
                                &scene->engine->cancellation_flag, &scene->scene->reporter, error);
}

static bool initialize_scene(TinctScene *scene, const SceneSource *source, const TinctLoadOptions *options,
                             TinctError *error) {
    TinctEngine *engine = scene->engine;
    ImportOptions import_options = get_import_options(engine, options);
    import_options.skips_images = source->skips_images;
    import_options.has_no_directory = source->has_no_directory;
    if (!(scene->scene = scene_create(error)))
        return false;
    scene->scene->reporter = import_options.reporter;
    return (scene->config = config_create(scene->scene, engine->registry, &import_options, error)) &&
           config_load(scene->config, source->path, source->bytes, options, error) &&
           (!options->strict || source->skips_images || scene_validate_images(scene, error)) &&
           (scene->renderer = renderer_create(scene->scene, engine->registry, &engine->studio_environment,
                                              engine->pool, engine->isa, &engine->cancellation_flag, error));
}

TinctScene *scene_load_source(TinctEngine *engine, const SceneSource *source, const TinctLoadOptions *options,
                              TinctError *error) {
    TinctScene *scene = allocate_zeroed(1, sizeof *scene);
    if (!scene) {
        set_memory_error(error);
        return nullptr;
    }
    scene->engine = engine;
    const TinctLoadOptions load_options = get_options_or_defaults(options);
    if (initialize_scene(scene, source, &load_options, error))
        return scene;
    tinct_scene_destroy(scene);
    return nullptr;
}

TinctScene *tinct_scene_create(TinctEngine *engine, const TinctLoadOptions *options, TinctError *error) {
    if (!check_argument(engine, error))
        return nullptr;
    return scene_load_source(engine, &(SceneSource){}, options, error);
}

TinctScene *tinct_scene_load(TinctEngine *engine, const char *path, const TinctLoadOptions *options,
                             TinctError *error) {
    if (!check_argument(engine, error) || !check_argument(path, error))
        return nullptr;
    return scene_load_source(engine, &(SceneSource){.path = path}, options, error);
}

TinctScene *tinct_scene_load_memory(TinctEngine *engine, const void *file_content, size_t byte_count,
                                    const char *name, const TinctLoadOptions *options, TinctError *error) {
    if (!check_argument(engine, error) || !check_argument(name, error) ||
        (byte_count > 0 && !check_argument(file_content, error)))
        return nullptr;
    return scene_load_source(
        engine, &(SceneSource){.path = name, .bytes = {file_content ? file_content : "", byte_count}},
        options, error);
}

void tinct_scene_destroy(TinctScene *scene) {
    if (!scene)
        return;
    renderer_destroy(scene->renderer);
    config_destroy(scene->config);
    scene_destroy(scene->scene);
    free(scene);
}

bool tinct_list_input_files(TinctEngine *engine, const char *path, const TinctLoadOptions *options,
                            TinctFileCallback callback, void *user_data, TinctError *error) {
    if (!check_argument(engine, error) || !check_argument(path, error) || !check_argument(callback, error))
        return false;
    const TinctLoadOptions load_options = get_options_or_defaults(options);
    const ImportOptions import_options = get_import_options(engine, &load_options);
    TinctError discarded_error;
    return config_list_input_files(path, &load_options, engine->registry, &import_options, callback,
                                   user_data, error ? error : &discarded_error);
}

bool tinct_is_model(const char *path) {
    return path && import_is_supported(path);
}
