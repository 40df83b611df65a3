#include "orbit.h"

#include <math.h>

constexpr double RADIANS_PER_VIEWPORT_HEIGHT = M_PI;
constexpr double MAX_ELEVATION_RADIANS = 89.5 * M_PI / 180;
constexpr double ZOOM_FACTOR_PER_STEP = 0.88;

// The camera position in spherical coordinates around the target.
typedef struct Orbit {
    double right_axis[3], up_axis[3],
        backward_axis[3]; // orthonormal; `backward_axis` is horizontal and points toward the camera
    double distance, elevation;
} Orbit;

static double compute_dot_product(const double left_vector[3], const double right_vector[3]) {
    return left_vector[0] * right_vector[0] + left_vector[1] * right_vector[1] +
           left_vector[2] * right_vector[2];
}

// Writes the normalized cross product of `left_vector` and `right_vector` to `unit_vector`, and returns its
// original length. If the length is 0, `unit_vector` is the zero vector.
static double compute_unit_cross_product(const double left_vector[3], const double right_vector[3],
                                         double unit_vector[3]) {
    for (int i = 0; i < 3; i++)
        unit_vector[i] = left_vector[(i + 1) % 3] * right_vector[(i + 2) % 3] -
                         left_vector[(i + 2) % 3] * right_vector[(i + 1) % 3];
    const double length = sqrt(compute_dot_product(unit_vector, unit_vector));
    for (int i = 0; i < 3 && length > 0; i++)
        unit_vector[i] /= length;
    return length;
}

static Orbit compute_orbit(const TinctCamera *camera) {
    Orbit orbit;
    double offset[3];
    for (int i = 0; i < 3; i++) {
        offset[i] = camera->position[i] - camera->target[i];
        orbit.up_axis[i] = camera->up[i] / sqrt(compute_dot_product(camera->up, camera->up));
    }
    orbit.distance = sqrt(compute_dot_product(offset, offset));
    const double horizontal_distance = compute_unit_cross_product(orbit.up_axis, offset, orbit.right_axis);
    if (horizontal_distance < 1e-9 * orbit.distance) // at a pole the azimuth is arbitrary
        compute_unit_cross_product(orbit.up_axis,
                                   fabs(orbit.up_axis[2]) < 0.9 ? (double[]){0, 0, 1} : (double[]){0, -1, 0},
                                   orbit.right_axis);
    compute_unit_cross_product(orbit.right_axis, orbit.up_axis, orbit.backward_axis);
    orbit.elevation = atan2(compute_dot_product(offset, orbit.up_axis), horizontal_distance);
    return orbit;
}

void orbit_rotate_camera(TinctCamera *camera, double delta_x, double delta_y) {
    const Orbit orbit = compute_orbit(camera);
    const double azimuth_delta = -delta_x * RADIANS_PER_VIEWPORT_HEIGHT;
    const double elevation =
        fmin(fmax(orbit.elevation + delta_y * RADIANS_PER_VIEWPORT_HEIGHT, -MAX_ELEVATION_RADIANS),
             MAX_ELEVATION_RADIANS);
    for (int i = 0; i < 3; i++) {
        const double horizontal_component =
            cos(azimuth_delta) * orbit.backward_axis[i] + sin(azimuth_delta) * orbit.right_axis[i];
        camera->position[i] = camera->target[i] + orbit.distance * (cos(elevation) * horizontal_component +
                                                                    sin(elevation) * orbit.up_axis[i]);
    }
}

void orbit_pan_camera(TinctCamera *camera, double delta_x, double delta_y) {
    const Orbit orbit = compute_orbit(camera);
    const double view_height =
        camera->orthographic ? camera->height : 2 * orbit.distance * tan(camera->fov * M_PI / 360);
    for (int i = 0; i < 3; i++) {
        const double view_up =
            cos(orbit.elevation) * orbit.up_axis[i] - sin(orbit.elevation) * orbit.backward_axis[i];
        const double translation = view_height * (delta_y * view_up - delta_x * orbit.right_axis[i]);
        camera->position[i] += translation;
        camera->target[i] += translation;
    }
}

void orbit_zoom_camera(TinctCamera *camera, double step_count) {
    const double zoom_factor = pow(ZOOM_FACTOR_PER_STEP, step_count);
    if (camera->orthographic)
        camera->height *= zoom_factor;
    for (int i = 0; i < 3 && !camera->orthographic; i++)
        camera->position[i] = camera->target[i] + zoom_factor * (camera->position[i] - camera->target[i]);
}
