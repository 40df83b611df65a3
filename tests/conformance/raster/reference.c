#include "reference.h"

#include <math.h>
#include <string.h>

static double compute_clip_plane_distance(const ClipPoint *point, int plane_index) {
    const double guard_band = 16000 * 256 * point->position[3];
    const double distances[] = {point->position[3] - point->position[2], guard_band + point->position[0],
                                guard_band - point->position[0], guard_band + point->position[1],
                                guard_band - point->position[1]};
    return distances[plane_index];
}

// Original vertices are divided by w in single precision, as on a GPU.
static int64_t snap_to_subpixel(const ClipPoint *point, int axis) {
    return llrint(point->is_intersection ? point->position[axis] / point->position[3]
                                         : (float)point->position[axis] * (1 / (float)point->position[3]));
}

Polygon reference_clip_triangle(const ClipPoint triangle[3]) {
    ClipPoint input_points[9] = {triangle[0], triangle[1], triangle[2]};
    Polygon polygon = {.vertex_count = 3};
    for (int plane_index = 0; plane_index < 5; plane_index++) {
        ClipPoint output_points[9] = {};
        int output_count = 0;
        for (int i = 0; i < polygon.vertex_count; i++) {
            const ClipPoint *start_point = &input_points[i];
            const ClipPoint *end_point = &input_points[(i + 1) % polygon.vertex_count];
            const double start_distance = compute_clip_plane_distance(start_point, plane_index);
            const double end_distance = compute_clip_plane_distance(end_point, plane_index);
            if (start_distance >= 0)
                output_points[output_count++] = *start_point;
            if ((start_distance >= 0) == (end_distance >= 0))
                continue;
            for (int k = 0; k < 4; k++)
                output_points[output_count].position[k] =
                    (start_point->position[k] * end_distance - end_point->position[k] * start_distance) /
                    (end_distance - start_distance);
            output_points[output_count++].is_intersection = true;
        }
        memcpy(input_points, output_points, sizeof input_points);
        polygon.vertex_count = output_count;
    }
    for (int i = 0; i < polygon.vertex_count; i++) {
        polygon.x[i] = snap_to_subpixel(&input_points[i], 0);
        polygon.y[i] = snap_to_subpixel(&input_points[i], 1);
    }
    return polygon;
}

// Tests the edge from vertex `start_index` to vertex `end_index` of a clockwise triangle. By the top-left
// rule, a sample on a left or horizontal top edge is inside.
static bool is_inside_edge(const Polygon *polygon, int start_index, int end_index, int64_t x, int64_t y) {
    const int64_t dx = polygon->x[end_index] - polygon->x[start_index];
    const int64_t dy = polygon->y[end_index] - polygon->y[start_index];
    const int64_t edge_value = dx * (y - polygon->y[start_index]) - dy * (x - polygon->x[start_index]);
    return edge_value > 0 || (edge_value == 0 && (dy < 0 || (dy == 0 && dx > 0)));
}

bool reference_is_sample_covered(const Polygon *polygon, int64_t x, int64_t y) {
    for (int i = 1; i + 1 < polygon->vertex_count; i++) {
        const bool is_inside_clockwise = is_inside_edge(polygon, 0, i, x, y) &&
                                         is_inside_edge(polygon, i, i + 1, x, y) &&
                                         is_inside_edge(polygon, i + 1, 0, x, y);
        const bool is_inside_counterclockwise = is_inside_edge(polygon, i, 0, x, y) &&
                                                is_inside_edge(polygon, i + 1, i, x, y) &&
                                                is_inside_edge(polygon, 0, i + 1, x, y);
        if (is_inside_clockwise || is_inside_counterclockwise)
            return true;
    }
    return false;
}

Polygon make_reference_polygon(const Vertex triangle[3]) {
    ClipPoint clip_points[3];
    for (int k = 0; k < 3; k++) {
        const float *position = triangle[k].position;
        clip_points[k] =
            (ClipPoint){.position = {position[0] * 256.0 * FOCAL_LENGTH, position[1] * -256.0 * FOCAL_LENGTH,
                                     NEAR_DISTANCE, -position[2]}};
    }
    return reference_clip_triangle(clip_points);
}

unsigned compute_reference_sample_mask(const Polygon *polygon, int sample_count, int x, int y) {
    unsigned sample_mask = 0;
    for (int sample = 0; sample < sample_count; sample++)
        sample_mask |= (unsigned)reference_is_sample_covered(
                           polygon, llrint((x + get_sample_x(sample_count, sample) - WIDTH * 0.5) * 256),
                           llrint((y + get_sample_y(sample_count, sample) - HEIGHT * 0.5) * 256))
                       << sample;
    return sample_mask;
}
