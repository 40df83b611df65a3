// The scene state evaluated at one time. Render passes read the FrameState, never the mutable scene.
#pragma once

#include "render/scene_item.h"

// The shadow catcher and the environment background.
constexpr size_t MAX_BACKDROP_COUNT = 2;

typedef struct LightInstance {
    Light light;
    Affine world_from_node; // of `light.node`, unless that is nullptr
} LightInstance;

typedef struct FrameState {
    TinctFrame frame;
    RenderSettings settings;
    EffectList effects;
    Environment environment;
    Camera camera;
    Affine world_from_camera_node; // of `camera.node`, unless that is nullptr
    LightInstance lights[MAX_LIGHTS];
    int light_count;
    bool has_custom_lights; // at least one light is not imported, which disables the default lighting

    // The same items in the same order until the scene's structure or a node's visibility changes.
    // MAX_BACKDROP_COUNT unused elements follow the last item, so that a pass can append backdrops without
    // copying the list.
    DrawItem *items;
    size_t item_count;
    unsigned binding_revision; // incremented whenever the items' programs or vertex streams are reassigned
    Box bounds; // conservative world-space bounds of the items and their layers, excluding outliers and
                // collapsed items
    Box framed_bounds; // the bounds of the items that the camera is fitted to

    bool needs_environment;
    bool needs_scene_color, needs_scene_blur;
    bool is_animated;        // a clip or a spin changes the scene with time
    bool has_vertex_plugins; // a plugin moves vertices, possibly as a function of time
    // At least one plan does not describe one opaque, shadow-casting layer. Plugins then run in the depth and
    // shadow passes, whose results may depend on the time and the view.
    bool has_programmable_coverage;
    // Set when a shader samples a texel that is not resident. The frame is then invalid, and must be rendered
    // again.
    const atomic_bool *has_texture_requests;
} FrameState;

// Whether the vertices, the camera keys and the lights of `state` are independent of time.
static inline bool has_static_geometry(const FrameState *state) {
    return !state->is_animated && !state->has_vertex_plugins;
}
