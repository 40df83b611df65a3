#include "render/lighting/view_state.h"

#include "render/lighting/studio.h"

#include <tinct/lanes/light.h>

// The studio's mean irradiance on the visible side of a sphere.
constexpr double STUDIO_VISIBLE_IRRADIANCE = 0.62;
// The neutral tone mapping subtracts the specular reflection of a radiance of 1, which is 0.04. The studio's
// walls have a radiance of only 0.3, so the flare supplies the remainder.
constexpr double STUDIO_FLARE = 0.028;
// The irradiance from the studio's walls, which attenuates the key light's shadow on the ground.
constexpr double STUDIO_INDIRECT_IRRADIANCE = 0.8;

// ---- Scene lights ----

static void set_spot_cone(TinctLight *view_light, const Light *light) {
    view_light->cone_offset = 1;
    if (light->kind != LIGHT_SPOT)
        return;
    const double outer_cosine = cos(convert_degrees_to_radians(light->outer_cone_degrees));
    const double cone_scale =
        1 / fmax(cos(convert_degrees_to_radians(light->inner_cone_degrees)) - outer_cosine, 1e-3);
    view_light->cone_scale = (float)cone_scale;
    view_light->cone_offset = (float)(-outer_cosine * cone_scale);
}

static TinctLight transform_light(const LightInstance *instance, const Affine *view_from_world,
                                  bool is_linear) {
    const Light *light = &instance->light;
    const Affine view_from_light = light->follows_camera
                                       ? AFFINE_IDENTITY
                                       : affine_multiply(view_from_world, &instance->world_from_node);
    TinctLight view_light = {.positional = light->kind != LIGHT_DIRECTIONAL,
                             .falloff = (float)light->falloff,
                             .range = (float)light->range};
    vector_store_floats(affine_transform_point(&view_from_light, light->position), view_light.position);
    vector_store_floats(vector_normalize(affine_transform_direction(&view_from_light, light->direction)),
                        view_light.direction);
    for (int k = 0; k < 3; k++)
        view_light.color[k] =
            (float)((is_linear ? light->color[k] : convert_linear_to_srgb(light->color[k])) *
                    light->intensity);
    set_spot_cone(&view_light, light);
    return view_light;
}

static LightPose compute_light_pose(const LightInstance *instance, const Affine *view_from_world) {
    const Light *light = &instance->light;
    const Affine world_from_light =
        light->follows_camera ? affine_invert_rigid(view_from_world) : instance->world_from_node;
    return (LightPose){affine_transform_point(&world_from_light, light->position),
                       vector_normalize(affine_transform_direction(&world_from_light, light->direction))};
}

// The mean irradiance of the scene's lights on the visible side of a small sphere at `position` in view
// space, by Lambert's phase function.
static double compute_visible_irradiance(const ViewState *view, int light_count, Vector position) {
    const vec3 point = make3((float)position.x, (float)position.y, (float)position.z);
    double irradiance = 0;
    for (int i = 0; i < light_count; i++) {
        const TinctIncoming incoming_sample = incoming_light(&view->lights[i], point, point);
        const double cosine = fmin(fmax(incoming_sample.direction.z[0], -1), 1);
        const double phase_angle = acos(cosine);
        irradiance += luminance(incoming_sample.color)[0] *
                      (sin(phase_angle) + (M_PI - phase_angle) * cosine) * 2 / (3 * M_PI);
    }
    return irradiance;
}

// The weight of the studio: 0 if the scene defines lights. With only imported lights, the weight is the
// fraction of the studio's irradiance that the imported lights do not replace, averaged over a lattice of
// points in the bounds.
static double compute_studio_weight(const ViewState *view, const FrameState *state) {
    if (state->light_count == 0 || state->has_custom_lights || box_is_empty(&state->framed_bounds))
        return state->light_count == 0;
    const Box *bounds = &state->framed_bounds;
    const Vector center = box_get_center(bounds);
    const Vector lattice_spacing = vector_scale(vector_subtract(bounds->max, bounds->min), 1.0 / 3);
    double weight_sum = 0;
    for (int i = 0; i < 27; i++) {
        const int cell[] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        const Vector point =
            vector_add(center, (Vector){lattice_spacing.x * cell[0], lattice_spacing.y * cell[1],
                                        lattice_spacing.z * cell[2]});
        const Vector position = affine_transform_point(&view->projection.view_from_world, point);
        const double irradiance = compute_visible_irradiance(view, state->light_count, position);
        weight_sum += fmax(1 - irradiance / STUDIO_VISIBLE_IRRADIANCE, 0);
    }
    return weight_sum / 27;
}

// ---- The environment map ----

static Affine make_y_rotation(double degrees) {
    return affine_compose((Vector){}, quaternion_create_from_euler_degrees((Vector){0, degrees, 0}),
                          (Vector){1, 1, 1});
}

// An environment image is fixed in world space, and the studio in view space.
static Affine compute_view_from_map(const Environment *environment, const Projection *projection) {
    const Affine rotation = make_y_rotation(environment->rotation);
    return environment->image ? affine_multiply(&projection->view_from_world, &rotation) : rotation;
}

// `to_light` is in the space of the environment map or the studio.
static void append_default_light(ViewState *view, const Environment *environment, Vector to_light,
                                 Vector color) {
    const unsigned light_index = (unsigned)view->plugin_view.light_count++;
    const Vector direction = vector_scale(to_light, -1);
    const Affine view_from_map = compute_view_from_map(environment, &view->projection);
    const Affine world_from_view = affine_invert_rigid(&view->projection.view_from_world);
    const Affine world_from_map = environment->image ? make_y_rotation(environment->rotation)
                                                     : affine_multiply(&world_from_view, &view_from_map);
    view->light_poses[light_index] =
        (LightPose){.direction = affine_transform_direction(&world_from_map, direction)};
    TinctLight *light = &view->lights[light_index];
    *light = (TinctLight){.cone_offset = 1, .in_environment = true};
    vector_store_floats(affine_transform_direction(&view_from_map, direction), light->direction);
    vector_store_floats(color, light->color);
}

static void orient_environment(ViewState *view, const FrameState *state, const EnvironmentMap *map,
                               double studio_weight) {
    const Environment *environment = &state->environment;
    double ambient_radiance[3];
    for (int k = 0; k < 3; k++)
        ambient_radiance[k] =
            state->frame.linear ? environment->ambient[k] : convert_srgb_to_linear(environment->ambient[k]);
    const bool is_dimmed = !environment->image && state->light_count > 0;
    const Affine view_from_map = compute_view_from_map(environment, &view->projection);
    const Affine map_from_view = affine_invert_rigid(&view_from_map);
    view->environment = environment_orient(map, &map_from_view, environment->intensity,
                                           is_dimmed ? ambient_radiance : nullptr);
    for (int k = 0; is_dimmed && k < 3; k++)
        view->environment.share[k] += (float)studio_weight * (1 - view->environment.share[k]);
    view->environment.flare = (float)(STUDIO_FLARE * studio_weight * fmin(environment->intensity, 1));
    view->plugin_view.environment = &view->environment;
}

// Replaces the ambient term, and appends the lights that approximate `map` in plugins without image-based
// lighting.
static void add_environment_lights(ViewState *view, const FrameState *state, const EnvironmentMap *map) {
    const EnvironmentLights *map_lights = environment_get_lights(map);
    // On sRGB-encoded values, the mean brightness is preserved.
    const double mean_radiance = fmax(map_lights->mean_radiance * state->environment.intensity, 1e-12);
    const double radiance_scale =
        state->environment.intensity *
        (state->frame.linear ? 1 : convert_linear_to_srgb(mean_radiance) / mean_radiance);
    vector_store_floats(vector_scale(map_lights->ambient, radiance_scale), view->plugin_view.ambient);
    for (int i = 0; i < ENVIRONMENT_LIGHT_COUNT; i++)
        append_default_light(view, &state->environment, map_lights->to_light[i],
                             vector_scale(map_lights->colors[i], radiance_scale));
}

// ---- Studio lights ----

// Returns the maximum irradiance on any surface: the longest sum of the light vectors of a subset of
// STUDIO_LIGHTS.
static double compute_peak_studio_irradiance(void) {
    double peak_irradiance = 0;
    for (unsigned subset_mask = 1; subset_mask < 1U << STUDIO_LIGHT_COUNT; subset_mask++) {
        for (int k = 0; k < 3; k++) {
            Vector light_vector_sum = {};
            for (int i = 0; i < STUDIO_LIGHT_COUNT; i++)
                if (subset_mask >> i & 1)
                    light_vector_sum = vector_add(light_vector_sum,
                                                  vector_scale(vector_load_floats(STUDIO_LIGHTS[i].to_light),
                                                               STUDIO_LIGHTS[i].color[k]));
            peak_irradiance = fmax(peak_irradiance, vector_compute_length(light_vector_sum));
        }
    }
    return peak_irradiance;
}

// The lights are scaled so that they and the ambient term sum to at most 1, and no channel clips.
static void add_studio_lights(ViewState *view, const Environment *environment, double studio_weight) {
    const double *ambient_color = environment->ambient;
    const double color_scale = fmax(1 - fmax(ambient_color[0], fmax(ambient_color[1], ambient_color[2])), 0) /
                               compute_peak_studio_irradiance();
    for (int i = 0; i < STUDIO_LIGHT_COUNT; i++)
        append_default_light(
            view, environment, vector_load_floats(STUDIO_LIGHTS[i].to_light),
            vector_scale(vector_load_floats(STUDIO_LIGHTS[i].color), studio_weight * color_scale));
    view->indirect_irradiance = (float)(studio_weight * STUDIO_INDIRECT_IRRADIANCE);
}

// ---- The view ----

static TinctView make_plugin_view(const FrameState *state, const Projection *projection) {
    const RenderSettings *settings = &state->settings;
    TinctView view = {.width = settings->width * settings->supersample_factor,
                      .height = settings->height * settings->supersample_factor,
                      .supersample = settings->supersample_factor,
                      .orthographic = projection->orthographic,
                      .light_count = state->light_count};
    view.pixel_size = (float)(2 * projection->half_height / view.height);
    const Box bounds = box_transform(&projection->view_from_world, &state->bounds);
    const double nearest_distance =
        box_is_empty(&bounds) ? projection->near : fmax(-bounds.max.z, projection->near);
    view.nearest = (float)nearest_distance;
    view.farthest = (float)fmax(fmin(-bounds.min.z, projection->far), nearest_distance);
    for (int k = 0; k < 3; k++) {
        vector_store_floats(affine_get_column(&projection->view_from_world, k), view.world_from_view[k]);
        view.ambient[k] = (float)state->environment.ambient[k];
    }
    return view;
}

static void add_default_lighting(ViewState *view, const FrameState *state, const EnvironmentMap *map) {
    const double studio_weight = state->environment.image ? 0 : compute_studio_weight(view, state);
    view->indirect_irradiance = 0;
    if (map)
        orient_environment(view, state, map, studio_weight);
    if (map && state->environment.image)
        add_environment_lights(view, state, map);
    else if (studio_weight > 0)
        add_studio_lights(view, &state->environment, studio_weight);
    view->has_key_shadow = !state->has_custom_lights;
}

void view_state_update(ViewState *view, const FrameState *state, const Projection *projection,
                       const EnvironmentMap *environment_map, const OcclusionVolume *occlusion) {
    view->projection = *projection;
    view->plugin_view = make_plugin_view(state, projection);
    view->plugin_view.lights = view->lights;
    for (int i = 0; i < state->light_count; i++) {
        view->lights[i] =
            transform_light(&state->lights[i], &projection->view_from_world, state->frame.linear);
        view->light_poses[i] = compute_light_pose(&state->lights[i], &projection->view_from_world);
    }
    add_default_lighting(view, state, environment_map);
    if (occlusion) {
        view->occlusion = occlusion_volume_orient(occlusion, projection);
        view->plugin_view.occlusion = &view->occlusion;
    }
}
