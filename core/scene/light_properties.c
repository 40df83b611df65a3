// The property tables of the environment and the lights.
#include "scene/property_tables.h"

static void set_environment_map(void *object, const Image *image) {
    ((Environment *)object)->image = image;
}

static const Property ENVIRONMENT_KEYS[] = {
    {PROPERTY(ambient, VECTOR), FIELD(Environment, ambient), RANGE(0, 100), .accepts_hex = true,
     .syntax = "one factor, three, or `#rrggbb`", HELP("Constant ambient light")},
    {PROPERTY(map, COLOR_MAP), .default_value.text = "none", .set_image = set_environment_map,
     HELP("Equirectangular map, preferably HDR, for image-based lighting; `none` is the built-in studio")},
    {PROPERTY(intensity, FLOAT), FIELD(Environment, intensity), RANGE(0, 1000), .is_animatable = true,
     HELP("Multiplies the environment map")},
    {PROPERTY(rotation, FLOAT), FIELD(Environment, rotation), SIGNED_RANGE, .is_animatable = true,
     HELP("Rotation of the environment map about y, in degrees")},
    KEYFRAME_PROPERTIES,
    {},
};

const PropertyTable ENVIRONMENT_PROPERTIES = {.name = "environment",
                                              .object_size = sizeof(Environment),
                                              .default_object = &DEFAULT_ENVIRONMENT,
                                              .properties = ENVIRONMENT_KEYS};

static PropertyValue get_parent_id(const void *object) {
    const Node *parent = ((const Light *)object)->node;
    return NUMBER_VALUE(parent ? parent->id : 0);
}

static bool has_one_parent_space(const void *object) {
    const Light *light = object;
    return !light->node || !light->follows_camera;
}

static bool is_cone_valid(const void *object) {
    const Light *light = object;
    return light->inner_cone_degrees <= light->outer_cone_degrees;
}

static const Property LIGHT_KEYS[] = {
    {PROPERTY(type, CHOICE), FIELD(Light, kind), CHOICES("directional point spot"),
     .has_derived_default = true,
     HELP("Default: `point` with a position, `spot` with a position and a direction, otherwise "
          "`directional`")},
    {PROPERTY(direction, VECTOR), FIELD(Light, direction), SIGNED_RANGE, .is_animatable = true,
     .check = property_check_nonzero, HELP("Direction in which the light travels")},
    {PROPERTY(position, VECTOR), FIELD(Light, position), SIGNED_RANGE, .is_animatable = true,
     HELP("Position of a point or spot light")},
    {PROPERTY(color, COLOR), FIELD(Light, color), .is_animatable = true, HELP("Light color")},
    {PROPERTY(intensity, FLOAT), FIELD(Light, intensity), NONNEGATIVE_RANGE, .is_animatable = true,
     HELP("Multiplies the color")},
    {PROPERTY(falloff, INT), FIELD(Light, falloff), RANGE(0, 2),
     HELP("Exponent of the distance attenuation of a point or spot light; 2 is physical")},
    {PROPERTY(range, FLOAT), FIELD(Light, range), NONNEGATIVE_RANGE, .is_animatable = true,
     HELP("Distance at which the attenuation reaches zero; 0 is unlimited")},
    {PROPERTY(inner_angle, FLOAT), FIELD(Light, inner_cone_degrees), RANGE(0, 90), .is_animatable = true,
     HELP("Half-angle of a spot light's inner cone, in degrees")},
    {PROPERTY(outer_angle, FLOAT), FIELD(Light, outer_cone_degrees), RANGE(0.01, 90), .is_animatable = true,
     HELP("Half-angle of a spot light's outer cone, in degrees")},
    {PROPERTY(shadow, BOOL), FIELD(Light, casts_shadow), HELP("Cast shadows when `render.shadows` is on")},
    {NAME_PROPERTY(parent, "none"), .accepts_index = true, .is_node_reference = true, .get = get_parent_id,
     .syntax = "node or `none`", HELP("Position and direction are in this node's space")},
    {PROPERTY(follow_camera, BOOL), FIELD(Light, follows_camera),
     HELP("Position and direction are in view space: x right, y up, looking along -z")},
    KEYFRAME_PROPERTIES,
    {},
};

static const Constraint LIGHT_CONSTRAINTS[] = {
    {"parent", "follow_camera", has_one_parent_space,
     "a light cannot have both parent and follow_camera; remove one of the two keys",
     TINCT_ERROR_INVALID_INPUT},
    {"inner_angle", "outer_angle", is_cone_valid,
     "inner_angle is larger than outer_angle; swap the two values", TINCT_ERROR_INVALID_INPUT},
    {},
};

const PropertyTable LIGHT_PROPERTIES = {.name = "light",
                                        .has_named_instances = true,
                                        .object_size = sizeof(Light),
                                        .default_object = &DEFAULT_LIGHT,
                                        .properties = LIGHT_KEYS,
                                        .constraints = LIGHT_CONSTRAINTS};
