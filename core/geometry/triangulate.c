// Ear clipping, after Eberly, "Triangulation by Ear Clipping". Only a reflex corner can be inside an ear, so
// the reflex corners are sorted by x and each ear is tested against its x range only.
#include "geometry/triangulate.h"

static double compute_doubled_signed_area(const PolygonVertex *edge_start, const PolygonVertex *edge_end,
                                          const PolygonVertex *apex) {
    return (edge_end->x - edge_start->x) * (apex->y - edge_start->y) -
           (edge_end->y - edge_start->y) * (apex->x - edge_start->x);
}

static void project_polygon(PolygonVertex *points, const Vector *positions, const uint32_t *corners,
                            uint32_t corner_count) {
    const Vector origin = positions[corners[0]];
    Vector normal = {};
    for (uint32_t i = 2; i < corner_count; i++)
        normal = vector_add(normal, vector_cross(vector_subtract(positions[corners[i - 1]], origin),
                                                 vector_subtract(positions[corners[i]], origin)));
    // Projecting along an axis, unlike rotating, preserves exact collinearity.
    const double normal_components[3] = {normal.x, normal.y, normal.z};
    int axis = fabs(normal_components[1]) > fabs(normal_components[0]);
    axis = fabs(normal_components[2]) > fabs(normal_components[axis]) ? 2 : axis;
    for (uint32_t i = 0; i < corner_count; i++) {
        const Vector offset = vector_subtract(positions[corners[i]], origin);
        const double coordinates[3] = {offset.x, offset.y, offset.z};
        points[i] = (PolygonVertex){.x = coordinates[(axis + 1) % 3],
                                    .y = coordinates[(axis + 2) % 3] * copysign(1, normal_components[axis]),
                                    .previous_index = i > 0 ? i - 1 : corner_count - 1,
                                    .next_index = i + 1 < corner_count ? i + 1 : 0};
    }
}

static int compare_corners_by_x(const void *left_index, const void *right_index, void *context) {
    const PolygonVertex *points = context;
    const double left_x = points[*(const uint32_t *)left_index].x;
    const double right_x = points[*(const uint32_t *)right_index].x;
    return (left_x > right_x) - (left_x < right_x);
}

static void collect_reflex_corners(Triangulator *triangulator, uint32_t corner_count) {
    PolygonVertex *points = triangulator->points.items;
    triangulator->reflex_corners.count = 0;
    for (uint32_t i = 0; i < corner_count; i++)
        if (compute_doubled_signed_area(&points[points[i].previous_index], &points[i],
                                        &points[points[i].next_index]) <= 0)
            triangulator->reflex_corners.items[triangulator->reflex_corners.count++] = i;
    if (triangulator->reflex_corners.count > 1)
        qsort_r(triangulator->reflex_corners.items, triangulator->reflex_corners.count, sizeof(uint32_t),
                compare_corners_by_x, points);
}

static size_t find_reflex_lower_bound(const Triangulator *triangulator, double x) {
    size_t lower_index = 0;
    for (size_t upper_index = triangulator->reflex_corners.count; lower_index < upper_index;) {
        const size_t midpoint_index = (lower_index + upper_index) / 2;
        if (triangulator->points.items[triangulator->reflex_corners.items[midpoint_index]].x < x)
            lower_index = midpoint_index + 1;
        else
            upper_index = midpoint_index;
    }
    return lower_index;
}

static bool is_same_point(const PolygonVertex *left_point, const PolygonVertex *right_point) {
    return left_point->x == right_point->x && left_point->y == right_point->y;
}

// A polygon with a hole traverses the bridge edge twice, so points equal to a corner of the ear are excluded.
static bool has_reflex_corner_inside(Triangulator *triangulator, const PolygonVertex *first_vertex,
                                     const PolygonVertex *second_vertex, const PolygonVertex *third_vertex) {
    const double max_x = fmax(first_vertex->x, fmax(second_vertex->x, third_vertex->x));
    size_t i =
        find_reflex_lower_bound(triangulator, fmin(first_vertex->x, fmin(second_vertex->x, third_vertex->x)));
    for (; i < triangulator->reflex_corners.count; i++, triangulator->ear_test_count++) {
        const PolygonVertex *point = &triangulator->points.items[triangulator->reflex_corners.items[i]];
        if (point->x > max_x)
            break;
        if (!point->is_clipped && compute_doubled_signed_area(first_vertex, second_vertex, point) >= 0 &&
            compute_doubled_signed_area(second_vertex, third_vertex, point) >= 0 &&
            compute_doubled_signed_area(third_vertex, first_vertex, point) >= 0 &&
            !is_same_point(point, first_vertex) && !is_same_point(point, second_vertex) &&
            !is_same_point(point, third_vertex))
            return true;
    }
    return false;
}

// After one pass without an ear, a zero-area corner is accepted. After two passes, which implies a
// self-intersecting polygon, any corner is accepted.
static bool can_clip_corner(Triangulator *triangulator, const PolygonVertex *tip,
                            uint32_t failed_pass_count) {
    const PolygonVertex *previous_vertex = &triangulator->points.items[tip->previous_index];
    const PolygonVertex *next_vertex = &triangulator->points.items[tip->next_index];
    const double doubled_area = compute_doubled_signed_area(previous_vertex, tip, next_vertex);
    triangulator->ear_test_count++;
    if (failed_pass_count > 0)
        return doubled_area == 0 || failed_pass_count > 1;
    return doubled_area > 0 && !has_reflex_corner_inside(triangulator, previous_vertex, tip, next_vertex);
}

static void add_triangle(Triangulator *triangulator, uint32_t first_corner, uint32_t second_corner,
                         uint32_t third_corner) {
    uint32_t *triangle = triangulator->triangles.items + triangulator->triangles.count;
    triangle[0] = first_corner;
    triangle[1] = second_corner;
    triangle[2] = third_corner;
    triangulator->triangles.count += 3;
}

static bool clip_ears(Triangulator *triangulator, uint32_t corner_count) {
    PolygonVertex *points = triangulator->points.items;
    for (uint32_t corner_index = 1, rejected_corner_count = 0; corner_count > 2;) {
        if (triangulator->ear_test_count > triangulator->max_ear_test_count)
            return false;
        PolygonVertex *tip = &points[corner_index];
        if (corner_count > 3 && !can_clip_corner(triangulator, tip, rejected_corner_count / corner_count)) {
            rejected_corner_count++;
            corner_index = tip->next_index;
            continue;
        }
        add_triangle(triangulator, tip->previous_index, corner_index, tip->next_index);
        tip->is_clipped = true;
        points[tip->previous_index].next_index = tip->next_index;
        points[tip->next_index].previous_index = tip->previous_index;
        // Skipping a corner limits the size of the ears; clipping the adjacent corner would produce a fan of
        // slivers.
        corner_index = points[tip->next_index].next_index;
        rejected_corner_count = 0;
        corner_count--;
    }
    return true;
}

bool triangulate_polygon(Triangulator *triangulator, const Vector *positions, const uint32_t *corners,
                         uint32_t corner_count) {
    if (!array_reserve(&triangulator->points, corner_count) ||
        !array_reserve(&triangulator->reflex_corners, corner_count) ||
        !array_reserve(&triangulator->triangles, 3 * (size_t)corner_count))
        return false;
    triangulator->triangles.count = 0;
    project_polygon(triangulator->points.items, positions, corners, corner_count);
    collect_reflex_corners(triangulator, corner_count);
    if (triangulator->reflex_corners.count > 0)
        return clip_ears(triangulator, corner_count);
    for (uint32_t i = 2; i < corner_count; i++)
        add_triangle(triangulator, 0, i - 1, i);
    return true;
}

void triangulator_release(Triangulator *triangulator) {
    free(triangulator->points.items);
    free(triangulator->reflex_corners.items);
    free(triangulator->triangles.items);
}
