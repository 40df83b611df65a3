#include "geometry/model_meshes.h"

#include "geometry/topology.h"

// ---- Transforms ----

// Morph target normals are scaled with their base normal, so that the direction of every sum is exact.
static void transform_normal(Mesh *mesh, const Affine *normal_matrix, double determinant_sign,
                             size_t vertex_index) {
    const Vector normal = affine_transform_direction(normal_matrix, load_vector(mesh->normals, vertex_index));
    const double normal_scale =
        vector_compute_length(normal) > 0 ? determinant_sign / vector_compute_length(normal) : 0;
    vector_store_floats(normalize_or_unit_z(vector_scale(normal, normal_scale)),
                        mesh->normals + 3 * vertex_index);
    for (size_t i = 0; i < mesh->morph_targets.count; i++) {
        float *morph_offsets = mesh->morph_targets.items[i].normals;
        if (morph_offsets)
            vector_store_floats(vector_scale(affine_transform_direction(
                                                 normal_matrix, load_vector(morph_offsets, vertex_index)),
                                             normal_scale),
                                morph_offsets + 3 * vertex_index);
    }
}

static void transform_position(Mesh *mesh, const Affine *transform, size_t vertex_index) {
    vector_store_floats(affine_transform_point(transform, load_vector(mesh->positions, vertex_index)),
                        mesh->positions + 3 * vertex_index);
    for (size_t i = 0; i < mesh->morph_targets.count; i++) {
        float *morph_offsets = mesh->morph_targets.items[i].positions;
        if (morph_offsets)
            vector_store_floats(
                affine_transform_direction(transform, load_vector(morph_offsets, vertex_index)),
                morph_offsets + 3 * vertex_index);
    }
}

static void transform_tangent(float tangent[4], const Affine *transform, double determinant_sign) {
    vector_store_floats(vector_normalize(affine_transform_direction(transform, vector_load_floats(tangent))),
                        tangent);
    tangent[3] *= (float)determinant_sign;
}

void mesh_transform(Mesh *mesh, const Affine *transform) {
    const Affine normal_matrix = affine_compute_cofactors(transform);
    const double determinant_sign = copysign(1, affine_compute_determinant(transform));
    Box bounds = BOX_EMPTY;
    for (size_t vertex_index = 0; vertex_index < mesh->vertex_count; vertex_index++) {
        transform_position(mesh, transform, vertex_index);
        transform_normal(mesh, &normal_matrix, determinant_sign, vertex_index);
        if (mesh->tangents)
            transform_tangent(mesh->tangents + 4 * vertex_index, transform, determinant_sign);
        box_add_point(&bounds, load_vector(mesh->positions, vertex_index));
    }
    mesh->bounds = box_is_empty(&bounds) ? (Box){} : bounds;
    const size_t flipped_triangle_count = determinant_sign < 0 ? mesh_get_triangle_count(mesh) : 0;
    for (size_t triangle_index = 0; triangle_index < flipped_triangle_count; triangle_index++)
        mesh_flip_triangle(mesh, triangle_index);
    free(mesh->smooth_normals);
    mesh->smooth_normals = nullptr;
}

// ---- Smooth normals ----

// The sum of the smooth normals in one cell of the welding grid.
typedef struct NormalCell {
    float normal_sum[3];
    uint32_t mesh_count;
    const Mesh *last_mesh;
} NormalCell;

// Returns the cell of each vertex of the concatenated `meshes`, or nullptr if allocation fails.
static uint32_t *compute_cell_indices(Mesh *const *meshes, size_t mesh_count, size_t vertex_count,
                                      double cell_size) {
    float *cell_coordinates = allocate_zeroed(vertex_count, sizeof(float[3]));
    if (!cell_coordinates)
        return nullptr;
    float *next_coordinate = cell_coordinates;
    for (size_t i = 0; i < mesh_count; i++)
        for (size_t k = 0; k < 3 * (size_t)meshes[i]->vertex_count; k++)
            *next_coordinate++ = (float)round(meshes[i]->positions[k] / cell_size);
    uint32_t *cell_indices = weld_positions(cell_coordinates, (uint32_t)vertex_count, nullptr);
    free(cell_coordinates);
    return cell_indices;
}

// `mesh` contributes at most once to each of `cells`.
static void accumulate_cell_normals(const Mesh *mesh, const uint32_t *cell_indices, NormalCell *cells) {
    for (size_t vertex_index = 0; vertex_index < mesh->vertex_count; vertex_index++) {
        NormalCell *cell = &cells[cell_indices[vertex_index]];
        if (cell->last_mesh == mesh)
            continue;
        accumulate_vector(cell->normal_sum, 0, load_vector(mesh->smooth_normals, vertex_index));
        cell->mesh_count++;
        cell->last_mesh = mesh;
    }
}

// Where the normals cancel, as on two coincident surfaces of opposite orientation, `mesh` is unchanged.
static void apply_cell_normals(Mesh *mesh, const uint32_t *cell_indices, const NormalCell *cells) {
    for (size_t vertex_index = 0; vertex_index < mesh->vertex_count; vertex_index++) {
        const NormalCell *cell = &cells[cell_indices[vertex_index]];
        const Vector normal_sum = vector_load_floats(cell->normal_sum);
        if (cell->mesh_count > 1 && vector_dot(normal_sum, normal_sum) > 1e-4)
            vector_store_floats(vector_normalize(normal_sum), mesh->smooth_normals + 3 * vertex_index);
    }
}

bool meshes_weld_smooth_normals(Mesh *const *meshes, size_t mesh_count, double tolerance, TinctError *error) {
    size_t vertex_count = 0;
    for (size_t i = 0; i < mesh_count; vertex_count += meshes[i++]->vertex_count)
        if (!mesh_ensure_smooth_normals(meshes[i], error))
            return false;
    uint32_t *cell_indices = compute_cell_indices(meshes, mesh_count, vertex_count, tolerance);
    NormalCell *cells = allocate_zeroed(vertex_count, sizeof *cells);
    const bool has_succeeded = cell_indices && cells;
    for (size_t i = 0, first_vertex = 0; has_succeeded && i < mesh_count;
         first_vertex += meshes[i++]->vertex_count)
        accumulate_cell_normals(meshes[i], cell_indices + first_vertex, cells);
    for (size_t i = 0, first_vertex = 0; has_succeeded && i < mesh_count;
         first_vertex += meshes[i++]->vertex_count)
        apply_cell_normals(meshes[i], cell_indices + first_vertex, cells);
    free(cell_indices);
    free(cells);
    return has_succeeded || set_memory_error(error);
}
