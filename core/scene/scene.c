#include "scene/scene.h"

const Camera DEFAULT_CAMERA = {.up = {0, 1, 0}, .azimuth = 35, .elevation = 20, .fov = 30, .margin = 0.05};

const RenderSettings DEFAULT_RENDER_SETTINGS = {
    .width = 1024,
    .height = 1024,
    .sample_count = 4,
    .supersample_factor = 1,
    .is_linear = true,
    .frame_count = 1,
    .fps = 30,
    .shadow_softness = 1,
};

const Environment DEFAULT_ENVIRONMENT = {.ambient = {0.1, 0.1, 0.1}, .intensity = 1};

const Node DEFAULT_NODE = {.orientation = {0, 0, 0, 1},
                           .scale = {1, 1, 1},
                           .visibility = 1,
                           .world_from_node = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};

const Material DEFAULT_MATERIAL = {.color = {1, 1, 1},
                                   .opacity = 1,
                                   .texture.transform = {{1, 0, 0}, {0, 1, 0}},
                                   .alpha_cutoff = 0.5,
                                   .cull = TINCT_CULL_NONE};

const Light DEFAULT_LIGHT = {.direction = {0, 0, -1},
                             .color = {1, 1, 1},
                             .intensity = 1,
                             .outer_cone_degrees = 45,
                             .casts_shadow = true};

Scene *scene_create(TinctError *error) {
    Scene *scene = allocate_zeroed(1, sizeof *scene);
    if (!scene) {
        set_memory_error(error);
        return nullptr;
    }
    scene->image_cache = &scene->own_image_cache;
    scene->settings = DEFAULT_RENDER_SETTINGS;
    scene->camera = DEFAULT_CAMERA;
    scene->environment = DEFAULT_ENVIRONMENT;
    if (!scene_add_material(scene, "default", error)) {
        scene_destroy(scene);
        return nullptr;
    }
    return scene;
}

static void release_containers(Scene *scene) {
    void *item_arrays[] = {scene->lights.items, scene->model_cameras.items, scene->files.items,
                           scene->nodes.items,  scene->meshes.items,        scene->materials.items,
                           scene->clips.items,  scene->images.items};
    for (size_t i = 0; i < COUNT_OF(item_arrays); i++)
        free(item_arrays[i]);
    SlotPool *slot_pools[] = {&scene->node_slots, &scene->mesh_slots, &scene->material_slots,
                              &scene->clip_slots};
    for (size_t i = 0; i < COUNT_OF(slot_pools); i++)
        slot_pool_release(slot_pools[i]);
    string_map_release(&scene->image_set);
    arena_free(&scene->arena);
}

void scene_destroy(Scene *scene) {
    if (!scene)
        return;
    for (size_t i = 0; i < scene->meshes.count; i++)
        mesh_release(scene->meshes.items[i]);
    for (size_t i = 0; i < scene->materials.count; i++)
        free(scene->materials.items[i]->parameters.items);
    for (size_t i = 0; i < scene->clips.count; i++)
        free(scene->clips.items[i]->tracks.items);
    for (size_t i = 0; i < scene->images.count; i++)
        scene_release_image(scene, scene->images.items[i]);
    release_containers(scene);
    free(scene);
}

// ---- Adding objects ----

// Replaces `*string`, which may be nullptr, by a copy in the scene's arena.
static bool copy_string_to_arena(Scene *scene, const char **string, TinctError *error) {
    return !*string || (*string = arena_copy_string(&scene->arena, *string)) || set_memory_error(error);
}

static void *acquire_slot(Scene *scene, SlotPool *slot_pool, bool is_list_reserved, size_t object_size,
                          size_t *slot_index, TinctError *error) {
    void *object =
        is_list_reserved ? slot_pool_acquire(slot_pool, &scene->arena, object_size, slot_index) : nullptr;
    if (!object)
        set_memory_error(error);
    return object;
}

// Acquires a slot of `slot_pool`, and reserves the corresponding element of `object_list`.
#define ACQUIRE_SLOT(scene, object_list, slot_pool, Type, slot_index, error)                         \
    (Type *)acquire_slot(scene, &(scene)->slot_pool,                                                 \
                         array_reserve(&(scene)->object_list, (scene)->slot_pool.objects.count + 1), \
                         sizeof(Type), slot_index, error)

Node *scene_add_node(Scene *scene, const char *name, Node *parent, TinctError *error) {
    size_t slot_index = 0;
    Node *node = copy_string_to_arena(scene, &name, error)
                     ? ACQUIRE_SLOT(scene, nodes, node_slots, Node, &slot_index, error)
                     : nullptr;
    if (!node)
        return nullptr;
    if (slot_index >= MAX_NODES) {
        slot_pool_free(&scene->node_slots, slot_index);
        set_error(error, TINCT_ERROR_LIMIT_EXCEEDED, "the scene has more than %d nodes, which is the limit",
                  MAX_NODES);
        return nullptr;
    }
    *node = DEFAULT_NODE;
    node->name = name;
    node->id = node->output_id = (uint32_t)slot_index + 1;
    node->parent = parent;
    scene->nodes.count = scene->node_slots.end_index;
    scene->structure_revision++;
    return scene->nodes.items[slot_index] = node;
}

Mesh *scene_add_mesh(Scene *scene, TinctError *error) {
    size_t slot_index = 0;
    Mesh *mesh = ACQUIRE_SLOT(scene, meshes, mesh_slots, Mesh, &slot_index, error);
    if (!mesh)
        return nullptr;
    mesh->index = slot_index;
    scene->meshes.count = scene->mesh_slots.end_index;
    return scene->meshes.items[slot_index] = mesh;
}

Mesh *scene_add_primitive(Scene *scene, size_t primitive_index, int divisions, TinctError *error) {
    Mesh *mesh = scene_add_mesh(scene, error);
    if (!mesh || primitive_build(mesh, primitive_index, divisions, error))
        return mesh;
    scene_remove_mesh(scene, mesh);
    return nullptr;
}

// The revision continues across the reuse of a slot, so that cache entries of the slot's previous material
// are invalid.
static void reset_material(Material *material, const char *name, size_t slot_index) {
    const unsigned revision = material->revision + 1;
    *material = DEFAULT_MATERIAL;
    material->name = name;
    material->index = slot_index;
    material->revision = revision;
}

Material *scene_add_material(Scene *scene, const char *name, TinctError *error) {
    size_t slot_index = 0;
    Material *material = copy_string_to_arena(scene, &name, error)
                             ? ACQUIRE_SLOT(scene, materials, material_slots, Material, &slot_index, error)
                             : nullptr;
    if (!material)
        return nullptr;
    reset_material(material, name, slot_index);
    scene->materials.count = scene->material_slots.end_index;
    return scene->materials.items[slot_index] = material;
}

Clip *scene_add_clip(Scene *scene, const char *name, TinctError *error) {
    size_t slot_index = 0;
    Clip *clip = copy_string_to_arena(scene, &name, error)
                     ? ACQUIRE_SLOT(scene, clips, clip_slots, Clip, &slot_index, error)
                     : nullptr;
    if (!clip)
        return nullptr;
    *clip = (Clip){.name = name, .index = slot_index, .speed = 1};
    scene->clips.count = scene->clip_slots.end_index;
    return scene->clips.items[slot_index] = clip;
}

bool scene_append_light(Scene *scene, Light *light, TinctError *error) {
    if (scene->lights.count >= MAX_LIGHTS)
        return set_error(error, TINCT_ERROR_LIMIT_EXCEEDED,
                         "the scene has more than %d lights, which is the limit", MAX_LIGHTS);
    return array_push(&scene->lights, light) || set_memory_error(error);
}

Light *scene_add_light(Scene *scene, const char *name, TinctError *error) {
    Light *light = arena_allocate(&scene->arena, 1, sizeof *light);
    if (!light || !copy_string_to_arena(scene, &name, error)) {
        set_memory_error(error);
        return nullptr;
    }
    *light = DEFAULT_LIGHT;
    light->name = name;
    return scene_append_light(scene, light, error) ? light : nullptr;
}

Camera *scene_add_model_camera(Scene *scene, const char *name, TinctError *error) {
    Camera *camera = arena_allocate(&scene->arena, 1, sizeof *camera);
    if (!camera || !copy_string_to_arena(scene, &name, error) || !array_push(&scene->model_cameras, camera)) {
        set_memory_error(error);
        return nullptr;
    }
    *camera = DEFAULT_CAMERA;
    camera->name = name;
    return camera;
}

bool scene_add_file(Scene *scene, const char *path, TinctError *error) {
    return copy_string_to_arena(scene, &path, error) &&
           (array_push(&scene->files, path) || set_memory_error(error));
}

// ---- Removing and replacing objects ----

Node *scene_get_node(const Scene *scene, uint32_t node_id) {
    return node_id > 0 && slot_pool_is_in_use(&scene->node_slots, node_id - 1)
               ? scene->nodes.items[node_id - 1]
               : nullptr;
}

void scene_remove_node(Scene *scene, Node *node) {
    const uint32_t node_id = node->id;
    *node = DEFAULT_NODE;
    node->id = node_id;
    slot_pool_free(&scene->node_slots, node_id - 1);
    scene->nodes.count = scene->node_slots.end_index;
    scene->structure_revision++;
}

void scene_restore_node(Scene *scene, const Node *node) {
    slot_pool_restore(&scene->node_slots, node->id - 1);
    scene->nodes.count = scene->node_slots.end_index;
}

void scene_invalidate_mesh(const Scene *scene, const Mesh *mesh) {
    if (mesh->vertex_count > 0 && scene->observer.on_release_mesh)
        scene->observer.on_release_mesh(scene->observer.context, mesh);
}

void scene_move_mesh(Scene *scene, Mesh *mesh, Mesh *source_mesh) {
    scene_invalidate_mesh(scene, mesh);
    const size_t slot_index = mesh->index;
    mesh_release(mesh);
    *mesh = *source_mesh;
    mesh->index = slot_index;
    *source_mesh = (Mesh){.index = source_mesh->index};
}

void scene_remove_mesh(Scene *scene, Mesh *mesh) {
    scene_move_mesh(scene, mesh, &(Mesh){});
    slot_pool_free(&scene->mesh_slots, mesh->index);
    scene->meshes.count = scene->mesh_slots.end_index;
}

void scene_remove_material(Scene *scene, Material *material) {
    if (scene->observer.on_release_material)
        scene->observer.on_release_material(scene->observer.context, material);
    free(material->parameters.items);
    reset_material(material, nullptr, material->index);
    slot_pool_free(&scene->material_slots, material->index);
    scene->materials.count = scene->material_slots.end_index;
}

void scene_remove_clip(Scene *scene, Clip *clip) {
    free(clip->tracks.items);
    *clip = (Clip){.index = clip->index};
    slot_pool_free(&scene->clip_slots, clip->index);
    scene->clips.count = scene->clip_slots.end_index;
}

// ---- Images ----

void scene_release_image(Scene *scene, const Image *image) {
    Image *unreferenced_image = image_cache_release(scene->image_cache, image);
    if (unreferenced_image && scene->observer.on_release_image)
        scene->observer.on_release_image(scene->observer.context, unreferenced_image);
    image_destroy(unreferenced_image);
}

// Takes ownership of one reference to `image`, also on failure.
static bool adopt_image(Scene *scene, Image *image, TinctError *error) {
    const bool is_referenced = string_map_find_bytes(&scene->image_set, &image, sizeof(Image *)) != nullptr;
    if (!is_referenced && array_reserve(&scene->images, scene->images.count + 1) &&
        string_map_insert_bytes(&scene->image_set, &image, sizeof(Image *), image)) {
        scene->images.items[scene->images.count++] = image;
        return true;
    }
    scene_release_image(scene, image);
    return is_referenced || set_memory_error(error);
}

const Image *scene_decode_image(Scene *scene, Bytes bytes, const char *name, TinctError *error) {
    Image *image = image_cache_decode(scene->image_cache, bytes, name, error);
    return image && adopt_image(scene, image, error) ? image : nullptr;
}

bool scene_find_image(Scene *scene, Hash key, const Image **image, TinctError *error) {
    Image *cached_image = image_cache_find(scene->image_cache, key);
    *image = cached_image;
    if (!cached_image)
        return true;
    image_cache_retain(scene->image_cache, cached_image);
    return adopt_image(scene, cached_image, error);
}

bool scene_add_shared_image(Scene *scene, Image *image, Hash key, TinctError *error) {
    return image_cache_insert(scene->image_cache, image, &key, error) && adopt_image(scene, image, error);
}

bool scene_add_image(Scene *scene, Image *image, TinctError *error) {
    return image_cache_insert(scene->image_cache, image, nullptr, error) && adopt_image(scene, image, error);
}

Hash scene_get_image_key(const Scene *scene, const Image *image) {
    return image_cache_get_key(scene->image_cache, image);
}
