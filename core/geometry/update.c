// Moves the vertices of a finalized mesh. The indices, the creases and the meshlets' triangles are unchanged.
#include "geometry/meshlets.h"
#include "geometry/one_ring.h"

#include <string.h>

constexpr size_t VERTICES_PER_TASK = 1 << 11;

typedef struct PositionUpdate {
    Mesh *mesh;
    const float *positions;
} PositionUpdate;

// If the normals were supplied, each vertex is a separate fan. The lists are built serially, so that the
// order of summation is fixed.
static bool ensure_normal_fans(Mesh *mesh) {
    if (!mesh->normal_fans)
        mesh->normal_fans = allocate_zeroed(1, sizeof *mesh->normal_fans);
    return mesh->normal_fans &&
           (mesh->normal_fans->next_corners || corner_lists_build(mesh->normal_fans, mesh, nullptr));
}

bool mesh_prepare_update(Mesh *mesh, const float *positions, uint32_t vertex_count, SourceLocation location,
                         ThreadPool *pool, TinctError *error) {
    if (vertex_count != mesh->source_vertex_count)
        return set_error_at(error, TINCT_ERROR_INVALID_ARGUMENT, location,
                            "vertex_count is %u, but the mesh has %u vertices", vertex_count,
                            mesh->source_vertex_count);
    return mesh_check_positions(positions, vertex_count, location, pool, error) &&
           mesh_ensure_meshlets(mesh, pool, error) && (ensure_normal_fans(mesh) || set_memory_error(error));
}

static void release_derived_attributes(Mesh *mesh) {
    free(mesh->weld_indices);
    free(mesh->smooth_normals);
    free(mesh->tangents);
    mesh->weld_indices = nullptr;
    mesh->smooth_normals = mesh->tangents = nullptr;
}

static void copy_positions(void *context, size_t begin, size_t end, int) {
    const PositionUpdate *update = context;
    const Mesh *mesh = update->mesh;
    for (size_t i = begin; i < end; i++)
        memcpy(mesh->positions + 3 * i,
               update->positions + 3 * (mesh->file_indices ? mesh->file_indices[i] : i), sizeof(float[3]));
}

// Vertices of points and lines have no corners, and their normals are unchanged.
static void regenerate_normals(void *context, size_t begin, size_t end, int) {
    const Mesh *mesh = context;
    const CornerLists *fans = mesh->normal_fans;
    for (size_t vertex_index = begin; vertex_index < end; vertex_index++) {
        const size_t root_vertex_index = fans->weld_indices ? fans->weld_indices[vertex_index] : vertex_index;
        if (fans->first_corners[root_vertex_index] != NO_INDEX)
            vector_store_floats(normalize_normal_sum(corner_lists_sum_normals(fans, mesh, root_vertex_index)),
                                mesh->normals + 3 * vertex_index);
    }
}

void mesh_update_positions(Mesh *mesh, const float *positions, ThreadPool *pool) {
    thread_pool_run(pool, mesh->vertex_count, 8 * VERTICES_PER_TASK, copy_positions,
                    &(PositionUpdate){mesh, positions});
    release_derived_attributes(mesh);
    mesh_compute_bounds(mesh, pool);
    thread_pool_run(pool, mesh->vertex_count, VERTICES_PER_TASK, regenerate_normals, mesh);
    mesh_refit_meshlets(mesh, pool);
    // The search for outliers would be slower than the whole update, so the framed bounds equal the bounds.
    mesh->framed_bounds = mesh->bounds;
    mesh->has_framed_bounds = true;
    mesh->is_partially_framed = false;
    mesh->outlier_count = 0;
}
