// Converts KHR_materials_pbrSpecularGlossiness to metallic-roughness, per texel if the material has textures.
//
// The metallic value is chosen so that a single base color reproduces the brightness of both the diffuse
// and the specular color. The hue of a dielectric's specular color has no equivalent.
#include "image/deferred_image.h"
#include "import/gltf/gltf.h"
#include "import/materials.h"

#include <string.h>

constexpr float DIELECTRIC_REFLECTANCE = 0.04F;
// The diffuse texture is converted only if a constant specular color exceeds DIELECTRIC_REFLECTANCE by more
// than MIN_METALLIC_EXCESS.
constexpr float MIN_METALLIC_EXCESS = 0.005F;
constexpr size_t ROWS_PER_TASK = 16;
constexpr int ENCODING_TABLE_SIZE = 1 << 13;

typedef struct MetallicColor {
    float base_color[3], metallic;
} MetallicColor;

static float clamp_to_unit_range(float number) {
    return MIN(MAX(number, 0), 1);
}

static float compute_brightness(const float color[3]) {
    return sqrtf(0.299F * color[0] * color[0] + 0.587F * color[1] * color[1] + 0.114F * color[2] * color[2]);
}

// With F = DIELECTRIC_REFLECTANCE, solves diffuse = base (1 - F) (1 - m) and specular = F (1 - m) + base m
// for m.
static float solve_metallic(float diffuse_brightness, float specular_brightness) {
    if (specular_brightness <= DIELECTRIC_REFLECTANCE)
        return 0;
    if (diffuse_brightness == 0)
        return 1;
    const float linear_term =
        diffuse_brightness / (1 - DIELECTRIC_REFLECTANCE) + specular_brightness - 2 * DIELECTRIC_REFLECTANCE;
    const float discriminant = linear_term * linear_term +
                               4 * DIELECTRIC_REFLECTANCE * (specular_brightness - DIELECTRIC_REFLECTANCE);
    return clamp_to_unit_range((sqrtf(discriminant) - linear_term) / (2 * DIELECTRIC_REFLECTANCE));
}

static MetallicColor convert_to_metallic_color(const float diffuse[3], const float specular[3]) {
    const float diffuse_scale = 1 - MAX(specular[0], MAX(specular[1], specular[2]));
    const float metallic =
        solve_metallic(compute_brightness(diffuse) * diffuse_scale, compute_brightness(specular));
    if (metallic == 0)
        return (MetallicColor){{diffuse[0], diffuse[1], diffuse[2]}, 0};
    // Each equation yields a base color; the better conditioned equation has the larger weight.
    const float diffuse_weight = (1 + metallic) * diffuse_scale / (1 - DIELECTRIC_REFLECTANCE);
    MetallicColor converted_color = {.metallic = metallic};
    for (int i = 0; i < 3; i++)
        converted_color.base_color[i] = clamp_to_unit_range(
            diffuse_weight * diffuse[i] + metallic * (specular[i] - DIELECTRIC_REFLECTANCE * (1 - metallic)));
    return converted_color;
}

static bool set_material_factors(Import *import, Material *material, MetallicColor color, double roughness) {
    for (int i = 0; i < 3; i++)
        material->color[i] = color.base_color[i];
    return import_set_number(import, material, "metallic", color.metallic) &&
           import_set_number(import, material, "roughness", roughness);
}

// ---- Textures ----

typedef struct TextureConversion {
    const SpecularFactors *factors;
    const Image *diffuse_image, *specular_image; // either may be nullptr
    Image *base_color, *metallic_roughness;
    float linear_from_byte[UINT8_MAX + 1];
    uint8_t byte_from_linear[ENCODING_TABLE_SIZE + 1];
} TextureConversion;

// Returns the texel of `image` that is nearest to (x, y) of `output`, or white if `image` is nullptr.
static const uint8_t *get_source_texel(const Image *image, const Image *output, size_t x, size_t y) {
    static constexpr uint8_t white[4] = {UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX};
    if (!image)
        return white;
    if (image->width != output->width)
        x = x * (size_t)image->width / (size_t)output->width;
    if (image->height != output->height)
        y = y * (size_t)image->height / (size_t)output->height;
    return (const uint8_t *)image->pixels + 4 * (y * (size_t)image->width + x);
}

static void convert_texel(const TextureConversion *conversion, size_t x, size_t y) {
    const Image *output = conversion->base_color;
    const uint8_t *diffuse_texel = get_source_texel(conversion->diffuse_image, output, x, y);
    const uint8_t *specular_texel = get_source_texel(conversion->specular_image, output, x, y);
    float diffuse[3];
    float specular[3];
    for (int i = 0; i < 3; i++) {
        diffuse[i] = conversion->factors->diffuse[i] * conversion->linear_from_byte[diffuse_texel[i]];
        specular[i] = conversion->factors->specular[i] * conversion->linear_from_byte[specular_texel[i]];
    }
    const MetallicColor color = convert_to_metallic_color(diffuse, specular);
    const size_t offset = 4 * (y * (size_t)output->width + x);
    uint8_t *base_color = (uint8_t *)output->pixels + offset;
    for (int i = 0; i < 3; i++)
        base_color[i] = conversion->byte_from_linear[lrintf(color.base_color[i] * ENCODING_TABLE_SIZE)];
    base_color[3] = diffuse_texel[3];
    const uint8_t roughness =
        (uint8_t)lrintf(UINT8_MAX - conversion->factors->glossiness * specular_texel[3]);
    memcpy((uint8_t *)conversion->metallic_roughness->pixels + offset,
           (uint8_t[]){UINT8_MAX, roughness, (uint8_t)lrintf(color.metallic * UINT8_MAX), UINT8_MAX}, 4);
}

static void convert_rows(void *context, size_t begin, size_t end, int) {
    const TextureConversion *conversion = context;
    for (size_t y = begin; y < end; y++)
        for (size_t x = 0; x < (size_t)conversion->base_color->width; x++)
            convert_texel(conversion, x, y);
}

// Adds a zeroed image with the size of `image_template` to the scene, under `key`. Returns nullptr on
// failure.
static Image *add_image(Import *import, Image image_template, Hash key) {
    Image *image = allocate_zeroed(1, sizeof *image);
    image_template.pixels =
        image ? allocate_zeroed((size_t)image_template.width * (size_t)image_template.height, 4) : nullptr;
    if (!image_template.pixels) {
        free(image);
        set_memory_error(import->error);
        return nullptr;
    }
    *image = image_template;
    return scene_add_shared_image(import->scene, image, key, import->error) &&
                   import_count_image(import, image)
               ? image
               : nullptr;
}

// `keys` are the cache keys of the base color and the metallic-roughness image.
static bool create_images(Import *import, TextureConversion *conversion, const Hash keys[2]) {
    const Image *diffuse = conversion->diffuse_image ? conversion->diffuse_image : conversion->specular_image;
    const Image *specular = conversion->specular_image ? conversion->specular_image : diffuse;
    const Image *larger_image =
        diffuse->width * diffuse->height >= specular->width * specular->height ? diffuse : specular;
    Image image_template = {.width = larger_image->width, .height = larger_image->height};
    conversion->metallic_roughness = add_image(import, image_template, keys[1]);
    image_template.has_alpha = conversion->diffuse_image && image_is_translucent(diffuse);
    conversion->base_color =
        conversion->metallic_roughness ? add_image(import, image_template, keys[0]) : nullptr;
    if (!conversion->base_color)
        return false;
    for (int i = 0; i <= UINT8_MAX; i++)
        conversion->linear_from_byte[i] = (float)convert_srgb_to_linear((double)i / UINT8_MAX);
    for (int i = 0; i <= ENCODING_TABLE_SIZE; i++)
        conversion->byte_from_linear[i] =
            (uint8_t)lrint(UINT8_MAX * convert_linear_to_srgb((double)i / ENCODING_TABLE_SIZE));
    thread_pool_run(import->options->pool, (size_t)image_template.height, ROWS_PER_TASK, convert_rows,
                    conversion);
    return true;
}

// Sets `images` to the base color and the metallic-roughness image, which materials with equal inputs share.
static bool find_or_create_images(Import *import, TextureConversion *conversion, const Image *images[2]) {
    const Hash input_hashes[] = {
        conversion->diffuse_image ? scene_get_image_key(import->scene, conversion->diffuse_image) : (Hash){},
        conversion->specular_image ? scene_get_image_key(import->scene, conversion->specular_image)
                                   : (Hash){},
        hash_bytes(conversion->factors, sizeof *conversion->factors)};
    Hash keys[2];
    for (int i = 0; i < 2; i++) {
        keys[i] = hash_bytes(input_hashes, sizeof input_hashes);
        hash_append(&keys[i], &i, sizeof i);
        if (!scene_find_image(import->scene, keys[i], &images[i], import->error))
            return false;
    }
    if (images[0] && images[1])
        return true;
    const bool is_created = import_load_pixels(import, conversion->diffuse_image) &&
                            import_load_pixels(import, conversion->specular_image) &&
                            create_images(import, conversion, keys);
    image_unload_pixels(conversion->diffuse_image);
    image_unload_pixels(conversion->specular_image);
    images[0] = conversion->base_color;
    images[1] = conversion->metallic_roughness;
    return is_created;
}

static bool convert_textures(Import *import, Material *material, const SpecularFactors *factors,
                             ImageMap specular_map) {
    TextureConversion conversion = {factors, .diffuse_image = material->texture.image,
                                    .specular_image = specular_map.image};
    const Image *images[2] = {};
    if (!find_or_create_images(import, &conversion, images))
        return false;
    ImageMap map = conversion.diffuse_image ? material->texture : specular_map;
    map.image = images[0];
    material->texture = map;
    map.image = images[1];
    return set_material_factors(import, material, (MetallicColor){{1, 1, 1}, 1}, 1) &&
           import_set_map(import, material, "metallic_roughness_map", map);
}

static bool has_equal_uv_mapping(const ImageMap *first_map, const ImageMap *second_map) {
    bool is_equal = first_map->uv_set == second_map->uv_set;
    for (int i = 0; i < 6; i++)
        is_equal &= first_map->transform[i / 3][i % 3] == second_map->transform[i / 3][i % 3];
    return is_equal;
}

// Returns a map without an image if specularGlossinessTexture is missing or cannot be combined with
// diffuseTexture.
static ImageMap get_specular_map(GltfReader *gltf, const SpecularGlossiness *source_material) {
    const ImageMap *diffuse_map = &source_material->material->texture;
    const ImageMap map = gltf->map_bindings.items[source_material->map_binding_index].map;
    if (!map.image ||
        (!map.image->is_hdr &&
         (!diffuse_map->image || (!diffuse_map->image->is_hdr && has_equal_uv_mapping(diffuse_map, &map)))))
        return map;
    gltf_warn_once(
        gltf_get_list_element(gltf, GLTF_MATERIALS, source_material->material_index), "specular map",
        "specularGlossinessTexture is ignored, because it and diffuseTexture differ in texCoord or "
        "transform, or one is an HDR image");
    return (ImageMap){};
}

static bool convert_material(GltfReader *gltf, const SpecularGlossiness *source_material) {
    Material *material = source_material->material;
    SpecularFactors factors = source_material->factors;
    const bool has_specular_texture = source_material->map_binding_index != GLTF_NONE;
    const ImageMap specular_map =
        has_specular_texture ? get_specular_map(gltf, source_material) : (ImageMap){};
    if (has_specular_texture && !specular_map.image) {
        // The factors of a texture are usually 1, which without the texture would yield a reflectance of 1.
        for (int i = 0; i < 3; i++)
            factors.specular[i] *= DIELECTRIC_REFLECTANCE;
        factors.glossiness /= 2;
    }
    const Image *diffuse = material->texture.image;
    const bool is_metallic =
        compute_brightness(factors.specular) > DIELECTRIC_REFLECTANCE + MIN_METALLIC_EXCESS;
    if (specular_map.image || (diffuse && !diffuse->is_hdr && is_metallic))
        return convert_textures(gltf->import, material, &factors, specular_map);
    return set_material_factors(gltf->import, material,
                                convert_to_metallic_color(factors.diffuse, factors.specular),
                                1 - factors.glossiness);
}

bool gltf_convert_specular_glossiness(GltfReader *gltf) {
    for (size_t i = 0; i < gltf->specular_glossiness_materials.count && gltf_check_not_cancelled(gltf); i++)
        gltf_check_result(gltf, convert_material(gltf, &gltf->specular_glossiness_materials.items[i]));
    return !gltf->has_failed;
}

void gltf_read_specular_glossiness(GltfValue extension, Material *material) {
    GltfReader *gltf = extension.gltf;
    const size_t next_binding_index = gltf->map_bindings.count;
    gltf_queue_texture(extension, "specularGlossinessTexture", nullptr, nullptr);
    SpecularGlossiness source_material = {
        material, extension.index,
        .map_binding_index = gltf->map_bindings.count > next_binding_index ? next_binding_index : GLTF_NONE};
    // With only a diffuse texture, specularFactor defaults to 0, because a factor of 1 would cancel the
    // diffuse term.
    const bool has_only_diffuse_texture = gltf_get_object(extension, "diffuseTexture").json &&
                                          !gltf_get_object(extension, "specularGlossinessTexture").json;
    const double default_specular = has_only_diffuse_texture ? 0 : 1;
    double specular[3] = {default_specular, default_specular, default_specular};
    gltf_read_numbers(extension, "specularFactor", specular, 3);
    for (int i = 0; i < 3; i++) {
        source_material.factors.diffuse[i] = (float)material->color[i];
        source_material.factors.specular[i] = clamp_to_unit_range((float)specular[i]);
    }
    source_material.factors.glossiness =
        clamp_to_unit_range((float)gltf_get_number(extension, "glossinessFactor", 1));
    gltf_check_memory(gltf, array_push(&gltf->specular_glossiness_materials, source_material));
}
