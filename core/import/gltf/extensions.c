// The tables of known extensions, and the warning for unknown extensions.
#include "import/gltf/material_extensions.h"

#include <string.h>

// Extensions that the reader implements, and therefore accepts in extensionsRequired, in addition to the
// extensions in material_extensions.c.
static const char *const SUPPORTED_EXTENSIONS[] = {
    "EXT_mesh_gpu_instancing",    "EXT_meshopt_compression",
    "EXT_texture_webp",           "KHR_materials_variants",
    "KHR_lights_punctual",        "KHR_materials_emissive_strength",
    "KHR_materials_unlit",        "KHR_mesh_quantization",
    "KHR_texture_transform",      "KHR_materials_pbrSpecularGlossiness",
    "KHR_draco_mesh_compression", "KHR_meshopt_compression",
    "KHR_texture_basisu",         "KHR_animation_pointer",
    "KHR_node_visibility",
};

// Optional extensions that do not change the image.
static const char *const NONVISUAL_EXTENSIONS[] = {
    // Metadata and topology
    "AGI_stk_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "FB_ngon_encoding",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    // Audio and input
    "KHR_audio_emitter",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "MSFT_audio_emitter",
    // Alternatives to data in the core format. A missing fallback is reported where it is read.
    "EXT_texture_avif",
    "MSFT_lod",
    "MSFT_texture_dds",
};

static bool contains_name(const char *const *names, size_t name_count, const char *name) {
    for (size_t i = 0; i < name_count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool gltf_is_extension_supported(const char *name) {
    return contains_name(SUPPORTED_EXTENSIONS, COUNT_OF(SUPPORTED_EXTENSIONS), name) ||
           gltf_is_material_extension(name);
}

bool gltf_is_extension_required(const GltfReader *gltf, const char *name) {
    return string_map_find(&gltf->required_extensions, name) != nullptr;
}

static void warn_about_extension(GltfValue owner, const char *name) {
    if (!gltf_is_extension_supported(name) &&
        !contains_name(NONVISUAL_EXTENSIONS, COUNT_OF(NONVISUAL_EXTENSIONS), name))
        gltf_warn_once(owner, name, "the unknown extension %.100s is ignored", name);
}

void gltf_warn_about_extensions(GltfValue owner) {
    json_t *extensions = json_object_get(owner.json, "extensions");
    for (void *member = json_object_iter(extensions); member;
         member = json_object_iter_next(extensions, member))
        if (!json_is_null(json_object_iter_value(member)))
            warn_about_extension(owner, json_object_iter_key(member));
}
