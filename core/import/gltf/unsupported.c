// Warnings for core glTF features that are ignored.
#include "import/gltf/gltf.h"

#include <stdio.h>
#include <string.h>

static json_t *get_normal_texture(GltfValue primitive) {
    const size_t material_index = gltf_get_material_index(primitive);
    return json_object_get(gltf_get_list_element(primitive.gltf, GLTF_MATERIALS, material_index).json,
                           "normalTexture");
}

static void warn_about_morph_targets(GltfValue primitive) {
    static const char *const ignored_attributes[] = {"COLOR_0", "TEXCOORD_0", "TEXCOORD_1", "TANGENT"};
    const GltfValue targets = gltf_get_array(primitive, "targets");
    for (size_t i = 0; i < gltf_get_array_length(targets); i++) {
        for (size_t k = 0; k < COUNT_OF(ignored_attributes); k++) {
            const char *name = ignored_attributes[k];
            if (json_object_get(gltf_get_array_element(targets, i).json, name) &&
                (strcmp(name, "TANGENT") != 0 || get_normal_texture(primitive)))
                gltf_warn_once(primitive, name, "the morph target attribute %s is ignored", name);
        }
    }
}

void gltf_warn_about_primitive(GltfValue primitive) {
    const json_t *attributes = gltf_get_object(primitive, "attributes").json;
    if (!json_object_get(attributes, "POSITION")) {
        gltf_warn_once(primitive, "POSITION", "a primitive without POSITION is ignored");
        return;
    }
    char joint_set_name[GLTF_NAME_SIZE];
    snprintf(joint_set_name, sizeof joint_set_name, "JOINTS_%zu", GLTF_MAX_JOINT_SETS);
    if (json_object_get(attributes, joint_set_name))
        gltf_warn_once(primitive, joint_set_name, "%s and higher joint sets are ignored", joint_set_name);
    warn_about_morph_targets(primitive);
    gltf_warn_about_extensions(primitive);
}
