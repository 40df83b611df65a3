// The space of a whole model, from the rest pose of all its meshes. Animation and the transforms of a scene's
// nodes do not affect model space. A mesh node is a node that draws a mesh.
#pragma once

#include "scene/scene.h"

// File space is the space of the model's root node, which precedes the conversion of the up axis.
typedef struct ModelSpace {
    Box bounds;    // in file space
    double radius; // from the center of `bounds`
    uint32_t mesh_node_count;
    Affine model_from_file; // rotates the up axis to y, and maps the bounding sphere to the unit sphere
    // The anchor is the lowest common ancestor of the mesh nodes, and of the joints of skinned mesh nodes. In
    // a posed model, file space moves with the anchor.
    Affine anchor_from_file;
} ModelSpace;

// A ModelTransform references no node, so copies of a model's node can share the same ModelTransform.
struct ModelTransform {
    const ModelSpace *space;
    Affine file_from_node;
    uint32_t mesh_node_index;
    uint32_t anchor_distance; // the number of parent links from the node, or its first joint, to the anchor
};

// Sets `model_transform` in the mesh nodes from `root` to the end of the scene, which must all descend from
// `root`, be in the rest pose, and have no Euler rotation.
[[nodiscard]] bool model_space_assign(Scene *scene, const Node *root, TinctError *error);

// Returns model_from_node for `node`. A mesh that was not imported with its node is treated as a single-node
// model.
Affine model_space_get_transform(const Node *node);

// Returns nullptr unless `node` is one of several mesh nodes of a model, and its rest transform is
// invertible.
const Node *model_space_find_anchor(const Node *node);
