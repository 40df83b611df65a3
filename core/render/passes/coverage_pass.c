// Reports a scene in which no primitive is drawn. After an empty frame, the pass renders the scene's other
// frames until a frame is not empty, so the result does not depend on which frames the caller requests.
#include "geometry/framed_bounds.h"
#include "render/frame_order.h"
#include "render/item_transform.h"
#include "render/passes/render_pass.h"

#include <stdio.h>

static bool is_degenerate_triangle(const DrawItem *item, const uint32_t indices[3]) {
    const Vector start_position = vector_load_floats(item->streams->positions + 3 * (size_t)indices[0]);
    Vector edges[2];
    for (int k = 0; k < 2; k++) {
        const Vector end_position = vector_load_floats(item->streams->positions + 3 * (size_t)indices[k + 1]);
        edges[k] =
            affine_transform_direction(&item->world_from_mesh, vector_subtract(end_position, start_position));
    }
    return has_degenerate_edges(edges[0], edges[1]);
}

static bool is_degenerate_item(const DrawItem *item) {
    const Submesh *submesh = item->submesh;
    if (submesh->primitive != PRIMITIVE_TRIANGLES || find_outermost_displaced_layer(item->program) >= 0)
        return false;
    const bool is_collapsed = is_item_collapsed(item);
    for (uint32_t i = 0; !is_collapsed && i < submesh->index_count; i += 3)
        if (!is_degenerate_triangle(item, item->mesh->indices + submesh->first_index + i))
            return false;
    return true;
}

// A degenerate triangle can cover isolated samples after its vertices are snapped to the subpixel grid.
bool is_empty_frame(const RenderContext *context, const FrameRequest *request) {
    if (has_texture_requests(context))
        return false;
    for (size_t i = 0; request->raster_result.has_visible_fragments && i < context->state->item_count; i++)
        if (!is_degenerate_item(&context->state->items[i]))
            return false;
    return true;
}

static bool is_fitted_camera(const Camera *camera) {
    return !has_explicit_position(camera) && camera->near <= 0 && camera->far <= 0 &&
           !(camera->is_orthographic && camera->height > 0);
}

static bool is_empty_scene_an_error(const RenderContext *context) {
    return context->scene->is_standalone_model && is_fitted_camera(&context->state->camera);
}

static bool needs_coverage_check(const RenderContext *context, const FrameRequest *request) {
    return (!context->has_reported_empty_scene || is_empty_scene_an_error(context)) &&
           is_empty_frame(context, request);
}

static Hash compute_coverage_key(const RenderContext *context, const FrameRequest *) {
    return HASH_NUMBERS(get_scene_version(context));
}

static bool find_visible_frame(RenderContext *context, double empty_frame_time, bool *has_visible_frame,
                               TinctError *error) {
    const RenderSettings settings = context->state->settings;
    const FrameOrder order = make_frame_order(settings.frame_count);
    Attachment color = make_unbound_attachment(PIXEL_FORMAT_RGBA8, settings.width, settings.height);
    *has_visible_frame = false;
    for (int i = 0; !*has_visible_frame && i < order.frame_count; i++) {
        FrameRequest request = {frame_order_get_frame(order, i) / settings.fps,
                                .outputs = RESOURCE_BIT(COLOR)};
        if (request.time == empty_frame_time)
            continue;
        if (!attachment_pool_bind(&context->device.attachments, SLOT_COVERAGE_COLOR, &color, error))
            return false;
        request.targets.framebuffer.color = color;
        if (!pass_list_execute(context, &request, error))
            return false;
        *has_visible_frame = !is_empty_frame(context, &request);
    }
    return true;
}

static const char *describe_empty_frame_cause(const FrameState *state) {
    if (state->item_count == 0)
        return "there are no points, lines or triangles";
    if (is_fitted_camera(&state->camera))
        return "every primitive is degenerate, scaled to zero, culled, fully transparent or smaller than a "
               "pixel";
    return "every primitive is outside the camera's view, degenerate, culled or fully transparent";
}

static bool report_empty_scene(RenderContext *context, TinctError *error) {
    const FrameState *state = context->state;
    const SourceLocation location = {.file = context->scene->path};
    char message[256];
    if (state->settings.frame_count > 1)
        snprintf(message, sizeof message, "nothing is drawn in any of the %d frames: %s",
                 state->settings.frame_count, describe_empty_frame_cause(state));
    else
        snprintf(message, sizeof message, "nothing is drawn: %s", describe_empty_frame_cause(state));
    if (is_empty_scene_an_error(context))
        return set_input_error(error, location, "%s", message);
    context->has_reported_empty_scene =
        emit_warning(&context->scene->reporter, error, location, "%s", message);
    return context->has_reported_empty_scene;
}

static bool execute_coverage_pass(RenderContext *context, FrameRequest *request, TinctError *error) {
    bool has_visible_frame = false;
    return find_visible_frame(context, request->time, &has_visible_frame, error) &&
           (has_visible_frame || report_empty_scene(context, error));
}

const RenderPass COVERAGE_PASS = {.name = "coverage_check",
                                  .reads = RESOURCE_BIT(COLOR),
                                  .writes = RESOURCE_COVERAGE,
                                  .is_enabled = needs_coverage_check,
                                  .compute_cache_key = compute_coverage_key,
                                  .execute = execute_coverage_pass};
