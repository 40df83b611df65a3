#include "render/lighting/shadow_frustum.h"

// The number of texels across the shadow casters at shadow_softness 1.
constexpr double BASE_RESOLUTION = 260;
// The tangent of the widest half-angle of a perspective map. Wider lights use a cube map.
constexpr double MAX_CONE_TANGENT = 1.8;
// The texel size is quantized, so that a small camera motion leaves the map unchanged.
constexpr double TEXEL_SIZES_PER_OCTAVE = 12;

// A corner of the camera's frustum at `distance`, in view space. Bit 0 of `corner_index` selects the right
// side, and bit 1 the top.
static Vector get_frustum_corner(const ShadowScene *scene, double distance, int corner_index) {
    const Projection *projection = &scene->view->projection;
    const RenderSettings *settings = &scene->state->settings;
    const double half_height = projection->half_height * (projection->orthographic ? 1 : distance);
    const double half_width = half_height * settings->width / settings->height;
    const double x = (corner_index & 1 ? half_width : -half_width) - 2 * half_height * projection->shift[0];
    const double y = (corner_index & 2 ? half_height : -half_height) + 2 * half_height * projection->shift[1];
    return (Vector){x / (1 + projection->horizontal_stretch), y, -distance};
}

double get_shadow_resolution(const ShadowScene *scene) {
    const TinctView *view = &scene->view->plugin_view;
    const double resolution = BASE_RESOLUTION / scene->state->settings.shadow_softness;
    return fmax(fmin(resolution, MIN(view->width, view->height) / 1.25), 8);
}

static double compute_world_texel_size(const ShadowScene *scene) {
    const Projection *projection = &scene->view->projection;
    const Box caster_bounds = box_transform(&projection->view_from_world, &scene->caster_bounds);
    const double near_distance = fmax(-caster_bounds.max.z, projection->near);
    const double far_distance = fmax(fmin(-caster_bounds.min.z, projection->far), near_distance);
    const double distance = (near_distance + far_distance) / 2;
    const Vector frustum_size =
        vector_subtract(get_frustum_corner(scene, distance, 3), get_frustum_corner(scene, distance, 0));
    const double diagonal = 2 * box_get_radius(&scene->caster_bounds);
    const double visible_fraction = fmin(fmin(frustum_size.x, frustum_size.y) / diagonal, 1);
    return exp2(round(log2(visible_fraction) * TEXEL_SIZES_PER_OCTAVE) / TEXEL_SIZES_PER_OCTAVE) * diagonal /
           get_shadow_resolution(scene);
}

// The light-space bounds of the slice of the camera's frustum that contains receivers.
static Box compute_visible_bounds(const ShadowScene *scene, const Affine *light_from_world) {
    const Projection *projection = &scene->view->projection;
    const Affine world_from_view = affine_invert_rigid(&projection->view_from_world);
    const Affine light_from_view = affine_multiply(light_from_world, &world_from_view);
    const Box receiver_bounds = box_transform(&projection->view_from_world, &scene->receiver_bounds);
    const double distances[2] = {fmax(-receiver_bounds.max.z, projection->near),
                                 fmin(-receiver_bounds.min.z, projection->far)};
    Box bounds = BOX_EMPTY;
    for (int i = 0; i < 8; i++) {
        const Vector corner = get_frustum_corner(scene, distances[i / 4], i);
        box_add_point(&bounds, affine_transform_point(&light_from_view, corner));
    }
    return bounds;
}

static ShadowFrustum fit_directional_light(const ShadowScene *scene, Vector direction) {
    const Vector center = box_get_center(&scene->caster_bounds);
    Affine light_from_world = affine_look_at((Vector){}, direction, (Vector){0, 1, 0});
    for (int row = 0; row < 3; row++)
        light_from_world.m[row][3] = -vector_dot(affine_get_row(&light_from_world, row), center);
    const Box caster_bounds = box_transform(&light_from_world, &scene->caster_bounds);
    const Box visible_bounds = compute_visible_bounds(scene, &light_from_world);
    const Box region_bounds = box_intersect(&caster_bounds, &visible_bounds);
    const double texel_size = compute_world_texel_size(scene);
    const double padding = SHADOW_BORDER_SIZE * texel_size;
    const double eye_z = caster_bounds.max.z + 2 * padding;
    light_from_world.m[0][3] -= box_get_center(&region_bounds).x;
    light_from_world.m[1][3] -= box_get_center(&region_bounds).y;
    light_from_world.m[2][3] -= eye_z;
    return (ShadowFrustum){
        .kind = TINCT_SHADOW_PARALLEL,
        .projection = {light_from_world, true, .near = padding,
                       .far = eye_z - fmin(region_bounds.min.z, region_bounds.max.z) + padding},
        .half_size = {(region_bounds.max.x - region_bounds.min.x) / 2,
                      (region_bounds.max.y - region_bounds.min.y) / 2},
        .texel_size = texel_size,
        .receiver_distance = eye_z - region_bounds.max.z - padding};
}

// Sets `tangents` to the tangents of the half-angles that enclose `box`, or to infinity unless `box` is
// entirely in front of the light.
static void compute_enclosing_tangents(const Box *box, const Affine *light_from_world, double tangents[2]) {
    tangents[0] = tangents[1] = 0;
    for (int i = 0; i < 8; i++) {
        const Vector corner = affine_transform_point(light_from_world, box_get_corner(box, i));
        tangents[0] = fmax(tangents[0], corner.z < 0 ? fabs(corner.x / corner.z) : INFINITY);
        tangents[1] = fmax(tangents[1], corner.z < 0 ? fabs(corner.y / corner.z) : INFINITY);
    }
}

static double get_spot_tangent(const TinctLight *light) {
    const double cosine = light->cone_scale > 0 ? -light->cone_offset / light->cone_scale : 0;
    return cosine > 0 ? sqrt(fmax(1 - cosine * cosine, 0)) / cosine : INFINITY;
}

// The narrowest of a frustum around `caster_bounds`, the spot light's own cone, and a cube map.
static ShadowFrustum orient_positional_frustum(const Box *caster_bounds, double spot_tangent, Vector position,
                                               Vector direction) {
    const Vector up = {0, 1, 0};
    ShadowFrustum frustum = {TINCT_SHADOW_CONE, .projection.view_from_world = affine_look_at(
                                                    position, box_get_center(caster_bounds), up)};
    Affine *light_from_world = &frustum.projection.view_from_world;
    compute_enclosing_tangents(caster_bounds, light_from_world, frustum.half_size);
    const double caster_tangent = fmax(frustum.half_size[0], frustum.half_size[1]);
    if (fmin(spot_tangent, caster_tangent) > MAX_CONE_TANGENT) {
        *light_from_world =
            affine_compose(vector_scale(position, -1), QUATERNION_IDENTITY, (Vector){1, 1, 1});
        frustum.kind = TINCT_SHADOW_CUBE;
        frustum.half_size[0] = frustum.half_size[1] = 1;
    } else if (spot_tangent < caster_tangent) {
        const Vector target = vector_add(position, vector_scale(direction, box_get_radius(caster_bounds)));
        *light_from_world = affine_look_at(position, target, up);
        frustum.half_size[0] = frustum.half_size[1] = spot_tangent;
    }
    return frustum;
}

static ShadowFrustum fit_positional_light(const ShadowScene *scene, const TinctLight *light, Vector position,
                                          Vector direction) {
    const Box *caster_bounds = &scene->caster_bounds;
    ShadowFrustum frustum =
        orient_positional_frustum(caster_bounds, get_spot_tangent(light), position, direction);
    const double center_distance =
        vector_compute_length(vector_subtract(box_get_center(caster_bounds), position));
    const double radius = box_get_radius(caster_bounds);
    const double far_distance =
        fmin(center_distance + radius, light->range > 0 ? light->range : INFINITY) * 1.01;
    const double caster_distance = -box_transform(&frustum.projection.view_from_world, caster_bounds).max.z;
    frustum.receiver_distance = frustum.kind == TINCT_SHADOW_CONE
                                    ? fmin(fmax(caster_distance - 0.05 * radius, 0), far_distance / 2)
                                    : 0;
    frustum.projection.near = fmax(frustum.receiver_distance, far_distance * 1e-3);
    frustum.projection.far = far_distance;
    frustum.texel_size =
        compute_world_texel_size(scene) / fmin(fmax(center_distance, radius / 2), far_distance);
    return frustum;
}

ShadowFrustum fit_shadow_frustum(const ShadowScene *scene, int light_index) {
    const TinctLight *light = &scene->view->lights[light_index];
    const LightPose *pose = &scene->view->light_poses[light_index];
    return light->positional ? fit_positional_light(scene, light, pose->position, pose->direction)
                             : fit_directional_light(scene, pose->direction);
}
