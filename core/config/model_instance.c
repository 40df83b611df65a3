#include "config/model_instance.h"

#include "config/linked_list.h"
#include "config/node_graph.h"
#include "config/scene_lists.h"

#include <string.h>

// Returns zeroed memory that is freed with `instance`.
static void *allocate_in_instance(Config *config, ModelInstance *instance, size_t element_count,
                                  size_t element_size) {
    void *block = array_reserve(&instance->allocations, instance->allocations.count + 1)
                      ? allocate_zeroed(element_count, element_size)
                      : nullptr;
    if (block)
        instance->allocations.items[instance->allocations.count++] = block;
    else
        set_memory_error(config->error);
    return block;
}

void model_instance_destroy(void *, void *instance_pointer) {
    ModelInstance *instance = instance_pointer;
    linked_list_remove(instance->model->first_instance, instance->model->last_instance, instance);
    for (size_t i = 0; i < instance->allocations.count; i++)
        free(instance->allocations.items[i]);
    free(instance->allocations.items);
    free(instance);
}

// ---- Creation ----

static Node *get_node_copy(const ModelInstance *instance, const Node *source_node) {
    return source_node ? instance->nodes[source_node->id - 1] : instance->owner;
}

static bool add_nodes(Config *config, Section *section, ModelInstance *instance) {
    const size_t node_count = instance->model->content->nodes.count;
    if (!(instance->nodes = allocate_in_instance(config, instance, node_count, sizeof(Node *))))
        return false;
    for (size_t i = 0; i < node_count; i++) {
        NodeRecord *record = node_graph_add(config, section);
        if (!record)
            return false;
        record->is_model_node = true;
        record->model_index = (uint32_t)i;
        instance->nodes[i] = record->node;
    }
    return true;
}

static void copy_node(const ModelInstance *instance, const Node *source_node) {
    Node *node = get_node_copy(instance, source_node);
    const uint32_t node_id = node->id;
    *node = *source_node;
    node->id = node_id;
    node->output_id = instance->model->content->nodes.count == 1 ? instance->owner->id : node_id;
    node->parent = get_node_copy(instance, source_node->parent);
    node->skin = nullptr;
    node->morph_weights = nullptr;
}

// Node copies share a skin or morph weights if their source nodes do.
static bool copy_skin(Config *config, ModelInstance *instance, const Node *source_node) {
    Node *owning_node =
        instance->nodes[model_find_address_range(instance->model, source_node->skin)->object_index];
    if (!owning_node->skin) {
        const size_t joint_count = source_node->skin->joint_count;
        Skin *skin = allocate_in_instance(config, instance, 1, sizeof *skin + joint_count * sizeof(Node *));
        if (!skin)
            return false;
        *skin = *source_node->skin;
        skin->joints = (Node **)(skin + 1);
        for (size_t i = 0; i < joint_count; i++)
            skin->joints[i] = get_node_copy(instance, source_node->skin->joints[i]);
        owning_node->skin = skin;
    }
    get_node_copy(instance, source_node)->skin = owning_node->skin;
    return true;
}

static bool copy_morph_weights(Config *config, ModelInstance *instance, const Node *source_node) {
    const size_t byte_count = node_get_morph_weights_size(source_node);
    Node *owning_node =
        instance->nodes[model_find_address_range(instance->model, source_node->morph_weights)->object_index];
    if (!owning_node->morph_weights &&
        !(owning_node->morph_weights = allocate_in_instance(config, instance, 1, byte_count)))
        return false;
    get_node_copy(instance, source_node)->morph_weights =
        memcpy(owning_node->morph_weights, source_node->morph_weights, byte_count);
    return true;
}

static bool copy_nodes(Config *config, ModelInstance *instance) {
    const Scene *content = instance->model->content;
    for (size_t i = 0; i < content->nodes.count; i++)
        copy_node(instance, content->nodes.items[i]);
    for (size_t i = 0; i < content->nodes.count; i++) {
        const Node *source_node = content->nodes.items[i];
        if ((source_node->skin && !copy_skin(config, instance, source_node)) ||
            (node_get_morph_weights_size(source_node) > 0 &&
             !copy_morph_weights(config, instance, source_node)))
            return false;
    }
    return true;
}

static bool copy_lights(Config *config, ModelInstance *instance) {
    const Scene *content = instance->model->content;
    if (content->lights.count > 0 &&
        !(instance->lights = allocate_in_instance(config, instance, content->lights.count, sizeof(Light))))
        return false;
    for (size_t i = 0; i < content->lights.count; i++) {
        Light *light = &instance->lights[i];
        *light = *content->lights.items[i];
        light->node = get_node_copy(instance, light->node);
        light->is_imported = true;
        if (!scene_lists_append_light(config, light))
            return false;
    }
    return true;
}

static bool copy_cameras(Config *config, ModelInstance *instance) {
    const Scene *content = instance->model->content;
    if (content->model_cameras.count > 0 &&
        !(instance->cameras =
              allocate_in_instance(config, instance, content->model_cameras.count, sizeof(Camera))))
        return false;
    for (size_t i = 0; i < content->model_cameras.count; i++) {
        Camera *camera = &instance->cameras[i];
        *camera = *content->model_cameras.items[i];
        camera->node = camera->node ? get_node_copy(instance, camera->node) : nullptr;
        if (!scene_lists_append_camera(config, camera))
            return false;
    }
    return true;
}

bool model_instance_create(Config *config, Section *section, Model *model) {
    ModelInstance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return set_memory_error(config->error);
    *instance = (ModelInstance){.model = model, .owner = section_get_object(section)};
    linked_list_append(model->first_instance, model->last_instance, instance);
    return transaction_add_rollback_action(&config->transaction, model_instance_destroy, nullptr, instance) &&
           transaction_assign(&config->transaction, section->instance, instance) &&
           add_nodes(config, section, instance) && copy_nodes(config, instance) &&
           copy_lights(config, instance) && copy_cameras(config, instance);
}

// ---- Materials ----

bool model_instance_update_materials(Config *config, const ModelInstance *instance) {
    Material *owner_material = instance->owner->material;
    Material *const *material_overrides = owner_material ? nullptr : instance->material_overrides;
    for (size_t i = 0; i < instance->model->content->nodes.count; i++) {
        Node *node = instance->nodes[i];
        Material *material =
            owner_material ? owner_material : instance->model->content->nodes.items[i]->material;
        if ((node->material != material || node->material_overrides != material_overrides) &&
            (!transaction_assign(&config->transaction, node->material, material) ||
             !transaction_assign(&config->transaction, node->material_overrides, material_overrides)))
            return false;
    }
    return true;
}

bool model_instance_override_material(Config *config, ModelInstance *instance,
                                      const Material *imported_material, Material *material) {
    if (!instance->material_overrides) {
        Material **material_overrides = allocate_in_instance(
            config, instance, instance->model->content->materials.count, sizeof(Material *));
        if (!material_overrides ||
            !transaction_assign(&config->transaction, instance->material_overrides, material_overrides) ||
            !model_instance_update_materials(config, instance))
            return false;
    }
    Material **override_slot = &instance->material_overrides[imported_material->index];
    config->scene->structure_revision += *override_slot != material;
    return transaction_assign(&config->transaction, *override_slot, material);
}

// ---- Clips ----

static void *get_range_copy(const ModelInstance *instance, const AddressRange *range) {
    switch (range->kind) {
    case RANGE_LIGHT:
        return &instance->lights[range->object_index];
    case RANGE_CAMERA:
        return &instance->cameras[range->object_index];
    case RANGE_MORPH_WEIGHTS:
        return instance->nodes[range->object_index]->morph_weights;
    default:
        return instance->nodes[range->object_index];
    }
}

static double *relocate_field(const double *field, const void *source_object, void *object_copy) {
    return field ? (double *)((char *)object_copy + ((const char *)field - (const char *)source_object))
                 : nullptr;
}

static Track relocate_track(const ModelInstance *instance, Track track) {
    if (track.material) {
        Material *material = model_relocate_material(instance->model, track.material);
        track.target = relocate_field(track.target, track.material, material);
        track.material = material;
        return track;
    }
    const AddressRange *range = model_find_address_range(instance->model, track.target);
    if (range)
        track.target = relocate_field(track.target, range->start, get_range_copy(instance, range));
    return track;
}

static Clip *copy_clip(Config *config, const ModelInstance *instance, const Clip *source_clip) {
    Clip *clip = scene_lists_add_clip(config);
    if (!clip || !array_reserve(&clip->tracks, source_clip->tracks.count)) {
        set_memory_error(config->error);
        return nullptr;
    }
    clip->name = source_clip->name;
    clip->duration = source_clip->duration;
    clip->is_playing = true;
    for (size_t i = 0; i < source_clip->tracks.count; i++)
        clip->tracks.items[clip->tracks.count++] = relocate_track(instance, source_clip->tracks.items[i]);
    return clip;
}

// Restores the targets of `clip` to the rest pose, which the targets of `source_clip` retain because they are
// never animated.
static bool stop_clip(Config *config, Clip *clip, const Clip *source_clip) {
    for (size_t i = 0; i < clip->tracks.count; i++) {
        const Track *track = &clip->tracks.items[i];
        const size_t byte_count = (size_t)track->component_count * sizeof(double);
        // A material whose section has not been applied yet has no parameters.
        if (!track->target && track->parameter_index >= track->material->parameters.count)
            continue;
        if (!transaction_save(&config->transaction, track_get_target(track), byte_count))
            return false;
        memmove(track_get_target(track), track_get_target(&source_clip->tracks.items[i]), byte_count);
        config->scene->structure_revision += track->is_visibility;
        if (track->material)
            track->material->revision++;
    }
    return scene_lists_remove_clip(config, clip);
}

static bool replace_clips(Config *config, ModelInstance *instance, size_t first_clip_index,
                          size_t clip_count) {
    Transaction *transaction = &config->transaction;
    const Scene *content = instance->model->content;
    if (!instance->clips &&
        !(instance->clips = allocate_in_instance(config, instance, content->clips.count, sizeof(Clip *))))
        return false;
    for (size_t i = 0; i < instance->clip_count; i++)
        if (!stop_clip(config, instance->clips[i], content->clips.items[instance->first_clip_index + i]))
            return false;
    for (size_t i = 0; i < clip_count; i++) {
        Clip *clip = copy_clip(config, instance, content->clips.items[first_clip_index + i]);
        if (!clip || !transaction_assign(transaction, instance->clips[i], clip))
            return false;
    }
    config->scene->view_revision++;
    return transaction_assign(transaction, instance->first_clip_index, first_clip_index) &&
           transaction_assign(transaction, instance->clip_count, clip_count);
}

bool model_instance_play_clips(Config *config, ModelInstance *instance, size_t first_clip_index,
                               size_t clip_count) {
    const bool is_unchanged = clip_count == instance->clip_count &&
                              (clip_count == 0 || first_clip_index == instance->first_clip_index);
    return is_unchanged || replace_clips(config, instance, first_clip_index, clip_count);
}

bool model_instance_set_playback(Config *config, const ModelInstance *instance, double speed,
                                 bool is_looping) {
    for (size_t i = 0; i < instance->clip_count; i++) {
        Clip *clip = instance->clips[i];
        config->scene->view_revision += clip->speed != speed || clip->is_looping != is_looping;
        if (!transaction_assign(&config->transaction, clip->speed, speed) ||
            !transaction_assign(&config->transaction, clip->is_looping, is_looping))
            return false;
    }
    return true;
}

// ---- Removal ----

static bool request_parent_lookup(Config *config, Section *section) {
    if (!section_mark_dirty(config, section))
        return false;
    section->needs_parent_lookup = true;
    return true;
}

static bool move_attached_lights(Config *config, const Section *owner_section) {
    for (Section *section = config->sections[OBJECT_LIGHT].head; section; section = section->next) {
        Light *light = section_get_object(section);
        const NodeRecord *parent_record =
            light && light->node ? node_graph_get_record(config, light->node) : nullptr;
        if (parent_record && parent_record->is_model_node && parent_record->section == owner_section &&
            (!transaction_assign(&config->transaction, light->node, owner_section->instance->owner) ||
             !request_parent_lookup(config, section)))
            return false;
    }
    return true;
}

static bool remove_nodes(Config *config, const ModelInstance *instance) {
    for (size_t i = 0; i < instance->model->content->nodes.count; i++) {
        const NodeRecord *record = node_graph_get_record(config, instance->nodes[i]);
        for (const NodeRecord *child_record = nullptr; (child_record = record->first_child);)
            if (!node_graph_set_parent(config, child_record->node, instance->owner) ||
                !request_parent_lookup(config, child_record->section))
                return false;
        if (!node_graph_remove(config, record->node))
            return false;
    }
    return true;
}

// The scene's camera may be a copy of a removed camera, or may select a camera by an index that the removal
// changes.
static bool remove_cameras(Config *config, const ModelInstance *instance) {
    return scene_lists_remove_cameras(config, instance->cameras,
                                      instance->model->content->model_cameras.count) &&
           section_mark_dirty(config, get_wildcard_section(config, OBJECT_CAMERA));
}

bool model_instance_remove(Config *config, Section *section) {
    Transaction *transaction = &config->transaction;
    ModelInstance *instance = section->instance;
    return model_instance_play_clips(config, instance, 0, 0) && move_attached_lights(config, section) &&
           (!instance->lights ||
            scene_lists_remove_lights(config, instance->lights, instance->model->content->lights.count)) &&
           (!instance->cameras || remove_cameras(config, instance)) && remove_nodes(config, instance) &&
           transaction_assign(transaction, instance->is_removed, true) &&
           transaction_add_commit_action(transaction, model_instance_destroy, nullptr, instance) &&
           transaction_assign(transaction, section->instance, nullptr);
}
