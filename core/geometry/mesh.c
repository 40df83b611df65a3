#include "geometry/mesh.h"

#include "geometry/topology.h"

#include <string.h>

const TinctAttribute *mesh_find_named_attribute(const Mesh *mesh, const char *name) {
    for (size_t i = 0; i < mesh->named_attributes.count; i++)
        if (strcmp(mesh->named_attributes.items[i].name, name) == 0)
            return &mesh->named_attributes.items[i];
    return nullptr;
}

float *mesh_add_named_attribute(Mesh *mesh, const char *name, int component_count) {
    const TinctAttribute *existing_attribute = mesh_find_named_attribute(mesh, name);
    if (existing_attribute)
        return (float *)existing_attribute->values;
    char *name_copy = strdup(name);
    float *values = allocate_zeroed(mesh->vertex_count, (size_t)component_count * sizeof(float));
    const TinctAttribute attribute = {name_copy, component_count, values};
    if (name_copy && values && array_push(&mesh->named_attributes, attribute))
        return values;
    free(name_copy);
    free(values);
    return nullptr;
}

uint32_t mesh_get_triangle_count(const Mesh *mesh) {
    uint32_t triangle_count = 0;
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        if (mesh->submeshes.items[i].primitive == PRIMITIVE_TRIANGLES)
            triangle_count += mesh->submeshes.items[i].index_count / 3;
    return triangle_count;
}

size_t mesh_count_submeshes_without_normals(const Mesh *mesh) {
    size_t submesh_count = 0;
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        submesh_count += is_missing_normals(&mesh->submeshes.items[i]);
    return submesh_count;
}

void mesh_flip_triangle(Mesh *mesh, size_t triangle_index) {
    uint32_t *vertices = mesh->indices + 3 * triangle_index;
    const uint32_t second_vertex = vertices[1];
    vertices[1] = vertices[2];
    vertices[2] = second_vertex;
    if (mesh->diagonals) {
        const unsigned diagonal_bits = mesh->diagonals[triangle_index];
        mesh->diagonals[triangle_index] =
            (uint8_t)((diagonal_bits & 1) << 2 | (diagonal_bits & 2) | diagonal_bits >> 2);
    }
}

// If `submesh` is nullptr, `plugin_view` receives all triangles of `mesh`, whose submeshes precede the other
// types.
static void set_plugin_view_indices(TinctMesh *plugin_view, const Mesh *mesh, const Submesh *submesh) {
    plugin_view->indices = submesh && mesh->indices ? mesh->indices + submesh->first_index : mesh->indices;
    plugin_view->index_count = submesh ? submesh->index_count : 0;
    plugin_view->indices_per_primitive = (int32_t)(submesh ? submesh->primitive : PRIMITIVE_TRIANGLES);
    for (size_t i = 0; !submesh && i < mesh->submeshes.count; i++)
        if (mesh->submeshes.items[i].primitive == PRIMITIVE_TRIANGLES)
            plugin_view->index_count += mesh->submeshes.items[i].index_count;
}

TinctMesh mesh_get_plugin_view(const Mesh *mesh, const Submesh *submesh) {
    const size_t first_vertex = submesh ? submesh->first_vertex : 0;
    TinctMesh plugin_view = {
        .vertex_count = submesh ? submesh->vertex_count : mesh->vertex_count,
        .positions = mesh->positions + 3 * first_vertex,
        .normals = mesh->normals + 3 * first_vertex,
        .uvs = mesh->uvs[0] ? mesh->uvs[0] + 2 * first_vertex : nullptr,
        .file_indices = mesh->file_indices ? mesh->file_indices + first_vertex : nullptr,
        .radius = (float)mesh->radius,
        .first_vertex = (uint32_t)first_vertex,
        .whole_vertex_count = mesh->vertex_count,
        .origin = {mesh->origin.x, mesh->origin.y, mesh->origin.z},
        .colors =
            mesh->colors && (!submesh || submesh->has_colors) ? mesh->colors + 4 * first_vertex : nullptr,
        .named_attributes = mesh->named_attributes.items,
        .named_attribute_count = (int32_t)mesh->named_attributes.count,
        .vertex_sources = mesh->vertex_sources ? mesh->vertex_sources + first_vertex : nullptr,
    };
    set_plugin_view_indices(&plugin_view, mesh, submesh);
    const Box *bounds = mesh->is_derived ? &mesh->model_bounds : &mesh->bounds;
    vector_store_floats(box_get_center(bounds), plugin_view.center);
    vector_store_floats(vector_scale(vector_subtract(bounds->max, bounds->min), 0.5), plugin_view.half_size);
    return plugin_view;
}

void mesh_release(Mesh *mesh) {
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        free(mesh->submeshes.items[i].meshlets);
    for (size_t i = 0; i < mesh->morph_targets.count; i++) {
        free(mesh->morph_targets.items[i].positions);
        free(mesh->morph_targets.items[i].normals);
    }
    for (size_t i = 0; i < mesh->named_attributes.count; i++) {
        free((void *)mesh->named_attributes.items[i].name);
        free((void *)mesh->named_attributes.items[i].values);
    }
    free(mesh->named_attributes.items);
    if (mesh->normal_fans)
        corner_lists_release(mesh->normal_fans);
    free(mesh->normal_fans);
    void *owned_arrays[] = {mesh->positions,       mesh->normals,
                            mesh->uvs[0],          mesh->uvs[1],
                            mesh->colors,          mesh->tangents,
                            mesh->file_indices,    mesh->joints,
                            mesh->weights,         mesh->morph_targets.items,
                            mesh->indices,         mesh->diagonals,
                            mesh->submeshes.items, mesh->weld_indices,
                            mesh->smooth_normals,  mesh->vertex_sources};
    for (size_t i = 0; i < COUNT_OF(owned_arrays); i++)
        free(owned_arrays[i]);
    *mesh = (Mesh){.index = mesh->index};
}
