// Generated meshes of any size in every format.
#pragma once

#include "bench/bench.h"

typedef struct GeneratedMesh {
    uint32_t vertex_count, triangle_count;
    float *positions; // x y z
    float *uvs;       // u v, from the bottom left corner
    uint32_t *indices;
} GeneratedMesh;

// A displaced torus with about `triangle_count` triangles. `seed` shifts the displacement.
GeneratedMesh generate_torus(uint32_t triangle_count, int seed);
// The first mesh of the file at `path`, with texture coordinates projected onto it.
GeneratedMesh import_mesh(const char *path);
void release_mesh(GeneratedMesh *model);
double compute_mesh_radius(const GeneratedMesh *model);

// Writes `model` to `name` in the temporary directory, in the format given by the extension: .obj, .stl,
// .ascii.stl, .ply, .ascii.ply, .off, .glb or .3mf. Returns its path.
const char *write_mesh_file(const GeneratedMesh *model, const char *name);

// Writes a torus of about `triangle_count` triangles in the format of `extension` with write_mesh_file,
// unless the file exists.
const char *generate_torus_file(uint32_t triangle_count, const char *extension);

// A directory of `model_count` tori with 500 to 5,000 triangles, named 0.stl, 1.stl, ....
const char *generate_model_directory(int model_count);
