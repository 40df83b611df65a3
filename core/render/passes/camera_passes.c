// The passes that rasterize the camera's view into the caller's attachments. These passes are never cached.
#include "render/passes/render_pass.h"
#include "render/primitive_size.h"

static RasterPass make_raster_pass(const RenderContext *context, const FrameRequest *request,
                                   RasterPassKind kind) {
    const FrameState *state = context->state;
    const RenderSettings *settings = &state->settings;
    return (RasterPass){.kind = kind,
                        .draw_list = {state->items, state->item_count},
                        .frame = &state->frame,
                        .view = get_shading_view(context, request),
                        .projection = context->view.projection,
                        .width = settings->width,
                        .height = settings->height,
                        .samples = settings->sample_count,
                        .supersample = settings->supersample_factor,
                        .primitive_sizes = compute_primitive_sizes(settings, 1),
                        .framebuffer = request->targets.framebuffer};
}

// Over a transparent background, the color pass blends refractive surfaces, though their depth is opaque.
static bool blends_refractive_surfaces(const FrameState *state) {
    return state->needs_scene_color && state->settings.is_transparent;
}

// Without antialiasing, the one sample of the color pass is at the pixel center.
static bool needs_depth_pass(const RenderContext *context, const FrameRequest *request) {
    const Framebuffer *framebuffer = &request->targets.framebuffer;
    const RenderSettings *settings = &context->state->settings;
    const bool is_antialiased = settings->sample_count > 1 || settings->supersample_factor > 1;
    return (framebuffer->depth.data || framebuffer->node_id.data || framebuffer->normal.data) &&
           (request->outputs == RESOURCE_BIT(DEPTH) || blends_refractive_surfaces(context->state) ||
            (is_antialiased && !request->targets.uses_nearest_sample));
}

static bool execute_depth_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    RasterPass pass = make_raster_pass(context, request, RASTER_PASS_DEPTH);
    pass.samples = pass.supersample = 1;
    pass.framebuffer.color = (Attachment){};
    return raster_execute_pass(context->device.raster, &pass, &request->raster_result, error);
}

const RenderPass DEPTH_PASS = {.name = "depth",
                               .reads = RESOURCE_BIT(GEOMETRY) | RESOURCE_BIT(VIEW),
                               .writes = RESOURCE_DEPTH,
                               .is_enabled = needs_depth_pass,
                               .execute = execute_depth_pass};

static void set_background(RasterPass *pass, const RenderSettings *settings) {
    if (settings->is_transparent)
        return;
    for (int k = 0; k < 3; k++) {
        const double linear_component = MIN(settings->background[k], 1);
        pass->background[k] =
            (float)(settings->is_linear ? linear_component : convert_linear_to_srgb(linear_component));
    }
    pass->background[3] = 1;
}

RasterPass make_color_raster_pass(const RenderContext *context, const FrameRequest *request) {
    RasterPass pass = make_raster_pass(context, request, RASTER_PASS_COLOR);
    set_background(&pass, &context->state->settings);
    if (is_resource_available(request, RESOURCE_BACKGROUND))
        context->state->items[pass.draw_list.count++] = context->background.backdrop.item;
    const DrawItem *catcher_item = is_resource_available(request, RESOURCE_SHADOW_CATCHER)
                                       ? shadow_catcher_get_item(context->shadow_catcher)
                                       : nullptr;
    if (catcher_item)
        context->state->items[pass.draw_list.count++] = *catcher_item;
    if (is_resource_available(request, RESOURCE_SCENE_COLOR)) {
        pass.view = &context->scene_color.plugin_view;
        pass.peel_mode = blends_refractive_surfaces(context->state) ? PEEL_BEHIND : PEEL_NONE;
    }
    return pass;
}

// Replaces the shadow catcher's item, the last of `pass`, with the equivalent background shadow.
static void convert_catcher_to_background_shadow(const RenderContext *context, const FrameRequest *request,
                                                 RasterPass *pass) {
    if (!is_resource_available(request, RESOURCE_SHADOW_CATCHER) ||
        !shadow_catcher_get_item(context->shadow_catcher) ||
        is_resource_available(request, RESOURCE_BACKGROUND) || pass->supersample > 1 ||
        pass->peel_mode == PEEL_BEHIND)
        return;
    pass->draw_list.count--;
    const TinctView view = raster_make_plugin_view(pass);
    pass->background_shadow = shadow_catcher_get_background_shadow(context->shadow_catcher, &view);
}

static bool has_refractive_surfaces(const RenderContext *context, const FrameRequest *) {
    return context->state->needs_scene_color;
}

static bool execute_scene_color_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    RasterPass color_pass = make_color_raster_pass(context, request);
    convert_catcher_to_background_shadow(context, request, &color_pass);
    return scene_color_render(&context->scene_color, &context->device, context->state, &color_pass, error);
}

// COLOR_PASS requires the other resources that SCENE_COLOR_PASS reads.
const RenderPass SCENE_COLOR_PASS = {.name = "scene_color",
                                     .reads = RESOURCE_BIT(GEOMETRY) | RESOURCE_BIT(VIEW),
                                     .writes = RESOURCE_SCENE_COLOR,
                                     .is_enabled = has_refractive_surfaces,
                                     .execute = execute_scene_color_pass};

static const EffectChain *get_effect_chain(const RenderContext *context, const FrameRequest *request) {
    static const EffectChain empty_chain;
    return is_resource_available(request, RESOURCE_EFFECT_PLANS) ? &context->effects : &empty_chain;
}

static bool execute_color_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    RasterPass pass = make_color_raster_pass(context, request);
    if (is_resource_available(request, RESOURCE_DEPTH))
        pass.framebuffer = (Framebuffer){.color = pass.framebuffer.color};
    if (needs_hdr_frame(request)) {
        pass.hdr_frame = &context->post_processor.frame;
        pass.hdr_frame->image_bits = effect_chain_get_image_bits(get_effect_chain(context, request));
        if (request->targets.linear_color.data)
            pass.hdr_frame->image_bits |= 1U << FRAME_IMAGE_COLOR;
        if (hdr_frame_has_image(pass.hdr_frame, FRAME_IMAGE_COLOR))
            pass.framebuffer.color = (Attachment){};
    }
    convert_catcher_to_background_shadow(context, request, &pass);
    return raster_execute_pass(context->device.raster, &pass, &request->raster_result, error);
}

const RenderPass COLOR_PASS = {.name = "color",
                               .reads = RESOURCE_BIT(GEOMETRY) | RESOURCE_BIT(VIEW) |
                                        RESOURCE_BIT(BACKGROUND) | RESOURCE_BIT(SHADOW_MAPS) |
                                        RESOURCE_BIT(SHADOW_CATCHER) | RESOURCE_BIT(SCENE_COLOR),
                               .writes = RESOURCE_COLOR,
                               .execute = execute_color_pass};

// ---- Effects ----

// Effects run after downsampling.
static TinctView make_effect_view(const RenderContext *context, const FrameRequest *request) {
    RasterPass pass = make_raster_pass(context, request, RASTER_PASS_COLOR);
    pass.supersample = 1;
    return raster_make_plugin_view(&pass);
}

static bool has_effects(const RenderContext *context, const FrameRequest *) {
    return context->state->effects.effect_count > 0;
}

static bool execute_effect_plans_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    const TinctView view = make_effect_view(context, request);
    return effect_chain_update(&context->effects, scene_evaluator_get_material_cache(context->evaluator),
                               &context->state->effects, &context->state->frame, &view, error);
}

const RenderPass EFFECT_PLANS_PASS = {.name = "effect_plans",
                                      .reads = RESOURCE_BIT(ANIMATION) | RESOURCE_BIT(VIEW),
                                      .writes = RESOURCE_EFFECT_PLANS,
                                      .is_enabled = has_effects,
                                      .execute = execute_effect_plans_pass};

static bool needs_post_process(const RenderContext *, const FrameRequest *request) {
    return needs_hdr_frame(request);
}

static bool execute_post_process_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    const TinctView view = make_effect_view(context, request);
    const PostProcessJob job = {get_effect_chain(context, request), &context->state->frame, &view,
                                request->targets.framebuffer.color, request->targets.linear_color};
    return post_processor_run(&context->post_processor, &context->device, &job, error);
}

const RenderPass POST_PROCESS_PASS = {.name = "post_process",
                                      .reads = RESOURCE_BIT(EFFECT_PLANS) | RESOURCE_BIT(COLOR),
                                      .writes = RESOURCE_POST_PROCESS,
                                      .is_enabled = needs_post_process,
                                      .execute = execute_post_process_pass};
