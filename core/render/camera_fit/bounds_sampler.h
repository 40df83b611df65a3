// Measures the support function of a scene's geometry over all of its frames.
//
// Every frame's vertices are measured, up to a fixed work budget. Each remaining frame is measured only if
// one of its node transforms or morph weights is outside the range of the measured frames.
#pragma once

#include "render/camera_fit/support_function.h"
#include "render/scene_evaluator.h"

typedef struct BoundsSampler BoundsSampler;

// `is_cancelled` may be nullptr.
[[nodiscard]] BoundsSampler *bounds_sampler_create(const Scene *scene, SceneEvaluator *evaluator,
                                                   ThreadPool *pool, TinctIsa isa,
                                                   const atomic_bool *is_cancelled, TinctError *error);
void bounds_sampler_destroy(BoundsSampler *sampler);

// Must be called before the measurements of each fit. Evaluates frame 0, selects the framed items, and
// returns the evaluator's state or nullptr.
[[nodiscard]] const FrameState *bounds_sampler_begin(BoundsSampler *sampler, TinctError *error);
// Whether the geometry or the camera keys of other frames may differ from frame 0.
bool bounds_sampler_has_motion(const BoundsSampler *sampler);

typedef struct SupportDirections {
    int direction_count;
    Vector directions[MAX_DIRECTION_COUNT];
    bool is_revolved; // see SupportQuery
    bool samples_all_frames;
    // Returns the rigid transform into the space of `directions`. Called after each frame's evaluation.
    Affine (*compute_space_from_world)(const void *context, double time);
    const void *context;

    double extents[MAX_DIRECTION_COUNT]; // the result: each direction's maximum dot product with a vertex
} SupportDirections;

[[nodiscard]] bool bounds_sampler_measure(BoundsSampler *sampler, SupportDirections *support,
                                          TinctError *error);

// Emits one warning if the measurements omit distant outliers.
[[nodiscard]] bool bounds_sampler_report_outliers(BoundsSampler *sampler, TinctError *error);

// Emits one warning if plugins move vertices and frames exceed the work budget, since node transforms and
// morph weights do not indicate such motion.
[[nodiscard]] bool bounds_sampler_report_skipped_frames(BoundsSampler *sampler, TinctError *error);
