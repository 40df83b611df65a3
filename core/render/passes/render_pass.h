// A frame is a fixed list of passes. A pass runs only if a requested output depends on it, it is enabled, and
// its cache key differs from that of its previous execution.
#pragma once

#include "base/hash.h"
#include "render/camera_fit/camera_fit.h"
#include "render/effects/post_processor.h"
#include "render/lighting/background.h"
#include "render/lighting/shadow_catcher.h"
#include "render/refraction/scene_color.h"
#include "render/renderer.h"

#include <tinct/frame.h>

// Each resource is written by exactly one pass. The order is that of execution.
typedef enum Resource {
    RESOURCE_TEXTURES, // the resident texels of virtual textures
    RESOURCE_CAMERA_FIT,
    RESOURCE_ANIMATION, // the FrameState's settings, draw items and material plans
    RESOURCE_GEOMETRY,  // the FrameState's transforms, vertices, bounds, camera and lights
    RESOURCE_ENVIRONMENT,
    RESOURCE_OCCLUSION,
    RESOURCE_VIEW,
    RESOURCE_BACKGROUND,
    RESOURCE_SHADOW_MAPS,
    RESOURCE_OCCLUDER_HEIGHTS,
    RESOURCE_SHADOW_CATCHER,
    RESOURCE_EFFECT_PLANS,
    RESOURCE_DEPTH, // the requested depth, node ID and normal attachments, unless the color pass writes them
    RESOURCE_SCENE_COLOR,
    RESOURCE_COLOR,        // the color attachment, or else the HDR frame
    RESOURCE_POST_PROCESS, // the color and linear color attachments, from the HDR frame
    RESOURCE_COVERAGE,
    RESOURCE_COUNT,
} Resource;

typedef uint32_t ResourceSet;
#define RESOURCE_BIT(name) (1U << RESOURCE_##name)

typedef struct PassCache {
    Hash key;
    bool is_valid;
    // Incremented before each execution. A key that includes `version` is invalidated by that execution.
    uint64_t version;
} PassCache;

// The state that persists across frames.
typedef struct RenderContext {
    const Scene *scene; // for revisions, diagnostics and the camera fit; other passes read `state`
    RenderDevice device;
    SceneEvaluator *evaluator;
    BoundsSampler *bounds_sampler;
    uint64_t asset_release_count; // the number of images, meshes and materials released
    PassCache caches[RESOURCE_COUNT];

    // The resources.
    CameraFit camera_fit;
    const FrameState *state;
    EnvironmentMap **studio_map; // shared by the scenes of an engine
    EnvironmentMap *image_map;   // prefiltered from `environment_image`
    const Image *environment_image;
    OcclusionVolume occlusion;
    ViewState view;
    Background background;
    CatcherPlane catcher_plane;
    ShadowMaps shadow_maps;
    Attachment occluder_heights;
    ShadowCatcher *shadow_catcher; // created on first use
    EffectChain effects;
    PostProcessor post_processor;
    SceneColor scene_color;
    bool has_reported_empty_scene;
} RenderContext;

// One traversal of the pass list.
typedef struct FrameRequest {
    double time;
    ResourceSet outputs;
    FrameTargets targets;
    ResourceSet excluded_resources; // resources whose passes and statistics belong to another traversal
    Hash override_key;              // hashes the camera and settings that override the scene's

    // Results.
    ResourceSet available_resources; // the resources whose passes were executed or cached
    RasterResult raster_result;
    TinctPassStats stats[RESOURCE_COUNT];
} FrameRequest;

typedef struct RenderPass {
    const char *name;
    ResourceSet reads;
    Resource writes;
    // nullptr if the pass is always enabled. The readers of a disabled pass's resource run without that
    // resource.
    bool (*is_enabled)(const RenderContext *context, const FrameRequest *request);
    // Hashes every input of `execute`. nullptr if the result cannot be cached.
    Hash (*compute_cache_key)(const RenderContext *context, const FrameRequest *request);
    bool (*execute)(RenderContext *context, FrameRequest *request, TinctError *error);
} RenderPass;

extern const RenderPass TEXTURES_PASS, CAMERA_FIT_PASS, ANIMATION_PASS, GEOMETRY_PASS, ENVIRONMENT_PASS,
    OCCLUSION_PASS, VIEW_PASS, BACKGROUND_PASS, SHADOW_MAPS_PASS, OCCLUDER_HEIGHTS_PASS, SHADOW_CATCHER_PASS,
    EFFECT_PLANS_PASS, DEPTH_PASS, SCENE_COLOR_PASS, COLOR_PASS, POST_PROCESS_PASS, COVERAGE_PASS;

// Frees the device, and the resources of `context` that follow RESOURCE_VIEW.
void render_context_release_view_resources(RenderContext *context);

const RenderPass *pass_list_get_pass(size_t index);
// Produces `request->outputs`, which are valid unless has_texture_requests is then true.
[[nodiscard]] bool pass_list_execute(RenderContext *context, FrameRequest *request, TinctError *error);

// The raster pass that COLOR_PASS executes. `request` must have produced the resources that COLOR_PASS reads.
RasterPass make_color_raster_pass(const RenderContext *context, const FrameRequest *request);

// Whether the color pass of `request` drew no primitive.
bool is_empty_frame(const RenderContext *context, const FrameRequest *request);

// Hashes a list of numbers. Counters below 2^53 convert exactly.
#define HASH_NUMBERS(...) hash_bytes((const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}))

static inline bool is_resource_available(const FrameRequest *request, Resource resource) {
    return request->available_resources >> resource & 1;
}

static inline bool has_texture_requests(const RenderContext *context) {
    return *context->state->has_texture_requests;
}

// Whether the color pass writes images of the HDR frame.
static inline bool needs_hdr_frame(const FrameRequest *request) {
    return request->targets.linear_color.data || is_resource_available(request, RESOURCE_EFFECT_PLANS);
}

static inline double get_resource_version(const RenderContext *context, Resource resource) {
    return (double)context->caches[resource].version;
}

// Increases with every edit of the scene, and whenever the camera fit overwrites the FrameState.
static inline double get_scene_version(const RenderContext *context) {
    return (double)(get_edit_count(context->scene) + context->asset_release_count +
                    context->caches[RESOURCE_CAMERA_FIT].version);
}

// The view for shading: its lights have their shadow maps, if `request` has produced them.
static inline const TinctView *get_shading_view(const RenderContext *context, const FrameRequest *request) {
    return is_resource_available(request, RESOURCE_SHADOW_MAPS) ? &context->shadow_maps.plugin_view
                                                                : &context->view.plugin_view;
}
