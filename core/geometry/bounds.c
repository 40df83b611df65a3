// The bounding box and the radius of a mesh.
#include "geometry/float4.h"
#include "geometry/parallel.h"
#include "geometry/topology.h"

typedef struct BoundsReduction {
    const float *positions;
    size_t range_size;
    Vector center;
    Box *range_bounds;
    double *max_squared_distances;
} BoundsReduction;

static void compute_range_bounds(void *context, size_t begin, size_t end, int) {
    const BoundsReduction *reduction = context;
    Float4 min_corner = (Float4){} + INFINITY;
    Float4 max_corner = -min_corner;
    for (size_t i = begin; i < end; i++) {
        const Float4 position = float4_load_triple(reduction->positions, i);
        min_corner = float4_select_min(position, min_corner);
        max_corner = float4_select_max(position, max_corner);
    }
    reduction->range_bounds[begin / reduction->range_size] =
        (Box){{min_corner[0], min_corner[1], min_corner[2]}, {max_corner[0], max_corner[1], max_corner[2]}};
}

Box compute_position_bounds(const float *positions, size_t vertex_count, ThreadPool *pool) {
    Box range_bounds[MAX_RANGE_COUNT];
    BoundsReduction reduction = {positions, get_range_size(vertex_count), .range_bounds = range_bounds};
    thread_pool_run(pool, vertex_count, reduction.range_size, compute_range_bounds, &reduction);
    return merge_boxes(range_bounds, count_ranges(vertex_count, reduction.range_size));
}

static void compute_range_squared_radius(void *context, size_t begin, size_t end, int) {
    const BoundsReduction *reduction = context;
    double max_squared_distance = 0;
    for (size_t i = begin; i < end; i++) {
        const Vector center_offset = vector_subtract(load_vector(reduction->positions, i), reduction->center);
        max_squared_distance = MAX(max_squared_distance, vector_dot(center_offset, center_offset));
    }
    reduction->max_squared_distances[begin / reduction->range_size] = max_squared_distance;
}

void mesh_compute_bounds(Mesh *mesh, ThreadPool *pool) {
    const Box bounds = compute_position_bounds(mesh->positions, mesh->vertex_count, pool);
    mesh->bounds = box_is_empty(&bounds) ? (Box){} : bounds;
    double max_squared_distances[MAX_RANGE_COUNT] = {};
    BoundsReduction reduction = {mesh->positions, get_range_size(mesh->vertex_count),
                                 box_get_center(&mesh->bounds),
                                 .max_squared_distances = max_squared_distances};
    thread_pool_run(pool, mesh->vertex_count, reduction.range_size, compute_range_squared_radius, &reduction);
    for (size_t i = 1; i < count_ranges(mesh->vertex_count, reduction.range_size); i++)
        max_squared_distances[0] = MAX(max_squared_distances[0], max_squared_distances[i]);
    mesh->radius = sqrt(max_squared_distances[0]);
}
