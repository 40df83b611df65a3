// The camera of a pass.
#pragma once

#include "base/math.h"

// The view direction is -z in view space.
typedef struct Projection {
    Affine view_from_world;
    bool orthographic;
    double half_height; // of the frustum at distance 1, or at any distance if orthographic
    double near, far;   // clip plane distances; `far` may be infinite in perspective
    // `horizontal_stretch` and `shift` are 0 for a centered frustum with square pixels.
    double horizontal_stretch; // horizontal focal length / vertical focal length - 1
    double shift[2]; // of the principal point from the image's center, right and down, in image heights
} Projection;
