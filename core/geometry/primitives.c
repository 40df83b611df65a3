// Tessellation of parametric surfaces on regular grids.
#include "geometry/primitives.h"

// A vertex of a primitive's grid. Viewed from the front, columns increase rightward and rows downward.
typedef struct GridPoint {
    uint32_t face_index, column, row;
    uint32_t column_count, row_count; // in cells
} GridPoint;

typedef struct SurfacePoint {
    Vector position, normal;
} SurfacePoint;

typedef struct PrimitiveDefinition {
    const char *name;
    SurfacePoint (*evaluate_surface)(GridPoint point);
    uint32_t face_count;
    uint32_t columns_per_row;
    int min_division_count, default_division_count;
    float u_repeat_count; // makes texels approximately square
    bool has_poles;       // the first and last rows of vertices are each one point
} PrimitiveDefinition;

// Maps `step_index` to the range -1 to 1, exactly symmetric about 0.
static double get_signed_coordinate(uint32_t step_index, uint32_t step_count) {
    return (2.0 * step_index - step_count) / step_count;
}

// The last step returns exactly the angle of step 0, so that seam vertices are bit-identical.
static double get_step_angle(uint32_t step_index, uint32_t step_count) {
    return 2 * M_PI * (step_index % step_count) / step_count;
}

static Vector add_scaled_vectors(Vector left, double left_weight, Vector right, double right_weight) {
    return vector_add(vector_scale(left, left_weight), vector_scale(right, right_weight));
}

static Vector evaluate_square(GridPoint point, Vector normal, Vector tangent) {
    return add_scaled_vectors(tangent, get_signed_coordinate(point.column, point.column_count),
                              vector_cross(tangent, normal),
                              get_signed_coordinate(point.row, point.row_count));
}

static SurfacePoint evaluate_cube(GridPoint point) {
    static const Vector normals[] = {{0, 0, 1}, {1, 0, 0}, {0, 0, -1}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}};
    static const Vector tangents[] = {{1, 0, 0}, {0, 0, -1}, {-1, 0, 0}, {0, 0, 1}, {1, 0, 0}, {1, 0, 0}};
    const Vector normal = normals[point.face_index];
    return (SurfacePoint){vector_add(normal, evaluate_square(point, normal, tangents[point.face_index])),
                          normal};
}

static SurfacePoint evaluate_plane(GridPoint point) {
    const Vector normal = {0, 1, 0};
    return (SurfacePoint){evaluate_square(point, normal, (Vector){1, 0, 0}), normal};
}

// The radial direction from the y axis. The seam is at -z, and u = 0.5 is at +z.
static Vector get_radial_direction(GridPoint point) {
    const double longitude = get_step_angle(point.column, point.column_count);
    return (Vector){-sin(longitude), 0, -cos(longitude)};
}

static SurfacePoint evaluate_sphere(GridPoint point) {
    const double latitude = -M_PI / 2 * get_signed_coordinate(point.row, point.row_count);
    const double ring_radius = point.row % point.row_count == 0 ? 0 : cos(latitude);
    const Vector normal =
        add_scaled_vectors(get_radial_direction(point), ring_radius, (Vector){0, 1, 0}, sin(latitude));
    return (SurfacePoint){normal, normal};
}

// A point on the circle about `center` that is perpendicular to `tangent`. The seam is opposite
// `radial_direction`.
static SurfacePoint evaluate_tube(GridPoint point, Vector center, Vector tangent, Vector radial_direction,
                                  double radius) {
    const double angle = get_step_angle(point.row, point.row_count);
    const Vector normal = add_scaled_vectors(radial_direction, -cos(angle),
                                             vector_cross(radial_direction, tangent), sin(angle));
    return (SurfacePoint){add_scaled_vectors(center, 1, normal, radius), normal};
}

static SurfacePoint evaluate_torus(GridPoint point) {
    const double tube_radius = 0.3;
    const Vector radial_direction = get_radial_direction(point);
    return evaluate_tube(point, vector_scale(radial_direction, 1 - tube_radius),
                         (Vector){radial_direction.z, 0, -radial_direction.x}, radial_direction, tube_radius);
}

// A trefoil knot: the sum of two counter-rotating circles, with three oscillations in z.
static SurfacePoint evaluate_knot(GridPoint point) {
    const double curve_scale = 0.28;
    const double angle = get_step_angle(point.column, point.column_count);
    const Vector center = {sin(angle) - 2 * sin(2 * angle), cos(angle) + 2 * cos(2 * angle),
                           1.2 * sin(3 * angle)};
    const Vector velocity = {cos(angle) - 4 * cos(2 * angle), -sin(angle) - 4 * sin(2 * angle),
                             3.6 * cos(3 * angle)};
    const Vector radial_direction = vector_normalize((Vector){velocity.y, -velocity.x, 0});
    return evaluate_tube(point, vector_scale(center, curve_scale), vector_normalize(velocity),
                         radial_direction, 1 - 3 * curve_scale);
}

static const PrimitiveDefinition PRIMITIVE_DEFINITIONS[] = {
    {"cube", evaluate_cube, 6, 1, 1, 1, 1, false},   {"sphere", evaluate_sphere, 1, 2, 2, 32, 1, true},
    {"plane", evaluate_plane, 1, 1, 1, 1, 1, false}, {"torus", evaluate_torus, 1, 2, 3, 32, 2, false},
    {"knot", evaluate_knot, 1, 12, 3, 32, 8, false},
};

const char *primitive_get_name(size_t shape_index) {
    return shape_index < COUNT_OF(PRIMITIVE_DEFINITIONS) ? PRIMITIVE_DEFINITIONS[shape_index].name : nullptr;
}

static void add_vertex(Mesh *mesh, const PrimitiveDefinition *definition, GridPoint point) {
    const SurfacePoint surface_point = definition->evaluate_surface(point);
    const size_t vertex_index = mesh->vertex_count++;
    // Adding zero converts -0 to 0.
    vector_store_floats(vector_add(surface_point.position, (Vector){}), mesh->positions + 3 * vertex_index);
    vector_store_floats(vector_add(surface_point.normal, (Vector){}), mesh->normals + 3 * vertex_index);
    mesh->uvs[0][2 * vertex_index] =
        definition->u_repeat_count * (float)point.column / (float)point.column_count;
    mesh->uvs[0][2 * vertex_index + 1] = (float)point.row / (float)point.row_count;
}

// If `has_diagonal`, the edge from `first_vertex` to `second_vertex` is the cell's diagonal.
static void add_triangle(Mesh *mesh, uint32_t first_vertex, uint32_t second_vertex, uint32_t third_vertex,
                         bool has_diagonal) {
    mesh->diagonals[mesh->index_count / 3] = has_diagonal;
    mesh->indices[mesh->index_count++] = first_vertex;
    mesh->indices[mesh->index_count++] = second_vertex;
    mesh->indices[mesh->index_count++] = third_vertex;
}

// Adds the cell whose bottom right corner is `point`, the last vertex added.
static void add_cell(Mesh *mesh, const PrimitiveDefinition *definition, GridPoint point) {
    const uint32_t bottom_right = mesh->vertex_count - 1;
    const uint32_t top_right = bottom_right - point.column_count - 1;
    const bool has_top_triangle = !definition->has_poles || point.row > 1;
    const bool has_bottom_triangle = !definition->has_poles || point.row < point.row_count;
    if (has_top_triangle)
        add_triangle(mesh, bottom_right - 1, top_right, top_right - 1, has_bottom_triangle);
    if (has_bottom_triangle)
        add_triangle(mesh, top_right, bottom_right - 1, bottom_right, has_top_triangle);
}

static void add_face_grid(Mesh *mesh, const PrimitiveDefinition *definition, GridPoint point) {
    for (point.row = 0; point.row <= point.row_count; point.row++) {
        for (point.column = 0; point.column <= point.column_count; point.column++) {
            add_vertex(mesh, definition, point);
            if (point.row > 0 && point.column > 0)
                add_cell(mesh, definition, point);
        }
    }
}

static bool tessellate_grid(Mesh *mesh, const PrimitiveDefinition *definition, uint32_t row_count,
                            TinctError *error) {
    const uint32_t column_count = row_count * definition->columns_per_row;
    const size_t vertex_count = (size_t)definition->face_count * (row_count + 1) * (column_count + 1);
    const size_t triangle_count = (size_t)definition->face_count * row_count * column_count * 2;
    mesh->positions = allocate_zeroed(vertex_count, 3 * sizeof(float));
    mesh->normals = allocate_zeroed(vertex_count, 3 * sizeof(float));
    mesh->uvs[0] = allocate_zeroed(vertex_count, 2 * sizeof(float));
    mesh->indices = allocate_zeroed(triangle_count, 3 * sizeof(uint32_t));
    mesh->diagonals = allocate_zeroed(triangle_count, 1);
    if (!mesh->positions || !mesh->normals || !mesh->uvs[0] || !mesh->indices || !mesh->diagonals)
        return set_memory_error(error);
    for (uint32_t face_index = 0; face_index < definition->face_count; face_index++)
        add_face_grid(
            mesh, definition,
            (GridPoint){.face_index = face_index, .column_count = column_count, .row_count = row_count});
    const Submesh submesh = {.primitive = PRIMITIVE_TRIANGLES,
                             .vertex_count = mesh->vertex_count,
                             .index_count = mesh->index_count,
                             .has_normals = true};
    if (!array_push(&mesh->submeshes, submesh))
        return set_memory_error(error);
    return mesh_finalize(mesh, (MeshOptions){}, (SourceLocation){}, nullptr, error);
}

bool primitive_build(Mesh *mesh, size_t shape_index, int division_count, TinctError *error) {
    const PrimitiveDefinition *definition = &PRIMITIVE_DEFINITIONS[shape_index];
    division_count = division_count == 0 ? definition->default_division_count
                                         : MAX(division_count, definition->min_division_count);
    const int max_division_count =
        (int)sqrt(MAX_TRIANGLES / (2.0 * definition->face_count * definition->columns_per_row));
    if (division_count > max_division_count) {
        set_error(error, TINCT_ERROR_LIMIT_EXCEEDED,
                  "a %s of %d divisions has more than %d triangles, which is the limit; use at most %d",
                  definition->name, division_count, MAX_TRIANGLES, max_division_count);
        return false;
    }
    return tessellate_grid(mesh, definition, (uint32_t)division_count, error);
}
