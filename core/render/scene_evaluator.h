// Evaluates a scene at one time into a FrameState: animation, material plans, transforms and deformation.
#pragma once

#include "render/frame_state.h"

typedef struct SceneEvaluator SceneEvaluator;

[[nodiscard]] SceneEvaluator *scene_evaluator_create(Scene *scene, PluginRegistry *registry, ThreadPool *pool,
                                                     TinctIsa isa, TinctError *error);
void scene_evaluator_destroy(SceneEvaluator *evaluator);

// Each release function frees the data that the evaluator and its material cache derived from an asset, and
// invalidates the FrameState.
void scene_evaluator_release_image(SceneEvaluator *evaluator, const Image *image);
void scene_evaluator_release_mesh(SceneEvaluator *evaluator, const Mesh *mesh);
void scene_evaluator_release_material(SceneEvaluator *evaluator, const Material *material);

// The FrameState that evaluation overwrites. The address is constant. Evaluation performs no allocation while
// the scene's structure and materials are unchanged.
const FrameState *scene_evaluator_get_state(const SceneEvaluator *evaluator);

// The cache of the plugin instances of the scene's materials and effects.
MaterialCache *scene_evaluator_get_material_cache(const SceneEvaluator *evaluator);

// Step 1: applies the clips at `time`, and plans the materials.
[[nodiscard]] bool scene_evaluate_animation(SceneEvaluator *evaluator, double time, TinctError *error);
// Step 2: computes the world transforms, the deformed vertices, the bounds, the camera and the lights.
[[nodiscard]] bool scene_evaluate_geometry(SceneEvaluator *evaluator, TinctError *error);
// Runs steps 1 and 2. Returns nullptr on failure.
[[nodiscard]] const FrameState *scene_evaluate(SceneEvaluator *evaluator, double time, TinctError *error);

// Updates only the scene's nodes and the state's camera and lights, at a cost that is independent of the
// vertex count. An evaluation must have succeeded since the scene was last edited.
void scene_evaluate_nodes(SceneEvaluator *evaluator, double time);

// Increases with every edit of `scene`.
static inline uint64_t get_edit_count(const Scene *scene) {
    return (uint64_t)scene->revision + scene->structure_revision + scene->view_revision;
}
