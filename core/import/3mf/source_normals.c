// Normals that were generated after subdivision would shade each source triangle flat.
#include "import/3mf/subdivision.h"

static bool is_valid_position(Vector position) {
    return fabs(position.x) <= MAX_COORDINATE && fabs(position.y) <= MAX_COORDINATE &&
           fabs(position.z) <= MAX_COORDINATE;
}

static bool has_valid_positions(const SourceMesh *source, const uint32_t vertices[3]) {
    const Vector *positions = source->positions.items;
    return is_valid_position(positions[vertices[0]]) && is_valid_position(positions[vertices[1]]) &&
           is_valid_position(positions[vertices[2]]);
}

// Invalid positions are set to zero, and their triangles become degenerate. Returns false if allocation
// fails.
static bool copy_source_geometry(const SourceMesh *source, Mesh *mesh) {
    mesh->vertex_count = (uint32_t)source->positions.count;
    mesh->index_count = 3 * (uint32_t)source->triangles.count;
    mesh->positions = allocate_zeroed(mesh->vertex_count, sizeof(float[3]));
    mesh->file_indices = allocate_zeroed(mesh->vertex_count, sizeof(uint32_t));
    mesh->indices = allocate_zeroed(mesh->index_count, sizeof(uint32_t));
    if (!mesh->positions || !mesh->file_indices || !mesh->indices)
        return false;
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        if (is_valid_position(source->positions.items[i]))
            box_add_point(&bounds, source->positions.items[i]);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        mesh->file_indices[i] = i;
        if (is_valid_position(source->positions.items[i]))
            vector_store_floats(vector_subtract(source->positions.items[i], box_get_center(&bounds)),
                                mesh->positions + 3 * (size_t)i);
    }
    for (size_t i = 0; i < source->triangles.count; i++)
        if (has_valid_positions(source, source->triangles.items[i].vertices))
            memcpy(mesh->indices + 3 * i, source->triangles.items[i].vertices, sizeof(uint32_t[3]));
    return array_push(&mesh->submeshes, (Submesh){.primitive = PRIMITIVE_TRIANGLES,
                                                  .vertex_count = mesh->vertex_count,
                                                  .index_count = mesh->index_count});
}

// Repairing the winding may have reordered a triangle's corners.
static void copy_normals(const SourceMesh *source, const Mesh *mesh, float (*normals)[3]) {
    for (size_t i = 0; i < mesh->index_count; i++) {
        const size_t vertex = mesh->indices[i];
        for (size_t k = 0; k < 3; k++)
            if (source->triangles.items[i / 3].vertices[k] == mesh->file_indices[vertex])
                memcpy(normals[i / 3 * 3 + k], mesh->normals + 3 * vertex, sizeof *normals);
    }
}

bool compute_source_normals(Import *import, const SourceMesh *source, float (**normals)[3]) {
    MeshOptions options = import_get_mesh_options(import);
    options.find_diagonals = false;
    Mesh mesh = {};
    *normals = allocate_zeroed(3 * source->triangles.count, sizeof **normals);
    const bool succeeded =
        *normals && copy_source_geometry(source, &mesh)
            ? mesh_finalize(&mesh, options, import_get_location(import), import->options->pool, import->error)
            : set_memory_error(import->error);
    if (succeeded)
        copy_normals(source, &mesh, *normals);
    mesh_release(&mesh);
    return succeeded;
}
