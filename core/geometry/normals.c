// Splits the vertices of a mesh for generated normals: at creases, or at every corner for flat shading.
#include "geometry/parallel.h"
#include "geometry/topology.h"

#include <string.h>

constexpr size_t ELEMENTS_PER_TASK = 1 << 14;

// ---- Smooth normals ----

typedef struct VertexSplitter {
    const Topology *topology;
    const uint32_t *first_copy_indices; // the new index of each vertex's copy 0
    uint32_t *source_vertices;
    atomic_bool has_unreferenced_vertices;
} VertexSplitter;

static void fill_source_vertices(void *context, size_t begin, size_t end, int) {
    VertexSplitter *splitter = context;
    const uint32_t *first_copy_indices = splitter->first_copy_indices;
    for (uint32_t vertex_index = (uint32_t)begin; vertex_index < end; vertex_index++) {
        if (first_copy_indices[vertex_index] == first_copy_indices[vertex_index + 1])
            atomic_store_explicit(&splitter->has_unreferenced_vertices, true, memory_order_relaxed);
        for (uint32_t i = first_copy_indices[vertex_index]; i < first_copy_indices[vertex_index + 1]; i++)
            splitter->source_vertices[i] = vertex_index;
    }
}

static void renumber_indices(void *context, size_t begin, size_t end, int) {
    const VertexSplitter *splitter = context;
    uint32_t *indices = splitter->topology->mesh->indices;
    const uint8_t *corner_flags = splitter->topology->corner_flags;
    const uint32_t *copy_indices = splitter->topology->copy_indices;
    const size_t corner_count = 3 * (size_t)splitter->topology->triangle_count;
    for (size_t i = begin; i < end; i++)
        indices[i] = splitter->first_copy_indices[indices[i]] +
                     (i < corner_count ? copy_indices[i] * (corner_flags[i] / CORNER_HAS_COPY) : 0);
}

static void store_copy_normals(void *context, size_t begin, size_t end, int) {
    const VertexSplitter *splitter = context;
    for (const TopologyRange *range = splitter->topology->ranges + begin;
         range < splitter->topology->ranges + end; range++) {
        for (size_t i = 0; i < range->vertex_copies.count; i++) {
            const VertexCopy *vertex_copy = &range->vertex_copies.items[i];
            const size_t vertex_index =
                (size_t)splitter->first_copy_indices[vertex_copy->source_vertex] + vertex_copy->copy_index;
            memcpy(splitter->topology->mesh->normals + 3 * vertex_index, vertex_copy->normal,
                   sizeof vertex_copy->normal);
        }
    }
}

static bool has_vertex_copies(const Topology *topology) {
    for (size_t i = 0; i < topology->range_count; i++)
        if (topology->ranges[i].vertex_copies.count > 0)
            return true;
    return false;
}

// The copies of a vertex are consecutive, so the order of the vertices and the submeshes is preserved.
static bool insert_vertex_copies(Topology *topology) {
    Mesh *mesh = topology->mesh;
    const uint32_t vertex_count =
        compute_exclusive_sums(topology->copy_counts, (size_t)mesh->vertex_count + 1, topology->pool);
    if (vertex_count == mesh->vertex_count && !has_vertex_copies(topology))
        return true;
    VertexSplitter splitter = {topology, topology->copy_counts,
                               .source_vertices = allocate_aligned(vertex_count, sizeof(uint32_t))};
    if (!splitter.source_vertices)
        return false;
    thread_pool_run(topology->pool, mesh->vertex_count, ELEMENTS_PER_TASK, fill_source_vertices, &splitter);
    thread_pool_run(topology->pool, mesh->index_count, ELEMENTS_PER_TASK, renumber_indices, &splitter);
    corner_lists_release(&topology->lists);
    for (Submesh *submesh = mesh->submeshes.items; submesh < mesh->submeshes.items + mesh->submeshes.count;
         submesh++) {
        const uint32_t end_vertex =
            splitter.first_copy_indices[submesh->first_vertex + submesh->vertex_count];
        submesh->first_vertex = splitter.first_copy_indices[submesh->first_vertex];
        submesh->vertex_count = end_vertex - submesh->first_vertex;
    }
    if (!mesh_gather_vertices(mesh, splitter.source_vertices, vertex_count, topology->pool))
        return false;
    thread_pool_run(topology->pool, topology->range_count, 8, store_copy_normals, &splitter);
    if (splitter.has_unreferenced_vertices)
        mesh_compute_bounds(mesh, topology->pool);
    return true;
}

// Each vertex refers to the vertex of its fan's root. mesh_prepare_update builds the lists.
static bool store_normal_fans(const Topology *topology) {
    Mesh *mesh = topology->mesh;
    mesh->normal_fans = allocate_zeroed(1, sizeof *mesh->normal_fans);
    uint32_t *root_vertices =
        mesh->normal_fans ? allocate_aligned(mesh->vertex_count, sizeof(uint32_t)) : nullptr;
    if (!root_vertices)
        return false;
    for (uint32_t vertex_index = 0; vertex_index < mesh->vertex_count; vertex_index++)
        root_vertices[vertex_index] = vertex_index;
    for (size_t corner_index = 0; corner_index < 3 * (size_t)topology->triangle_count; corner_index++)
        root_vertices[mesh->indices[corner_index]] = mesh->indices[topology->fan_roots[corner_index]];
    mesh->normal_fans->weld_indices = root_vertices;
    return true;
}

bool topology_split_vertices(Topology *topology) {
    Mesh *mesh = topology->mesh;
    const bool has_succeeded =
        insert_vertex_copies(topology) && (!topology->fan_roots || store_normal_fans(topology));
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        mesh->submeshes.items[i].has_normals |= mesh->submeshes.items[i].primitive == PRIMITIVE_TRIANGLES;
    topology_release(topology);
    return has_succeeded;
}

// ---- Flat normals ----

typedef struct FlatNormalTask {
    Mesh *mesh;
    const Submesh *submesh;
    uint32_t *source_vertices;
    uint32_t first_vertex; // in the new numbering
} FlatNormalTask;

static void create_corner_vertices(void *context, size_t begin, size_t end, int) {
    const FlatNormalTask *task = context;
    uint32_t *indices = task->mesh->indices + task->submesh->first_index;
    memcpy(task->source_vertices + task->first_vertex + begin, indices + begin,
           (end - begin) * sizeof *indices);
    for (size_t i = begin; i < end; i++)
        indices[i] = task->first_vertex + (uint32_t)i;
}

static void renumber_submesh_vertices(const FlatNormalTask *task) {
    const Submesh *submesh = task->submesh;
    for (uint32_t i = 0; i < submesh->vertex_count; i++)
        task->source_vertices[task->first_vertex + i] = submesh->first_vertex + i;
    for (uint32_t i = 0; i < submesh->index_count; i++)
        task->mesh->indices[submesh->first_index + i] += task->first_vertex - submesh->first_vertex;
}

static bool split_all_corners(Mesh *mesh, ThreadPool *pool) {
    size_t vertex_count = 0;
    Submesh *const end_submesh = mesh->submeshes.items + mesh->submeshes.count;
    for (const Submesh *submesh = mesh->submeshes.items; submesh < end_submesh; submesh++)
        vertex_count += is_missing_normals(submesh) ? submesh->index_count : submesh->vertex_count;
    FlatNormalTask task = {mesh, .source_vertices = allocate_aligned(vertex_count, sizeof(uint32_t))};
    if (!task.source_vertices)
        return false;
    for (Submesh *submesh = mesh->submeshes.items; submesh < end_submesh; submesh++) {
        task.submesh = submesh;
        if (is_missing_normals(submesh)) {
            thread_pool_run(pool, submesh->index_count, ELEMENTS_PER_TASK, create_corner_vertices, &task);
            submesh->vertex_count = submesh->index_count;
        } else {
            renumber_submesh_vertices(&task);
        }
        submesh->first_vertex = task.first_vertex;
        task.first_vertex += submesh->vertex_count;
    }
    return mesh_gather_vertices(mesh, task.source_vertices, task.first_vertex, pool);
}

static void store_face_normals(void *context, size_t begin, size_t end, int) {
    const FlatNormalTask *task = context;
    for (size_t i = begin; i < end; i++) {
        float normal[3];
        vector_store_floats(normalize_or_unit_z(compute_triangle_area_vector(
                                task->mesh, task->submesh->first_index / 3 + (uint32_t)i)),
                            normal);
        for (size_t k = 0; k < 3; k++)
            memcpy(task->mesh->normals + 3 * (task->submesh->first_vertex + 3 * i + k), normal,
                   sizeof normal);
    }
}

bool mesh_generate_flat_normals(Mesh *mesh, ThreadPool *pool) {
    if (!split_all_corners(mesh, pool) ||
        (!mesh->normals && !(mesh->normals = allocate_zeroed(mesh->vertex_count, sizeof(float[3])))))
        return false;
    for (Submesh *submesh = mesh->submeshes.items; submesh < mesh->submeshes.items + mesh->submeshes.count;
         submesh++) {
        if (is_missing_normals(submesh))
            thread_pool_run(pool, submesh->index_count / 3, ELEMENTS_PER_TASK, store_face_normals,
                            &(FlatNormalTask){mesh, .submesh = submesh});
        submesh->has_normals |= submesh->primitive == PRIMITIVE_TRIANGLES;
    }
    // Splitting removes unreferenced vertices, which can change the bounds.
    mesh_compute_bounds(mesh, pool);
    return true;
}
