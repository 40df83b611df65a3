// The plugin representation of a view: the projection, the lights in view space and the oriented environment
// map.
#pragma once

#include "render/frame_state.h"
#include "render/lighting/environment.h"
#include "render/lighting/occlusion.h"

#include <tinct/lanes/environment.h>

// The scene's lights, followed by the lights that approximate the studio or the environment map.
constexpr int MAX_VIEW_LIGHTS = MAX_LIGHTS + ENVIRONMENT_LIGHT_COUNT;

// A light in world space. Unless the light follows the camera, these values are exactly equal in all views.
typedef struct LightPose {
    Vector position, direction;
} LightPose;

// Self-referential: a ViewState must not be copied.
typedef struct ViewState {
    Projection projection;
    TinctView plugin_view; // `plugin_view.lights` have no shadow maps
    TinctLight lights[MAX_VIEW_LIGHTS];
    LightPose light_poses[MAX_VIEW_LIGHTS];
    bool has_key_shadow;       // the first light after the scene's lights casts a shadow
    float indirect_irradiance; // the irradiance from the studio's walls, which no light represents
    TinctOcclusion occlusion;
    TinctEnvironment environment;
} ViewState;

// `environment_map` is nullptr if no shader samples the environment, and `occlusion` is nullptr if ambient
// occlusion is off.
void view_state_update(ViewState *view, const FrameState *state, const Projection *projection,
                       const EnvironmentMap *environment_map, const OcclusionVolume *occlusion);
