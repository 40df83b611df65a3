// The camera and its projection at one time, given a CameraFit.
#include "render/camera_fit/orbit.h"

// The near distance as a fraction of the scene's size. With reversed floating-point depth, a small near
// distance does not reduce precision.
constexpr double NEAR_PLANE_FRACTION = 1e-5;

Affine compute_front_rotation(const Camera *camera) {
    const Vector up = get_up_axis(camera);
    const Vector front_axis = fabs(up.z) < 0.999 ? (Vector){0, 0, 1} : (Vector){0, -up.z, 0};
    return affine_look_at((Vector){},
                          vector_subtract(vector_scale(up, vector_dot(up, front_axis)), front_axis), up);
}

// Rotates by `degrees` about the unit vector `axis`, then applies `rotation`.
static Affine prepend_rotation(const Affine *rotation, Vector axis, double degrees) {
    const double half_angle = convert_degrees_to_radians(degrees) / 2;
    const Vector imaginary_part = vector_scale(axis, sin(half_angle));
    const Affine axis_rotation = affine_compose(
        (Vector){}, (Quaternion){imaginary_part.x, imaginary_part.y, imaginary_part.z, cos(half_angle)},
        (Vector){1, 1, 1});
    return affine_multiply(rotation, &axis_rotation);
}

static Affine compute_look_rotation(Vector forward, Vector up) {
    return affine_look_at((Vector){}, vector_compute_length(forward) > 0 ? forward : (Vector){0, 0, -1}, up);
}

OrbitTransform compute_base_orbit(const CameraFit *fit, const FrameState *state) {
    const Camera *camera = &state->camera;
    OrbitTransform orbit = {.pivot = camera->has_target ? camera->target : fit->center,
                            .eye_offset = fit->eye_offset};
    if (!has_explicit_position(camera)) {
        const Affine front_rotation = compute_front_rotation(camera);
        const Affine elevation_rotation =
            prepend_rotation(&front_rotation, affine_get_row(&front_rotation, 0), camera->elevation);
        orbit.rotation = prepend_rotation(&elevation_rotation, get_up_axis(camera), -camera->azimuth);
        return orbit;
    }
    const Affine *world_from_node = camera->node ? &state->world_from_camera_node : nullptr;
    const Vector to_eye = vector_subtract(
        world_from_node ? affine_get_column(world_from_node, 3) : camera->position, orbit.pivot);
    orbit.rotation = world_from_node
                         ? compute_look_rotation(vector_scale(affine_get_column(world_from_node, 2), -1),
                                                 affine_get_column(world_from_node, 1))
                         : compute_look_rotation(vector_scale(to_eye, -1), get_up_axis(camera));
    orbit.eye_offset = affine_transform_direction(&orbit.rotation, to_eye);
    return orbit;
}

OrbitTransform compute_orbit(const CameraFit *fit, const FrameState *state, double time) {
    OrbitTransform orbit = compute_base_orbit(fit, state);
    if (state->camera.is_turntable) {
        const double revolutions = time * state->settings.fps / state->settings.frame_count;
        orbit.rotation = prepend_rotation(&orbit.rotation, get_up_axis(&state->camera),
                                          -360 * (revolutions - floor(revolutions)));
    }
    return orbit;
}

Vector orbit_get_point(const OrbitTransform *orbit, Vector offset) {
    const Affine *rotation = &orbit->rotation;
    return vector_add(orbit->pivot, (Vector){vector_dot(affine_get_column(rotation, 0), offset),
                                             vector_dot(affine_get_column(rotation, 1), offset),
                                             vector_dot(affine_get_column(rotation, 2), offset)});
}

static double get_orthographic_half_height(const CameraFit *fit, const Camera *camera) {
    return camera->height > 0 ? camera->height / 2 : fit->half_height;
}

// The point of the view axis that is on the turntable's axis if the two axes intersect, or else at the
// pivot's depth.
static Vector compute_target_offset(const Camera *camera, const OrbitTransform *orbit) {
    const Vector axis = affine_transform_direction(&orbit->rotation, get_up_axis(camera));
    const Vector eye = orbit->eye_offset;
    double z = camera->is_turntable && fabs(axis.y) > 0.1 ? eye.y * axis.z / axis.y : 0;
    if (z >= eye.z)
        z = eye.z - fmax(vector_compute_length(eye), 1);
    return (Vector){eye.x, eye.y, z};
}

Camera camera_fit_get_camera(const CameraFit *fit, const FrameState *state) {
    Camera camera = state->camera;
    const OrbitTransform orbit = compute_orbit(fit, state, state->frame.time);
    camera.position = orbit_get_point(&orbit, orbit.eye_offset);
    if (!camera.has_target || camera.node)
        camera.target = orbit_get_point(&orbit, compute_target_offset(&camera, &orbit));
    // An up vector that does not project to the frame's vertical does not determine the camera's roll.
    const Vector axis = affine_transform_direction(&orbit.rotation, get_up_axis(&camera));
    if (axis.y < 1e-6 || fabs(axis.x) > 1e-9)
        camera.up = affine_get_row(&orbit.rotation, 1);
    if (camera.is_orthographic)
        camera.height = 2 * get_orthographic_half_height(fit, &camera);
    camera.has_position = camera.has_target = true;
    camera.node = nullptr;
    return camera;
}

// The minimum of the positive values among `first_length` and `second_length`, or 1 if neither is positive.
static double get_min_positive_length(double first_length, double second_length) {
    const double min_length = first_length > 0 && second_length > 0 ? fmin(first_length, second_length)
                                                                    : fmax(first_length, second_length);
    return min_length > 0 ? min_length : 1;
}

// An explicit clip plane takes precedence, and displaces the opposite fitted plane if far <= near.
static void apply_explicit_clip_planes(Projection *projection, const Camera *camera) {
    const double depth_range = projection->far - projection->near;
    if (camera->near > 0)
        projection->near = camera->near;
    if (camera->far > 0)
        projection->far = camera->far;
    if (projection->far <= projection->near && camera->far > 0)
        projection->near = projection->far * NEAR_PLANE_FRACTION;
    else if (projection->far <= projection->near)
        projection->far = projection->near + depth_range;
}

Projection camera_compute_frustum(const Camera *camera, const RenderSettings *settings) {
    const Intrinsics *intrinsics = &camera->intrinsics;
    Projection projection = {.orthographic = camera->is_orthographic,
                             .half_height = tan(convert_degrees_to_radians(camera->fov) / 2),
                             .far = INFINITY};
    if (camera->is_orthographic)
        return projection;
    const double fy = intrinsics->fy > 0 ? intrinsics->fy : intrinsics->fx;
    if (fy > 0)
        projection.half_height = settings->height * 0.5 / fy;
    if (intrinsics->fx > 0)
        projection.horizontal_stretch = intrinsics->fx / fy - 1;
    if (intrinsics->has_cx)
        projection.shift[0] = (intrinsics->cx + 0.5 - settings->width * 0.5) / settings->height;
    if (intrinsics->has_cy)
        projection.shift[1] = (intrinsics->cy + 0.5 - settings->height * 0.5) / settings->height;
    return projection;
}

Projection camera_fit_get_projection(const CameraFit *fit, const FrameState *state) {
    const Camera *camera = &state->camera;
    const OrbitTransform orbit = compute_orbit(fit, state, state->frame.time);
    Projection projection = camera_compute_frustum(camera, &state->settings);
    projection.view_from_world =
        rotate_about_pivot(&orbit.rotation, orbit_get_point(&orbit, orbit.eye_offset));
    const double radius = box_get_radius(&state->bounds);
    projection.near =
        NEAR_PLANE_FRACTION * get_min_positive_length(radius, vector_compute_length(orbit.eye_offset));
    if (camera->is_orthographic) {
        const Vector center = box_is_empty(&state->bounds) ? orbit.pivot : box_get_center(&state->bounds);
        const double distance = -affine_transform_point(&projection.view_from_world, center).z;
        const double half_depth =
            ORTHOGRAPHIC_DEPTH_IN_RADII * fmax(get_min_positive_length(radius, 0), 1e-5 * fabs(distance));
        projection.half_height = get_orthographic_half_height(fit, camera);
        projection.near = distance - half_depth;
        projection.far = distance + half_depth;
    }
    apply_explicit_clip_planes(&projection, camera);
    return projection;
}
