// Each triangle is split into strips along its longest edge, and each strip is triangulated between its two
// boundaries. The triangle count grows with area plus perimeter, whereas recursive bisection is superlinear
// in the length of a sliver.
#include "geometry/subdivide.h"

#include "base/string_map.h"
#include "geometry/interpolate.h"
#include "geometry/topology.h"

// Offsets the threshold between two segment counts from the integer multiples of the spacing, where rounding
// errors could produce different counts in two meshes.
constexpr double SEGMENT_COUNT_BIAS = 0.0123;

// The corners of a triangle, rotated so that its longest edge, the base, runs from CORNER_LEFT to
// CORNER_RIGHT.
typedef enum Corner { CORNER_LEFT, CORNER_RIGHT, CORNER_APEX } Corner;

typedef struct TriangleLayout {
    uint32_t vertices[3]; // by Corner, in the source mesh
    Vector positions[3];
    uint32_t base_edge_index; // the index of the base among the source triangle's edges
    uint32_t base_segment_count;
    uint32_t side_segment_counts[2]; // from CORNER_LEFT and from CORNER_RIGHT to the apex
    uint32_t strip_count;
    double spacing;
} TriangleLayout;

// An output vertex, relative to one source triangle.
typedef struct GridPoint {
    uint32_t vertex;
    uint32_t edge_mask; // bit k is set if the vertex is on the source triangle's edge k
    Vector position;
} GridPoint;

typedef ARRAY(GridPoint) Polyline;

typedef struct Tessellator {
    const Mesh *source_mesh;
    double spacing;
    uint32_t vertex_offset; // from the current submesh's source vertices to their copies
    uint8_t source_diagonals;
    StringMap split_edges; // from two vertex indices to the first vertex between them
    Polyline sides[2], row, next_row, upper_boundary;

    ARRAY(TinctVertexSource) vertices; // `file_indices` are vertex indices of the source mesh
    ARRAY(uint32_t) indices;
    ARRAY(uint8_t) diagonals;
} Tessellator;

// ---- Layout ----

static double compute_distance(Vector start_point, Vector end_point) {
    return vector_compute_length(vector_subtract(start_point, end_point));
}

static Vector interpolate_vectors(Vector start_vector, Vector end_vector, double fraction) {
    return vector_add(start_vector, vector_scale(vector_subtract(end_vector, start_vector), fraction));
}

static uint32_t count_segments(double length, double spacing) {
    return length > spacing ? (uint32_t)ceil(length / spacing - SEGMENT_COUNT_BIAS) : 1;
}

// The length of the edge from `corner_index` to the next corner of the primitive that begins at
// `first_index`.
static double compute_edge_length(const Mesh *mesh, PrimitiveType primitive, uint32_t first_index,
                                  uint32_t corner_index) {
    return compute_distance(get_corner_position(mesh, first_index + corner_index % primitive),
                            get_corner_position(mesh, first_index + (corner_index + 1) % primitive));
}

static TriangleLayout compute_triangle_layout(const Mesh *mesh, uint32_t first_index, double spacing) {
    TriangleLayout layout = {.spacing = spacing};
    double edge_lengths[3];
    for (uint32_t edge_index = 0; edge_index < 3; edge_index++) {
        edge_lengths[edge_index] = compute_edge_length(mesh, PRIMITIVE_TRIANGLES, first_index, edge_index);
        layout.base_edge_index = edge_lengths[edge_index] > edge_lengths[layout.base_edge_index]
                                     ? edge_index
                                     : layout.base_edge_index;
    }
    for (uint32_t corner = CORNER_LEFT; corner <= CORNER_APEX; corner++) {
        layout.vertices[corner] = mesh->indices[first_index + (layout.base_edge_index + corner) % 3];
        layout.positions[corner] = load_vector(mesh->positions, layout.vertices[corner]);
    }
    layout.base_segment_count = count_segments(edge_lengths[layout.base_edge_index], spacing);
    layout.side_segment_counts[CORNER_LEFT] =
        count_segments(edge_lengths[(layout.base_edge_index + 2) % 3], spacing);
    layout.side_segment_counts[CORNER_RIGHT] =
        count_segments(edge_lengths[(layout.base_edge_index + 1) % 3], spacing);
    const double height = vector_compute_length(compute_triangle_area_vector(mesh, first_index / 3)) /
                          edge_lengths[layout.base_edge_index];
    layout.strip_count = MIN(count_segments(height, spacing), MIN(layout.side_segment_counts[CORNER_LEFT],
                                                                  layout.side_segment_counts[CORNER_RIGHT]));
    return layout;
}

// The index along `side` of the point at which row `row_index` ends. Row 0 is the base, and row strip_count
// the apex.
static uint32_t get_row_end_index(const TriangleLayout *layout, Corner side, uint32_t row_index) {
    return (row_index * layout->side_segment_counts[side] + layout->strip_count / 2) / layout->strip_count;
}

static double get_row_end_fraction(const TriangleLayout *layout, Corner side, uint32_t row_index) {
    return (double)get_row_end_index(layout, side, row_index) / layout->side_segment_counts[side];
}

// Returns at least 2, so that the points of the sides can connect to a point that is not collinear with the
// sides.
static uint32_t count_row_segments(const TriangleLayout *layout, uint32_t row_index) {
    Vector endpoints[2];
    for (Corner side = CORNER_LEFT; side <= CORNER_RIGHT; side++)
        endpoints[side] = interpolate_vectors(layout->positions[side], layout->positions[CORNER_APEX],
                                              get_row_end_fraction(layout, side, row_index));
    return MAX(
        count_segments(compute_distance(endpoints[CORNER_LEFT], endpoints[CORNER_RIGHT]), layout->spacing),
        2);
}

// By Euler's formula, a new vertex on the boundary adds one triangle, and a new interior vertex adds two.
static size_t count_added_triangles(const TriangleLayout *layout) {
    size_t triangle_count = (size_t)layout->base_segment_count + layout->side_segment_counts[CORNER_LEFT] +
                            layout->side_segment_counts[CORNER_RIGHT] - 3;
    for (uint32_t row_index = 1; row_index < layout->strip_count; row_index++)
        triangle_count += 2 * (size_t)(count_row_segments(layout, row_index) - 1);
    return triangle_count;
}

static inline bool is_edge_longer(const float *start_position, const float *end_position,
                                  float squared_length) {
    const float edge[] = {end_position[0] - start_position[0], end_position[1] - start_position[1],
                          end_position[2] - start_position[2]};
    return edge[0] * edge[0] + edge[1] * edge[1] + edge[2] * edge[2] > squared_length;
}

// For a point or a line, the last corner is repeated to form a triangle.
static bool has_longer_edge(const Mesh *mesh, const Submesh *submesh, float squared_length) {
    const size_t corner_count = submesh->primitive;
    for (size_t i = submesh->first_index; i < submesh->first_index + submesh->index_count;
         i += corner_count) {
        const float *first_position = mesh->positions + 3 * (size_t)mesh->indices[i];
        const float *second_position = mesh->positions + 3 * (size_t)mesh->indices[i + corner_count / 2];
        const float *third_position = mesh->positions + 3 * (size_t)mesh->indices[i + corner_count - 1];
        if (is_edge_longer(first_position, second_position, squared_length) ||
            is_edge_longer(second_position, third_position, squared_length) ||
            is_edge_longer(third_position, first_position, squared_length))
            return true;
    }
    return false;
}

bool mesh_has_longer_edge(const Mesh *mesh, double length) {
    for (size_t i = 0; i < mesh->submeshes.count; i++)
        if (has_longer_edge(mesh, &mesh->submeshes.items[i], (float)(length * length)))
            return true;
    return false;
}

static size_t count_added_primitives(const Mesh *mesh, PrimitiveType primitive, uint32_t first_index,
                                     double spacing) {
    if (primitive != PRIMITIVE_TRIANGLES)
        return count_segments(compute_edge_length(mesh, primitive, first_index, 0), spacing) - 1;
    const TriangleLayout layout = compute_triangle_layout(mesh, first_index, spacing);
    return count_added_triangles(&layout);
}

size_t mesh_count_added_primitives(const Mesh *mesh, double spacing, size_t max_primitive_count) {
    size_t primitive_count = 0;
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        const Submesh *submesh = &mesh->submeshes.items[i];
        for (uint32_t index_offset = 0;
             index_offset < submesh->index_count && primitive_count <= max_primitive_count;
             index_offset += submesh->primitive)
            primitive_count += count_added_primitives(mesh, submesh->primitive,
                                                      submesh->first_index + index_offset, spacing);
    }
    return primitive_count;
}

// ---- Vertices ----

// Returns the index of the edge's first interior vertex, in the order from `low_vertex` to `high_vertex`, or
// 0 on failure. The weights are symmetric, so both sides of a seam have bitwise equal positions.
static uint32_t get_or_create_edge_vertices(Tessellator *tessellator, uint32_t low_vertex,
                                            uint32_t high_vertex, uint32_t segment_count) {
    const uint32_t key[] = {low_vertex, high_vertex};
    uintptr_t first_vertex = (uintptr_t)string_map_find_bytes(&tessellator->split_edges, key, sizeof key);
    if (first_vertex != 0)
        return (uint32_t)first_vertex;
    first_vertex = tessellator->vertices.count;
    for (uint32_t k = 1; k < segment_count; k++) {
        const float divisor = (float)segment_count;
        const TinctVertexSource vertex = {{low_vertex, high_vertex, high_vertex},
                                          {(float)(segment_count - k) / divisor, (float)k / divisor}};
        if (!array_push(&tessellator->vertices, vertex))
            return 0;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the map's value is an index
    void *map_value = (void *)first_vertex;
    return string_map_insert_bytes(&tessellator->split_edges, key, sizeof key, map_value)
               ? (uint32_t)first_vertex
               : 0;
}

// Fills `polyline` with the points from the source mesh's `start_vertex` to `end_vertex`, inclusive.
static bool split_edge(Tessellator *tessellator, uint32_t start_vertex, uint32_t end_vertex,
                       uint32_t segment_count, uint32_t edge_index, Polyline *polyline) {
    const uint32_t first_vertex =
        segment_count > 1 ? get_or_create_edge_vertices(tessellator, MIN(start_vertex, end_vertex),
                                                        MAX(start_vertex, end_vertex), segment_count)
                          : 1;
    if (first_vertex == 0 || !array_reserve(polyline, (size_t)segment_count + 1))
        return false;
    const Vector start_position = load_vector(tessellator->source_mesh->positions, start_vertex);
    const Vector end_position = load_vector(tessellator->source_mesh->positions, end_vertex);
    for (uint32_t k = 0; k <= segment_count; k++)
        polyline->items[k] = (GridPoint){
            first_vertex + (start_vertex < end_vertex ? k : segment_count - k) - 1, 1U << edge_index % 3,
            interpolate_vectors(start_position, end_position, (double)k / segment_count)};
    polyline->items[0].vertex = start_vertex + tessellator->vertex_offset;
    polyline->items[segment_count].vertex = end_vertex + tessellator->vertex_offset;
    polyline->count = (size_t)segment_count + 1;
    return true;
}

// Fills `row` with the base, and both `sides`.
static bool split_boundary(Tessellator *tessellator, const TriangleLayout *layout) {
    const uint32_t *vertices = layout->vertices;
    Polyline *base = &tessellator->row;
    Polyline *sides = tessellator->sides;
    if (!split_edge(tessellator, vertices[CORNER_LEFT], vertices[CORNER_RIGHT], layout->base_segment_count,
                    layout->base_edge_index, base))
        return false;
    for (Corner side = CORNER_LEFT; side <= CORNER_RIGHT; side++)
        if (!split_edge(tessellator, vertices[side], vertices[CORNER_APEX], layout->side_segment_counts[side],
                        layout->base_edge_index + 2 - side, &sides[side]))
            return false;
    base->items[0].edge_mask |= sides[CORNER_LEFT].items[0].edge_mask;
    base->items[base->count - 1].edge_mask |= sides[CORNER_RIGHT].items[0].edge_mask;
    sides[CORNER_LEFT].items[sides[CORNER_LEFT].count - 1].edge_mask |=
        sides[CORNER_RIGHT].items[0].edge_mask;
    return true;
}

// Fills `next_row` with the points of row `row_index`, which is neither the base nor the apex.
static bool create_row(Tessellator *tessellator, const TriangleLayout *layout, uint32_t row_index) {
    const GridPoint start_point =
        tessellator->sides[CORNER_LEFT].items[get_row_end_index(layout, CORNER_LEFT, row_index)];
    const GridPoint end_point =
        tessellator->sides[CORNER_RIGHT].items[get_row_end_index(layout, CORNER_RIGHT, row_index)];
    const uint32_t segment_count = count_row_segments(layout, row_index);
    bool has_succeeded = array_push(&tessellator->next_row, start_point);
    for (uint32_t k = 1; has_succeeded && k < segment_count; k++) {
        const double fraction = (double)k / segment_count;
        const double left_weight =
            (1 - fraction) * (1 - get_row_end_fraction(layout, CORNER_LEFT, row_index));
        const double right_weight = fraction * (1 - get_row_end_fraction(layout, CORNER_RIGHT, row_index));
        const TinctVertexSource vertex = {
            {layout->vertices[CORNER_LEFT], layout->vertices[CORNER_RIGHT], layout->vertices[CORNER_APEX]},
            {(float)left_weight, (float)right_weight, (float)(1 - left_weight - right_weight)}};
        const GridPoint point = {(uint32_t)tessellator->vertices.count, 0,
                                 interpolate_vectors(start_point.position, end_point.position, fraction)};
        has_succeeded =
            array_push(&tessellator->next_row, point) && array_push(&tessellator->vertices, vertex);
    }
    return has_succeeded && array_push(&tessellator->next_row, end_point);
}

// ---- Primitives ----

// An edge inside the source triangle is a diagonal, so that outlines show only the source's polygons.
static bool add_triangle(Tessellator *tessellator, const GridPoint *first_point,
                         const GridPoint *second_point, const GridPoint *third_point) {
    const GridPoint *corners[] = {first_point, second_point, third_point};
    uint8_t diagonals = 0;
    for (int k = 0; k < 3; k++) {
        const uint32_t edge_mask = corners[k]->edge_mask & corners[(k + 1) % 3]->edge_mask;
        if (edge_mask == 0 || edge_mask & tessellator->source_diagonals)
            diagonals |= (uint8_t)(1U << k);
        if (!array_push(&tessellator->indices, corners[k]->vertex))
            return false;
    }
    return array_push(&tessellator->diagonals, diagonals);
}

// The boundary of the strip above row `row_index`, without the ends of that row: up the left side, along the
// next row, and down the right side.
static bool collect_upper_boundary(Tessellator *tessellator, const TriangleLayout *layout,
                                   uint32_t row_index) {
    Polyline *boundary = &tessellator->upper_boundary;
    const Polyline *sides = tessellator->sides;
    if (!array_reserve(boundary,
                       sides[CORNER_LEFT].count + tessellator->next_row.count + sides[CORNER_RIGHT].count))
        return false;
    boundary->count = 0;
    for (uint32_t k = get_row_end_index(layout, CORNER_LEFT, row_index) + 1;
         k <= get_row_end_index(layout, CORNER_LEFT, row_index + 1); k++)
        boundary->items[boundary->count++] = sides[CORNER_LEFT].items[k];
    for (size_t k = 1; k < tessellator->next_row.count; k++)
        boundary->items[boundary->count++] = tessellator->next_row.items[k];
    for (uint32_t k = get_row_end_index(layout, CORNER_RIGHT, row_index + 1) - 1;
         k > get_row_end_index(layout, CORNER_RIGHT, row_index); k--)
        boundary->items[boundary->count++] = sides[CORNER_RIGHT].items[k];
    return true;
}

// Advances along the boundary that produces the shorter new edge. The first and last steps are along the row,
// whose ends are collinear with the sides.
static bool triangulate_strip(Tessellator *tessellator) {
    const GridPoint *lower_point = tessellator->row.items;
    const GridPoint *upper_point = tessellator->upper_boundary.items;
    const GridPoint *last_lower_point = lower_point + tessellator->row.count - 1;
    const GridPoint *last_upper_point = upper_point + tessellator->upper_boundary.count - 1;
    while (lower_point < last_lower_point) {
        const bool advances_upper_boundary =
            upper_point < last_upper_point && lower_point > tessellator->row.items &&
            (lower_point + 1 == last_lower_point ||
             compute_distance(lower_point->position, upper_point[1].position) <
                 compute_distance(lower_point[1].position, upper_point->position));
        if (!add_triangle(tessellator, lower_point,
                          advances_upper_boundary ? upper_point + 1 : lower_point + 1, upper_point))
            return false;
        upper_point += advances_upper_boundary;
        lower_point += !advances_upper_boundary;
    }
    return true;
}

static bool tessellate_triangle(Tessellator *tessellator, uint32_t first_index) {
    const Mesh *source_mesh = tessellator->source_mesh;
    const TriangleLayout layout = compute_triangle_layout(source_mesh, first_index, tessellator->spacing);
    tessellator->source_diagonals = source_mesh->diagonals ? source_mesh->diagonals[first_index / 3] : 0;
    if (!split_boundary(tessellator, &layout))
        return false;
    for (uint32_t row_index = 0; row_index < layout.strip_count; row_index++) {
        tessellator->next_row.count = 0;
        if ((row_index + 1 < layout.strip_count && !create_row(tessellator, &layout, row_index + 1)) ||
            !collect_upper_boundary(tessellator, &layout, row_index) || !triangulate_strip(tessellator))
            return false;
        const Polyline finished_row = tessellator->row;
        tessellator->row = tessellator->next_row;
        tessellator->next_row = finished_row;
    }
    return true;
}

static bool tessellate_line(Tessellator *tessellator, uint32_t first_index) {
    const Mesh *source_mesh = tessellator->source_mesh;
    const uint32_t segment_count = count_segments(
        compute_edge_length(source_mesh, PRIMITIVE_LINES, first_index, 0), tessellator->spacing);
    bool has_succeeded =
        split_edge(tessellator, source_mesh->indices[first_index], source_mesh->indices[first_index + 1],
                   segment_count, 0, &tessellator->row);
    for (uint32_t k = 0; has_succeeded && k < 2 * segment_count; k++)
        has_succeeded = array_push(&tessellator->indices, tessellator->row.items[(k + 1) / 2].vertex);
    return has_succeeded;
}

static bool tessellate_primitive(Tessellator *tessellator, PrimitiveType primitive, uint32_t first_index) {
    if (primitive == PRIMITIVE_POINTS)
        return array_push(&tessellator->indices,
                          tessellator->source_mesh->indices[first_index] + tessellator->vertex_offset);
    return primitive == PRIMITIVE_LINES ? tessellate_line(tessellator, first_index)
                                        : tessellate_triangle(tessellator, first_index);
}

// The vertices of `source_submesh` precede the new vertices, in their original order.
static bool tessellate_submesh(Tessellator *tessellator, const Submesh *source_submesh, Mesh *target_mesh) {
    Submesh submesh = *source_submesh;
    submesh.meshlets = nullptr;
    submesh.first_vertex = (uint32_t)tessellator->vertices.count;
    submesh.first_index = (uint32_t)tessellator->indices.count;
    tessellator->vertex_offset = submesh.first_vertex - source_submesh->first_vertex;
    bool has_succeeded = true;
    for (uint32_t i = source_submesh->first_vertex;
         has_succeeded && i < source_submesh->first_vertex + source_submesh->vertex_count; i++)
        has_succeeded = array_push(&tessellator->vertices, (TinctVertexSource){{i, i, i}, {1}});
    for (uint32_t index_offset = 0; has_succeeded && index_offset < source_submesh->index_count;
         index_offset += source_submesh->primitive)
        has_succeeded = tessellate_primitive(tessellator, source_submesh->primitive,
                                             source_submesh->first_index + index_offset);
    string_map_release(&tessellator->split_edges);
    submesh.vertex_count = (uint32_t)tessellator->vertices.count - submesh.first_vertex;
    submesh.index_count = (uint32_t)tessellator->indices.count - submesh.first_index;
    return has_succeeded && array_push(&target_mesh->submeshes, submesh);
}

bool mesh_tessellate(const Mesh *source_mesh, double spacing, Mesh *target_mesh) {
    Tessellator tessellator = {.source_mesh = source_mesh, .spacing = spacing};
    bool has_succeeded = true;
    for (size_t i = 0; has_succeeded && i < source_mesh->submeshes.count; i++)
        has_succeeded = tessellate_submesh(&tessellator, &source_mesh->submeshes.items[i], target_mesh);
    void *polylines[] = {tessellator.sides[CORNER_LEFT].items, tessellator.sides[CORNER_RIGHT].items,
                         tessellator.row.items, tessellator.next_row.items, tessellator.upper_boundary.items};
    for (size_t i = 0; i < COUNT_OF(polylines); i++)
        free(polylines[i]);
    target_mesh->origin = source_mesh->origin;
    target_mesh->bounds = source_mesh->bounds;
    target_mesh->radius = source_mesh->radius;
    target_mesh->index_count = (uint32_t)tessellator.indices.count;
    target_mesh->indices = tessellator.indices.items;
    target_mesh->diagonals = tessellator.diagonals.items;
    target_mesh->vertex_count = (uint32_t)tessellator.vertices.count;
    target_mesh->vertex_sources = tessellator.vertices.items;
    return has_succeeded && mesh_interpolate_vertices(target_mesh, source_mesh);
}
