// The property tables of a scene's own nodes and of the nodes inside a model.
#include "scene/node_transform.h"
#include "scene/property_tables.h"

static PropertyValue get_parent_id(const void *object) {
    const Node *parent = ((const Node *)object)->parent;
    return NUMBER_VALUE(parent ? parent->id : 0);
}

static void set_framed_flag(void *object, const PropertyValue *value) {
    ((Node *)object)->is_unframed = value->numbers[0] == 0;
}

static PropertyValue get_framed_flag(const void *object) {
    return NUMBER_VALUE(!((const Node *)object)->is_unframed);
}

static void set_cast_shadow(void *object, const PropertyValue *value) {
    ((Node *)object)->is_shadowless = value->numbers[0] == 0;
}

static PropertyValue get_cast_shadow(const void *object) {
    return NUMBER_VALUE(!((const Node *)object)->is_shadowless);
}

#define CAST_SHADOW_PROPERTY                                                                             \
    {PROPERTY(cast_shadow, BOOL), .is_visibility = true, .set = set_cast_shadow, .get = get_cast_shadow, \
     HELP("If false, the node and its descendants cast no shadows and no ambient occlusion")}

#define FRAMED_PROPERTY                                                                             \
    {PROPERTY(framed, BOOL), .is_visibility = true, .set = set_framed_flag, .get = get_framed_flag, \
     HELP("If false, the camera is not fitted to the node and its descendants")}

static const Property NODE_KEYS[] = {
    {PROPERTY(mesh, MESH), .default_value.text = "none",
     HELP("A model file, or a primitive: cube, sphere, plane, torus, knot")},
    {NAME_PROPERTY(entry, "auto"), .syntax = "file name or `auto`",
     HELP("The model to open in a zip archive with several models: its path in the archive, or a unique "
          "suffix")},
    {NAME_PROPERTY(scene, "auto"), .syntax = "name, index from 1 or `auto`",
     HELP("The scene of a glTF file; `auto` is the file's default. `#2` is an index even if a scene has that "
          "name")},
    {NAME_PROPERTY(variant, "none"), .syntax = "name, index from 1 or `none`",
     HELP("The material variant of a glTF file, selected as `scene` is")},
    {PROPERTY(divisions, INT), RANGE(0, 1024), HELP("Tessellation of a primitive; 0 selects its default")},
    {PROPERTY(up, CHOICE), CHOICES("auto x y z"),
     HELP("Up axis of the model file; `auto` follows the format's convention")},
    {PROPERTY(crease, FLOAT), RANGE(0, 180), .keyword = "auto", .default_value.text = "auto",
     HELP("Crease angle in degrees for generated normals; glTF meshes default to flat normals")},
    {NAME_PROPERTY(material, "none"), .syntax = "material or `none`",
     HELP("Material of the whole mesh; with `none`, a model keeps its imported materials")},
    {NAME_PROPERTY(parent, "none"), .accepts_index = true, .is_node_reference = true, .get = get_parent_id,
     .syntax = "node or `none`", HELP("Any node, in any order of declaration, or a node inside a model")},
    {PROPERTY(position, VECTOR), FIELD(Node, position), SIGNED_RANGE, .is_animatable = true,
     HELP("Translation in the parent's space")},
    {PROPERTY(rotation, VECTOR), FIELD(Node, rotation), SIGNED_RANGE, .is_animatable = true,
     HELP("Euler angles in degrees about x, then y, then z")},
    {PROPERTY(scale, VECTOR), FIELD(Node, scale), SIGNED_RANGE, .is_animatable = true,
     HELP("Scale along each axis")},
    {PROPERTY(spin, VECTOR), FIELD(Node, spin), SIGNED_RANGE,
     HELP("Angular velocity in degrees per second, added to `rotation`")},
    {PROPERTY(visible, BOOL), FIELD(Node, visibility), .is_animatable = true, .is_visibility = true,
     HELP("If false, the meshes and lights of the node and its descendants are hidden")},
    FRAMED_PROPERTY,
    CAST_SHADOW_PROPERTY,
    {NAME_PROPERTY(clip, "auto"), .accepts_index = true,
     .syntax = "name, index from 1, `auto`, `first`, `all` or `none`",
     HELP("The model's animation clip to play; `auto` is the first clip if there are several frames")},
    {PROPERTY(clip_speed, FLOAT), RANGE(-1000, 1000), .default_value.numbers = {1},
     HELP("Playback rate of the clip; a negative rate plays it backward from its end")},
    {PROPERTY(clip_loop, BOOL), .default_value.numbers = {1}, HELP("Repeat the clip when it ends")},
    KEYFRAME_PROPERTIES,
    {},
};

const PropertyTable NODE_PROPERTIES = {.name = "node",
                                       .has_named_instances = true,
                                       .object_size = sizeof(Node),
                                       .default_object = &DEFAULT_NODE,
                                       .properties = NODE_KEYS};

// A model's node may store a matrix, and clips animate `orientation`, so the node's transform is accessed in
// decomposed form.

static Vector convert_value_to_vector(const PropertyValue *value) {
    return (Vector){value->numbers[0], value->numbers[1], value->numbers[2]};
}

static PropertyValue convert_vector_to_value(Vector vector) {
    return TRIPLE_VALUE(vector.x, vector.y, vector.z);
}

static Node *decompose_node(void *object) {
    node_decompose_transform(object);
    return object;
}

static Node create_decomposed_copy(const void *object) {
    Node node_copy = *(const Node *)object;
    node_decompose_transform(&node_copy);
    return node_copy;
}

static void set_position(void *object, const PropertyValue *value) {
    decompose_node(object)->position = convert_value_to_vector(value);
}

static void set_rotation(void *object, const PropertyValue *value) {
    decompose_node(object)->orientation =
        quaternion_create_from_euler_degrees(convert_value_to_vector(value));
}

static void set_scale(void *object, const PropertyValue *value) {
    decompose_node(object)->scale = convert_value_to_vector(value);
}

static PropertyValue get_position(const void *object) {
    return convert_vector_to_value(create_decomposed_copy(object).position);
}

static PropertyValue get_rotation(const void *object) {
    return convert_vector_to_value(
        quaternion_compute_euler_degrees(create_decomposed_copy(object).orientation));
}

static PropertyValue get_scale(const void *object) {
    return convert_vector_to_value(create_decomposed_copy(object).scale);
}

static const Property MODEL_NODE_KEYS[] = {
    {PROPERTY(position, VECTOR), SIGNED_RANGE, .has_derived_default = true, .set = set_position,
     .get = get_position, HELP("Replaces the translation from the model file")},
    {PROPERTY(rotation, VECTOR), SIGNED_RANGE, .has_derived_default = true, .set = set_rotation,
     .get = get_rotation, HELP("Replaces the rotation, as Euler angles in degrees about x, then y, then z")},
    {PROPERTY(scale, VECTOR), SIGNED_RANGE, .has_derived_default = true, .set = set_scale, .get = get_scale,
     HELP("Replaces the scale")},
    {PROPERTY(visible, BOOL), FIELD(Node, visibility), .is_visibility = true, .has_derived_default = true,
     HELP("Replaces the visibility")},
    FRAMED_PROPERTY,
    CAST_SHADOW_PROPERTY,
    {},
};

const PropertyTable MODEL_NODE_PROPERTIES = {.name = "model_node",
                                             .has_named_instances = true,
                                             .object_size = sizeof(Node),
                                             .default_object = &DEFAULT_NODE,
                                             .properties = MODEL_NODE_KEYS};
