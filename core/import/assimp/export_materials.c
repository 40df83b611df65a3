// Converts Phong and PBR material terms to metallic-roughness.
#include "base/math.h"
#include "import/assimp/exporter.h"
#include "import/shininess.h"

#include <assimp/material.h>
#include <string.h>

// For materials that specify neither roughness nor shininess.
constexpr float DEFAULT_ROUGHNESS = 0.5F;

static float get_material_number(const struct aiMaterial *material, const char *key, unsigned property_type,
                                 unsigned property_index, float fallback) {
    float number = fallback;
    aiGetMaterialFloatArray(material, key, property_type, property_index, &number, nullptr);
    return number;
}

// Leaves `color` unchanged if `material` has no property `key`.
static void read_color(const Exporter *exporter, const struct aiMaterial *material, const char *key,
                       unsigned property_type, unsigned property_index, float color[3]) {
    struct aiColor4D source_color;
    if (aiGetMaterialColor(material, key, property_type, property_index, &source_color) != aiReturn_SUCCESS)
        return;
    const float components[] = {source_color.r, source_color.g, source_color.b};
    for (int i = 0; i < 3; i++) {
        const float component = fmaxf(components[i], 0);
        color[i] = exporter->conventions.has_linear_material_colors
                       ? component
                       : (float)convert_srgb_to_linear(fminf(component, 1));
    }
}

bool has_diffuse_alpha(const struct aiMaterial *material) {
    struct aiString diffuse_path;
    struct aiString opacity_path;
    return aiGetMaterialString(material, AI_MATKEY_TEXTURE_DIFFUSE(0), &diffuse_path) == aiReturn_SUCCESS &&
           aiGetMaterialString(material, AI_MATKEY_TEXTURE_OPACITY(0), &opacity_path) == aiReturn_SUCCESS &&
           strcmp(diffuse_path.data, opacity_path.data) == 0;
}

static float read_opacity(const Exporter *exporter, const struct aiMaterial *material) {
    const float opacity = get_material_number(material, AI_MATKEY_OPACITY, 1);
    return opacity > 0 || (opacity <= 0 && !exporter->conventions.is_zero_opacity_opaque) ? opacity : 1;
}

static float read_roughness(const struct aiMaterial *material) {
    const float shininess = get_material_number(material, AI_MATKEY_SHININESS, 0);
    return get_material_number(material, AI_MATKEY_ROUGHNESS_FACTOR,
                               shininess > 0 ? (float)convert_shininess_to_roughness(shininess)
                                             : DEFAULT_ROUGHNESS);
}

// Sets the member `key` of `object` to the texture of `pbr_type`, or else of `phong_type`. Returns whether
// `material` has either texture.
static bool set_texture(Exporter *exporter, const struct aiMaterial *material, json_t *object,
                        const char *key, enum aiTextureType pbr_type, enum aiTextureType phong_type) {
    json_t *texture = export_texture(exporter, material, pbr_type);
    if (!texture)
        texture = export_texture(exporter, material, phong_type);
    if (texture)
        json_object_set_new(object, key, texture);
    return texture != nullptr;
}

static json_t *export_metallic_roughness(Exporter *exporter, const struct aiMaterial *material) {
    float color[4] = {1, 1, 1, read_opacity(exporter, material)};
    read_color(exporter, material, AI_MATKEY_COLOR_DIFFUSE, color);
    read_color(exporter, material, AI_MATKEY_BASE_COLOR, color);
    json_t *metallic_roughness =
        json_pack("{so so so}", "baseColorFactor", create_json_number_array(color, 4), "metallicFactor",
                  create_json_number(get_material_number(material, AI_MATKEY_METALLIC_FACTOR, 0)),
                  "roughnessFactor", create_json_number(read_roughness(material)));
    set_texture(exporter, material, metallic_roughness, "baseColorTexture", aiTextureType_BASE_COLOR,
                aiTextureType_DIFFUSE);
    return metallic_roughness;
}

static void export_emission(Exporter *exporter, const struct aiMaterial *material, json_t *object) {
    float color[3] = {};
    read_color(exporter, material, AI_MATKEY_COLOR_EMISSIVE, color);
    if (set_texture(exporter, material, object, "emissiveTexture", aiTextureType_EMISSION_COLOR,
                    aiTextureType_EMISSIVE))
        color[0] = color[1] = color[2] = 1;
    json_object_set_new(object, "emissiveFactor", create_json_number_array(color, 3));
}

// Whether an importer generated `material` because the file has no material. The placeholder of the MDL
// importer has no name and a zero color.
static bool is_placeholder_material(const struct aiMaterial *material, const char *name) {
    struct aiColor4D color = {.a = 1};
    aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &color);
    return strcmp(name, AI_DEFAULT_MATERIAL_NAME) == 0 || strcmp(name, "%%%DEFAULT") == 0 ||
           (!*name && color.r + color.g + color.b + color.a == 0);
}

// Returns JSON null for an untextured placeholder.
static json_t *export_material(Exporter *exporter, const struct aiMaterial *material) {
    struct aiString name = {};
    aiGetMaterialString(material, AI_MATKEY_NAME, &name);
    json_t *metallic_roughness = export_metallic_roughness(exporter, material);
    if (is_placeholder_material(material, name.data) &&
        !json_object_get(metallic_roughness, "baseColorTexture"))
        return json_null();
    const bool is_blended = read_opacity(exporter, material) < 1 || has_diffuse_alpha(material);
    json_t *object =
        json_pack("{so so ss sb}", "name", create_json_name(name), "pbrMetallicRoughness", metallic_roughness,
                  "alphaMode", is_blended ? "BLEND" : "OPAQUE", "doubleSided", true);
    set_texture(exporter, material, object, "normalTexture", aiTextureType_NORMAL_CAMERA,
                aiTextureType_NORMALS);
    set_texture(exporter, material, object, "occlusionTexture", aiTextureType_AMBIENT_OCCLUSION,
                aiTextureType_LIGHTMAP);
    export_emission(exporter, material, object);
    return exporter_add_element(exporter, "materials", object);
}

static bool has_visible_mesh(const Exporter *exporter) {
    const struct aiScene *scene = exporter->scene;
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        if (read_opacity(exporter, scene->mMaterials[scene->mMeshes[i]->mMaterialIndex]) > 0)
            return true;
    return false;
}

void export_materials(Exporter *exporter) {
    static const char warning[] = "every material has an opacity of 0; they are drawn opaque";
    if (!has_visible_mesh(exporter)) {
        helper_send_message(MESSAGE_WARNING, warning, strlen(warning));
        exporter->conventions.is_zero_opacity_opaque = true;
    }
    for (unsigned i = 0; i < exporter->scene->mNumMaterials; i++)
        exporter->materials[i] = export_material(exporter, exporter->scene->mMaterials[i]);
}
