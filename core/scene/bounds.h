// World-space bounding boxes of posed geometry.
#pragma once

#include "scene/scene.h"

// Computes the exact bounds at `time` of `root` and its descendants, or of the whole scene if `root` is
// nullptr. The bounds include morphing and skinning, and exclude deformer plugins and hidden nodes. `scene`
// remains posed at `time`.
[[nodiscard]] bool scene_compute_bounds(Scene *scene, const Node *root, double time, ThreadPool *pool,
                                        Box *bounds, TinctError *error);

// Returns the position of vertex `vertex_index` of the mesh of `node`, after morphing and skinning. The world
// transforms must be up to date.
Vector node_compute_world_position(const Node *node, size_t vertex_index);
