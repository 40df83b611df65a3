// Finds the eye offset at which the geometry of all frames is centered and fills the view.
#include "render/camera_fit/orbit.h"

// The silhouette is measured in pairs of opposite directions along the view's x and y axes. Each pair is
// tilted by one of SLOPE_COUNT slopes, from 0 to the slope of the frustum's side planes. Two more directions
// measure the extent in depth.
constexpr int SLOPE_COUNT = 11;
constexpr int DIRECTIONS_X = 0;
constexpr int DIRECTIONS_Y = 2 * SLOPE_COUNT;
constexpr int DIRECTION_TO_EYE = 4 * SLOPE_COUNT;
constexpr int DIRECTION_FROM_EYE = DIRECTION_TO_EYE + 1;
constexpr int SILHOUETTE_DIRECTION_COUNT = DIRECTION_FROM_EYE + 1;

// A turntable with at least MIN_REVOLVED_FRAME_COUNT frames is fitted to the solid of revolution of a static
// scene.
constexpr int MIN_REVOLVED_FRAME_COUNT = 24;

// The minimum distance from the eye to a vertex, as a fraction of the scene's size. The value exceeds
// NEAR_PLANE_FRACTION.
constexpr double MIN_CLEARANCE_FRACTION = 1e-4;

typedef struct FitContext {
    CameraFit *fit;
    const Scene *scene;
    BoundsSampler *sampler;
    const FrameState *state; // of the frame that is being sampled
    bool has_motion;
} FitContext;

// ---- Measurement spaces ----

static Affine compute_centered_from_world(const void *fit_context, double) {
    const FitContext *context = fit_context;
    return rotate_about_pivot(&AFFINE_IDENTITY, context->fit->center);
}

static Affine compute_front_from_world(const void *fit_context, double) {
    const FitContext *context = fit_context;
    const Affine rotation = compute_front_rotation(&context->state->camera);
    return rotate_about_pivot(&rotation, compute_base_orbit(context->fit, context->state).pivot);
}

static Affine compute_orbit_from_world(const void *fit_context, double time) {
    const FitContext *context = fit_context;
    const OrbitTransform orbit = compute_orbit(context->fit, context->state, time);
    return rotate_about_pivot(&orbit.rotation, orbit.pivot);
}

// ---- Center and ground level ----

static bool fit_center(const FitContext *context, TinctError *error) {
    SupportDirections support = {
        .direction_count = 6,
        .directions = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}},
        .samples_all_frames = context->has_motion,
        .compute_space_from_world = compute_front_from_world,
        .context = context};
    if (!bounds_sampler_measure(context->sampler, &support, error))
        return false;
    const double *extents = support.extents;
    const OrbitTransform front_orbit = {compute_front_rotation(&context->state->camera),
                                        .pivot = context->fit->center};
    const Vector extent_differences = {extents[0] - extents[1], extents[2] - extents[3],
                                       extents[4] - extents[5]};
    context->fit->center = orbit_get_point(&front_orbit, vector_scale(extent_differences, 0.5));
    return true;
}

static bool fit_ground_level(const FitContext *context, TinctError *error) {
    SupportDirections support = {.direction_count = 1,
                                 .directions = {{0, -1, 0}},
                                 .samples_all_frames = context->has_motion,
                                 .compute_space_from_world = compute_centered_from_world,
                                 .context = context};
    if (!bounds_sampler_measure(context->sampler, &support, error))
        return false;
    context->fit->ground_level = context->fit->center.y - support.extents[0];
    return true;
}

// ---- Camera keyframes ----

typedef struct Interval {
    double min, max;
} Interval;

// The range of the keyframe values that the playing clips assign to the scalar `*field`.
static Interval find_keyframe_range(const Scene *scene, const double *field) {
    Interval range = {*field, *field};
    for (size_t i = 0; i < scene->clips.count; i++) {
        const Clip *clip = scene->clips.items[i];
        for (size_t k = 0; clip->is_playing && k < clip->tracks.count; k++) {
            const Track *track = &clip->tracks.items[k];
            for (size_t key = 0;
                 track->target == field && track->component_count == 1 && key < track->key_count; key++) {
                double key_value = 0;
                track_sample(track, track->times[key], &key_value);
                range = (Interval){fmin(range.min, key_value), fmax(range.max, key_value)};
            }
        }
    }
    return range;
}

static bool is_camera_orbiting(const Scene *scene) {
    const Interval azimuth = find_keyframe_range(scene, &scene->camera.azimuth);
    const Interval elevation = find_keyframe_range(scene, &scene->camera.elevation);
    return scene->camera.is_turntable || azimuth.min < azimuth.max || elevation.min < elevation.max;
}

// ---- The silhouette ----

// Half the extent of the frame inside its margins, along one axis.
typedef struct FrustumExtent {
    double half_size; // in half heights of the whole frame
    double slope;     // of the frustum's side plane; 0 if orthographic
} FrustumExtent;

// `axis` is 0 for x and 1 for y. An animated field of view is fitted at its minimum, and an off-center
// frustum by its nearer side.
static FrustumExtent compute_frustum_extent(const Scene *scene, int axis) {
    Camera camera = scene->camera;
    camera.fov = find_keyframe_range(scene, &scene->camera.fov).min;
    const Projection frustum = camera_compute_frustum(&camera, &scene->settings);
    const double aspect_ratio = axis == 0 ? (double)scene->settings.width / scene->settings.height : 1;
    const double usable_fraction = 1 - 2 * camera.margin - 2 * fabs(frustum.shift[axis]) / aspect_ratio;
    const double half_size =
        aspect_ratio * fmax(usable_fraction, 0.01) / (axis == 0 ? 1 + frustum.horizontal_stretch : 1);
    return (FrustumExtent){half_size, camera.is_orthographic ? 0 : half_size * frustum.half_height};
}

static void set_silhouette_directions(SupportDirections *support, const FrustumExtent frustum[2]) {
    for (int slope_index = 0; slope_index < SLOPE_COUNT; slope_index++) {
        for (int side = 0; side < 2; side++) {
            const double sign = side ? -1 : 1;
            const double fraction = (double)slope_index / (SLOPE_COUNT - 1);
            support->directions[DIRECTIONS_X + 2 * slope_index + side] =
                (Vector){sign, 0, fraction * frustum[0].slope};
            support->directions[DIRECTIONS_Y + 2 * slope_index + side] =
                (Vector){0, sign, fraction * frustum[1].slope};
        }
    }
    support->directions[DIRECTION_TO_EYE] = (Vector){0, 0, 1};
    support->directions[DIRECTION_FROM_EYE] = (Vector){0, 0, -1};
    support->direction_count = SILHOUETTE_DIRECTION_COUNT;
}

// Converts `support->directions` to cylindrical coordinates, so that one pass over a static scene covers
// every view of a turntable.
static void revolve_directions(SupportDirections *support, const FitContext *context) {
    const OrbitTransform orbit = compute_base_orbit(context->fit, context->state);
    const Vector axis = affine_transform_direction(&orbit.rotation, get_up_axis(&context->state->camera));
    for (int k = 0; k < support->direction_count; k++) {
        const Vector direction = support->directions[k];
        support->directions[k] =
            (Vector){vector_compute_length(vector_cross(direction, axis)), vector_dot(direction, axis), 0};
    }
    support->is_revolved = true;
    support->samples_all_frames = false;
    support->compute_space_from_world = compute_front_from_world;
}

// Widens each pair of opposite extents in `extent_pairs` to be symmetric about `center`.
static void symmetrize_extents(double *extent_pairs, double center) {
    for (int slope_index = 0; slope_index < SLOPE_COUNT; slope_index++) {
        const double half_width =
            fmax(extent_pairs[2 * slope_index] - center, extent_pairs[2 * slope_index + 1] + center);
        extent_pairs[2 * slope_index] = half_width + center;
        extent_pairs[2 * slope_index + 1] = half_width - center;
    }
}

static double get_pair_width(const double *extent_pairs, int slope_index) {
    return extent_pairs[2 * slope_index] + extent_pairs[2 * slope_index + 1];
}

// Returns the lateral eye offset that centers the silhouette `extent_pairs`, by interpolating the slope in
// [0, `max_slope`] whose two support planes intersect at `distance`.
static double compute_centering_offset(const double *extent_pairs, double max_slope, double distance) {
    const double width_per_slope_index = 2 * max_slope * distance / (SLOPE_COUNT - 1);
    int slope_index = 0;
    while (slope_index + 2 < SLOPE_COUNT &&
           get_pair_width(extent_pairs, slope_index + 1) > width_per_slope_index * (slope_index + 1))
        slope_index++;
    const double excess_width =
        get_pair_width(extent_pairs, slope_index) - width_per_slope_index * slope_index;
    const double next_excess_width =
        get_pair_width(extent_pairs, slope_index + 1) - width_per_slope_index * (slope_index + 1);
    const double interpolation_weight =
        excess_width > next_excess_width ? fmin(fmax(excess_width / (excess_width - next_excess_width), 0), 1)
                                         : 0;
    const double *extent_pair = extent_pairs + 2 * slope_index;
    return ((1 - interpolation_weight) * (extent_pair[0] - extent_pair[1]) +
            interpolation_weight * (extent_pair[2] - extent_pair[3])) /
           2;
}

static void solve_eye_offset(CameraFit *fit, const double *extents, const FrustumExtent frustum[2]) {
    const double *extent_pairs[] = {extents + DIRECTIONS_X, extents + DIRECTIONS_Y};
    const double scene_size =
        fmax(fmax(get_pair_width(extent_pairs[0], 0), get_pair_width(extent_pairs[1], 0)),
             get_pair_width(extents + DIRECTION_TO_EYE, 0));
    const double clearance = scene_size > 0 ? MIN_CLEARANCE_FRACTION * scene_size : 1;
    double distance = extents[DIRECTION_TO_EYE] + clearance;
    fit->half_height = clearance;
    for (int axis = 0; axis < 2; axis++) {
        fit->half_height =
            fmax(fit->half_height, get_pair_width(extent_pairs[axis], 0) / (2 * frustum[axis].half_size));
        distance = fmax(distance,
                        frustum[axis].slope > 0
                            ? get_pair_width(extent_pairs[axis], SLOPE_COUNT - 1) / (2 * frustum[axis].slope)
                            : extents[DIRECTION_TO_EYE] + 2 * ORTHOGRAPHIC_DEPTH_IN_RADII * scene_size);
    }
    fit->eye_offset =
        (Vector){compute_centering_offset(extent_pairs[0], frustum[0].slope, distance),
                 compute_centering_offset(extent_pairs[1], frustum[1].slope, distance), distance};
}

static bool fit_silhouette(const FitContext *context, TinctError *error) {
    const Scene *scene = context->scene;
    const Camera *camera = &scene->camera;
    const FrustumExtent frustum[] = {compute_frustum_extent(scene, 0), compute_frustum_extent(scene, 1)};
    const Vector view_axis_offset = has_explicit_position(camera)
                                        ? compute_base_orbit(context->fit, context->state).eye_offset
                                        : (Vector){};
    SupportDirections support = {.samples_all_frames = context->has_motion || camera->is_turntable,
                                 .compute_space_from_world = compute_orbit_from_world,
                                 .context = context};
    set_silhouette_directions(&support, frustum);
    if (!context->has_motion && camera->is_turntable &&
        scene->settings.frame_count >= MIN_REVOLVED_FRAME_COUNT)
        revolve_directions(&support, context);
    if (!bounds_sampler_measure(context->sampler, &support, error))
        return false;
    const bool has_fixed_view_axis = has_explicit_position(camera) || camera->has_target;
    if (has_fixed_view_axis || camera->is_turntable)
        symmetrize_extents(support.extents + DIRECTIONS_X, view_axis_offset.x);
    if (has_fixed_view_axis)
        symmetrize_extents(support.extents + DIRECTIONS_Y, view_axis_offset.y);
    solve_eye_offset(context->fit, support.extents, frustum);
    return bounds_sampler_report_outliers(context->sampler, error) &&
           bounds_sampler_report_skipped_frames(context->sampler, error);
}

bool camera_fit_compute(CameraFit *fit, const Scene *scene, BoundsSampler *sampler, TinctError *error) {
    const Camera *camera = &scene->camera;
    *fit = (CameraFit){};
    const bool should_fit_silhouette =
        !has_explicit_position(camera) || (camera->is_orthographic && camera->height <= 0);
    if (camera->has_target && !should_fit_silhouette && !scene->settings.has_ground)
        return true;
    FitContext context = {fit, scene, sampler, .state = bounds_sampler_begin(sampler, error)};
    if (!context.state)
        return false;
    context.has_motion = bounds_sampler_has_motion(sampler);
    const Box *bounds = &context.state->framed_bounds;
    fit->center = box_is_empty(bounds) ? (Vector){} : box_get_center(bounds);
    const bool should_fit_center = !camera->has_target && (camera->has_position || is_camera_orbiting(scene));
    return (!scene->settings.has_ground || fit_ground_level(&context, error)) &&
           (!should_fit_center || fit_center(&context, error)) &&
           (!should_fit_silhouette || fit_silhouette(&context, error));
}
