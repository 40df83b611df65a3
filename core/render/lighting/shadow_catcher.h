// The shadow catcher: a ground plane that shows only shadows. Each light's shadow softens with the distance
// from its occluder, and a contact shadow darkens the ground near the model.
#pragma once

#include "render/lighting/shadow_maps.h"

// A horizontal square in world space.
typedef struct CatcherPlane {
    bool is_visible; // if false, the other fields are zero
    Vector center;
    double half_size;
    double scene_height; // from the plane to the top of the scene's bounds
} CatcherPlane;

// The plane at height `ground_level`. The plane is not visible from below, nor if the scene has no ground or
// no extent.
CatcherPlane fit_catcher_plane(const FrameState *state, const ViewState *view, double ground_level);
// The bounds of the scene together with `plane`.
Box compute_receiver_bounds(const FrameState *state, const CatcherPlane *plane);

// Renders into `heights` the height of the lowest surface above each texel of `plane`.
[[nodiscard]] bool render_occluder_heights(RenderDevice *device, const ShadowScene *scene,
                                           const CatcherPlane *plane, Attachment *heights, TinctError *error);

typedef struct ShadowCatcher ShadowCatcher;

[[nodiscard]] ShadowCatcher *shadow_catcher_create(TinctIsa isa, TinctError *error);
void shadow_catcher_destroy(ShadowCatcher *catcher);

typedef struct CatcherInputs {
    const FrameState *state;
    const Projection *projection;
    const TinctView *view; // `view->lights` have shadow maps, if shadows are enabled
    const CatcherPlane *plane;
    Attachment occluder_heights;
    float indirect_irradiance; // see ViewState
} CatcherInputs;

[[nodiscard]] bool shadow_catcher_update(ShadowCatcher *catcher, RenderDevice *device,
                                         const CatcherInputs *inputs, TinctError *error);
// The draw item as of the last update, or nullptr if the item is fully transparent.
const DrawItem *shadow_catcher_get_item(const ShadowCatcher *catcher);
// Returns the shadow of `catcher` as a background layer, for a pass with the plugin view `view`.
// shadow_catcher_get_item must not return nullptr for `catcher`.
BackgroundShadow shadow_catcher_get_background_shadow(const ShadowCatcher *catcher, const TinctView *view);
