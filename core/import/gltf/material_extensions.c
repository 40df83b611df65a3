#include "import/gltf/material_extensions.h"

#include "import/materials.h"

#include <string.h>

const ExtensionMember MATERIAL_EXTENSION_MEMBERS[] = {
    {"KHR_materials_ior", "ior", MEMBER_NUMBER, "ior", .default_value = 1.5},
    {"KHR_materials_specular", "specularFactor", MEMBER_NUMBER, "specular_weight", .default_value = 1},
    {"KHR_materials_specular", "specularTexture", MEMBER_TEXTURE, .parameter = "specular_map"},
    {"KHR_materials_specular", "specularColorFactor", MEMBER_COLOR, "specular_color", .default_value = 1},
    {"KHR_materials_specular", "specularColorTexture", MEMBER_TEXTURE, .parameter = "specular_color_map"},
    {"KHR_materials_transmission", "transmissionFactor", MEMBER_NUMBER, "transmission", .default_value = 0},
    {"KHR_materials_transmission", "transmissionTexture", MEMBER_TEXTURE, .parameter = "transmission_map"},
    {"KHR_materials_volume", "thicknessFactor", MEMBER_NUMBER, "volume_thickness", .default_value = 0},
    {"KHR_materials_volume", "thicknessTexture", MEMBER_TEXTURE, .parameter = "volume_thickness_map"},
    {"KHR_materials_volume", "attenuationColor", MEMBER_COLOR, "attenuation_color", .default_value = 1},
    {"KHR_materials_volume", "attenuationDistance", MEMBER_NUMBER, "attenuation_distance",
     .default_value = 0},
    {"KHR_materials_dispersion", "dispersion", MEMBER_NUMBER, "dispersion", .default_value = 0},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionFactor", MEMBER_NUMBER, "diffuse_transmission",
     .default_value = 0},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionTexture", MEMBER_TEXTURE,
     .parameter = "diffuse_transmission_map"},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionColorFactor", MEMBER_COLOR,
     "diffuse_transmission_color", .default_value = 1},
    {"KHR_materials_diffuse_transmission", "diffuseTransmissionColorTexture", MEMBER_TEXTURE,
     .parameter = "diffuse_transmission_color_map"},
    {"KHR_materials_clearcoat", "clearcoatFactor", MEMBER_NUMBER, "clearcoat", .default_value = 0},
    {"KHR_materials_clearcoat", "clearcoatTexture", MEMBER_TEXTURE, .parameter = "clearcoat_map"},
    {"KHR_materials_clearcoat", "clearcoatRoughnessFactor", MEMBER_NUMBER, "clearcoat_roughness",
     .default_value = 0},
    {"KHR_materials_clearcoat", "clearcoatRoughnessTexture", MEMBER_TEXTURE,
     .parameter = "clearcoat_roughness_map"},
    {"KHR_materials_clearcoat", "clearcoatNormalTexture", MEMBER_TEXTURE, "clearcoat_normal_map",
     .scale_parameter = "clearcoat_normal_scale"},
    {"KHR_materials_sheen", "sheenColorFactor", MEMBER_COLOR, "sheen_color", .default_value = 0},
    {"KHR_materials_sheen", "sheenColorTexture", MEMBER_TEXTURE, .parameter = "sheen_color_map"},
    {"KHR_materials_sheen", "sheenRoughnessFactor", MEMBER_NUMBER, "sheen_roughness", .default_value = 0},
    {"KHR_materials_sheen", "sheenRoughnessTexture", MEMBER_TEXTURE, .parameter = "sheen_roughness_map"},
    {"KHR_materials_iridescence", "iridescenceFactor", MEMBER_NUMBER, "iridescence", .default_value = 0},
    {"KHR_materials_iridescence", "iridescenceTexture", MEMBER_TEXTURE, .parameter = "iridescence_map"},
    {"KHR_materials_iridescence", "iridescenceIor", MEMBER_NUMBER, "iridescence_ior", .default_value = 1.3},
    {"KHR_materials_iridescence", "iridescenceThicknessMaximum", MEMBER_NUMBER, "iridescence_thickness",
     .default_value = 400},
    {"KHR_materials_iridescence", "iridescenceThicknessMinimum", MEMBER_NUMBER, "iridescence_min_thickness",
     .default_value = 100},
    {"KHR_materials_iridescence", "iridescenceThicknessTexture", MEMBER_TEXTURE,
     .parameter = "iridescence_thickness_map"},
    {"KHR_materials_anisotropy", "anisotropyStrength", MEMBER_NUMBER, "anisotropy", .default_value = 0},
    {"KHR_materials_anisotropy", "anisotropyRotation", MEMBER_ANGLE, "anisotropy_rotation",
     .default_value = 0},
    {"KHR_materials_anisotropy", "anisotropyTexture", MEMBER_TEXTURE, .parameter = "anisotropy_map"},
    {},
};

bool gltf_is_material_extension(const char *name) {
    for (const ExtensionMember *member = MATERIAL_EXTENSION_MEMBERS; member->extension; member++)
        if (strcmp(name, member->extension) == 0)
            return true;
    return false;
}

static void read_member(GltfValue extension, const ExtensionMember *member, Material *material) {
    GltfReader *gltf = extension.gltf;
    if (member->kind == MEMBER_TEXTURE) {
        const GltfValue texture_info =
            gltf_queue_texture(extension, member->key, material, member->parameter);
        if (member->scale_parameter)
            gltf_set_material_number(gltf, material, member->scale_parameter,
                                     gltf_get_number(texture_info, "scale", 1));
    } else if (member->kind == MEMBER_COLOR) {
        double color[3] = {member->default_value, member->default_value, member->default_value};
        gltf_read_numbers(extension, member->key, color, 3);
        if (!gltf->has_failed)
            gltf_check_result(gltf, import_set_color(gltf->import, material, member->parameter, color));
    } else {
        gltf_set_material_number(gltf, material, member->parameter,
                                 gltf_get_number(extension, member->key, member->default_value) *
                                     get_member_scale(member));
    }
}

void gltf_read_material_extensions(GltfValue object, Material *material) {
    if (!gltf_get_object(object, "extensions").json)
        return;
    for (const ExtensionMember *member = MATERIAL_EXTENSION_MEMBERS; member->extension; member++) {
        const GltfValue extension = gltf_get_extension(object, member->extension);
        if (extension.json)
            read_member(extension, member, material);
    }
}
