#include "geometry/framed_bounds.h"

#include "geometry/outliers.h"
#include "geometry/topology.h"

// A mesh with more primitives is searched for outliers only if outliers_has_gap returns true.
constexpr size_t MAX_UNSAMPLED_PRIMITIVE_COUNT = 1 << 14;

static WeightedBox get_triangle_element(const void *context, size_t primitive_index) {
    WeightedBox element = {.bounds = BOX_EMPTY};
    Vector corners[3];
    for (uint32_t k = 0; k < 3; k++) {
        corners[k] = get_corner_position(context, 3 * (uint32_t)primitive_index + k);
        box_add_point(&element.bounds, corners[k]);
    }
    const Vector first_edge = vector_subtract(corners[1], corners[0]);
    const Vector second_edge = vector_subtract(corners[2], corners[0]);
    if (!has_degenerate_edges(first_edge, second_edge))
        element.weight = vector_compute_length(vector_cross(first_edge, second_edge));
    return element;
}

static WeightedBox get_point_element(const void *context, size_t primitive_index) {
    const Vector position = get_corner_position(context, (uint32_t)primitive_index);
    return (WeightedBox){{position, position}, 1};
}

static bool has_only_primitive_type(const Mesh *mesh, PrimitiveType primitive) {
    size_t index_count = 0;
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        if (mesh->submeshes.items[i].primitive == primitive)
            index_count += mesh->submeshes.items[i].index_count;
    return index_count == mesh->index_count;
}

static void shrink_framed_bounds(Mesh *mesh, const WeightedSet *primitives) {
    const Box inlier_region = outliers_find_inlier_region(primitives);
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < primitives->element_count; i++) {
        const WeightedBox primitive = primitives->get_element(mesh, i);
        if (primitive.weight > 0 && is_point_in_box(&inlier_region, primitive.bounds.min))
            box_add_box(&bounds, &primitive.bounds);
        else
            mesh->outlier_count += primitive.weight > 0;
    }
    mesh->is_partially_framed =
        !box_is_empty(&bounds) && box_get_radius(&bounds) < box_get_radius(&mesh->bounds);
    if (mesh->is_partially_framed)
        mesh->framed_bounds = bounds;
}

void mesh_ensure_framed_bounds(Mesh *mesh) {
    if (mesh->has_framed_bounds)
        return;
    mesh->has_framed_bounds = true;
    mesh->framed_bounds = mesh->bounds;
    const bool is_point_cloud = has_only_primitive_type(mesh, PRIMITIVE_POINTS);
    if (mesh->morph_targets.count > 0 ||
        !(is_point_cloud || has_only_primitive_type(mesh, PRIMITIVE_TRIANGLES)))
        return;
    const WeightedSet primitives = {mesh->index_count / (is_point_cloud ? 1 : 3), mesh->bounds,
                                    is_point_cloud ? get_point_element : get_triangle_element, mesh};
    if (primitives.element_count <= MAX_UNSAMPLED_PRIMITIVE_COUNT || outliers_has_gap(&primitives))
        shrink_framed_bounds(mesh, &primitives);
}
