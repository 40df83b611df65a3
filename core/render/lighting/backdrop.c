#include "render/lighting/backdrop.h"

#include "geometry/meshlets.h"

#include <string.h>

static void *copy_array(const void *source, size_t byte_count) {
    void *array_copy = allocate_zeroed(1, byte_count);
    return array_copy ? memcpy(array_copy, source, byte_count) : nullptr;
}

static bool build_unit_square(Mesh *mesh, TinctError *error) {
    static constexpr float positions[] = {0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0};
    static constexpr uint32_t indices[] = {0, 1, 2, 0, 2, 3};
    mesh->positions = copy_array(positions, sizeof positions);
    mesh->indices = copy_array(indices, sizeof indices);
    mesh->vertex_count = 4;
    mesh->index_count = 6;
    if (!mesh->positions || !mesh->indices ||
        !array_push(&mesh->submeshes, (Submesh){PRIMITIVE_TRIANGLES, .vertex_count = 4, .index_count = 6}))
        return set_memory_error(error);
    return mesh_finalize(mesh, (MeshOptions){.crease_degrees = 30}, (SourceLocation){}, nullptr, error) &&
           mesh_ensure_meshlets(mesh, nullptr, error);
}

bool backdrop_initialize(Backdrop *backdrop, const TinctPlugin *plugin, const TinctPlan *plan,
                         const void *state, TinctError *error) {
    Mesh *mesh = &backdrop->mesh;
    if (!build_unit_square(mesh, error))
        return false;
    backdrop->plugin_mesh = mesh_get_plugin_view(mesh, nullptr);
    backdrop->streams =
        (VertexStreams){.positions = mesh->positions, .normals = mesh->normals, .bounds = mesh->bounds};
    backdrop->plugin = *plugin;
    backdrop->program =
        (ShaderProgram){.plugin = &backdrop->plugin, .state = state, .plan = plan, .color = {0, 0, 0, 1}};
    backdrop->item = (DrawItem){.mesh = mesh,
                                .submesh = mesh->submeshes.items,
                                .program = &backdrop->program,
                                .streams = &backdrop->streams,
                                .plugin_mesh = &backdrop->plugin_mesh,
                                .is_backdrop = true};
    return true;
}

void backdrop_release(Backdrop *backdrop) {
    mesh_release(&backdrop->mesh);
}
