// Per-vertex tangent generation from texture coordinates, after Lengyel, "Computing Tangent Space Basis
// Vectors for an Arbitrary Mesh".
#include "geometry/tangents.h"

#include "geometry/topology.h"

constexpr UvMapping IDENTITY_UV_MAPPING = {.matrix = {{1, 0}, {0, 1}}};

// The mapped texture coordinates of `corner_index`, relative to the coordinates of `origin_corner`.
static void compute_uv_edge(const Mesh *mesh, const UvMapping *mapping, uint32_t origin_corner,
                            uint32_t corner_index, double uv_edge[2]) {
    const float *start_uv = mesh->uvs[mapping->uv_set] + 2 * (size_t)mesh->indices[origin_corner];
    const float *end_uv = mesh->uvs[mapping->uv_set] + 2 * (size_t)mesh->indices[corner_index];
    for (int row = 0; row < 2; row++)
        uv_edge[row] = mapping->matrix[row][0] * ((double)end_uv[0] - start_uv[0]) +
                       mapping->matrix[row][1] * ((double)end_uv[1] - start_uv[1]);
}

// Adds the tangent (+u) and bitangent (-v) of the triangle at `first_corner` to `tangent_sums` and
// `bitangent_sums`, which start at `first_vertex`.
static void accumulate_triangle_tangents(const Mesh *mesh, const UvMapping *mapping, uint32_t first_corner,
                                         uint32_t first_vertex, float *tangent_sums, float *bitangent_sums) {
    double uv_edges[2][2];
    for (uint32_t k = 0; k < 2; k++)
        compute_uv_edge(mesh, mapping, first_corner, first_corner + k + 1, uv_edges[k]);
    const Vector first_edge =
        vector_subtract(get_corner_position(mesh, first_corner + 1), get_corner_position(mesh, first_corner));
    const Vector second_edge =
        vector_subtract(get_corner_position(mesh, first_corner + 2), get_corner_position(mesh, first_corner));
    const double u1 = uv_edges[0][0];
    const double v1 = uv_edges[0][1];
    const double u2 = uv_edges[1][0];
    const double v2 = uv_edges[1][1];
    const double determinant = u1 * v2 - u2 * v1;
    if (determinant == 0)
        return;
    const double determinant_sign = copysign(1, determinant);
    const Vector u_direction = vector_subtract(vector_scale(first_edge, determinant_sign * v2),
                                               vector_scale(second_edge, determinant_sign * v1));
    const Vector bitangent = vector_subtract(vector_scale(first_edge, determinant_sign * u2),
                                             vector_scale(second_edge, determinant_sign * u1));
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t vertex_index = mesh->indices[first_corner + k] - first_vertex;
        accumulate_vector(tangent_sums, vertex_index, vector_normalize(u_direction));
        accumulate_vector(bitangent_sums, vertex_index, vector_normalize(bitangent));
    }
}

static void set_tangent(float tangent[4], Vector normal, Vector u_direction, Vector bitangent) {
    Vector orthogonal_tangent =
        vector_subtract(u_direction, vector_scale(normal, vector_dot(normal, u_direction)));
    if (vector_dot(orthogonal_tangent, orthogonal_tangent) < 1e-12)
        orthogonal_tangent =
            vector_cross(fabs(normal.y) < 0.9 ? (Vector){0, 1, 0} : (Vector){0, 0, -1}, normal);
    vector_store_floats(normalize_or_unit_z(orthogonal_tangent), tangent);
    tangent[3] = vector_dot(vector_cross(normal, orthogonal_tangent), bitangent) < 0 ? -1 : 1;
}

// Sets each tangent of `submesh` whose sign is 0.
static bool fill_submesh_tangents(Mesh *mesh, const Submesh *submesh, const UvMapping *mapping) {
    float *tangent_sums = allocate_zeroed(submesh->vertex_count, sizeof(float[6]));
    if (!tangent_sums)
        return false;
    float *bitangent_sums = tangent_sums + 3 * (size_t)submesh->vertex_count;
    const bool has_uv_triangles = submesh->primitive == PRIMITIVE_TRIANGLES && mesh->uvs[mapping->uv_set];
    for (uint32_t i = 0; has_uv_triangles && i < submesh->index_count; i += 3)
        accumulate_triangle_tangents(mesh, mapping, submesh->first_index + i, submesh->first_vertex,
                                     tangent_sums, bitangent_sums);
    for (size_t i = 0; i < submesh->vertex_count; i++) {
        const size_t vertex_index = submesh->first_vertex + i;
        if (mesh->tangents[4 * vertex_index + 3] == 0)
            set_tangent(mesh->tangents + 4 * vertex_index, load_vector(mesh->normals, vertex_index),
                        load_vector(tangent_sums, i), load_vector(bitangent_sums, i));
    }
    free(tangent_sums);
    return true;
}

bool mesh_fill_tangents(Mesh *mesh) {
    const Submesh whole_mesh = {PRIMITIVE_TRIANGLES, .vertex_count = mesh->vertex_count,
                                .index_count = 3 * mesh_get_triangle_count(mesh)};
    return fill_submesh_tangents(mesh, &whole_mesh, &IDENTITY_UV_MAPPING);
}

bool mesh_ensure_tangents(Mesh *mesh, TinctError *error) {
    if (mesh->tangents)
        return true;
    mesh->tangents = allocate_zeroed(mesh->vertex_count, sizeof(float[4]));
    if (mesh->tangents && mesh_fill_tangents(mesh))
        return true;
    free(mesh->tangents);
    mesh->tangents = nullptr;
    return set_memory_error(error);
}

bool mesh_generate_submesh_tangents(Mesh *mesh, const Submesh *submesh, UvMapping mapping,
                                    TinctError *error) {
    if (!mesh_ensure_tangents(mesh, error))
        return false;
    for (size_t i = 0; i < submesh->vertex_count; i++)
        mesh->tangents[4 * (submesh->first_vertex + i) + 3] = 0;
    return fill_submesh_tangents(mesh, submesh, &mapping) || set_memory_error(error);
}
