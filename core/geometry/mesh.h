// An indexed mesh, shared by nodes. Every array is allocated by base/memory.h, with padding for SIMD loads.
#pragma once

#include "base/limits.h"
#include "base/math.h"
#include "base/memory.h"
#include "base/thread_pool.h"

#include <tinct/plugin.h>

typedef struct Material Material; // opaque here; see scene/material.h
typedef struct Mesh Mesh;

// The value is the number of indices in one primitive.
typedef enum PrimitiveType {
    PRIMITIVE_POINTS = 1,
    PRIMITIVE_LINES = 2,
    PRIMITIVE_TRIANGLES = 3
} PrimitiveType;

typedef struct CornerLists CornerLists; // see topology.h
typedef struct MeshletList MeshletList;

// The primitives of one material. The vertex ranges of a mesh's submeshes do not overlap.
typedef struct Submesh {
    PrimitiveType primitive;
    uint32_t first_vertex, vertex_count;
    uint32_t first_index, index_count; // indices are relative to the mesh, not the submesh
    Material *material;                // from the model; nullptr for the scene's default
    bool has_normals;                  // after mesh_finalize, false only for points and lines
    bool has_colors;
    bool has_translucent_colors;
    MeshletList *meshlets; // built on demand: see meshlets.h
} Submesh;

// Per-vertex displacements; either array may be nullptr.
typedef struct MorphTarget {
    float *positions, *normals;
} MorphTarget;

struct Mesh {
    size_t index;    // in the scene
    Vector origin;   // of `positions`, so that single precision suffices at large file coordinates
    bool is_derived; // created by the renderer from a scene's mesh; `index` is unused
    uint32_t vertex_count;
    float *positions; // x y z
    float *normals;   // x y z; never nullptr after mesh_finalize

    // Optional attributes: each may be nullptr.
    float *uvs[2];                     // u v, with the origin at the top left of the image
    float *colors;                     // r g b a, linear
    float *tangents;                   // x y z and the bitangent's sign
    uint32_t *file_indices;            // each vertex's index among the file's positions
    TinctVertexSource *vertex_sources; // see subdivide.h
    int influence_count;               // joints and weights per vertex
    uint16_t *joints;
    float *weights;
    ARRAY(MorphTarget) morph_targets;
    ARRAY(TinctAttribute) named_attributes; // the mesh owns the names and values

    uint32_t index_count;
    uint32_t *indices;
    // One byte per triangle, or nullptr if all are 0. Bit k is set if the edge from corner k to corner k + 1
    // is interior to a polygon. Triangle submeshes precede the other types, so a triangle's index is its
    // first index / 3.
    uint8_t *diagonals;
    ARRAY(Submesh) submeshes;

    // Computed by mesh_finalize, relative to `origin`.
    Box bounds;
    double cavity_volume; // of the closed shells that faced inward until `repair_winding` reversed them
    double radius; // from the center of `bounds` to the farthest vertex; if `is_derived`, the model's radius

    // Only in a mesh that was finalized with MeshOptions.is_updatable.
    uint32_t source_vertex_count; // before vertices were split
    CornerLists *normal_fans;     // the corners of each generated normal

    Box model_bounds; // only in a derived mesh: the bounds that are passed to plugins

    // Computed on demand.
    uint32_t *weld_indices; // for each vertex, the lowest vertex index with the same position
    float *smooth_normals;  // x y z: the normalized sum of the unit face normals at that position
    // See framed_bounds.h.
    Box framed_bounds;
    uint32_t outlier_count; // of primitives
    bool has_framed_bounds;
    bool is_partially_framed; // some vertices are outside `framed_bounds`
};

typedef struct MeshOptions {
    double crease_degrees; // crease angle of generated normals; 0 selects flat shading
    bool repair_winding;   // orient each connected component consistently and outward
    // If not 0, replaces crease_degrees for a mesh with low curvature on most of its area, such as a 3D scan.
    double organic_crease_degrees;
    // The group of each triangle, or nullptr. Edges between different groups, and all edges of group 0, are
    // creases.
    uint32_t *smoothing_groups;
    // If nullptr, a position that is not finite or exceeds MAX_COORDINATE is an error. Otherwise each
    // primitive with such a vertex is removed and added to `*discarded_count`, `smoothing_groups` is
    // compacted, and a submesh may become empty.
    size_t *discarded_count;
    bool has_distinct_positions;     // no two vertices have equal positions, so welding is skipped
    bool find_diagonals;             // for triangle-only formats: edges between coplanar faces are diagonals
    bool is_updatable;               // retains the data that mesh_update_positions requires
    const atomic_bool *is_cancelled; // polled between the stages of mesh_finalize; may be nullptr
} MeshOptions;

// Validates the indices and coordinates of `mesh`, generates missing or invalid normals, and computes the
// bounds. Vertices may be split and renumbered. `location` is used in messages.
bool mesh_finalize(Mesh *mesh, MeshOptions options, SourceLocation location, ThreadPool *pool,
                   TinctError *error);

// Validates and allocates for mesh_update_positions, which then cannot fail. `positions` has one element for
// each vertex that the mesh had before mesh_finalize.
[[nodiscard]] bool mesh_prepare_update(Mesh *mesh, const float *positions, uint32_t vertex_count,
                                       SourceLocation location, ThreadPool *pool, TinctError *error);
// Copies `positions` to `mesh`, and recomputes the triangles' normals and all bounds.
void mesh_update_positions(Mesh *mesh, const float *positions, ThreadPool *pool);

constexpr size_t MAX_NAMED_ATTRIBUTES = 16; // per mesh; importers omit further attributes

// Returns nullptr if `mesh` has no attribute called `name`.
const TinctAttribute *mesh_find_named_attribute(const Mesh *mesh, const char *name);
// Returns the values of the attribute called `name`, which is added with zeros for `vertex_count` vertices if
// `mesh` has no such attribute. Returns nullptr if allocation fails. `component_count` is ignored for an
// existing attribute.
float *mesh_add_named_attribute(Mesh *mesh, const char *name, int component_count);

// The following functions compute their array on the first call only.
bool mesh_ensure_weld_indices(Mesh *mesh, TinctError *error);
bool mesh_ensure_smooth_normals(Mesh *mesh, TinctError *error);
bool mesh_ensure_tangents(Mesh *mesh, TinctError *error);

// The plugin view of the vertices of `submesh`, or of the entire `mesh` if `submesh` is nullptr.
TinctMesh mesh_get_plugin_view(const Mesh *mesh, const Submesh *submesh);

// Frees the arrays of `mesh`, but not the struct.
void mesh_release(Mesh *mesh);
