// Builds the draw items of a scene, and updates their shader programs and vertex streams.
#pragma once

#include "render/deform/deformations.h"
#include "render/deform/model_cache.h"
#include "render/frame_state.h"

typedef struct MaterialUse MaterialUse;
typedef struct RestPoseMesh RestPoseMesh;

// Initialize `material_cache`, `deformations` and `pool`, which the builder does not own, and zero the other
// fields.
typedef struct DrawListBuilder {
    MaterialCache *material_cache;
    Deformations *deformations;
    ThreadPool *pool;

    ARRAY(RestPoseMesh *) meshes; // by mesh index; nullptr until the mesh is drawn
    ModelCache model_cache;
    ARRAY(MaterialUse) material_uses;
    uint32_t *material_use_indices; // by 2 * material index + has_translucent_colors: the index in
                                    // `material_uses`, plus 1
    DrawItem *items;
    size_t item_capacity;
    unsigned structure_revision; // of `items`
    uint32_t *item_ends;         // the items of the node with id n are [item_ends[n - 1], item_ends[n])
    ARRAY(Node *) deformed_nodes;
    Arena uniform_arena; // of the items' ItemUniforms
    bool is_linked;
} DrawListBuilder;

void draw_list_release(DrawListBuilder *builder);
// Frees the data derived from `mesh`. draw_list_build must precede the next draw_list_update.
void draw_list_release_mesh(DrawListBuilder *builder, const Mesh *mesh);

// Creates one item for each non-empty submesh of each node of `scene`. Must be called whenever the scene's
// structure changes.
[[nodiscard]] bool draw_list_build(DrawListBuilder *builder, const Scene *scene, FrameState *state,
                                   TinctError *error);

// Plans the materials for `state->frame`, and relinks the items if a plan has new requirements.
[[nodiscard]] bool draw_list_update(DrawListBuilder *builder, const Scene *scene, FrameState *state,
                                    TinctError *error);
