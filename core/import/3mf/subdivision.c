#include "import/3mf/subdivision.h"

Subtriangle subtriangle_create_from_source(const SourceMesh *mesh, uint32_t triangle_index) {
    const uint32_t *vertices = mesh->triangles.items[triangle_index].vertices;
    return (Subtriangle){{{vertices[0], {1, 0, 0}}, {vertices[1], {0, 1, 0}}, {vertices[2], {0, 0, 1}}},
                         .triangle_index = triangle_index};
}

Subtriangle subtriangle_bisect(const Subtriangle *subtriangle, size_t edge_index, SubtriangleCorner midpoint,
                               size_t half_index) {
    Subtriangle half_subtriangle = *subtriangle;
    half_subtriangle.corners[(edge_index + 1 - half_index) % 3] = midpoint;
    return half_subtriangle;
}

// Traverses the lists of both `endpoints` alternately, so the cost is bounded by the lower vertex degree.
static uint32_t find_edge_link(const Subdivision *subdivision, const uint32_t endpoints[2]) {
    if (subdivision->edges.count == 0)
        return 0;
    uint32_t links[2] = {subdivision->first_links.items[endpoints[0]],
                         subdivision->first_links.items[endpoints[1]]};
    for (size_t list_index = 0; links[0] && links[1]; list_index ^= 1) {
        const SplitEdge *edge = &subdivision->edges.items[links[list_index] - 1];
        const size_t endpoint_index = edge->endpoints[0] == endpoints[list_index] ? 0 : 1;
        if (edge->endpoints[1 - endpoint_index] == endpoints[1 - list_index])
            return links[list_index];
        links[list_index] = edge->next_links[endpoint_index];
    }
    return 0;
}

static SubtriangleCorner average_corners(SubtriangleCorner start, SubtriangleCorner end, size_t vertex) {
    SubtriangleCorner midpoint = {.vertex = (uint32_t)vertex};
    for (size_t i = 0; i < 3; i++)
        midpoint.weights[i] = (start.weights[i] + end.weights[i]) / 2;
    return midpoint;
}

bool subdivision_find_midpoint(const Subdivision *subdivision, SubtriangleCorner start, SubtriangleCorner end,
                               SubtriangleCorner *midpoint) {
    const uint32_t link =
        start.vertex == end.vertex ? 0 : find_edge_link(subdivision, (uint32_t[]){start.vertex, end.vertex});
    if (link)
        *midpoint = average_corners(
            start, end, subdivision->polygons->positions.count - subdivision->edges.count + link - 1);
    return link != 0;
}

// Returns false if allocation fails.
static bool add_split_edge(Subdivision *subdivision, uint32_t start_vertex, uint32_t end_vertex) {
    auto positions = &subdivision->polygons->positions;
    Indices *first_links = &subdivision->first_links;
    const Vector position =
        vector_scale(vector_add(positions->items[start_vertex], positions->items[end_vertex]), 0.5);
    if (!array_push(positions, position) || !array_reserve(first_links, positions->count))
        return false;
    while (first_links->count < positions->count)
        first_links->items[first_links->count++] = 0;
    const SplitEdge edge = {{start_vertex, end_vertex},
                            {first_links->items[start_vertex], first_links->items[end_vertex]}};
    if (!array_push(&subdivision->edges, edge))
        return false;
    first_links->items[start_vertex] = first_links->items[end_vertex] = (uint32_t)subdivision->edges.count;
    return true;
}

bool subdivision_split_edge(Subdivision *subdivision, SubtriangleCorner start, SubtriangleCorner end,
                            SubtriangleCorner *midpoint) {
    const bool is_degenerate = start.vertex == end.vertex;
    *midpoint =
        average_corners(start, end, is_degenerate ? start.vertex : subdivision->polygons->positions.count);
    if (is_degenerate || subdivision_find_midpoint(subdivision, start, end, midpoint))
        return true;
    return add_split_edge(subdivision, start.vertex, end.vertex) ||
           set_memory_error(subdivision->model->import->error);
}

bool subdivision_add_subtriangle(Subdivision *subdivision, const Subtriangle *subtriangle) {
    auto subtriangles = &subdivision->subtriangles;
    const bool is_additional_subtriangle =
        subtriangles->count > 0 &&
        subtriangles->items[subtriangles->count - 1].triangle_index == subtriangle->triangle_index;
    return model_record_generated_triangles(subdivision->model, is_additional_subtriangle) &&
           import_poll_cancellation(subdivision->model->import, subtriangles->count) &&
           (array_push(subtriangles, *subtriangle) || set_memory_error(subdivision->model->import->error));
}

void subdivision_release(Subdivision *subdivision) {
    free(subdivision->first_links.items);
    free(subdivision->edges.items);
    free(subdivision->subtriangles.items);
}

bool model_record_generated_triangles(ModelReader *model, size_t triangle_count) {
    const Import *import = model->import;
    const size_t max_triangle_count =
        MIN(EXEMPT_GENERATED_TRIANGLES + MAX_GENERATED_TRIANGLE_RATIO * import->bytes.size,
            (size_t)MAX_TRIANGLES);
    model->generated_triangle_count += triangle_count;
    return model->generated_triangle_count <= max_triangle_count ||
           set_limit_error(import->error, import_get_location(import),
                           "the painted and recolored meshes exceed the limit of %zu generated triangles",
                           max_triangle_count);
}
