// The SIMD kernels of deformation, and their inputs.
#pragma once

#include "base/cpu.h"
#include "render/deform/derived_mesh.h"
#include "render/scene_item.h"

// The row-major matrices of a joint, padded to a multiple of every SIMD width.
typedef struct JointMatrices {
    float position_matrix[3][4];
    float normal_matrix[3][4];
    float padding[8];
} JointMatrices;

// The input and output of normal accumulation for one pose of a mesh.
typedef struct NormalAccumulator {
    const Adjacency *adjacency;
    const float *positions;
    float scale;                // normalizes the mesh to about unit radius
    NormalSums weighted_sums;   // for normals; its levels are nullptr if not required
    NormalSums unweighted_sums; // of unit face normals, for smooth normals; levels may be nullptr
} NormalAccumulator;

// The deformed vertices of one mesh instance.
typedef struct Deformation {
    VertexStreams streams; // first, so that DrawItem.streams can be cast to Deformation
    const Node *node;
    Mesh *mesh; // the node's mesh, or a mesh derived from the node's mesh
    float *positions, *normals, *smooth_normals, *tangents;
    NormalAccumulator accumulator; // `adjacency` is nullptr if no attribute requires accumulation

    bool uses_jacobian; // directions come from finite differences of the deformers, not from `accumulator`

    const Skin *skin; // nullptr if the mesh is not skinned
    size_t root_joint;
    const Node *anchor; // nullptr unless the mesh belongs to a model: see ModelSpace
    // The joint matrices of the skin. A mesh node without a skin has one joint, for its motion relative to
    // the anchor.
    JointMatrices *joints;
    bool is_posed; // `joints` apply in this frame
    Affine world_from_mesh;
    bool needs_world_transform;
    TinctNodeInfo node_info;
    size_t first_span, end_span;
} Deformation;

// A range of vertices of one submesh.
typedef struct VertexSpan {
    const Deformation *deformation;
    const DrawItem *item;
    const float **attributes; // one array per deformer of the chain
    uint32_t first_vertex, vertex_count;
    Box bounds;
    bool has_non_finite_position;
} VertexSpan;

// Applies morph targets, skinning and deformer plugins to `span`, and computes `span->bounds`.
typedef void DeformVertices(VertexSpan *span, const TinctFrame *frame, TinctBatch *batch);
// Computes rows [`begin_row`, `end_row`) of `level`. `begin_row` must be a multiple of SLICE_ROW_COUNT.
typedef void AccumulateRows(const NormalAccumulator *accumulator, AccumulationLevel level, uint32_t begin_row,
                            uint32_t end_row);
// Derives the normals, smooth normals and tangents of `span` from its deformed positions, after all levels
// are accumulated.
typedef void DeriveTangentFrames(const VertexSpan *span);

ISA_DECLARE(DeformVertices, deform_vertices);
ISA_DECLARE(AccumulateRows, accumulate_rows);
ISA_DECLARE(DeriveTangentFrames, derive_tangent_frames);
