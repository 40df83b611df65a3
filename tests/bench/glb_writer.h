// Writes a mesh, and optionally textures, as a binary glTF file.
#pragma once

#include "bench/generated_inputs.h"

#include "base/file.h"

// The triangles are divided equally among the materials. A material's textures are, in order, its base color,
// metallic-roughness, normal, occlusion and emissive maps.
typedef struct GlbTextures {
    int material_count, textures_per_material;
    const Bytes *images; // encoded; the length is material_count * textures_per_material
    const char *mime_type;
} GlbTextures;

void write_glb_file(FILE *file, const GeneratedMesh *model, GlbTextures textures);
