// Normals are fitted by weighted principal component analysis, after Hoppe et al., "Surface Reconstruction
// from Unorganized Points".
#include "geometry/point_cloud.h"

#include "geometry/topology.h"

#include <string.h>

constexpr size_t POINTS_PER_MESHLET = MESHLET_MAX_VERTICES / 4;
constexpr size_t SPACING_SAMPLE_COUNT = 127;
constexpr size_t SPACING_WINDOW_RADIUS = 128; // points searched on each side of a sample
constexpr int NEIGHBOR_COUNT = 6;

constexpr size_t MIN_NORMAL_POINT_COUNT = 500; // fewer points do not define a surface
constexpr size_t NORMAL_WINDOW_RADIUS = 32;
constexpr size_t POINTS_PER_TASK = 1024;
// Consecutive points share a normal if their distance is below both limits.
constexpr double MAX_NORMAL_REUSE_DISTANCE_IN_SPACINGS = 3;
constexpr double MAX_NORMAL_REUSE_RADIUS_FRACTION = 0.005;

typedef struct NormalEstimator {
    Mesh *mesh;
    const Submesh *submesh;
} NormalEstimator;

static uint32_t get_morton_order_vertex(const MeshletList *meshlets, size_t point_index) {
    return meshlets->items[point_index / POINTS_PER_MESHLET].vertices[4 * (point_index % POINTS_PER_MESHLET)];
}

static double compute_squared_distance(Vector start_point, Vector end_point) {
    const Vector difference = vector_subtract(start_point, end_point);
    return vector_dot(difference, difference);
}

// Inserts `new_value` into `sorted_values`, which retains the `value_count` smallest values in ascending
// order.
static void insert_sorted_value(double *sorted_values, size_t value_count, double new_value) {
    size_t insertion_index = value_count;
    for (; insertion_index > 0 && new_value < sorted_values[insertion_index - 1]; insertion_index--)
        if (insertion_index < value_count)
            sorted_values[insertion_index] = sorted_values[insertion_index - 1];
    if (insertion_index < value_count)
        sorted_values[insertion_index] = new_value;
}

// Returns the squared distance to neighbor NEIGHBOR_COUNT, or infinity. Duplicates of point `point_index` are
// ignored.
static double find_squared_neighbor_distance(const Mesh *mesh, const MeshletList *meshlets,
                                             size_t point_count, size_t point_index) {
    double nearest_squared_distances[NEIGHBOR_COUNT];
    for (int i = 0; i < NEIGHBOR_COUNT; i++)
        nearest_squared_distances[i] = INFINITY;
    const Vector center = load_vector(mesh->positions, get_morton_order_vertex(meshlets, point_index));
    for (size_t i = point_index - MIN(point_index, SPACING_WINDOW_RADIUS);
         i < MIN(point_index + SPACING_WINDOW_RADIUS, point_count); i++) {
        const double squared_distance = compute_squared_distance(
            center, load_vector(mesh->positions, get_morton_order_vertex(meshlets, i)));
        if (squared_distance > 0)
            insert_sorted_value(nearest_squared_distances, NEIGHBOR_COUNT, squared_distance);
    }
    return nearest_squared_distances[NEIGHBOR_COUNT - 1];
}

float estimate_point_spacing(const Mesh *mesh, const MeshletList *meshlets, size_t point_count) {
    const size_t sample_count = MIN(point_count, SPACING_SAMPLE_COUNT);
    double squared_distances[SPACING_SAMPLE_COUNT] = {};
    for (size_t i = 0; i < sample_count; i++) {
        squared_distances[i] = INFINITY;
        insert_sorted_value(
            squared_distances, i + 1,
            find_squared_neighbor_distance(mesh, meshlets, point_count, i * point_count / sample_count));
    }
    const double median_squared_distance = squared_distances[sample_count / 2];
    return isfinite(median_squared_distance) ? (float)sqrt(M_PI * median_squared_distance / NEIGHBOR_COUNT)
                                             : 0;
}

// The weights decay with distance, because the window also contains distant points. Offsets are in units of
// `spacing`, and the result has a trace of 1.
static Affine compute_covariance(const Vector *points, size_t point_count, Vector center, double spacing) {
    double xx = 0, xy = 0, xz = 0, yy = 0, yz = 0, zz = 0;
    for (size_t i = 0; i < point_count; i++) {
        const Vector offset = vector_scale(vector_subtract(points[i], center), 1 / spacing);
        const double falloff = 1 / (vector_dot(offset, offset) + 1);
        const Vector weighted_offset = vector_scale(offset, falloff * falloff * falloff);
        xx += weighted_offset.x * offset.x;
        xy += weighted_offset.x * offset.y;
        xz += weighted_offset.x * offset.z;
        yy += weighted_offset.y * offset.y;
        yz += weighted_offset.y * offset.z;
        zz += weighted_offset.z * offset.z;
    }
    const double inverse_trace = xx + yy + zz > 0 ? 1 / (xx + yy + zz) : 0;
    return (Affine){{{xx * inverse_trace, xy * inverse_trace, xz * inverse_trace, 0},
                     {xy * inverse_trace, yy * inverse_trace, yz * inverse_trace, 0},
                     {xz * inverse_trace, yz * inverse_trace, zz * inverse_trace, 0}}};
}

// Inverse iteration: the cofactor matrix of a symmetric matrix is proportional to its inverse.
static Vector compute_smallest_eigenvector(const Affine *covariance) {
    const Affine scaled_inverse = affine_compute_cofactors(covariance);
    int axis = scaled_inverse.m[1][1] > scaled_inverse.m[0][0];
    axis = scaled_inverse.m[2][2] > scaled_inverse.m[axis][axis] ? 2 : axis;
    Vector direction = affine_get_row(&scaled_inverse, axis);
    for (int i = 0; i < 2; i++)
        direction = affine_transform_direction(&scaled_inverse, direction);
    return normalize_or_unit_z(direction);
}

static void estimate_normals(void *context, size_t begin, size_t end, int) {
    const NormalEstimator *estimator = context;
    Mesh *mesh = estimator->mesh;
    const MeshletList *meshlets = estimator->submesh->meshlets;
    const size_t first_point = begin - MIN(begin, NORMAL_WINDOW_RADIUS);
    const size_t point_count = MIN(end + NORMAL_WINDOW_RADIUS, estimator->submesh->index_count) - first_point;
    Vector points[POINTS_PER_TASK + 2 * NORMAL_WINDOW_RADIUS] = {};
    for (size_t i = 0; i < point_count; i++)
        points[i] = load_vector(mesh->positions, get_morton_order_vertex(meshlets, first_point + i));
    const double normal_reuse_distance = fmin(MAX_NORMAL_REUSE_DISTANCE_IN_SPACINGS * meshlets->point_spacing,
                                              MAX_NORMAL_REUSE_RADIUS_FRACTION * mesh->radius);
    Vector center = {INFINITY, 0, 0};
    Vector normal = {};
    for (size_t i = begin - first_point; i < end - first_point; i++) {
        if (compute_squared_distance(points[i], center) > normal_reuse_distance * normal_reuse_distance) {
            center = points[i];
            const size_t window_start = i - MIN(i, NORMAL_WINDOW_RADIUS);
            const Affine covariance = compute_covariance(
                points + window_start, MIN(i + NORMAL_WINDOW_RADIUS, point_count) - window_start, center,
                meshlets->point_spacing);
            normal = compute_smallest_eigenvector(&covariance);
        }
        vector_store_floats(normal,
                            mesh->normals + 3 * (size_t)get_morton_order_vertex(meshlets, first_point + i));
    }
}

static bool should_estimate_normals(const Mesh *mesh, const Submesh *submesh) {
    if (submesh->primitive != PRIMITIVE_POINTS || submesh->has_normals ||
        submesh->index_count < MIN_NORMAL_POINT_COUNT)
        return false;
    const float *colors = submesh->has_colors ? mesh->colors + 4 * (size_t)submesh->first_vertex : nullptr;
    for (size_t i = 4; colors && i < 4 * (size_t)submesh->vertex_count; i++)
        if (colors[i] != colors[i % 4])
            return false;
    return true;
}

bool mesh_estimate_point_normals(Mesh *mesh, ThreadPool *pool, TinctError *error) {
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        Submesh *submesh = &mesh->submeshes.items[i];
        if (!should_estimate_normals(mesh, submesh))
            continue;
        if (!mesh_ensure_meshlets(mesh, pool, error))
            return false;
        submesh->has_normals = submesh->meshlets->point_spacing > 0;
        if (submesh->has_normals)
            thread_pool_run(pool, submesh->index_count, POINTS_PER_TASK, estimate_normals,
                            &(NormalEstimator){mesh, submesh});
    }
    return true;
}
