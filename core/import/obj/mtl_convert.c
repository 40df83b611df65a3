// Converts an MTL definition to a metallic-roughness material.
#include "image/deferred_image.h"
#include "import/materials.h"
#include "import/obj/mtl.h"

static constexpr double MATTE_ROUGHNESS = 0.9;
// The largest difference between the components of a color that is treated as gray.
static constexpr double GRAY_TOLERANCE = 0.05;

static double clamp_to_unit_range(double value) {
    return fmin(fmax(value, 0), 1);
}

static bool is_black(const double color[3]) {
    return color[0] <= 0 && color[1] <= 0 && color[2] <= 0;
}

static bool is_chromatic(const double color[3]) {
    return fmax(color[0], fmax(color[1], color[2])) - fmin(color[0], fmin(color[1], color[2])) >
           GRAY_TOLERANCE;
}

static bool is_hdr_map(const ImageMap *map) {
    return map->image && map->image->is_hdr;
}

static bool is_matte(const MtlDefinition *definition) {
    return is_black(definition->colors[MTL_KS]) || definition->scalars[MTL_ILLUM] < 2;
}

// Returns NaN if `definition` does not determine the roughness.
static double compute_roughness(const MtlDefinition *definition) {
    const double *scalars = definition->scalars;
    if (!isnan(scalars[MTL_PR]))
        return clamp_to_unit_range(scalars[MTL_PR]);
    if (definition->maps[MTL_MAP_PR].image)
        return 1;
    if (is_matte(definition))
        return MATTE_ROUGHNESS;
    if (isnan(scalars[MTL_NS]))
        return NAN;
    return definition->is_from_blender ? 1 - sqrt(clamp_to_unit_range(scalars[MTL_NS] / 1000))
                                       : convert_shininess_to_roughness(scalars[MTL_NS]);
}

// Tr is transparency or opacity, depending on the exporter; "Tr 1" always means opaque.
static double compute_opacity(const double scalars[MTL_SCALAR_COUNT]) {
    if (!isnan(scalars[MTL_D]))
        return clamp_to_unit_range(scalars[MTL_D]);
    return scalars[MTL_TR] < 1 ? clamp_to_unit_range(1 - scalars[MTL_TR]) : 1;
}

// A map is multiplied by its color, but exporters write black for a color that the map replaces.
static void compute_map_factor(const double color[3], const ImageMap *map, double default_factor,
                               double factor[3]) {
    const bool is_replaced = map->image && is_black(color);
    for (int i = 0; i < 3; i++)
        factor[i] = is_replaced || isnan(color[i]) ? (map->image ? 1 : default_factor) : color[i];
}

static ValueRange get_value_range(const MtlDefinition *definition, MtlMap map_index) {
    return (ValueRange){definition->map_options[map_index].value_range[0],
                        definition->map_options[map_index].value_range[1]};
}

// Exporters repeat the file of map_Kd as map_d to refer to its alpha channel, even if the image has no alpha.
static ImageChannel select_channel(const MtlDefinition *definition, MtlMap map_index) {
    static const char *const channel_keywords[] = {"r", "g", "b", "m", "l"};
    const Image *image = definition->maps[map_index].image;
    const size_t channel = find_keyword(definition->map_options[map_index].channel, channel_keywords,
                                        COUNT_OF(channel_keywords));
    if (channel < COUNT_OF(channel_keywords) && (channel != CHANNEL_ALPHA || image_is_translucent(image)))
        return (ImageChannel)channel;
    return map_index == MTL_MAP_D &&
                   (image_is_translucent(image) ||
                    (image == definition->maps[MTL_MAP_KD].image && !is_grayscale_image(image)))
               ? CHANNEL_ALPHA
               : CHANNEL_GREEN;
}

static bool pack_scalar_map(Import *import, const MtlDefinition *definition, MtlMap map_index,
                            ImageChannel channel, ImageMap *packed_map) {
    if (!definition->maps[map_index].image)
        return true;
    const ScalarMap source = {definition->maps[map_index], select_channel(definition, map_index),
                              get_value_range(definition, map_index)};
    bool is_approximate = false;
    return mtl_pack_channel(import, &source, channel, packed_map, &is_approximate) &&
           (!is_approximate ||
            mtl_defer_warning(
                import, definition->target, definition->location,
                "the options of %s differ, so the maps are combined at limited resolution, and may "
                "not match outside texture coordinates 0 to 1",
                map_index == MTL_MAP_D ? "map_Kd and map_d" : "map_Pr and map_Pm"));
}

static bool convert_color_map(Import *import, const MtlDefinition *definition, MtlMap map_index,
                              ImageMap *map) {
    *map = definition->maps[map_index];
    return is_hdr_map(map) || mtl_remap_colors(import, get_value_range(definition, map_index), map);
}

static bool convert_colors(Import *import, const MtlDefinition *definition) {
    Material *material = definition->target->material;
    const ImageMap *maps = definition->maps;
    compute_map_factor(definition->colors[MTL_KD], &maps[MTL_MAP_KD], MTL_DEFAULT_GRAY, material->color);
    // As with colors, exporters write 0 for an opacity that the map replaces.
    const double opacity = compute_opacity(definition->scalars);
    material->opacity = opacity == 0 && maps[MTL_MAP_D].image ? 1 : opacity;
    double emissive_color[3];
    compute_map_factor(definition->colors[MTL_KE], &maps[MTL_MAP_KE], 0, emissive_color);
    ImageMap emissive_map;
    return convert_color_map(import, definition, MTL_MAP_KD, &material->texture) &&
           pack_scalar_map(import, definition, MTL_MAP_D, CHANNEL_ALPHA, &material->texture) &&
           (is_black(emissive_color) || import_set_color(import, material, "emissive", emissive_color)) &&
           convert_color_map(import, definition, MTL_MAP_KE, &emissive_map) &&
           import_set_map(import, material, "emissive_map", emissive_map);
}

static bool convert_metallic_roughness(Import *import, const MtlDefinition *definition) {
    Material *material = definition->target->material;
    const double roughness = compute_roughness(definition);
    const double metallic_factor = isnan(definition->scalars[MTL_PM])
                                       ? definition->maps[MTL_MAP_PM].image != nullptr
                                       : clamp_to_unit_range(definition->scalars[MTL_PM]);
    ImageMap packed_map = IMAGE_MAP(nullptr);
    return (isnan(roughness) || import_set_number(import, material, "roughness", roughness)) &&
           import_set_number(import, material, "metallic", metallic_factor) &&
           pack_scalar_map(import, definition, MTL_MAP_PR, CHANNEL_GREEN, &packed_map) &&
           pack_scalar_map(import, definition, MTL_MAP_PM, CHANNEL_BLUE, &packed_map) &&
           import_set_map(import, material, "metallic_roughness_map", packed_map);
}

// Returns nullptr if `definition` has no normal map.
static const ImageMap *find_normal_map(const MtlDefinition *definition) {
    for (MtlMap i = MTL_NORM; i <= MTL_BUMP; i++)
        if (definition->maps[i].image && (i == MTL_NORM || is_normal_map(definition->maps[i].image)))
            return &definition->maps[i];
    return nullptr;
}

static bool has_ignored_bump_map(const MtlDefinition *definition, const ImageMap *normal_map) {
    for (MtlMap i = MTL_MAP_BUMP; i <= MTL_BUMP; i++)
        if (definition->maps[i].image && (!normal_map || normal_map->image != definition->maps[i].image))
            return definition->bump_scale != 0;
    return false;
}

// 3ds Max repeats map_Kd as map_Ka.
static bool has_distinct_ambient_map(const MtlDefinition *definition) {
    const Token ambient_name = definition->ambient_map_name;
    const Token diffuse_name = definition->diffuse_map_name;
    return ambient_name.length > 0 &&
           (ambient_name.length != diffuse_name.length ||
            memcmp(ambient_name.text, diffuse_name.text, ambient_name.length) != 0);
}

// Exporters write white or black for no filter, and 3ds Max repeats d as a gray Tf.
static bool has_transmission_filter(const MtlDefinition *definition) {
    const double *filter = definition->colors[MTL_TF];
    return is_chromatic(filter) ||
           (filter[0] > 0 && filter[0] < 1 - GRAY_TOLERANCE && compute_opacity(definition->scalars) == 1);
}

// Exporters write Ka, a gray Ks, Ni, and illum 1, 2, 4 or 9 for every material, so these statements cause no
// warning.
static bool defer_approximation_warnings(Import *import, const MtlDefinition *definition,
                                         const ImageMap *normal_map) {
    const ImageMap *maps = definition->maps;
    const double illumination_model = definition->scalars[MTL_ILLUM];
    const bool has_phong_specular =
        !is_matte(definition) && isnan(definition->scalars[MTL_PM]) && !maps[MTL_MAP_PM].image;
    const struct {
        bool is_applicable;
        const char *message;
    } conditional_warnings[] = {
        {has_phong_specular && is_chromatic(definition->colors[MTL_KS]), "the hue of Ks is ignored"},
        {illumination_model == 0, "illum 0 (unlit) is ignored"},
        {has_phong_specular &&
             (illumination_model == 3 || (illumination_model >= 5 && illumination_model <= 8)),
         "the mirror reflection of illum 3 and 5 to 8 is ignored; set Pm and Pr instead"},
        {(illumination_model == 6 || illumination_model == 7) && definition->scalars[MTL_NI] > 1,
         "refraction (Ni) is ignored"},
        {illumination_model == 10, "illum 10 (shadow matte) is ignored"},
        {has_transmission_filter(definition), "Tf (transmission filter) is ignored; set d instead"},
        {has_distinct_ambient_map(definition), "the map_Ka texture is ignored"},
        {has_ignored_bump_map(definition, normal_map),
         "a bump map is ignored; only one normal map is supported"},
        {is_hdr_map(&maps[MTL_MAP_D]) || (is_hdr_map(&maps[MTL_MAP_KD]) && maps[MTL_MAP_D].image),
         "map_d is ignored, because it or map_Kd is an HDR image"},
        {is_hdr_map(&maps[MTL_MAP_PR]) || is_hdr_map(&maps[MTL_MAP_PM]),
         "an HDR image is ignored as map_Pr or map_Pm"},
    };
    for (size_t i = 0; i < COUNT_OF(conditional_warnings); i++)
        if (conditional_warnings[i].is_applicable &&
            !mtl_defer_warning(import, definition->target, definition->location, "%s",
                               conditional_warnings[i].message))
            return false;
    return true;
}

bool mtl_convert_definition(Import *import, const MtlDefinition *definition) {
    Material *material = definition->target->material;
    const ImageMap *normal_map = find_normal_map(definition);
    return convert_colors(import, definition) && convert_metallic_roughness(import, definition) &&
           (!normal_map || (import_set_map(import, material, "normal_map", *normal_map) &&
                            import_set_number(import, material, "normal_scale", definition->bump_scale))) &&
           defer_approximation_warnings(import, definition, normal_map);
}
