// The passes that produce the inputs of shading: the environment map, occlusion, the view, and shadows.
#include "render/passes/render_pass.h"

// ---- Environment prefilter ----

static bool is_environment_sampled(const RenderContext *context, const FrameRequest *request) {
    const bool runs_fragment_shaders =
        request->outputs != RESOURCE_BIT(DEPTH) || context->state->has_programmable_coverage;
    const FrameState *state = context->state;
    return (state->needs_environment || state->environment.image || state->settings.shows_environment) &&
           runs_fragment_shaders;
}

// Releasing the image invalidates the cache, so its address identifies its pixels.
static Hash compute_environment_key(const RenderContext *context, const FrameRequest *) {
    const uintptr_t address = (uintptr_t)context->state->environment.image;
    return hash_bytes(&address, sizeof address);
}

static bool execute_environment_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    environment_destroy(context->image_map);
    context->image_map = nullptr;
    const Image *image = context->environment_image = context->state->environment.image;
    EnvironmentMap **map = image ? &context->image_map : context->studio_map;
    if (!*map)
        *map = environment_create(image, context->device.pool, context->device.isa, error);
    return *map != nullptr;
}

const RenderPass ENVIRONMENT_PASS = {.name = "environment",
                                     .reads = RESOURCE_BIT(GEOMETRY),
                                     .writes = RESOURCE_ENVIRONMENT,
                                     .is_enabled = is_environment_sampled,
                                     .compute_cache_key = compute_environment_key,
                                     .execute = execute_environment_pass};

// ---- Ambient occlusion ----

static bool is_occlusion_sampled(const RenderContext *context, const FrameRequest *request) {
    return context->state->frame.has_occlusion && request->outputs != RESOURCE_BIT(DEPTH) &&
           box_get_radius(&context->state->framed_bounds) > 0;
}

static Hash compute_occlusion_key(const RenderContext *context, const FrameRequest *) {
    return HASH_NUMBERS(get_resource_version(context, RESOURCE_GEOMETRY),
                        compute_opacity_checksum(context->state));
}

static bool execute_occlusion_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    return occlusion_volume_update(&context->occlusion, &context->device, context->state,
                                   context->asset_release_count, error);
}

const RenderPass OCCLUSION_PASS = {.name = "occlusion",
                                   .reads = RESOURCE_BIT(GEOMETRY),
                                   .writes = RESOURCE_OCCLUSION,
                                   .is_enabled = is_occlusion_sampled,
                                   .compute_cache_key = compute_occlusion_key,
                                   .execute = execute_occlusion_pass};

// ---- View ----

static Hash compute_view_key(const RenderContext *context, const FrameRequest *request) {
    Hash key = HASH_NUMBERS(get_resource_version(context, RESOURCE_GEOMETRY),
                            context->state->camera.is_turntable ? request->time : 0,
                            is_resource_available(request, RESOURCE_ENVIRONMENT)
                                ? get_resource_version(context, RESOURCE_ENVIRONMENT)
                                : 0,
                            is_resource_available(request, RESOURCE_OCCLUSION)
                                ? get_resource_version(context, RESOURCE_OCCLUSION)
                                : 0);
    hash_append(&key, &request->override_key, sizeof request->override_key);
    return key;
}

static bool execute_view_pass(RenderContext *context, FrameRequest *request, TinctError *) {
    const FrameState *state = context->state;
    const Projection projection = camera_fit_get_projection(&context->camera_fit, state);
    const EnvironmentMap *map = state->environment.image ? context->image_map : *context->studio_map;
    view_state_update(&context->view, state, &projection,
                      is_resource_available(request, RESOURCE_ENVIRONMENT) ? map : nullptr,
                      is_resource_available(request, RESOURCE_OCCLUSION) ? &context->occlusion : nullptr);
    context->catcher_plane = fit_catcher_plane(state, &context->view, context->camera_fit.ground_level);
    return true;
}

const RenderPass VIEW_PASS = {.name = "view",
                              .reads = RESOURCE_BIT(CAMERA_FIT) | RESOURCE_BIT(GEOMETRY) |
                                       RESOURCE_BIT(ENVIRONMENT) | RESOURCE_BIT(OCCLUSION),
                              .writes = RESOURCE_VIEW,
                              .compute_cache_key = compute_view_key,
                              .execute = execute_view_pass};

// ---- Background ----

static bool is_environment_visible(const RenderContext *context, const FrameRequest *) {
    return context->state->settings.shows_environment;
}

static bool execute_background_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    return background_update(&context->background, context->state, &context->view, context->device.isa,
                             error);
}

const RenderPass BACKGROUND_PASS = {.name = "background",
                                    .reads = RESOURCE_BIT(ENVIRONMENT) | RESOURCE_BIT(VIEW),
                                    .writes = RESOURCE_BACKGROUND,
                                    .is_enabled = is_environment_visible,
                                    .execute = execute_background_pass};

// ---- Shadow maps ----

static ShadowScene make_shadow_scene(const RenderContext *context) {
    return (ShadowScene){context->state, &context->view,
                         compute_receiver_bounds(context->state, &context->catcher_plane),
                         .caster_bounds = context->state->bounds,
                         .geometry_version = get_resource_version(context, RESOURCE_GEOMETRY)};
}

// The depth of the shadow casters depends on `resource` only through plugin code.
static double get_caster_input_version(const RenderContext *context, Resource resource) {
    return context->state->has_programmable_coverage ? get_resource_version(context, resource) : 0;
}

static bool has_shadow_casters(const RenderContext *context, const FrameRequest *) {
    return context->state->frame.shadows && box_get_radius(&context->state->bounds) > 0;
}

// The maps are fitted to the view, whose version depends on the geometry and the lights.
static Hash compute_shadow_maps_key(const RenderContext *context, const FrameRequest *) {
    return HASH_NUMBERS(get_resource_version(context, RESOURCE_VIEW),
                        get_caster_input_version(context, RESOURCE_ANIMATION));
}

static bool execute_shadow_maps_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    const ShadowScene scene = make_shadow_scene(context);
    return shadow_maps_render(&context->shadow_maps, &context->device, &scene, error);
}

const RenderPass SHADOW_MAPS_PASS = {.name = "shadow_maps",
                                     .reads = RESOURCE_BIT(GEOMETRY) | RESOURCE_BIT(VIEW),
                                     .writes = RESOURCE_SHADOW_MAPS,
                                     .is_enabled = has_shadow_casters,
                                     .compute_cache_key = compute_shadow_maps_key,
                                     .execute = execute_shadow_maps_pass};

// ---- Shadow catcher ----

static bool is_catcher_visible(const RenderContext *context, const FrameRequest *) {
    return context->catcher_plane.is_visible;
}

// The key hashes the values of `catcher_plane`, so that all frames of a turntable reuse the heights of a
// static model.
static Hash compute_occluder_heights_key(const RenderContext *context, const FrameRequest *) {
    const CatcherPlane *plane = &context->catcher_plane;
    return HASH_NUMBERS(get_resource_version(context, RESOURCE_GEOMETRY), plane->center.x, plane->center.y,
                        plane->center.z, plane->half_size, plane->scene_height,
                        context->state->settings.width, context->state->settings.height,
                        get_caster_input_version(context, RESOURCE_ANIMATION),
                        get_caster_input_version(context, RESOURCE_VIEW));
}

static bool execute_occluder_heights_pass(RenderContext *context, FrameRequest *, TinctError *error) {
    const ShadowScene scene = make_shadow_scene(context);
    return render_occluder_heights(&context->device, &scene, &context->catcher_plane,
                                   &context->occluder_heights, error);
}

const RenderPass OCCLUDER_HEIGHTS_PASS = {.name = "occluder_heights",
                                          .reads = RESOURCE_BIT(GEOMETRY) | RESOURCE_BIT(VIEW),
                                          .writes = RESOURCE_OCCLUDER_HEIGHTS,
                                          .is_enabled = is_catcher_visible,
                                          .compute_cache_key = compute_occluder_heights_key,
                                          .execute = execute_occluder_heights_pass};

static Hash compute_shadow_catcher_key(const RenderContext *context, const FrameRequest *) {
    return HASH_NUMBERS(get_resource_version(context, RESOURCE_VIEW),
                        get_resource_version(context, RESOURCE_SHADOW_MAPS),
                        get_resource_version(context, RESOURCE_OCCLUDER_HEIGHTS));
}

static bool execute_shadow_catcher_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    if (!context->shadow_catcher)
        context->shadow_catcher = shadow_catcher_create(context->device.isa, error);
    const CatcherInputs inputs = {
        context->state,          &context->view.projection, get_shading_view(context, request),
        &context->catcher_plane, context->occluder_heights, context->view.indirect_irradiance};
    return context->shadow_catcher &&
           shadow_catcher_update(context->shadow_catcher, &context->device, &inputs, error);
}

const RenderPass SHADOW_CATCHER_PASS = {.name = "shadow_catcher",
                                        .reads = RESOURCE_BIT(VIEW) | RESOURCE_BIT(SHADOW_MAPS) |
                                                 RESOURCE_BIT(OCCLUDER_HEIGHTS),
                                        .writes = RESOURCE_SHADOW_CATCHER,
                                        .is_enabled = is_catcher_visible,
                                        .compute_cache_key = compute_shadow_catcher_key,
                                        .execute = execute_shadow_catcher_pass};
