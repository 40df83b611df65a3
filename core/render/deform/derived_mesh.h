// A copy of a scene's mesh that is drawn instead of that mesh: transformed into the space of its whole model,
// tessellated, or both.
#pragma once

#include "raster/draw_item.h"
#include "render/deform/adjacency.h"

typedef struct DerivedMesh {
    Mesh mesh;              // first, so that a Mesh with `is_derived` can be cast to DerivedMesh
    Affine node_from_mesh;  // includes the origin
    bool is_in_model_space; // the space of `mesh` is that of a model with several meshes
    bool is_tessellated;

    VertexStreams streams;
    Adjacency *adjacency; // nullptr until needed
    Arena adjacency_arena;
    TinctMesh plugin_meshes[]; // by submesh index
} DerivedMesh;

// Returns nullptr if `mesh` is not derived.
static inline DerivedMesh *get_derived_mesh(const Mesh *mesh) {
    return mesh->is_derived ? (DerivedMesh *)mesh : nullptr;
}

// Extends `target_from_node` to the positions of `mesh`, which the node draws.
static inline Affine append_mesh_transform(const Affine *target_from_node, const Mesh *mesh) {
    return mesh->is_derived ? affine_multiply(target_from_node, &get_derived_mesh(mesh)->node_from_mesh)
                            : affine_pretranslate(target_from_node, mesh->origin);
}
