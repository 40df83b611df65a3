// Inspecting a scene.
#include "config/query.h"
#include "api/api.h"
#include "config/model_instance.h"
#include "config/node_graph.h"
#include "config/print.h"
#include "scene/bounds.h"
#include "scene/pose.h"

TinctSceneInfo tinct_scene_info(const TinctScene *scene) {
    if (!scene)
        return (TinctSceneInfo){};
    const RenderSettings *settings = &scene->scene->settings;
    return (TinctSceneInfo){.width = settings->width,
                            .height = settings->height,
                            .frames = settings->frame_count,
                            .fps = settings->fps,
                            .transparent = settings->is_transparent,
                            .animated = scene->scene->camera.is_turntable || scene_is_animated(scene->scene),
                            .node_count = (uint32_t)scene->scene->nodes.count};
}

const char *tinct_scene_file(const TinctScene *scene, size_t index) {
    return scene && index < scene->scene->files.count ? scene->scene->files.items[index] : nullptr;
}

char *tinct_scene_to_ini(TinctScene *scene, TinctError *error) {
    Camera camera;
    return check_argument(scene, error) && scene_validate_images(scene, error) &&
                   renderer_prepare(scene->renderer, 0, &camera, error)
               ? config_print(scene->config, error)
               : nullptr;
}

bool tinct_scene_get_property(TinctScene *scene, const TinctPropertyPath *path, TinctValue *value,
                              TinctError *error) {
    return check_argument(scene, error) && check_argument(path, error) && check_argument(value, error) &&
           check_argument(path->key, error) && (path->node_id || check_argument(path->kind, error)) &&
           config_get_property(scene->config, path, value, error);
}

size_t tinct_scene_list_materials(const TinctScene *scene, const char **names, size_t capacity) {
    size_t material_count = 0;
    for (const Section *section = scene ? scene->config->sections[OBJECT_MATERIAL].head : nullptr; section;
         section = section->next) {
        if (section->bindings.count == 0)
            continue;
        if (names && material_count < capacity)
            names[material_count] = section->name;
        material_count++;
    }
    return material_count;
}

size_t tinct_scene_list_cameras(const TinctScene *scene, TinctCameraInfo *cameras, size_t capacity) {
    const size_t camera_count = scene ? scene->scene->model_cameras.count : 0;
    for (size_t i = 0; cameras && i < MIN(camera_count, capacity); i++) {
        const Camera *camera = scene->scene->model_cameras.items[i];
        cameras[i] =
            (TinctCameraInfo){camera->name, camera->node ? camera->node->id : 0, camera->is_orthographic};
    }
    return camera_count;
}

static TinctClipInfo get_clip_info(const ModelInstance *instance, size_t clip_index) {
    const Clip *clip = instance->model->content->clips.items[clip_index];
    return (TinctClipInfo){.name = clip->name,
                           .node_id = instance->owner->id,
                           .clip_number = (uint32_t)clip_index + 1,
                           .duration = clip->duration,
                           .is_playing = clip_index >= instance->first_clip_index &&
                                         clip_index < instance->first_clip_index + instance->clip_count};
}

size_t tinct_scene_list_clips(const TinctScene *scene, TinctClipInfo *clips, size_t capacity) {
    size_t clip_count = 0;
    for (const Section *section = scene ? scene->config->sections[OBJECT_NODE].head : nullptr; section;
         section = section->next)
        for (size_t i = 0; i < model_instance_get_clip_count(section->instance); i++, clip_count++)
            if (clips && clip_count < capacity)
                clips[clip_count] = get_clip_info(section->instance, i);
    return clip_count;
}

bool tinct_scene_get_bounds(TinctScene *scene, uint32_t node_id, double time, TinctBounds *bounds,
                            TinctError *error) {
    Box world_bounds;
    if (!check_argument(scene, error) || !check_argument(bounds, error) || !check_time(time, error) ||
        (node_id && !node_graph_find_record(scene->config, node_id, error)) ||
        !scene_compute_bounds(scene->scene, scene_get_node(scene->scene, node_id), time, scene->engine->pool,
                              &world_bounds, error))
        return false;
    *bounds = (TinctBounds){{world_bounds.min.x, world_bounds.min.y, world_bounds.min.z},
                            {world_bounds.max.x, world_bounds.max.y, world_bounds.max.z}};
    return true;
}
