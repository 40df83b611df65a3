// The derived meshes of the nodes of one model. The meshes share one vertex spacing, which prevents cracks
// between them.
#pragma once

#include "plugin/material_cache.h"
#include "render/deform/derived_mesh.h"

// The mesh requirements of the plans of one or more shader chains.
typedef struct GeometryRequirements {
    bool needs_whole_model;
    float max_edge_length; // in bounding radii; 0 for no limit
    uint32_t inputs;       // TINCT_IN_* flags
} GeometryRequirements;

typedef struct ModelMeshNode {
    Mesh *source_mesh;
    const ModelTransform *transform; // nullptr if the mesh is a model by itself
    DerivedMesh *transformed_mesh;   // nullptr if `transform` is nullptr
    DerivedMesh *tessellated_mesh;   // nullptr unless the model is tessellated
} ModelMeshNode;

typedef struct DerivedModel {
    double required_spacing; // 0 if no edge exceeds max_edge_length
    double spacing;          // of the tessellated meshes; 0 if there are none
    size_t mesh_node_count;
    ModelMeshNode mesh_nodes[];
} DerivedModel;

// Transforms `model->mesh_nodes`, of which the caller has set `source_mesh` and `transform`, and sets
// `required_spacing`.
[[nodiscard]] bool derived_model_initialize(DerivedModel *model, GeometryRequirements requirements,
                                            TinctError *error);
// Sums mesh_count_added_primitives at `spacing` over the mesh nodes of `model`, and stops above
// `max_primitive_count`.
size_t derived_model_count_added_primitives(const DerivedModel *model, double spacing,
                                            size_t max_primitive_count);

// Freeing a derived mesh evicts from `material_cache` the plugin instances that prepared that mesh.
[[nodiscard]] bool derived_model_tessellate(DerivedModel *model, double spacing,
                                            MaterialCache *material_cache, TinctError *error);
void derived_model_destroy(DerivedModel *model, MaterialCache *material_cache);
