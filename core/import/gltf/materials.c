// Materials: the common Material fields, and named parameters that plugins bind.
#include "import/materials.h"
#include "import/gltf/material_extensions.h"

static double clamp_to_unit_range(double number) {
    return fmin(fmax(number, 0), 1);
}

void gltf_set_material_number(GltfReader *gltf, Material *material, const char *name, double number) {
    if (!gltf->has_failed)
        gltf_check_result(gltf, import_set_number(gltf->import, material, name, number));
}

static void read_common_fields(GltfValue object, GltfValue workflow_object, const char *factor_key,
                               const char *texture_key, Material *material) {
    static const char *const alpha_mode_names[] = {"OPAQUE", "MASK", "BLEND", nullptr};
    static const AlphaMode alpha_modes[] = {ALPHA_OPAQUE, ALPHA_MASK, ALPHA_BLEND};
    double color[4] = {1, 1, 1, 1};
    gltf_read_numbers(workflow_object, factor_key, color, 4);
    for (int i = 0; i < 3; i++)
        material->color[i] = clamp_to_unit_range(color[i]);
    material->alpha_mode = alpha_modes[gltf_get_enum(object, "alphaMode", alpha_mode_names, 0)];
    material->opacity = material->alpha_mode == ALPHA_OPAQUE ? 1 : clamp_to_unit_range(color[3]);
    material->alpha_cutoff = gltf_get_number(object, "alphaCutoff", 0.5);
    material->cull = gltf_get_boolean(object, "doubleSided") ? TINCT_CULL_NONE : TINCT_CULL_BACK;
    gltf_queue_texture(workflow_object, texture_key, material, nullptr);
}

static void read_metallic_roughness(GltfValue pbr, Material *material) {
    gltf_set_material_number(pbr.gltf, material, "metallic", gltf_get_number(pbr, "metallicFactor", 1));
    gltf_set_material_number(pbr.gltf, material, "roughness", gltf_get_number(pbr, "roughnessFactor", 1));
    gltf_queue_texture(pbr, "metallicRoughnessTexture", material, "metallic_roughness_map");
}

static void read_normal_and_occlusion(GltfValue object, Material *material) {
    GltfReader *gltf = object.gltf;
    const GltfValue normal_texture = gltf_queue_texture(object, "normalTexture", material, "normal_map");
    gltf_set_material_number(gltf, material, "normal_scale", gltf_get_number(normal_texture, "scale", 1));
    const GltfValue occlusion_texture =
        gltf_queue_texture(object, "occlusionTexture", material, "occlusion_map");
    gltf_set_material_number(gltf, material, "occlusion_strength",
                             gltf_get_number(occlusion_texture, "strength", 1));
}

static double read_emissive_strength(GltfValue object) {
    return gltf_get_number(gltf_get_extension(object, "KHR_materials_emissive_strength"), "emissiveStrength",
                           1);
}

static void read_emission(GltfValue object, Material *material) {
    double emissive_color[3] = {};
    gltf_read_numbers(object, "emissiveFactor", emissive_color, 3);
    if (!object.gltf->has_failed)
        gltf_check_result(object.gltf,
                          import_set_color(object.gltf->import, material, "emissive", emissive_color));
    gltf_set_material_number(object.gltf, material, "emissive_strength", read_emissive_strength(object));
    gltf_queue_texture(object, "emissiveTexture", material, "emissive_map");
}

// Without lighting, the color is the sum of the base color and the emission.
static void add_unlit_emission(GltfValue object, Material *material) {
    double emissive_color[3] = {};
    if (gltf_get_object(object, "emissiveTexture").json ||
        !gltf_read_numbers(object, "emissiveFactor", emissive_color, 3))
        return;
    for (int i = 0; i < 3; i++)
        material->color[i] =
            clamp_to_unit_range(material->color[i] + emissive_color[i] * read_emissive_strength(object));
}

static Material *create_material(GltfValue object, bool is_lighting_disabled) {
    GltfReader *gltf = object.gltf;
    char name_buffer[GLTF_NAME_SIZE];
    const char *name = object.json ? gltf_get_name(object, "material", name_buffer) : "colors";
    Material *material = gltf->has_failed
                             ? nullptr
                             : import_add_material(gltf->import, name, import_get_location(gltf->import));
    if (!gltf_check_result(gltf, material != nullptr))
        return nullptr;
    const GltfValue pbr = gltf_get_object(object, "pbrMetallicRoughness");
    gltf_warn_about_extensions(pbr);
    const GltfValue specular_glossiness = gltf_get_extension(object, "KHR_materials_pbrSpecularGlossiness");
    const bool uses_specular_glossiness = specular_glossiness.json != nullptr;
    if (uses_specular_glossiness)
        read_common_fields(object, specular_glossiness, "diffuseFactor", "diffuseTexture", material);
    else
        read_common_fields(object, pbr, "baseColorFactor", "baseColorTexture", material);
    const bool is_unlit = gltf_get_extension(object, "KHR_materials_unlit").json != nullptr;
    if (is_lighting_disabled && !is_unlit)
        add_unlit_emission(object, material);
    if (is_unlit || is_lighting_disabled) {
        gltf_set_material_number(gltf, material, "unlit", 1);
        return material;
    }
    if (uses_specular_glossiness)
        gltf_read_specular_glossiness(specular_glossiness, material);
    else
        read_metallic_roughness(pbr, material);
    read_normal_and_occlusion(object, material);
    read_emission(object, material);
    gltf_read_material_extensions(object, material);
    return material;
}

static void *load_material(GltfValue object) {
    return create_material(object, false);
}

Material *gltf_load_material(GltfReader *gltf, size_t material_index) {
    return gltf_load_cached(gltf, GLTF_MATERIALS, material_index, load_material);
}

Material *gltf_load_unlit_material(GltfReader *gltf, size_t material_index) {
    const GltfValue object = gltf_get_list_element(gltf, GLTF_MATERIALS, material_index);
    const size_t material_count = gltf_get_list_length(gltf, GLTF_MATERIALS);
    if (!gltf->unlit_materials)
        gltf->unlit_materials = gltf_allocate_scratch(object, material_count + 1, sizeof(Material *));
    if (!gltf->unlit_materials)
        return nullptr;
    Material **material = &gltf->unlit_materials[MIN(material_index, material_count)];
    if (!*material)
        *material = create_material(object, true);
    return *material;
}
