#include "geometry/mesh_batch.h"

#include "geometry/framed_bounds.h"
#include "geometry/meshlets.h"

// A submesh with more primitives is divided among the threads.
constexpr size_t MAX_SERIAL_PRIMITIVE_COUNT = 1 << 15;

typedef struct SubmeshTask {
    const Mesh *mesh;
    Submesh *submesh;
} SubmeshTask;

static void cluster_submeshes(void *tasks, size_t begin, size_t end, int) {
    for (const SubmeshTask *task = (SubmeshTask *)tasks + begin; task < (SubmeshTask *)tasks + end; task++)
        task->submesh->meshlets = submesh_build_meshlets(task->mesh, task->submesh, nullptr);
}

static void compute_framed_bounds(void *meshes, size_t begin, size_t end, int) {
    for (size_t i = begin; i < end; i++)
        mesh_ensure_framed_bounds(((Mesh **)meshes)[i]);
}

static int compare_mesh_addresses(const void *left_mesh, const void *right_mesh) {
    const uintptr_t left_address = (uintptr_t)*(Mesh *const *)left_mesh;
    const uintptr_t right_address = (uintptr_t)*(Mesh *const *)right_mesh;
    return (left_address > right_address) - (left_address < right_address);
}

// Sorts and deduplicates `meshes` in place. Returns the number of distinct meshes.
static size_t remove_duplicate_meshes(Mesh **meshes, size_t mesh_count) {
    if (mesh_count > 1)
        qsort((void *)meshes, mesh_count, sizeof(Mesh *), compare_mesh_addresses);
    size_t distinct_mesh_count = 0;
    for (size_t i = 0; i < mesh_count; i++)
        if (i == 0 || meshes[i] != meshes[i - 1])
            meshes[distinct_mesh_count++] = meshes[i];
    return distinct_mesh_count;
}

bool meshes_prepare_drawing(Mesh **meshes, size_t mesh_count, ThreadPool *pool, TinctError *error) {
    mesh_count = remove_duplicate_meshes(meshes, mesh_count);
    ARRAY(SubmeshTask) tasks = {};
    bool has_succeeded = true;
    for (size_t i = 0; i < mesh_count; i++) {
        for (size_t k = 0; has_succeeded && k < meshes[i]->submeshes.count; k++) {
            Submesh *submesh = &meshes[i]->submeshes.items[k];
            if (!submesh->meshlets && submesh->index_count / submesh->primitive <= MAX_SERIAL_PRIMITIVE_COUNT)
                has_succeeded =
                    array_push(&tasks, (SubmeshTask){meshes[i], submesh}) || set_memory_error(error);
        }
    }
    if (has_succeeded && tasks.count > 1)
        thread_pool_run(pool, tasks.count, 1, cluster_submeshes, tasks.items);
    free(tasks.items);
    for (size_t i = 0; has_succeeded && i < mesh_count; i++)
        has_succeeded = mesh_ensure_meshlets(meshes[i], pool, error);
    thread_pool_run(pool, mesh_count, 1, compute_framed_bounds, (void *)meshes);
    return has_succeeded;
}
