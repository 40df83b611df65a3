#include "raster/clip.h"

#include <string.h>

typedef struct PolygonVertex {
    double position[4];
    bool is_original; // a vertex of the input triangle
} PolygonVertex;

// Returns the signed distance of `vertex` from plane `plane_index`, non-negative inside. Plane 0 is the
// near plane, because the side planes are invalid behind the eye.
static double compute_plane_distance(const PolygonVertex *vertex, int plane_index) {
    const double *position = vertex->position;
    if (plane_index == 0)
        return position[3] - position[2];
    const double coordinate = position[(plane_index - 1) / 2];
    return GUARD_BAND * position[3] + (plane_index % 2 ? coordinate : -coordinate);
}

// A weighted sum of the endpoints, unlike a lerp, loses no precision when an endpoint is distant.
static PolygonVertex intersect_edge(const PolygonVertex *inside_vertex, const PolygonVertex *outside_vertex,
                                    int plane_index) {
    const double inside_distance = compute_plane_distance(inside_vertex, plane_index);
    const double outside_distance = -compute_plane_distance(outside_vertex, plane_index);
    PolygonVertex intersection = {};
    for (int i = 0; i < 4; i++)
        intersection.position[i] =
            (inside_vertex->position[i] * outside_distance + outside_vertex->position[i] * inside_distance) /
            (inside_distance + outside_distance);
    return intersection;
}

// Clips `polygon` in place, and returns its new vertex count.
static int clip_against_plane(PolygonVertex *polygon, int vertex_count, int plane_index) {
    PolygonVertex output_vertices[2 * MAX_CLIPPED_VERTICES];
    int output_count = 0;
    for (int i = 0; i < vertex_count; i++) {
        const PolygonVertex *start_vertex = &polygon[i];
        const PolygonVertex *end_vertex = &polygon[i + 1 < vertex_count ? i + 1 : 0];
        const bool is_start_inside = compute_plane_distance(start_vertex, plane_index) >= 0;
        if (is_start_inside)
            output_vertices[output_count++] = *start_vertex;
        if (is_start_inside == (compute_plane_distance(end_vertex, plane_index) >= 0))
            continue;
        const PolygonVertex *inside_vertex = is_start_inside ? start_vertex : end_vertex;
        const PolygonVertex *outside_vertex = is_start_inside ? end_vertex : start_vertex;
        output_vertices[output_count++] = intersect_edge(inside_vertex, outside_vertex, plane_index);
    }
    // Only rounding errors in a degenerate polygon can exceed MAX_CLIPPED_VERTICES.
    output_count = MIN(output_count, MAX_CLIPPED_VERTICES);
    memcpy(polygon, output_vertices, (size_t)output_count * sizeof *output_vertices);
    return output_count;
}

static int32_t snap_to_subpixel(double coordinate) {
    return (int32_t)lrint(coordinate > -GUARD_BAND ? MIN(coordinate, GUARD_BAND) : -GUARD_BAND);
}

static ScreenVertex project_vertex(const PolygonVertex *vertex) {
    const double *position = vertex->position;
    if (!vertex->is_original)
        return (ScreenVertex){snap_to_subpixel(position[0] / position[3]),
                              snap_to_subpixel(position[1] / position[3]),
                              (float)(position[2] / position[3])};
    const float inverse_w = 1 / (float)position[3];
    return (ScreenVertex){snap_to_subpixel((float)position[0] * inverse_w),
                          snap_to_subpixel((float)position[1] * inverse_w), (float)position[2] * inverse_w};
}

int clip_triangle(const ClipVertex triangle[3], ScreenVertex polygon[MAX_CLIPPED_VERTICES]) {
    PolygonVertex vertices[MAX_CLIPPED_VERTICES];
    for (int i = 0; i < 3; i++) {
        const ClipVertex *vertex = &triangle[i];
        if (!isfinite((double)vertex->x + vertex->y + vertex->z + vertex->w))
            return 0;
        vertices[i] = (PolygonVertex){{vertex->x, vertex->y, vertex->z, vertex->w}, .is_original = true};
    }
    int vertex_count = 3;
    for (int plane_index = 0; plane_index < CLIP_PLANE_COUNT && vertex_count > 0; plane_index++)
        vertex_count = clip_against_plane(vertices, vertex_count, plane_index);
    for (int i = 0; i < vertex_count; i++)
        polygon[i] = project_vertex(&vertices[i]);
    return vertex_count;
}

void clip_compute_barycentric_planes(const ClipVertex triangle[3], double x, double y, Vector planes[3]) {
    Vector columns[3];
    for (int i = 0; i < 3; i++) {
        const ClipVertex *vertex = &triangle[i];
        columns[i] = (Vector){(double)vertex->x / SUBPIXELS - x * vertex->w,
                              (double)vertex->y / SUBPIXELS - y * vertex->w, vertex->w};
    }
    const double inverse_determinant = 1 / vector_dot(columns[0], vector_cross(columns[1], columns[2]));
    for (int i = 0; i < 3; i++)
        planes[i] =
            vector_scale(vector_cross(columns[(i + 1) % 3], columns[(i + 2) % 3]), inverse_determinant);
}
