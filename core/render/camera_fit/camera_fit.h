// Fits the camera parameters that a scene leaves unspecified, with one fit for all frames.
#pragma once

#include "render/camera_fit/bounds_sampler.h"

// Only the fields that the scene's camera and settings require are computed.
typedef struct CameraFit {
    Vector center;       // of the geometry
    Vector eye_offset;   // from the pivot, in view space
    double half_height;  // of an orthographic view
    double ground_level; // the lowest world y of the geometry
} CameraFit;

// Evaluates the scene at arbitrary times, which overwrites the evaluator's FrameState.
[[nodiscard]] bool camera_fit_compute(CameraFit *fit, const Scene *scene, BoundsSampler *sampler,
                                      TinctError *error);

// The camera of `state`, with its position, target and height set from `fit`.
Camera camera_fit_get_camera(const CameraFit *fit, const FrameState *state);
Projection camera_fit_get_projection(const CameraFit *fit, const FrameState *state);
// The perspective frustum of `camera`, from the field of view or the intrinsics, without a transform.
Projection camera_compute_frustum(const Camera *camera, const RenderSettings *settings);

static inline bool has_explicit_position(const Camera *camera) {
    return camera->has_position || camera->node;
}
