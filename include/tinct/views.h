// Calibrated cameras, and rendering several views of a scene in one call.
#ifndef TINCT_VIEWS_H
#define TINCT_VIEWS_H

#include "tinct.h"

#ifdef __cplusplus
extern "C" {
#endif

// A pinhole camera matrix in pixels, in OpenCV's convention: x is to the right, y is down, and the center of
// the top left pixel is (0, 0).
typedef struct TinctIntrinsics {
    double fx, fy; // focal lengths
    double cx, cy; // principal point
} TinctIntrinsics;

// Sets the camera keys fx, fy, cx and cy from `intrinsics`, and selects perspective projection. The keys
// replace the field of view until the next tinct_camera_set.
TINCT_EXPORT bool tinct_camera_set_intrinsics(TinctScene *scene, const TinctIntrinsics *intrinsics,
                                              TinctError *error);

// Each numeric field is the key of that name in [render] or [camera].
typedef struct TinctFitOptions {
    int width, height;
    double up[3];
    double azimuth, elevation, fov, margin;
    bool is_orthographic;
} TinctFitOptions;

// Computes a `camera` that frames `scene` in its current state. The scene's own camera is unchanged.
TINCT_EXPORT bool tinct_camera_fit(TinctScene *scene, double time, const TinctFitOptions *options,
                                   TinctCamera *camera, TinctError *error);

typedef struct TinctViewCamera {
    TinctCamera camera;
    TinctIntrinsics intrinsics; // replaces camera.fov, unless fx is 0
    double near, far;           // clip plane distances; 0 disables that plane
} TinctViewCamera;

typedef struct TinctViewBatch {
    const TinctViewCamera *cameras; // NULL: the scene's camera, in one view of the scene's size
    size_t view_count;
    int width, height, samples; // a nonzero value replaces the scene's setting for this call
} TinctViewBatch;

// As tinct_render_outputs, for each view of `batch`. In each of `outputs` the views are stacked vertically:
// view i starts at row i * height. `scene` is evaluated once, and small views are rendered in parallel. A
// view's pixels do not depend on the other views, and an empty view is not reported. Statistics are those of
// the evaluation and the last view.
TINCT_EXPORT bool tinct_render_views(TinctScene *scene, double time, const TinctViewBatch *batch,
                                     const TinctRenderOutput *outputs, size_t output_count,
                                     TinctError *error);

#ifdef __cplusplus
}
#endif

#endif
