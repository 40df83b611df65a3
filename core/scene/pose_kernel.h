// The inner loop of scene_update_world_transforms.
#pragma once

#include "base/cpu.h"
#include "scene/scene.h"

// Writes world_from_node of `nodes`, whose parents' world transforms must be up to date.
typedef void PoseKernel(Node *const *nodes, size_t node_count, double time);
ISA_DECLARE(PoseKernel, compute_world_transforms);
