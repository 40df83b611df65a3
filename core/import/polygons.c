#include "import/polygons.h"

#include "geometry/topology.h"

#include <string.h>

// Between the 30 degrees of a 12-sided cylinder and the 45 of a chamfer. Low-polygon organic shapes have
// larger dihedral angles where no crease is intended.
static constexpr double CREASE_DEGREES = 38;
static constexpr double ORGANIC_CREASE_DEGREES = 80;

// The maximum ratio of a mesh's distance from the origin to its size, at which single precision suffices
// without recentering.
static constexpr double MAX_RELATIVE_DISTANCE = 8;

bool polygons_add_value(Polygons *polygons, Attribute attribute, const float *components) {
    AttributeList *attribute_list = &polygons->attributes[attribute];
    const size_t component_count = ATTRIBUTE_WIDTHS[attribute];
    if (!array_reserve(&attribute_list->components, attribute_list->components.count + component_count))
        return false;
    memcpy(attribute_list->components.items + attribute_list->components.count, components,
           component_count * sizeof *components);
    attribute_list->components.count += component_count;
    return true;
}

// `corner_indices` is empty until a corner has a value; earlier corners then receive NO_ATTRIBUTE_INDEX.
static bool add_corner_value(Polygons *polygons, Attribute attribute, const float *components) {
    AttributeList *attribute_list = &polygons->attributes[attribute];
    if (!components && attribute_list->corner_indices.count == 0)
        return true;
    const size_t component_count = ATTRIBUTE_WIDTHS[attribute];
    const bool is_duplicate =
        components && attribute_list->components.count > 0 &&
        memcmp(attribute_list->components.items + attribute_list->components.count - component_count,
               components, component_count * sizeof *components) == 0;
    if ((components && !is_duplicate && !polygons_add_value(polygons, attribute, components)) ||
        !array_reserve(&attribute_list->corner_indices, polygons->corners.count + 1))
        return false;
    while (attribute_list->corner_indices.count < polygons->corners.count)
        attribute_list->corner_indices.items[attribute_list->corner_indices.count++] = NO_ATTRIBUTE_INDEX;
    attribute_list->corner_indices.items[attribute_list->corner_indices.count++] =
        components ? polygons_get_value_count(polygons, attribute) - 1 : NO_ATTRIBUTE_INDEX;
    return true;
}

bool polygons_add_corner(Polygons *polygons, uint32_t position_index, const float *uv, const float *color) {
    return add_corner_value(polygons, ATTRIBUTE_UV, uv) &&
           add_corner_value(polygons, ATTRIBUTE_COLOR, color) &&
           array_push(&polygons->corners, position_index);
}

bool polygons_assign_style(Polygons *polygons, uint32_t end_face, FaceStyle style) {
    uint32_t first_face = 0;
    if (polygons->ranges.count > 0) {
        FaceRange *last_range = &polygons->ranges.items[polygons->ranges.count - 1];
        if (last_range->style.primitive == style.primitive && last_range->style.material == style.material &&
            last_range->style.smoothing_group == style.smoothing_group) {
            last_range->end_face = end_face;
            return true;
        }
        first_face = last_range->end_face;
    }
    return first_face == end_face || array_push(&polygons->ranges, (FaceRange){style, first_face, end_face});
}

bool polygons_end_face(Polygons *polygons, FaceStyle style) {
    return array_push(&polygons->face_ends, (uint32_t)polygons->corners.count) &&
           polygons_assign_style(polygons, (uint32_t)polygons->face_ends.count, style);
}

bool polygons_add_point_cloud(Polygons *polygons, Material *material) {
    if (!array_reserve(&polygons->corners, polygons->positions.count))
        return false;
    for (uint32_t i = 0; i < polygons->positions.count; i++)
        if (!isnan(vector_dot(polygons->positions.items[i], polygons->positions.items[i])))
            polygons->corners.items[polygons->corners.count++] = i;
    return polygons_end_face(polygons, (FaceStyle){PRIMITIVE_POINTS, material, 0});
}

void polygons_release(Polygons *polygons) {
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        free(polygons->attributes[i].components.items);
        free(polygons->attributes[i].corner_indices.items);
    }
    free(polygons->positions.items);
    free(polygons->corners.items);
    free(polygons->face_ends.items);
    free(polygons->ranges.items);
    *polygons = (Polygons){};
}

Vector compute_mesh_origin(const Box *bounds) {
    const Vector center = box_get_center(bounds);
    const double distance = vector_compute_length(center);
    const bool is_distant =
        distance > MAX_RELATIVE_DISTANCE * vector_compute_length(vector_subtract(bounds->max, bounds->min));
    return is_distant && distance <= MAX_COORDINATE ? center : (Vector){};
}

void import_recenter_mesh(const Import *import, Mesh *mesh) {
    const Box bounds = compute_position_bounds(mesh->positions, mesh->vertex_count, import->options->pool);
    float offset[3];
    vector_store_floats(compute_mesh_origin(&bounds), offset);
    if (offset[0] == 0 && offset[1] == 0 && offset[2] == 0)
        return;
    mesh->origin = vector_add(mesh->origin, vector_load_floats(offset));
    for (size_t i = 0; i < mesh->vertex_count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            mesh->positions[3 * i + axis] -= offset[axis];
}

MeshOptions import_get_mesh_options(const Import *import) {
    const bool has_crease = import->options->has_crease;
    return (MeshOptions){.crease_degrees = has_crease ? import->options->crease_degrees : CREASE_DEGREES,
                         .organic_crease_degrees = has_crease ? 0 : ORGANIC_CREASE_DEGREES,
                         .repair_winding = true,
                         .find_diagonals = true,
                         .is_cancelled = import->options->cancellation_flag};
}

bool import_count_triangles(Import *import, uint64_t primitive_count) {
    if (primitive_count > MAX_TRIANGLES - import->triangle_count)
        return set_limit_error(import->error, import_get_location(import),
                               "the model exceeds the limit of %d triangles; simplify it", MAX_TRIANGLES);
    import->triangle_count += primitive_count;
    return true;
}
