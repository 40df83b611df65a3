// Vertex deformation: morph targets, skinning and deformer plugins, followed by the normals, smooth normals
// and tangents of the deformed surface.
#pragma once

#include "render/scene_item.h"

typedef struct Deformations Deformations;

[[nodiscard]] Deformations *deformations_create(ThreadPool *pool, TinctIsa isa, TinctError *error);
void deformations_destroy(Deformations *deformations);
// Frees the data derived from `mesh`. deformations_link must precede the next deformations_run.
void deformations_release_mesh(Deformations *deformations, const Mesh *mesh);

// Assigns vertex streams to the items of each deformed node, and sets their `is_deformed`. Nodes whose
// deformed vertices are identical share streams. The items of one node must be consecutive.
[[nodiscard]] bool deformations_link(Deformations *deformations, DrawItem *items, size_t item_count,
                                     TinctError *error);

// Fills the vertex streams. The world transforms and the plans must be current.
void deformations_run(Deformations *deformations, const TinctFrame *frame);
// The node with the lowest id for which the last run computed a non-finite position, or nullptr.
const Node *deformations_find_non_finite_node(const Deformations *deformations);

// The transform of the deformed `item` after deformations_run. A skinned mesh follows its joints, not its
// node.
Affine deformation_get_world_from_mesh(const DrawItem *item);

// The node description for plugin stages that run without a camera: view space equals world space.
TinctNodeInfo make_node_info(const TinctMesh *mesh, const Affine *world_from_mesh);
