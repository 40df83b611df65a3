#include "import/assimp/conventions.h"

#include <string.h>
#include <strings.h>

// Returns nullptr if `scene` has no metadata with `key` and `type`.
static const void *find_metadata(const struct aiScene *scene, const char *key, aiMetadataType type) {
    const struct aiMetadata *metadata = scene->mMetaData;
    for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++)
        if (metadata->mValues[i].mType == type && strcmp(metadata->mKeys[i].data, key) == 0)
            return metadata->mValues[i].mData;
    return nullptr;
}

// assimp converts COLLADA and 3DS to y-up, but for FBX it only reports the up axis.
static struct aiMatrix4x4 compute_y_up_rotation(const struct aiScene *scene) {
    const int32_t *axis = find_metadata(scene, "UpAxis", AI_INT32);
    const int32_t *axis_sign = find_metadata(scene, "UpAxisSign", AI_INT32);
    const float sign = axis_sign && *axis_sign < 0 ? -1 : 1;
    if (axis && *axis == 0)
        return (struct aiMatrix4x4){.a2 = -sign, .b1 = sign, .c3 = 1, .d4 = 1};
    if (axis && *axis == 2)
        return (struct aiMatrix4x4){.a1 = 1, .b3 = sign, .c2 = -sign, .d4 = 1};
    return (struct aiMatrix4x4){.a1 = 1, .b2 = sign, .c3 = sign, .d4 = 1};
}

SourceConventions detect_conventions(const struct aiScene *scene, const char *extension) {
    const struct aiString *generator = find_metadata(scene, "SourceAsset_Generator", AI_AISTRING);
    const bool is_blend = strcasecmp(extension, "blend") == 0;
    const bool is_opengex = strcasecmp(extension, "ogex") == 0;
    return (SourceConventions){
        .y_up_from_source = compute_y_up_rotation(scene),
        .has_linear_material_colors =
            is_blend || is_opengex || (generator && strstr(generator->data, "Blender")),
        .has_linear_vertex_colors = is_opengex,
        // assimp generates smooth normals for every face of a .blend file, and ignores the face's shading
        // flag.
        .has_unreliable_normals = is_blend,
        .has_centered_uv_transforms = strcasecmp(extension, "3ds") == 0 || strcasecmp(extension, "ase") == 0,
        // Many COLLADA exporters invert <transparency>, and write 0 for opaque.
        .is_zero_opacity_opaque = strcasecmp(extension, "dae") == 0 || strcasecmp(extension, "zae") == 0,
    };
}
