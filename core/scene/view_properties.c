// The property tables of the render settings and the camera.
#include "scene/property_tables.h"

#include <string.h>

static void increment_view_revision(Scene *scene, void *) {
    scene->view_revision++;
}

// ---- [render] ----

static const char *check_sample_count(const double *numbers) {
    return numbers[0] == 1 || numbers[0] == 4 ? nullptr : "must be 1 or 4; for more, use supersample";
}

static void set_background(void *object, const PropertyValue *value) {
    RenderSettings *settings = object;
    settings->shows_environment = value->number_count == 0 && strcmp(value->text, "environment") == 0;
    settings->is_transparent = value->number_count == 0 && !settings->shows_environment;
    memcpy(settings->background, value->numbers, sizeof settings->background);
}

static PropertyValue get_background(const void *object) {
    const RenderSettings *settings = object;
    const double *color = settings->background;
    if (settings->shows_environment)
        return TEXT_VALUE("environment");
    return settings->is_transparent ? TEXT_VALUE("transparent") : TRIPLE_VALUE(color[0], color[1], color[2]);
}

static PropertyValue get_size_or_fit(double size_in_pixels) {
    return size_in_pixels > 0 ? NUMBER_VALUE(size_in_pixels) : TEXT_VALUE("fit");
}

static void set_point_size(void *object, const PropertyValue *value) {
    ((RenderSettings *)object)->point_size = value->number_count > 0 ? value->numbers[0] : 0;
}

static PropertyValue get_point_size(const void *object) {
    return get_size_or_fit(((const RenderSettings *)object)->point_size);
}

static void set_line_width(void *object, const PropertyValue *value) {
    ((RenderSettings *)object)->line_width = value->number_count > 0 ? value->numbers[0] : 0;
}

static PropertyValue get_line_width(const void *object) {
    return get_size_or_fit(((const RenderSettings *)object)->line_width);
}

static bool is_supersampled_width_valid(const void *object) {
    const RenderSettings *settings = object;
    return settings->width * settings->supersample_factor <= MAX_FRAME_DIMENSION;
}

static bool is_supersampled_height_valid(const void *object) {
    const RenderSettings *settings = object;
    return settings->height * settings->supersample_factor <= MAX_FRAME_DIMENSION;
}

static const Property RENDER_KEYS[] = {
    {PROPERTY(width, INT), FIELD(RenderSettings, width), RANGE(1, MAX_FRAME_DIMENSION),
     HELP("Image width in pixels")},
    {PROPERTY(height, INT), FIELD(RenderSettings, height), RANGE(1, MAX_FRAME_DIMENSION),
     HELP("Image height in pixels")},
    {PROPERTY(samples, INT), FIELD(RenderSettings, sample_count), .check = check_sample_count,
     .syntax = "1 or 4", HELP("MSAA samples per pixel")},
    {PROPERTY(supersample, INT), FIELD(RenderSettings, supersample_factor), RANGE(1, MAX_SUPERSAMPLE),
     HELP("Render at this multiple of the size and downsample (SSAA), for final stills")},
    {PROPERTY(colorspace, CHOICE), FIELD(RenderSettings, is_linear), CHOICES("display linear"),
     HELP("Shade and blend on sRGB-encoded values, or in linear light")},
    {PROPERTY(background, COLOR), .keyword = "transparent", .second_keyword = "environment",
     .is_display_color = true, .set = set_background, .get = get_background,
     HELP("Clear color; `environment` shows the environment map")},
    {PROPERTY(background_blur, FLOAT), FIELD(RenderSettings, background_blur), RANGE(0, 1),
     HELP("Blur of `background = environment`, as a roughness")},
    {PROPERTY(frames, INT), FIELD(RenderSettings, frame_count), RANGE(1, MAX_FRAMES),
     HELP("Frame count; a turntable defaults to 60")},
    {PROPERTY(fps, FLOAT), FIELD(RenderSettings, fps), RANGE(0.001, 1000),
     HELP("Frame rate; frame i shows time i / fps")},
    {PROPERTY(point_size, FLOAT), FIELD(RenderSettings, point_size), RANGE(0.1, 256), .keyword = "fit",
     .set = set_point_size, .get = get_point_size,
     HELP("Size of point primitives in pixels; `fit` scales with the point density")},
    {PROPERTY(line_width, FLOAT), FIELD(RenderSettings, line_width), RANGE(0.1, 256), .keyword = "fit",
     .set = set_line_width, .get = get_line_width,
     HELP("Width of line primitives in pixels; `fit` scales with the image size")},
    {PROPERTY(shadows, BOOL), FIELD(RenderSettings, has_shadows), HELP("Enable shadow maps")},
    {PROPERTY(shadow_softness, FLOAT), FIELD(RenderSettings, shadow_softness), RANGE(0, 10),
     HELP("Penumbra width; 0 produces hard shadows")},
    {PROPERTY(occlusion, BOOL), FIELD(RenderSettings, has_occlusion), HELP("Enable ambient occlusion")},
    {PROPERTY(ground, BOOL), FIELD(RenderSettings, has_ground), HELP("Add a shadow catcher below the scene")},
    {PROPERTY(anisotropic_filtering, BOOL), FIELD(RenderSettings, uses_anisotropic_filtering),
     HELP("Enable anisotropic texture filtering, with up to 4 samples")},
    {PROPERTY(specular_antialiasing, BOOL), FIELD(RenderSettings, uses_specular_antialiasing),
     HELP("Widen highlights that are smaller than a pixel")},
    {NAME_PROPERTY(effects, "all"), .syntax = "plugin names, `all` or `none`",
     HELP("The effects to run, in order; `all` runs each `[effect]` section")},
    {PROPERTY(dimensions, BOOL), HELP("Draw the overall dimensions in the axis views of `--views`")},
    {},
};

static_assert(MAX_FRAME_DIMENSION == 16384, "RENDER_CONSTRAINTS states the limit");
static const Constraint RENDER_CONSTRAINTS[] = {
    {"width", "supersample", is_supersampled_width_valid,
     "width times supersample is too large; the limit is 16384", TINCT_ERROR_LIMIT_EXCEEDED},
    {"height", "supersample", is_supersampled_height_valid,
     "height times supersample is too large; the limit is 16384", TINCT_ERROR_LIMIT_EXCEEDED},
    {},
};

const PropertyTable RENDER_PROPERTIES = {.name = "render",
                                         .object_size = sizeof(RenderSettings),
                                         .default_object = &DEFAULT_RENDER_SETTINGS,
                                         .properties = RENDER_KEYS,
                                         .constraints = RENDER_CONSTRAINTS,
                                         .increment_revision = increment_view_revision};

// ---- [camera] ----

static bool set_point_unless_fitted(Vector *point, const PropertyValue *value) {
    if (value->number_count > 0)
        *point = (Vector){value->numbers[0], value->numbers[1], value->numbers[2]};
    return value->number_count > 0;
}

static PropertyValue get_point_or_fit(Vector point, bool is_explicit) {
    return is_explicit ? TRIPLE_VALUE(point.x, point.y, point.z) : TEXT_VALUE("fit");
}

static void set_position(void *object, const PropertyValue *value) {
    Camera *camera = object;
    camera->has_position = set_point_unless_fitted(&camera->position, value);
}

static PropertyValue get_position(const void *object) {
    const Camera *camera = object;
    return get_point_or_fit(camera->position, camera->has_position);
}

static void set_target(void *object, const PropertyValue *value) {
    Camera *camera = object;
    camera->has_target = set_point_unless_fitted(&camera->target, value);
    camera->target_name = !camera->has_target && strcmp(value->text, "fit") != 0 ? value->text : nullptr;
}

static PropertyValue get_target(const void *object) {
    const Camera *camera = object;
    return camera->target_name ? TEXT_VALUE(camera->target_name)
                               : get_point_or_fit(camera->target, camera->has_target);
}

static PropertyValue get_parent_id(const void *object) {
    const Node *parent = ((const Camera *)object)->parent;
    return NUMBER_VALUE(parent ? parent->id : 0);
}

// Keeps clip coordinates within the range and the precision of floats.
constexpr double MAX_INTRINSIC_PIXELS = 1e8;

static const char *check_focal_length(const double *numbers) {
    return numbers[0] == 0 || numbers[0] >= 0.01 ? nullptr : "must be 0 or at least 0.01; the unit is pixels";
}

static void set_principal_point_x(void *object, const PropertyValue *value) {
    Intrinsics *intrinsics = &((Camera *)object)->intrinsics;
    intrinsics->has_cx = value->number_count > 0;
    intrinsics->cx = value->numbers[0];
}

static void set_principal_point_y(void *object, const PropertyValue *value) {
    Intrinsics *intrinsics = &((Camera *)object)->intrinsics;
    intrinsics->has_cy = value->number_count > 0;
    intrinsics->cy = value->numbers[0];
}

static PropertyValue get_principal_point_x(const void *object) {
    const Intrinsics *intrinsics = &((const Camera *)object)->intrinsics;
    return intrinsics->has_cx ? NUMBER_VALUE(intrinsics->cx) : TEXT_VALUE("center");
}

static PropertyValue get_principal_point_y(const void *object) {
    const Intrinsics *intrinsics = &((const Camera *)object)->intrinsics;
    return intrinsics->has_cy ? NUMBER_VALUE(intrinsics->cy) : TEXT_VALUE("center");
}

static bool is_depth_range_valid(const void *object) {
    const Camera *camera = object;
    return camera->far == 0 || camera->far > camera->near;
}

static bool has_view_direction(const void *object) {
    const Camera *camera = object;
    return !camera->has_position || !camera->has_target || camera->target_node ||
           vector_compute_length(vector_subtract(camera->position, camera->target)) > 0;
}

static const Property CAMERA_KEYS[] = {
    {NAME_PROPERTY(name, "none"), .accepts_index = true, .syntax = "name, index from 1, or `none`",
     HELP("Use a model's camera; the other keys override its values")},
    {PROPERTY(position, VECTOR), FIELD(Camera, position), SIGNED_RANGE, .keyword = "fit",
     .is_animatable = true, .set = set_position, .get = get_position,
     HELP("Eye position; `fit` frames all drawn geometry")},
    {PROPERTY(target, VECTOR), FIELD(Camera, target), SIGNED_RANGE, .keyword = "fit", .is_animatable = true,
     .set = set_target, .get = get_target, .accepts_name = true, .syntax = "vector, node",
     HELP("Look-at point, or a node whose origin the camera tracks; `fit` is the center of the drawn "
          "geometry")},
    {NAME_PROPERTY(parent, "none"), .accepts_index = true, .is_node_reference = true, .get = get_parent_id,
     .syntax = "node or `none`", HELP("The vectors `position`, `target` and `up` are in this node's space")},
    {PROPERTY(up, VECTOR), FIELD(Camera, up), SIGNED_RANGE, .is_animatable = true,
     .check = property_check_nonzero, HELP("Up vector")},
    {PROPERTY(azimuth, FLOAT), FIELD(Camera, azimuth), SIGNED_RANGE, .is_animatable = true,
     HELP("Orbit angle of a fitted camera in degrees: 0 looks from +z, 90 from +x")},
    {PROPERTY(elevation, FLOAT), FIELD(Camera, elevation), RANGE(-90, 90), .is_animatable = true,
     HELP("Angle of a fitted camera above the horizon, in degrees")},
    {PROPERTY(margin, FLOAT), FIELD(Camera, margin), RANGE(0, 0.45),
     HELP("Fraction of the image that a fitted camera leaves empty on each side")},
    {PROPERTY(projection, CHOICE), FIELD(Camera, is_orthographic), CHOICES("perspective orthographic"),
     HELP("Perspective or orthographic projection")},
    {PROPERTY(fov, FLOAT), FIELD(Camera, fov), RANGE(0.01, MAX_FOV_DEGREES), .is_animatable = true,
     HELP("Vertical field of view in degrees")},
    {PROPERTY(fx, FLOAT), FIELD(Camera, intrinsics.fx), RANGE(0, MAX_INTRINSIC_PIXELS),
     .check = check_focal_length, .syntax = "0, or 0.01 to 1e8",
     HELP("Horizontal focal length in pixels, which replaces `fov`; 0 uses `fy`")},
    {PROPERTY(fy, FLOAT), FIELD(Camera, intrinsics.fy), RANGE(0, MAX_INTRINSIC_PIXELS),
     .check = check_focal_length, .syntax = "0, or 0.01 to 1e8",
     HELP("Vertical focal length in pixels, which replaces `fov`; 0 uses `fx`")},
    {PROPERTY(cx, FLOAT), RANGE(-MAX_INTRINSIC_PIXELS, MAX_INTRINSIC_PIXELS), .keyword = "center",
     .syntax = "number", .set = set_principal_point_x, .get = get_principal_point_x,
     HELP("Principal point in pixels, to the right of the top left pixel's center")},
    {PROPERTY(cy, FLOAT), RANGE(-MAX_INTRINSIC_PIXELS, MAX_INTRINSIC_PIXELS), .keyword = "center",
     .syntax = "number", .set = set_principal_point_y, .get = get_principal_point_y,
     HELP("Principal point in pixels, below the top left pixel's center")},
    {PROPERTY(height, FLOAT), FIELD(Camera, height), NONNEGATIVE_RANGE, .is_animatable = true,
     HELP("Height of the orthographic view volume in scene units; 0 fits the scene")},
    {PROPERTY(near, FLOAT), FIELD(Camera, near), NONNEGATIVE_RANGE, .is_animatable = true,
     HELP("Distance of the near clipping plane; 0 fits the scene")},
    {PROPERTY(far, FLOAT), FIELD(Camera, far), NONNEGATIVE_RANGE, .is_animatable = true,
     HELP("Distance of the far clipping plane; 0 fits the scene")},
    {PROPERTY(turntable, BOOL), FIELD(Camera, is_turntable),
     HELP("Orbit once over the frames, as a seamless loop")},
    KEYFRAME_PROPERTIES,
    {},
};

static const Constraint CAMERA_CONSTRAINTS[] = {
    {"near", "far", is_depth_range_valid, "far must be greater than near, or 0", TINCT_ERROR_INVALID_INPUT},
    {"position", "target", has_view_direction,
     "position and target are the same point, so the view direction is undefined", TINCT_ERROR_INVALID_INPUT},
    {},
};

const PropertyTable CAMERA_PROPERTIES = {.name = "camera",
                                         .object_size = sizeof(Camera),
                                         .default_object = &DEFAULT_CAMERA,
                                         .properties = CAMERA_KEYS,
                                         .constraints = CAMERA_CONSTRAINTS,
                                         .increment_revision = increment_view_revision};
