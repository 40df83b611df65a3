// The document's metadata, and the selection of a scene and of a KHR_materials_variants variant.
#include "import/gltf/gltf.h"

#define VARIANTS_EXTENSION "KHR_materials_variants"

static void append_name(GltfReader *gltf, NameList *name_list, const char *name) {
    if (!gltf->has_failed)
        gltf_check_result(gltf, name_list_append(name_list, &gltf->scene->arena, name, gltf->import->error));
}

static const char *get_string_or_empty(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

// Metadata lists do not affect the default image, so a malformed list is not an error.
static void append_object_names(GltfReader *gltf, NameList *name_list, const json_t *objects) {
    for (size_t i = 0; i < json_array_size(objects); i++)
        append_name(gltf, name_list,
                    get_string_or_empty(json_object_get(json_array_get(objects, i), "name")));
}

static void append_extension_names(GltfValue root, ModelMetadata *metadata) {
    const json_t *names = json_object_get(root.json, "extensionsUsed");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = get_string_or_empty(json_array_get(names, i));
        append_name(root.gltf, &metadata->used_extensions, name);
        if (!gltf_is_extension_supported(name))
            append_name(root.gltf, &metadata->ignored_extensions, name);
    }
}

static size_t select_index(GltfReader *gltf, const NameList *names, const char *selector,
                           const char *name_kind) {
    size_t index = GLTF_NONE;
    if (selector && !gltf->has_failed)
        gltf_check_result(gltf,
                          name_list_select(names, selector, name_kind, import_get_location(gltf->import),
                                           &index, gltf->import->error));
    return index;
}

bool gltf_read_metadata(GltfValue root) {
    GltfReader *gltf = root.gltf;
    ModelMetadata *metadata = &gltf->import->metadata;
    if (!gltf->import->is_converted) {
        const json_t *extension =
            json_object_get(json_object_get(root.json, "extensions"), VARIANTS_EXTENSION);
        metadata->units = "m";
        append_object_names(gltf, &metadata->variants, json_object_get(extension, "variants"));
        append_object_names(gltf, &metadata->scenes, gltf->lists[GLTF_SCENES]);
        append_extension_names(root, metadata);
    }
    gltf->selected_scene_index = select_index(gltf, &metadata->scenes, gltf->import->options->scene, "scene");
    gltf->selected_variant_index =
        select_index(gltf, &metadata->variants, gltf->import->options->variant, "variant");
    return !gltf->has_failed;
}

size_t gltf_get_material_index(GltfValue primitive) {
    const size_t variant_index = primitive.gltf->selected_variant_index;
    if (variant_index != GLTF_NONE) {
        const GltfValue mappings =
            gltf_get_array(gltf_get_extension(primitive, VARIANTS_EXTENSION), "mappings");
        for (size_t i = 0; i < gltf_get_array_length(mappings); i++) {
            const GltfValue mapping = gltf_get_array_element(mappings, i);
            const GltfValue variants = gltf_get_array(mapping, "variants");
            for (size_t k = 0; k < gltf_get_array_length(variants); k++)
                if (gltf_get_size(gltf_get_array_element(variants, k), nullptr, GLTF_NONE) == variant_index)
                    return gltf_require_index(mapping, "material", GLTF_MATERIALS);
        }
    }
    return gltf_get_index(primitive, "material", GLTF_MATERIALS);
}
