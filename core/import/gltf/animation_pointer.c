// KHR_animation_pointer: binds JSON pointers to the properties of materials, lights and cameras.
#include "import/gltf/animation_pointer.h"

#include "import/gltf/material_extensions.h"

#include <string.h>

constexpr double DEGREES_PER_RADIAN = 180 / M_PI;

// A property that is a field of a scene object.
typedef struct AnimatableField {
    const char *path; // relative to the object
    size_t offset;
    int component_count;
    double scale;
} AnimatableField;

static const AnimatableField LIGHT_FIELDS[] = {
    {"color", offsetof(Light, color), 3, 1},
    {"intensity", offsetof(Light, intensity), 1, M_1_PI},
    {"range", offsetof(Light, range), 1, 1},
    {"spot/innerConeAngle", offsetof(Light, inner_cone_degrees), 1, DEGREES_PER_RADIAN},
    {"spot/outerConeAngle", offsetof(Light, outer_cone_degrees), 1, DEGREES_PER_RADIAN},
    {},
};

// A `component_count` of 0 marks a property that the frame's aspect ratio overrides.
static const AnimatableField CAMERA_FIELDS[] = {
    {"perspective/yfov", offsetof(Camera, animated_projection.fov), 1, DEGREES_PER_RADIAN},
    {"perspective/znear", offsetof(Camera, animated_projection.near), 1, 1},
    {"perspective/zfar", offsetof(Camera, animated_projection.far), 1, 1},
    {"perspective/aspectRatio", .component_count = 0},
    {"orthographic/ymag", offsetof(Camera, animated_projection.height), 1, 2},
    {"orthographic/znear", offsetof(Camera, animated_projection.near), 1, 1},
    {"orthographic/zfar", offsetof(Camera, animated_projection.far), 1, 1},
    {"orthographic/xmag", .component_count = 0},
    {},
};

static const AnimatableField UV_TRANSFORM_FIELDS[] = {
    {"offset", offsetof(ImageMap, animated_transform.offset), 2, 1},
    {"rotation", offsetof(ImageMap, animated_transform.rotation), 1, 1},
    {"scale", offsetof(ImageMap, animated_transform.scale), 2, 1},
    {},
};

// A property that is a material parameter. `parameter` is nullptr for the base color texture.
typedef struct AnimatableParameter {
    const char *path, *parameter;
} AnimatableParameter;

static const AnimatableParameter FACTOR_PARAMETERS[] = {
    {"pbrMetallicRoughness/metallicFactor", "metallic"},
    {"pbrMetallicRoughness/roughnessFactor", "roughness"},
    {"emissiveFactor", "emissive"},
    {"normalTexture/scale", "normal_scale"},
    {"occlusionTexture/strength", "occlusion_strength"},
    {"extensions/KHR_materials_emissive_strength/emissiveStrength", "emissive_strength"},
};

static const AnimatableParameter TEXTURE_PARAMETERS[] = {
    {"pbrMetallicRoughness/baseColorTexture", nullptr},
    {"pbrMetallicRoughness/metallicRoughnessTexture", "metallic_roughness_map"},
    {"normalTexture", "normal_map"},
    {"occlusionTexture", "occlusion_map"},
    {"emissiveTexture", "emissive_map"},
};

// Returns the text after `prefix`, or nullptr if `text` is nullptr or does not start with `prefix`.
static const char *skip_prefix(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : nullptr;
}

const char *parse_pointer_index(const char *pointer, const char *prefix, size_t *index) {
    const char *digits = skip_prefix(pointer, prefix);
    const size_t digit_count = digits ? strspn(digits, "0123456789") : 0;
    if (digit_count == 0 || (digits[0] == '0' && digit_count > 1))
        return nullptr;
    *index = strtoull(digits, nullptr, 10);
    const char *digits_end = digits + digit_count;
    return *digits_end == '/' ? digits_end + 1 : *digits_end ? nullptr : digits_end;
}

const char *parse_element_pointer(GltfValue channel, const char *pointer, const char *prefix, GltfList list,
                                  size_t *index) {
    const char *path = parse_pointer_index(pointer, prefix, index);
    if (path && *index >= gltf_get_list_length(channel.gltf, list)) {
        gltf_report_invalid_input(channel,
                                  "the pointer '%.200s' refers to element %zu, but the file has only %zu",
                                  pointer, *index, gltf_get_list_length(channel.gltf, list));
        return nullptr;
    }
    return path;
}

// Returns nullptr if `path` is nullptr or not in `table`.
static const AnimatableField *find_field(const AnimatableField *table, const char *path) {
    while (path && table->path && strcmp(table->path, path) != 0)
        table++;
    return path && table->path ? table : nullptr;
}

static Track make_field_track(void *object, const AnimatableField *field) {
    return (Track){.target = (double *)((char *)object + field->offset),
                   .component_count = field->component_count};
}

// Each node that references a light or a camera has its own copy.
static bool bind_instances(const ChannelSource *source, const ObjectInstance *instance,
                           const AnimatableField *field) {
    for (; field && field->component_count > 0 && instance; instance = instance->next)
        gltf_add_track(source, make_field_track(instance->object, field),
                       (ComponentSelection){field->component_count, 0, field->scale});
    return field != nullptr;
}

// ---- Materials ----

// Returns GLTF_NONE if `material` has no parameter `name`.
static size_t find_parameter_index(const Material *material, const char *name) {
    for (size_t i = 0; i < material->parameters.count; i++)
        if (strcmp(material->parameters.items[i].name, name) == 0)
            return i;
    return GLTF_NONE;
}

static void bind_factor(const ChannelSource *source, Material *material, const char *name, double scale) {
    const size_t parameter_index = find_parameter_index(material, name);
    if (parameter_index == GLTF_NONE)
        return;
    const int component_count = material->parameters.items[parameter_index].value.kind == VALUE_COLOR ? 3 : 1;
    gltf_add_track(
        source,
        (Track){.component_count = component_count, .material = material, .parameter_index = parameter_index},
        (ComponentSelection){component_count, 0, scale});
}

static void bind_uv_transform(const ChannelSource *source, Material *material, const char *name,
                              const AnimatableField *field) {
    const size_t parameter_index = name ? find_parameter_index(material, name) : 0;
    if (parameter_index == GLTF_NONE)
        return;
    ImageMap *map = name ? &material->parameters.items[parameter_index].value.map : &material->texture;
    map->has_animated_transform = true;
    Track track = make_field_track(map, field);
    track.material = material;
    if (name) {
        track.parameter_index = parameter_index;
        track.parameter_offset = (size_t)((char *)track.target -
                                          (char *)material->parameters.items[parameter_index].value.numbers);
        track.target = nullptr;
    }
    gltf_add_track(source, track, (ComponentSelection){field->component_count, 0, 1});
}

static void bind_base_color(const ChannelSource *source, GltfValue material_object, Material *material) {
    gltf_add_track(source, (Track){.component_count = 3, .target = material->color, .material = material},
                   (ComponentSelection){4, 0, 1});
    if (strcmp(gltf_get_string(material_object, "alphaMode", "OPAQUE"), "OPAQUE") != 0)
        gltf_add_track(source,
                       (Track){.component_count = 1, .target = &material->opacity, .material = material},
                       (ComponentSelection){4, 3, 1});
}

// `path` is relative to a textureInfo, and may be nullptr.
static const AnimatableField *find_uv_transform_field(const char *path) {
    return find_field(UV_TRANSFORM_FIELDS, skip_prefix(path, "/extensions/KHR_texture_transform/"));
}

// `path` is relative to `member`. Returns false if `path` is not a supported property.
static bool bind_extension_member(const ChannelSource *source, Material *material,
                                  const ExtensionMember *member, const char *path) {
    const AnimatableField *field = find_uv_transform_field(path);
    if (member->kind != MEMBER_TEXTURE && !*path)
        bind_factor(source, material, member->parameter, get_member_scale(member));
    else if (member->scale_parameter && strcmp(path, "/scale") == 0)
        bind_factor(source, material, member->scale_parameter, 1);
    else if (member->kind == MEMBER_TEXTURE && field)
        bind_uv_transform(source, material, member->parameter, field);
    else
        return false;
    return true;
}

static bool bind_material_extension(const ChannelSource *source, Material *material, const char *path) {
    for (const ExtensionMember *member = MATERIAL_EXTENSION_MEMBERS; member->extension; member++) {
        const char *key = skip_prefix(skip_prefix(skip_prefix(path, "extensions/"), member->extension), "/");
        const char *member_path = skip_prefix(key, member->key);
        if (member_path && bind_extension_member(source, material, member, member_path))
            return true;
    }
    return false;
}

// Returns false if `path` is not a supported property.
static bool bind_material(const ChannelSource *source, GltfValue material_object, Material *material,
                          const char *path) {
    // KHR_materials_pbrSpecularGlossiness replaces the pbrMetallicRoughness properties.
    if (skip_prefix(path, "pbrMetallicRoughness/") &&
        gltf_get_extension(material_object, "KHR_materials_pbrSpecularGlossiness").json)
        return false;
    if (strcmp(path, "pbrMetallicRoughness/baseColorFactor") == 0) {
        bind_base_color(source, material_object, material);
        return true;
    }
    if (strcmp(path, "alphaCutoff") == 0) {
        gltf_add_track(source,
                       (Track){.component_count = 1, .target = &material->alpha_cutoff, .material = material},
                       (ComponentSelection){1, 0, 1});
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(FACTOR_PARAMETERS); i++) {
        if (strcmp(path, FACTOR_PARAMETERS[i].path) == 0) {
            bind_factor(source, material, FACTOR_PARAMETERS[i].parameter, 1);
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(TEXTURE_PARAMETERS); i++) {
        const AnimatableField *field = find_uv_transform_field(skip_prefix(path, TEXTURE_PARAMETERS[i].path));
        if (field) {
            bind_uv_transform(source, material, TEXTURE_PARAMETERS[i].parameter, field);
            return true;
        }
    }
    return bind_material_extension(source, material, path);
}

static bool bind_lit_and_unlit_materials(const ChannelSource *source, size_t material_index,
                                         const char *path) {
    GltfReader *gltf = source->channel.gltf;
    const GltfValue material_object = gltf_get_list_element(gltf, GLTF_MATERIALS, material_index);
    Material *materials[] = {gltf->object_cache[GLTF_MATERIALS][material_index],
                             gltf->unlit_materials ? gltf->unlit_materials[material_index] : nullptr};
    bool is_supported = true;
    for (size_t i = 0; i < COUNT_OF(materials); i++)
        is_supported &= !materials[i] || bind_material(source, material_object, materials[i], path);
    return is_supported;
}

bool gltf_bind_property_pointer(const ChannelSource *source, const char *pointer) {
    const GltfValue channel = source->channel;
    void **const *cached_objects = channel.gltf->object_cache;
    size_t element_index = 0;
    const char *path = parse_element_pointer(channel, pointer, "/materials/", GLTF_MATERIALS, &element_index);
    if (path)
        return bind_lit_and_unlit_materials(source, element_index, path);
    path = parse_element_pointer(channel, pointer, "/cameras/", GLTF_CAMERAS, &element_index);
    if (path)
        return bind_instances(source, cached_objects[GLTF_CAMERAS][element_index],
                              find_field(CAMERA_FIELDS, path));
    path = parse_element_pointer(channel, pointer, "/extensions/KHR_lights_punctual/lights/", GLTF_LIGHTS,
                                 &element_index);
    return path &&
           bind_instances(source, cached_objects[GLTF_LIGHTS][element_index], find_field(LIGHT_FIELDS, path));
}
