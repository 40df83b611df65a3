// The conventions of a source format that assimp reports or ignores, but does not normalize.
#pragma once

#include <assimp/scene.h>

typedef struct SourceConventions {
    struct aiMatrix4x4 y_up_from_source; // from the up axis in the file's metadata; see also import/format.c
    bool has_linear_material_colors, has_linear_vertex_colors; // otherwise sRGB
    bool has_unreliable_normals;
    bool has_centered_uv_transforms; // scale and rotation are about (0.5, 0.5), not the origin
    bool is_zero_opacity_opaque;
} SourceConventions;

// `extension` has no dot.
SourceConventions detect_conventions(const struct aiScene *scene, const char *extension);
