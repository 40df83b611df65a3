// Fits the frustum of a light's shadow map to the shadow casters and the camera's view.
#pragma once

#include "raster/pass.h"
#include "render/lighting/shadow_kernels.h"
#include "render/lighting/view_state.h"

#include <tinct/lanes/shadow.h>

// The number of texels on each side of a map that are only input to the blur.
constexpr int SHADOW_BORDER_SIZE = SHADOW_BLUR_RADIUS + 2;

typedef struct ShadowScene {
    const FrameState *state;
    const ViewState *view;
    Box receiver_bounds; // in world space; contains `caster_bounds`
    Box caster_bounds;   // in world space; must not be empty
    CasterFilter caster_filter;
    double geometry_version; // changes with the casters
} ShadowScene;

// `half_size` and `texel_size` are measured at distance 1, or at any distance in a parallel projection.
typedef struct ShadowFrustum {
    TinctShadowKind kind;
    Projection projection; // without `half_height`; a cube map's axes are those of world space
    double half_size[2];   // the half extents of the region that the map must cover
    double texel_size;
    double receiver_distance; // the distance of the nearest shadow receiver
} ShadowFrustum;

// The number of texels across the casters of `scene`: fewer for softer shadows, and no more than the frame
// can resolve.
double get_shadow_resolution(const ShadowScene *scene);

ShadowFrustum fit_shadow_frustum(const ShadowScene *scene, int light_index);
