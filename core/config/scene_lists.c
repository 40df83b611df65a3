#include "config/scene_lists.h"

typedef struct ListedFile {
    const char *path;
    size_t file_index; // in Scene.files, unless a rollback has removed the file
} ListedFile;

#define save_array_count(config, array) \
    transaction_save(&(config)->transaction, &(array).count, sizeof(array).count)

bool scene_lists_append_light(Config *config, Light *light) {
    return save_array_count(config, config->scene->lights) &&
           scene_append_light(config->scene, light, config->error);
}

bool scene_lists_append_camera(Config *config, Camera *camera) {
    return save_array_count(config, config->scene->model_cameras) &&
           (array_push(&config->scene->model_cameras, camera) || set_memory_error(config->error));
}

// The first removal of an edit switches to copies of both lists, which a rollback discards as a whole.
static bool copy_lists_once(Config *config) {
    if (config->are_scene_lists_copied)
        return true;
    config->are_scene_lists_copied = true;
    Scene *scene = config->scene;
    const typeof(scene->lights) lights = scene->lights;
    const typeof(scene->model_cameras) cameras = scene->model_cameras;
    if (!transaction_reset_array(&config->transaction, &scene->lights) ||
        !transaction_reset_array(&config->transaction, &scene->model_cameras))
        return false;
    for (size_t i = 0; i < lights.count; i++)
        if (!array_push(&scene->lights, lights.items[i]))
            return set_memory_error(config->error);
    for (size_t i = 0; i < cameras.count; i++)
        if (!array_push(&scene->model_cameras, cameras.items[i]))
            return set_memory_error(config->error);
    return true;
}

// Removes from `pointer_array` the pointers to the first `element_count` elements of the array `elements`.
#define remove_pointers(pointer_array, elements, element_count)                              \
    do {                                                                                     \
        size_t remaining_pointer_count = 0;                                                  \
        for (size_t i = 0; i < (pointer_array).count; i++)                                   \
            if ((uintptr_t)(pointer_array).items[i] - (uintptr_t)(elements) >=               \
                (element_count) * sizeof *(elements))                                        \
                (pointer_array).items[remaining_pointer_count++] = (pointer_array).items[i]; \
        (pointer_array).count = remaining_pointer_count;                                     \
    } while (0)

bool scene_lists_remove_lights(Config *config, const Light *lights, size_t light_count) {
    if (!copy_lists_once(config))
        return false;
    remove_pointers(config->scene->lights, lights, light_count);
    return true;
}

bool scene_lists_remove_cameras(Config *config, const Camera *cameras, size_t camera_count) {
    if (!copy_lists_once(config))
        return false;
    remove_pointers(config->scene->model_cameras, cameras, camera_count);
    return true;
}

static void remove_clip(void *scene, void *clip) {
    scene_remove_clip(scene, clip);
}

Clip *scene_lists_add_clip(Config *config) {
    Clip *clip = scene_add_clip(config->scene, nullptr, config->error);
    return clip && transaction_add_rollback_action(&config->transaction, remove_clip, config->scene, clip)
               ? clip
               : nullptr;
}

bool scene_lists_remove_clip(Config *config, Clip *clip) {
    return transaction_add_commit_action(&config->transaction, remove_clip, config->scene, clip);
}

bool scene_lists_add_file(Config *config, const char *path) {
    Scene *scene = config->scene;
    ListedFile *listed_file = string_map_find(&config->files_by_path, path);
    if (listed_file && listed_file->file_index < scene->files.count &&
        scene->files.items[listed_file->file_index] == listed_file->path)
        return true;
    if (!listed_file && (!(listed_file = arena_allocate(&scene->arena, 1, sizeof *listed_file)) ||
                         !(listed_file->path = arena_copy_string(&scene->arena, path)) ||
                         !string_map_insert(&config->files_by_path, path, listed_file)))
        return set_memory_error(config->error);
    listed_file->file_index = scene->files.count;
    return save_array_count(config, scene->files) &&
           (array_push(&scene->files, listed_file->path) || set_memory_error(config->error));
}
