// The passes that read the scene, and produce the CameraFit and the FrameState.
#include "render/passes/render_pass.h"

// Edits of node transforms and material parameters are excluded from the key, so that a fitted camera is
// constant while a program moves nodes.
static Hash compute_camera_fit_key(const RenderContext *context, const FrameRequest *) {
    return HASH_NUMBERS(context->scene->view_revision, context->scene->structure_revision);
}

static bool execute_camera_fit_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    return camera_fit_compute(&context->camera_fit, context->scene, context->bounds_sampler, error);
}

const RenderPass CAMERA_FIT_PASS = {.name = "camera_fit",
                                    .writes = RESOURCE_CAMERA_FIT,
                                    .compute_cache_key = compute_camera_fit_key,
                                    .execute = execute_camera_fit_pass};

// Any plugin's plan may depend on the time.
static Hash compute_animation_key(const RenderContext *context, const FrameRequest *request) {
    return HASH_NUMBERS(get_scene_version(context), request->time);
}

static bool execute_animation_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    return scene_evaluate_animation(context->evaluator, request->time, error);
}

const RenderPass ANIMATION_PASS = {.name = "animation",
                                   .reads = RESOURCE_BIT(TEXTURES) | RESOURCE_BIT(CAMERA_FIT),
                                   .writes = RESOURCE_ANIMATION,
                                   .compute_cache_key = compute_animation_key,
                                   .execute = execute_animation_pass};

static Hash compute_geometry_key(const RenderContext *context, const FrameRequest *) {
    const FrameState *state = context->state;
    return HASH_NUMBERS(get_scene_version(context), state->binding_revision,
                        has_static_geometry(state) ? 0 : get_resource_version(context, RESOURCE_ANIMATION));
}

static bool execute_geometry_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    return scene_evaluate_geometry(context->evaluator, error);
}

const RenderPass GEOMETRY_PASS = {.name = "geometry",
                                  .reads = RESOURCE_BIT(ANIMATION),
                                  .writes = RESOURCE_GEOMETRY,
                                  .compute_cache_key = compute_geometry_key,
                                  .execute = execute_geometry_pass};
