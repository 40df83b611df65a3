// Evaluation of animation clips and world transforms at one time.
#pragma once

#include "scene/scene.h"

// A scene's nodes sorted by depth, so that each level can be evaluated in parallel. A zero-initialized
// hierarchy is empty.
typedef struct Hierarchy {
    TinctIsa isa; // every instruction set produces the same result
    Node **nodes;
    size_t level_count;
    uint32_t level_end_indices[MAX_NESTING_DEPTH];
} Hierarchy;

// The result is valid until the scene's structure_revision changes. Fails on a parent cycle, or on nesting
// deeper than MAX_NESTING_DEPTH.
bool hierarchy_sort(Hierarchy *hierarchy, const Scene *scene, TinctError *error);
void hierarchy_release(Hierarchy *hierarchy);
// Writes every node's is_hidden, has_unframed_ancestry and has_shadowless_ancestry.
void hierarchy_update_visibility(const Hierarchy *hierarchy);

// Applies the playing clips at `time`, in order, so the later of two clips that write one value takes
// precedence.
void scene_animate(Scene *scene, double time, ThreadPool *pool);

// Receives `nodes` after their world transforms are written, on the same worker for cache locality.
typedef void (*PoseVisitor)(void *context, Node *const *nodes, size_t node_count, int worker_index);

// Writes every node's world_from_node at `time`. `visitor` may be nullptr.
void scene_update_world_transforms(const Hierarchy *hierarchy, double time, ThreadPool *pool,
                                   PoseVisitor visitor, void *context);

// Returns whether a clip or a spin makes the scene depend on time.
bool scene_is_animated(const Scene *scene);
// Returns whether a playing clip animates the visibility of a node.
bool scene_has_visibility_tracks(const Scene *scene);

// Returns the name of `node` for error messages.
static inline const char *node_get_label(const Node *node) {
    return node->name ? node->name : "(unnamed)";
}
