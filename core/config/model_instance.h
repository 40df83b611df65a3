// The copy of a model's nodes, lights, cameras and clips below the node that names the model.
#pragma once

#include "config/document.h"

typedef struct ModelInstance {
    Model *model;
    Node *owner;
    Node **nodes;                  // in the model's order
    Material **material_overrides; // by Material.model_index; nullptr until the first override
    Light *lights;
    Camera *cameras;
    // The playing copies of `clip_count` clips, starting with the model's clip `first_clip_index`.
    Clip **clips;
    size_t first_clip_index, clip_count;
    ARRAY(void *) allocations;
    bool is_removed; // by the current edit
    struct ModelInstance *previous, *next;
} ModelInstance;

// Instantiates `model` below the node of `section`, which must have no instance.
[[nodiscard]] bool model_instance_create(Config *config, Section *section, Model *model);
// Removes the instance of `section`. Nodes and lights that were attached to the instance's nodes are
// reparented to the instance's owner.
[[nodiscard]] bool model_instance_remove(Config *config, Section *section);
// A TransactionAction that frees `instance` without changing the scene.
void model_instance_destroy(void *, void *instance);

// Plays `clip_count` of the model's clips, starting with `first_clip_index`, and stops all other clips.
[[nodiscard]] bool model_instance_play_clips(Config *config, ModelInstance *instance, size_t first_clip_index,
                                             size_t clip_count);
// Sets `speed` and `is_looping` in the clips of `instance` that are playing.
[[nodiscard]] bool model_instance_set_playback(Config *config, const ModelInstance *instance, double speed,
                                               bool is_looping);

// Assigns the owner's material to the nodes of `instance`, or their imported materials if the owner has no
// material.
[[nodiscard]] bool model_instance_update_materials(Config *config, const ModelInstance *instance);
// Draws `material` instead of the model's material that was imported as `imported_material`.
[[nodiscard]] bool model_instance_override_material(Config *config, ModelInstance *instance,
                                                    const Material *imported_material, Material *material);

// Returns the number of clips in the instance's model. `instance` may be nullptr.
static inline size_t model_instance_get_clip_count(const ModelInstance *instance) {
    return instance ? instance->model->content->clips.count : 0;
}
