// Removes the primitives that have a vertex with a non-finite or out-of-range position.
#include "geometry/topology.h"

typedef struct MeshCompactor {
    Mesh *mesh;
    uint32_t *smoothing_groups;   // may be nullptr
    uint32_t *new_vertex_numbers; // per source vertex: 0 if unreferenced, otherwise 1 + its new index
    uint32_t *source_vertices;    // per new vertex
    uint32_t vertex_count, index_count;
} MeshCompactor;

static bool is_valid_position(const float *positions, size_t vertex_index) {
    return !positions || (is_valid_coordinate(positions[3 * vertex_index]) &&
                          is_valid_coordinate(positions[3 * vertex_index + 1]) &&
                          is_valid_coordinate(positions[3 * vertex_index + 2]));
}

static bool is_valid_vertex(const Mesh *mesh, size_t vertex_index) {
    for (size_t i = 0; i < mesh->morph_targets.count; i++)
        if (!is_valid_position(mesh->morph_targets.items[i].positions, vertex_index))
            return false;
    return is_valid_position(mesh->positions, vertex_index);
}

static void move_primitive(MeshCompactor *compactor, uint32_t first_index, PrimitiveType primitive) {
    Mesh *mesh = compactor->mesh;
    if (primitive == PRIMITIVE_TRIANGLES && mesh->diagonals)
        mesh->diagonals[compactor->index_count / 3] = mesh->diagonals[first_index / 3];
    if (primitive == PRIMITIVE_TRIANGLES && compactor->smoothing_groups)
        compactor->smoothing_groups[compactor->index_count / 3] =
            compactor->smoothing_groups[first_index / 3];
    for (uint32_t i = first_index; i < first_index + primitive; i++) {
        compactor->new_vertex_numbers[mesh->indices[i]] = 1;
        mesh->indices[compactor->index_count++] = mesh->indices[i];
    }
}

static void compact_primitives(MeshCompactor *compactor, Submesh *submesh, const bool *is_vertex_valid) {
    const uint32_t *indices = compactor->mesh->indices;
    const uint32_t first_index = compactor->index_count;
    const PrimitiveType primitive = submesh->primitive;
    for (uint32_t i = submesh->first_index; i < submesh->first_index + submesh->index_count; i += primitive)
        if (is_vertex_valid[indices[i]] && is_vertex_valid[indices[i + primitive / 2]] &&
            is_vertex_valid[indices[i + primitive - 1]])
            move_primitive(compactor, i, primitive);
    submesh->first_index = first_index;
    submesh->index_count = compactor->index_count - first_index;
}

static void compact_vertices(MeshCompactor *compactor, Submesh *submesh) {
    const uint32_t first_vertex = compactor->vertex_count;
    for (uint32_t i = submesh->first_vertex; i < submesh->first_vertex + submesh->vertex_count; i++) {
        if (compactor->new_vertex_numbers[i] == 0)
            continue;
        compactor->source_vertices[compactor->vertex_count++] = i;
        compactor->new_vertex_numbers[i] = compactor->vertex_count;
    }
    submesh->first_vertex = first_vertex;
    submesh->vertex_count = compactor->vertex_count - first_vertex;
    uint32_t *indices = compactor->mesh->indices + submesh->first_index;
    for (uint32_t i = 0; i < submesh->index_count; i++)
        indices[i] = compactor->new_vertex_numbers[indices[i]] - 1;
}

static bool compact_mesh(MeshCompactor *compactor, bool *is_vertex_valid, size_t *discarded_primitive_count) {
    Mesh *mesh = compactor->mesh;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        is_vertex_valid[i] = is_valid_vertex(mesh, i);
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        Submesh *submesh = &mesh->submeshes.items[i];
        const uint32_t source_index_count = submesh->index_count;
        compact_primitives(compactor, submesh, is_vertex_valid);
        compact_vertices(compactor, submesh);
        *discarded_primitive_count += (source_index_count - submesh->index_count) / submesh->primitive;
    }
    mesh->index_count = compactor->index_count;
    uint32_t *source_vertices = compactor->source_vertices;
    compactor->source_vertices = nullptr;
    return mesh_gather_vertices(mesh, source_vertices, compactor->vertex_count, nullptr);
}

bool mesh_discard_invalid_primitives(Mesh *mesh, const MeshOptions *options) {
    MeshCompactor compactor = {.mesh = mesh,
                               .smoothing_groups = options->smoothing_groups,
                               .new_vertex_numbers = allocate_zeroed(mesh->vertex_count, sizeof(uint32_t)),
                               .source_vertices = allocate_zeroed(mesh->vertex_count, sizeof(uint32_t))};
    bool *is_vertex_valid = allocate_zeroed(mesh->vertex_count, sizeof *is_vertex_valid);
    const bool has_succeeded = compactor.new_vertex_numbers && compactor.source_vertices && is_vertex_valid &&
                               compact_mesh(&compactor, is_vertex_valid, options->discarded_count);
    free(is_vertex_valid);
    free(compactor.source_vertices);
    free(compactor.new_vertex_numbers);
    return has_succeeded;
}
