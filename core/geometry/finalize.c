// Mesh finalization: validation, winding repair, diagonals, normals and bounds.
#include "geometry/topology.h"
#include "geometry/validate.h"

constexpr size_t TRIANGLES_PER_TASK = 1 << 14;

static void mark_diagonals(void *context, size_t begin, size_t end, int) {
    const Topology *topology = context;
    uint8_t *diagonals = topology->mesh->diagonals;
    const uint8_t *corner_flags = topology->corner_flags;
    for (size_t i = begin; i < end; i++)
        diagonals[i] |= (uint8_t)(((corner_flags[3 * i] & EDGE_IS_COPLANAR) |
                                   (corner_flags[3 * i + 1] & EDGE_IS_COPLANAR) << 1 |
                                   (corner_flags[3 * i + 2] & EDGE_IS_COPLANAR) << 2) /
                                  EDGE_IS_COPLANAR);
}

static bool store_diagonals(Topology *topology) {
    Mesh *mesh = topology->mesh;
    if (!mesh->diagonals)
        mesh->diagonals = allocate_zeroed(topology->triangle_count, 1);
    if (mesh->diagonals)
        thread_pool_run(topology->pool, topology->triangle_count, TRIANGLES_PER_TASK, mark_diagonals,
                        topology);
    return mesh->diagonals != nullptr;
}

static bool is_finalization_cancelled(const MeshOptions *options) {
    return !check_not_cancelled(options->is_cancelled, nullptr);
}

// A typical mesh requires no repair, so the analysis that finds the winding also generates the normals.
// Clears `*is_analyzed` if a flipped triangle or a discarded normal invalidates that analysis.
static bool repair_mesh(Topology *topology, bool *is_analyzed) {
    const MeshOptions *options = topology->options;
    bool has_flipped_triangles = false;
    if (options->repair_winding && (!topology_analyze(topology, true) || is_finalization_cancelled(options) ||
                                    !topology_repair_winding(topology, &has_flipped_triangles)))
        return false;
    const size_t submesh_without_normals_count = mesh_count_submeshes_without_normals(topology->mesh);
    if (!mesh_validate_normals(topology->mesh, options->repair_winding, topology->pool))
        return false;
    *is_analyzed = options->repair_winding && !has_flipped_triangles &&
                   mesh_count_submeshes_without_normals(topology->mesh) == submesh_without_normals_count;
    return !is_finalization_cancelled(options);
}

// Returns false if allocation fails or `options->is_cancelled` is set.
static bool finalize_triangles(Topology *topology) {
    const MeshOptions *options = topology->options;
    bool is_analyzed = false;
    if (!repair_mesh(topology, &is_analyzed))
        return false;
    const bool has_missing_normals = mesh_count_submeshes_without_normals(topology->mesh) > 0;
    const bool needs_smooth_normals = has_missing_normals && options->crease_degrees > 0;
    if (!is_analyzed && (needs_smooth_normals || options->find_diagonals) &&
        !topology_analyze(topology, false))
        return false;
    if (is_finalization_cancelled(options) || (options->find_diagonals && !store_diagonals(topology)))
        return false;
    if (needs_smooth_normals)
        return topology_split_vertices(topology);
    topology_release(topology);
    return !has_missing_normals || mesh_generate_flat_normals(topology->mesh, topology->pool);
}

static bool finalize_points_and_lines(Mesh *mesh) {
    if (!mesh->normals)
        mesh->normals = allocate_zeroed(mesh->vertex_count, sizeof(float[3]));
    for (size_t i = 0; mesh->normals && i < mesh->submeshes.count; i++) {
        const Submesh *submesh = &mesh->submeshes.items[i];
        for (size_t k = 0; !submesh->has_normals && k < submesh->vertex_count; k++)
            vector_store_floats(normalize_or_unit_z((Vector){}),
                                mesh->normals + 3 * (submesh->first_vertex + k));
    }
    return mesh->normals != nullptr;
}

bool mesh_finalize(Mesh *mesh, MeshOptions options, SourceLocation location, ThreadPool *pool,
                   TinctError *error) {
    if (!check_not_cancelled(options.is_cancelled, error) ||
        !mesh_validate_input(mesh, &options, location, pool, error))
        return false;
    mesh->source_vertex_count = options.is_updatable ? mesh->vertex_count : 0;
    mesh_compute_bounds(mesh, pool);
    for (size_t i = 0; !mesh->normals && i < mesh->submeshes.count; i++)
        mesh->submeshes.items[i].has_normals = false;
    Topology topology = {mesh, &options, pool, .triangle_count = mesh_get_triangle_count(mesh)};
    const bool has_succeeded = finalize_triangles(&topology) && finalize_points_and_lines(mesh) &&
                               (!mesh->tangents || mesh_fill_tangents(mesh));
    topology_release(&topology);
    return has_succeeded || (check_not_cancelled(options.is_cancelled, error) && set_memory_error(error));
}
