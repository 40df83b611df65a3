// Builds a Mesh from Polygons: one submesh per material, triangulated, with a single index per vertex.
#include "import/assemble.h"

#include "geometry/point_cloud.h"
#include "import/materials.h"

static size_t get_material_index(const FaceRange *range) {
    return range->style.material ? range->style.material->index : 0;
}

static int compare_ranges(const void *left_pointer, const void *right_pointer) {
    const FaceRange *left = left_pointer;
    const FaceRange *right = right_pointer;
    if (left->style.primitive != right->style.primitive)
        return left->style.primitive > right->style.primitive ? -1 : 1;
    if (get_material_index(left) != get_material_index(right))
        return get_material_index(left) < get_material_index(right) ? -1 : 1;
    return left->first_face < right->first_face ? -1 : 1;
}

bool import_assign_vertex_color_material(Import *import, Mesh *mesh) {
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        Submesh *submesh = &mesh->submeshes.items[i];
        if (submesh->material || !submesh->has_colors)
            continue;
        submesh->material = import_get_vertex_color_material(import);
        if (!submesh->material)
            return false;
    }
    return true;
}

Mesh *import_build_mesh(Import *import, Polygons *polygons) {
    Assembler assembler = {import, polygons, .mesh = scene_add_mesh(import->scene, import->error)};
    if (polygons->ranges.count > 1)
        qsort(polygons->ranges.items, polygons->ranges.count, sizeof(FaceRange), compare_ranges);
    bool succeeded = assembler.mesh && assembler_add_primitives(&assembler) &&
                     assembler_add_vertices(&assembler) &&
                     import_assign_vertex_color_material(import, assembler.mesh);
    polygons_release(polygons);
    free(assembler.slot_corners);
    MeshOptions options = import_get_mesh_options(import);
    options.smoothing_groups = assembler.smoothing_groups;
    options.find_diagonals = !assembler.has_polygons;
    succeeded = succeeded && import_finalize_mesh(import, assembler.mesh, options) &&
                mesh_estimate_point_normals(assembler.mesh, import->options->pool, import->error);
    free(assembler.smoothing_groups);
    return succeeded ? assembler.mesh : nullptr;
}

bool import_build_root_mesh(Import *import, Polygons *polygons, bool is_parsed) {
    file_release(&import->bytes);
    if (is_parsed)
        import->root->mesh = import_build_mesh(import, polygons);
    polygons_release(polygons);
    return import->root->mesh != nullptr;
}
