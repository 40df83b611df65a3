// Validation of imported normals: invalid normals are repaired up to MAX_INVALID_FRACTION; above that
// fraction, all normals of the submesh are discarded.
#include "geometry/topology.h"

// A normal is misaligned if it is more than 60 degrees from the face normal or its opposite. Coarse meshes
// have a few such corners; with random normals, 50% are misaligned.
constexpr double MIN_ALIGNMENT_COSINE = 0.5;
constexpr double MAX_MISALIGNED_FRACTION = 0.35;
constexpr double MAX_INVALID_FRACTION = 0.1;

constexpr size_t ELEMENTS_PER_TASK = 1 << 13;

typedef struct NormalValidator {
    Mesh *mesh;
    const Submesh *submesh;
    bool should_check_direction;
    atomic_uint invalid_normal_count, misaligned_corner_count;
    // By vertex of the submesh: whether the normal is zero or opposes a face, and so may require repair.
    atomic_bool *is_repair_candidate;
    atomic_bool has_repair_candidates;
} NormalValidator;

// Normalizes each normal, or zeroes an invalid normal.
static void normalize_normals(void *context, size_t begin, size_t end, int) {
    NormalValidator *validator = context;
    float *normals = validator->mesh->normals + 3 * (size_t)validator->submesh->first_vertex;
    uint32_t invalid_normal_count = 0;
    for (size_t i = begin; i < end; i++) {
        const Vector normal = load_vector(normals, i);
        const double squared_length = vector_dot(normal, normal);
        const bool is_valid = squared_length > 0 && isfinite(squared_length);
        invalid_normal_count += !is_valid;
        if (!is_valid || fabs(squared_length - 1) > 1e-6)
            vector_store_floats(is_valid ? vector_normalize(normal) : (Vector){}, normals + 3 * i);
    }
    validator->invalid_normal_count += invalid_normal_count;
}

static void compare_face_normals(void *context, size_t begin, size_t end, int) {
    NormalValidator *validator = context;
    const Mesh *mesh = validator->mesh;
    uint32_t misaligned_corner_count = 0;
    for (size_t i = begin; i < end; i++) {
        const uint32_t triangle_index = validator->submesh->first_index / 3 + (uint32_t)i;
        const Vector area_vector = compute_triangle_area_vector(mesh, triangle_index);
        const double min_dot = MIN_ALIGNMENT_COSINE * vector_compute_length(area_vector);
        for (uint32_t corner_index = 3 * triangle_index; min_dot > 0 && corner_index < 3 * triangle_index + 3;
             corner_index++) {
            const double normal_dot =
                vector_dot(area_vector, load_vector(mesh->normals, mesh->indices[corner_index]));
            misaligned_corner_count += fabs(normal_dot) < min_dot;
            if (normal_dot > 0)
                continue;
            atomic_store_explicit(&validator->is_repair_candidate[mesh->indices[corner_index] -
                                                                  validator->submesh->first_vertex],
                                  true, memory_order_relaxed);
            atomic_store_explicit(&validator->has_repair_candidates, true, memory_order_relaxed);
        }
    }
    validator->misaligned_corner_count += misaligned_corner_count;
}

// Sums the unit face normals of each repair candidate.
static void sum_face_normals(const NormalValidator *validator, float *face_normal_sums) {
    const Mesh *mesh = validator->mesh;
    const Submesh *submesh = validator->submesh;
    for (uint32_t corner_index = submesh->first_index;
         corner_index < submesh->first_index + submesh->index_count; corner_index++) {
        const uint32_t vertex_index = mesh->indices[corner_index] - submesh->first_vertex;
        if (atomic_load_explicit(&validator->is_repair_candidate[vertex_index], memory_order_relaxed))
            accumulate_vector(face_normal_sums, vertex_index,
                              vector_normalize(compute_triangle_area_vector(mesh, corner_index / 3)));
    }
}

static bool repair_normals(const NormalValidator *validator) {
    const Submesh *submesh = validator->submesh;
    float *face_normal_sums = allocate_zeroed(submesh->vertex_count, sizeof(float[3]));
    if (!face_normal_sums)
        return false;
    if (validator->has_repair_candidates)
        sum_face_normals(validator, face_normal_sums);
    for (size_t i = 0; i < submesh->vertex_count; i++) {
        float *normal_components = validator->mesh->normals + 3 * (submesh->first_vertex + i);
        const Vector normal = vector_load_floats(normal_components);
        if (vector_dot(normal, normal) == 0)
            vector_store_floats(normalize_or_unit_z(load_vector(face_normal_sums, i)), normal_components);
        else if (validator->should_check_direction && validator->is_repair_candidate[i] &&
                 vector_dot(normal, load_vector(face_normal_sums, i)) < 0)
            vector_store_floats(vector_scale(normal, -1), normal_components);
    }
    free(face_normal_sums);
    return true;
}

static bool validate_submesh_normals(Mesh *mesh, Submesh *submesh, bool should_check_direction,
                                     ThreadPool *pool) {
    NormalValidator validator = {mesh, submesh, .should_check_direction = should_check_direction};
    thread_pool_run(pool, submesh->vertex_count, ELEMENTS_PER_TASK, normalize_normals, &validator);
    submesh->has_normals = validator.invalid_normal_count <= MAX_INVALID_FRACTION * submesh->vertex_count;
    if (!submesh->has_normals || (validator.invalid_normal_count == 0 && !should_check_direction))
        return true;
    validator.is_repair_candidate =
        allocate_zeroed(submesh->vertex_count, sizeof *validator.is_repair_candidate);
    if (!validator.is_repair_candidate)
        return false;
    if (submesh->primitive == PRIMITIVE_TRIANGLES)
        thread_pool_run(pool, submesh->index_count / 3, ELEMENTS_PER_TASK, compare_face_normals, &validator);
    submesh->has_normals = !should_check_direction || validator.misaligned_corner_count <=
                                                          MAX_MISALIGNED_FRACTION * submesh->index_count;
    const bool has_succeeded = !submesh->has_normals ||
                               (validator.invalid_normal_count == 0 && !validator.has_repair_candidates) ||
                               repair_normals(&validator);
    free(validator.is_repair_candidate);
    return has_succeeded;
}

bool mesh_validate_normals(Mesh *mesh, bool should_check_direction, ThreadPool *pool) {
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        Submesh *submesh = &mesh->submeshes.items[i];
        if (submesh->has_normals && !validate_submesh_normals(mesh, submesh, should_check_direction, pool))
            return false;
    }
    return true;
}
