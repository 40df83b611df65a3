#include "render/lighting/background.h"

// The distance of the backdrop in a perspective view without a far plane, relative to the farthest surface.
constexpr double BACKDROP_DISTANCE_RATIO = 1000;

static Affine compute_view_from_mesh(const ViewState *view) {
    const Projection *projection = &view->projection;
    const double backdrop_distance = isfinite(projection->far)
                                         ? projection->far - 1e-3 * (projection->far - projection->near)
                                         : BACKDROP_DISTANCE_RATIO * view->plugin_view.farthest;
    // The square is centered on the view axis, and extends past the frame on every side.
    const TinctView *plugin_view = &view->plugin_view;
    const double frustum_height =
        2 * projection->half_height * (projection->orthographic ? 1 : backdrop_distance);
    const double half_height = frustum_height * (0.6 + fabs(projection->shift[1]));
    const double half_width = frustum_height *
                              (0.6 * plugin_view->width / plugin_view->height + fabs(projection->shift[0])) /
                              (1 + projection->horizontal_stretch);
    return (Affine){{{2 * half_width, 0, 0, -half_width},
                     {0, 0, -2 * half_height, half_height},
                     {0, half_height, 0, -backdrop_distance}}};
}

static bool initialize_background(Background *background, TinctIsa isa, TinctError *error) {
    static const TinctPlan plan = {.fragment_inputs = TINCT_IN_PIXEL,
                                   .layer_count = 1,
                                   .layers = {{.cull = TINCT_CULL_NONE, .blend = TINCT_BLEND_OPAQUE}}};
    const TinctPlugin plugin = {.name = "background", .shade_fragments = ISA_SELECT(shade_background, isa)};
    if (backdrop_initialize(&background->backdrop, &plugin, &plan, &background->uniforms, error))
        return true;
    backdrop_release(&background->backdrop);
    *background = (Background){};
    return false;
}

bool background_update(Background *background, const FrameState *state, const ViewState *view, TinctIsa isa,
                       TinctError *error) {
    if (!background->backdrop.item.mesh && !initialize_background(background, isa, error))
        return false;
    const Projection *projection = &view->projection;
    // All rays of an orthographic view are parallel, so the background uses the camera's field of view.
    const double image_distance =
        projection->orthographic
            ? projection->half_height / tan(convert_degrees_to_radians(state->camera.fov) / 2)
            : 1;
    background->uniforms =
        (BackgroundUniforms){(float)image_distance, (float)state->settings.background_blur};
    const Affine world_from_view = affine_invert_rigid(&projection->view_from_world);
    const Affine view_from_mesh = compute_view_from_mesh(view);
    background->backdrop.item.world_from_mesh = affine_multiply(&world_from_view, &view_from_mesh);
    return true;
}
