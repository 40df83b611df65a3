// The property table of materials. Plugin parameters are described by each plugin's own table.
#include "scene/property_tables.h"

#include <string.h>

typedef enum TextureFilter { FILTER_MIPMAP, FILTER_LINEAR, FILTER_NEAREST } TextureFilter;

static void set_texture(void *object, const Image *image) {
    ((Material *)object)->texture = IMAGE_MAP(image);
}

static void set_texture_wrap(void *object, const PropertyValue *value) {
    TinctSampler *sampler = &((Material *)object)->texture.sampler;
    sampler->wrap[0] = sampler->wrap[1] = (TinctWrap)value->numbers[0];
}

static void set_texture_filter(void *object, const PropertyValue *value) {
    TinctSampler *sampler = &((Material *)object)->texture.sampler;
    const TextureFilter filter = (TextureFilter)value->numbers[0];
    sampler->nearest = filter == FILTER_NEAREST;
    sampler->no_mipmaps = filter != FILTER_MIPMAP;
}

static PropertyValue get_texture_filter(const void *object) {
    const TinctSampler *sampler = &((const Material *)object)->texture.sampler;
    return NUMBER_VALUE(sampler->nearest      ? FILTER_NEAREST
                        : sampler->no_mipmaps ? FILTER_LINEAR
                                              : FILTER_MIPMAP);
}

static void set_texture_repeat(void *object, const PropertyValue *value) {
    const float scale = (float)value->numbers[0];
    const float transform[2][3] = {{scale, 0, 0}, {0, scale, 0}};
    memcpy(((Material *)object)->texture.transform, transform, sizeof transform);
}

static PropertyValue get_texture_repeat(const void *object) {
    return NUMBER_VALUE(((const Material *)object)->texture.transform[0][0]);
}

static void set_cull_mode(void *object, const PropertyValue *value) {
    ((Material *)object)->cull = (TinctCull)(TINCT_CULL_NONE + (int)value->numbers[0]);
}

static PropertyValue get_cull_mode(const void *object) {
    return NUMBER_VALUE(((const Material *)object)->cull - TINCT_CULL_NONE);
}

static void set_model_colors(void *object, const PropertyValue *value) {
    ((Material *)object)->ignores_vertex_colors = value->numbers[0] == 0;
}

static PropertyValue get_model_colors(const void *object) {
    return NUMBER_VALUE(!((const Material *)object)->ignores_vertex_colors);
}

static void increment_material_revision(Scene *, void *object) {
    ((Material *)object)->revision++;
}

static const Property MATERIAL_KEYS[] = {
    {NAME_PROPERTY(shader, "none"), .has_derived_default = true, .syntax = "plugin names",
     HELP("A chain: any deformers, then any patterns, then one surface; the default is in "
          "`defaults/scene.ini`")},
    {PROPERTY(color, COLOR), FIELD(Material, color), .is_animatable = true,
     HELP("Base color; multiplies the texture and the vertex colors")},
    {PROPERTY(model_colors, BOOL), .set = set_model_colors, .get = get_model_colors,
     HELP("If false, ignore the model's base color, color texture and vertex colors")},
    {PROPERTY(opacity, FLOAT), FIELD(Material, opacity), RANGE(0, 1), .is_animatable = true,
     HELP("Multiplies the alpha of the texture and the vertex colors")},
    {PROPERTY(texture, COLOR_MAP), .default_value.text = "none", .set_image = set_texture,
     HELP("Base color texture, sampled at the mesh's UVs")},
    {PROPERTY(texture_wrap, CHOICE), FIELD(Material, texture.sampler.wrap[0]), CHOICES("repeat clamp mirror"),
     .set = set_texture_wrap, HELP("Wrap mode")},
    {PROPERTY(texture_filter, CHOICE), CHOICES("mipmap linear nearest"), .set = set_texture_filter,
     .get = get_texture_filter, HELP("Mipmapped, bilinear without mipmaps, or nearest-neighbor filtering")},
    {PROPERTY(texture_repeat, FLOAT), RANGE(0.001, 10000), .set = set_texture_repeat,
     .get = get_texture_repeat, HELP("Multiplies the UVs")},
    {PROPERTY(texture_offset, VECTOR), FIELD(Material, texture_offset), RANGE(-10000, 10000), .is_pair = true,
     .is_animatable = true, .syntax = "u and v, each -10000 to 10000",
     HELP("Added to the scaled UVs of the texture and of the material's other maps")},
    {PROPERTY(cull, CHOICE), CHOICES("none back front"), .set = set_cull_mode, .get = get_cull_mode,
     HELP("Face culling")},
    {PROPERTY(alpha, CHOICE), FIELD(Material, alpha_mode), CHOICES("auto opaque mask blend"),
     HELP("Alpha mode; `auto` blends if the opacity, texture or vertex colors are translucent")},
    {PROPERTY(alpha_cutoff, FLOAT), FIELD(Material, alpha_cutoff), RANGE(0, 1), .is_animatable = true,
     HELP("Alpha test threshold of `mask`")},
    KEYFRAME_PROPERTIES,
    {},
};

const PropertyTable MATERIAL_PROPERTIES = {.name = "material",
                                           .has_named_instances = true,
                                           .has_parameters = true,
                                           .object_size = sizeof(Material),
                                           .default_object = &DEFAULT_MATERIAL,
                                           .properties = MATERIAL_KEYS,
                                           .increment_revision = increment_material_revision};
