// Triangle adjacency, and the stages of mesh_finalize.
//
// Corner c is mesh->indices[c]. The corner's outgoing edge ends at the next corner of the triangle, and its
// incoming edge starts at the previous corner. A position is a set of vertices with equal coordinates.
#pragma once

#include "geometry/mesh.h"

constexpr uint32_t NO_INDEX = UINT32_MAX;

// A linked list of corners for each position. NO_INDEX ends a list.
struct CornerLists {
    // For each vertex, the lowest vertex of its position; nullptr if every vertex is a separate position.
    uint32_t *weld_indices;
    uint32_t *first_corners; // by the position's lowest vertex
    uint32_t *next_corners;  // by corner
};

// The flags of a corner. Most corners have no flag set, so threads rarely write to the same cache line.
constexpr uint8_t EDGE_IS_BOUNDARY = 1; // the outgoing edge is not shared by exactly two triangles
constexpr uint8_t EDGE_IS_COPLANAR = 2;
constexpr uint8_t CORNER_HAS_COPY = 4; // the corner uses a copy of its vertex other than 0

// A copy of a vertex on a crease. Copy 0 is the vertex itself.
typedef struct VertexCopy {
    uint32_t source_vertex, copy_index;
    float normal[3];
} VertexCopy;

// Two triangles that traverse their shared edge in the same direction.
typedef struct WindingConflict {
    uint32_t triangles[2];
} WindingConflict;

// The results of topology_analyze for a fixed range of positions.
typedef struct TopologyRange {
    ARRAY(VertexCopy) vertex_copies;
    ARRAY(WindingConflict) conflicts;
} TopologyRange;

typedef struct Topology {
    Mesh *mesh;
    const MeshOptions *options;
    ThreadPool *pool;
    uint32_t triangle_count;
    CornerLists lists;
    // Set by topology_analyze.
    uint8_t *corner_flags;
    uint32_t *copy_indices; // of the corners with CORNER_HAS_COPY; overwrites `lists.next_corners`
    uint32_t *copy_counts;  // by vertex; nullptr unless smooth normals were generated
    uint32_t *fan_roots;    // for each corner, the first corner with the same normal; only if `is_updatable`
    atomic_uint *component_parents; // a union-find forest of the consistently wound neighboring triangles
    TopologyRange *ranges;
    size_t range_count;
} Topology;

static inline uint32_t get_next_corner(uint32_t corner_index) {
    return corner_index % 3 == 2 ? corner_index - 2 : corner_index + 1;
}

static inline bool is_valid_coordinate(float coordinate) {
    return fabsf(coordinate) <= (float)MAX_COORDINATE;
}

static inline Vector load_vector(const float *triples, size_t triple_index) {
    return vector_load_floats(triples + 3 * triple_index);
}

static inline void accumulate_vector(float *triples, size_t triple_index, Vector addend) {
    vector_store_floats(vector_add(load_vector(triples, triple_index), addend), triples + 3 * triple_index);
}

// Shading divides by a normal's length, so a zero `vector` is replaced by +z.
static inline Vector normalize_or_unit_z(Vector vector) {
    return vector_dot(vector, vector) > 0 ? vector_normalize(vector) : (Vector){0, 0, 1};
}

static inline Vector get_corner_position(const Mesh *mesh, uint32_t corner_index) {
    return load_vector(mesh->positions, mesh->indices[corner_index]);
}

// The normal of triangle `triangle_index`, scaled by twice its area.
static inline Vector compute_triangle_area_vector(const Mesh *mesh, uint32_t triangle_index) {
    const Vector first_corner_position = get_corner_position(mesh, 3 * triangle_index);
    return vector_cross(
        vector_subtract(get_corner_position(mesh, 3 * triangle_index + 1), first_corner_position),
        vector_subtract(get_corner_position(mesh, 3 * triangle_index + 2), first_corner_position));
}

static inline bool is_missing_normals(const Submesh *submesh) {
    return submesh->primitive == PRIMITIVE_TRIANGLES && !submesh->has_normals;
}

uint32_t mesh_get_triangle_count(const Mesh *mesh);
size_t mesh_count_submeshes_without_normals(const Mesh *mesh);
// Swaps corners 1 and 2 of triangle `triangle_index`, and the diagonal bits of their edges.
void mesh_flip_triangle(Mesh *mesh, size_t triangle_index);

// Returns, for each of `positions`, the lowest index of an equal position; nullptr if allocation fails.
uint32_t *weld_positions(const float *positions, uint32_t vertex_count, ThreadPool *pool);

// Ignores the NaN coordinates of `positions`.
Box compute_position_bounds(const float *positions, size_t vertex_count, ThreadPool *pool);
// Sets `mesh->bounds` and `mesh->radius`.
void mesh_compute_bounds(Mesh *mesh, ThreadPool *pool);
// Fails unless each coordinate of `positions` is finite and within MAX_COORDINATE. `positions` may be
// nullptr.
bool mesh_check_positions(const float *positions, size_t vertex_count, SourceLocation location,
                          ThreadPool *pool, TinctError *error);

// The following functions return false if allocation fails.

// Builds the lists of all triangles from `lists->weld_indices`. The order within a list is ascending if
// `pool` is nullptr, and otherwise arbitrary.
[[nodiscard]] bool corner_lists_build(CornerLists *lists, const Mesh *mesh, ThreadPool *pool);
void corner_lists_release(CornerLists *lists);

// Visits each position once, to classify its edges and to generate the smooth normals of the submeshes that
// have no normals. The normal of each vertex's copy 0 is written to the mesh. `component_parents` and the
// conflicts are computed only if `should_find_components`. Replaces the results of an earlier call.
[[nodiscard]] bool topology_analyze(Topology *topology, bool should_find_components);
void topology_release(Topology *topology);
// Requires `topology->component_parents`. If `*has_flipped` becomes true, the results of topology_analyze are
// invalid.
[[nodiscard]] bool topology_repair_winding(Topology *topology, bool *has_flipped);
// Adds the vertex copies to the mesh, removes its unreferenced vertices, and releases `topology`.
[[nodiscard]] bool topology_split_vertices(Topology *topology);

// Creates a vertex for each corner of the submeshes of `mesh` without normals.
[[nodiscard]] bool mesh_generate_flat_normals(Mesh *mesh, ThreadPool *pool);
// Normalizes the imported normals, and clears has_normals of each submesh whose normals are invalid. With
// `should_check_direction`, normals that disagree with the faces are invalid too.
[[nodiscard]] bool mesh_validate_normals(Mesh *mesh, bool should_check_direction, ThreadPool *pool);
// Vertex i becomes a copy of vertex source_vertices[i]. Takes ownership of `source_vertices`. The caller
// updates the indices and submeshes.
[[nodiscard]] bool mesh_gather_vertices(Mesh *mesh, uint32_t *source_vertices, uint32_t vertex_count,
                                        ThreadPool *pool);
// Also removes unreferenced vertices. The submeshes must be in index order; see MeshOptions.discarded_count.
[[nodiscard]] bool mesh_discard_invalid_primitives(Mesh *mesh, const MeshOptions *options);
// Computes the tangents of `mesh` whose sign is 0.
[[nodiscard]] bool mesh_fill_tangents(Mesh *mesh);
