// A camera as a rotation about a pivot, and the offset of the eye from the pivot in view space.
#pragma once

#include "render/camera_fit/camera_fit.h"

// An orthographic frustum extends this many bounding radii on each side of the scene's center, which includes
// the shadow catcher.
constexpr double ORTHOGRAPHIC_DEPTH_IN_RADII = 8;

typedef struct OrbitTransform {
    Affine rotation; // from world directions to view directions
    Vector pivot, eye_offset;
} OrbitTransform;

// The camera of `state`. compute_base_orbit omits the turntable's rotation; compute_orbit includes the
// rotation at `time`.
OrbitTransform compute_base_orbit(const CameraFit *fit, const FrameState *state);
OrbitTransform compute_orbit(const CameraFit *fit, const FrameState *state, double time);
// The world-space point at the view-space `offset` from the pivot.
Vector orbit_get_point(const OrbitTransform *orbit, Vector offset);

// The view rotation at azimuth 0 and elevation 0: from +z, or from -y if z is up.
Affine compute_front_rotation(const Camera *camera);

static inline Vector get_up_axis(const Camera *camera) {
    return vector_compute_length(camera->up) > 0 ? vector_normalize(camera->up) : (Vector){0, 1, 0};
}

// Translates `pivot` to the origin, then applies `rotation`.
static inline Affine rotate_about_pivot(const Affine *rotation, Vector pivot) {
    return affine_pretranslate(rotation, vector_scale(pivot, -1));
}
