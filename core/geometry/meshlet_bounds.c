#include "geometry/meshlet_bounds.h"

#include "geometry/float4.h"
#include "geometry/point_cloud.h"

// Added to the cone cutoff for edge-on faces, whose orientation subpixel snapping can flip.
constexpr float CONE_CUTOFF_MARGIN = 0.02F;
// The number of ranges is fixed, so that the sum of their areas does not depend on the thread count.
constexpr size_t REFIT_RANGE_COUNT = 128;

// Sets the center and radius of `meshlet`, and fills `positions` with its vertex positions.
static void fit_bounding_sphere(Meshlet *meshlet, const Mesh *mesh, Float4 *positions) {
    Float4 min_corner = float4_load_triple(mesh->positions, meshlet->vertices[0]);
    Float4 max_corner = min_corner;
    for (int i = 0; i < MESHLET_MAX_VERTICES; i++) {
        positions[i] = float4_load_triple(mesh->positions, meshlet->vertices[i]);
        min_corner = float4_select_min(positions[i], min_corner);
        max_corner = float4_select_max(positions[i], max_corner);
    }
    const Box box = {{min_corner[0], min_corner[1], min_corner[2]},
                     {max_corner[0], max_corner[1], max_corner[2]}};
    vector_store_floats(box_get_center(&box), meshlet->center);
    meshlet->radius = (float)box_get_radius(&box);
}

// The area vectors of four triangles from `first_triangle`. Lanes past `triangle_count` repeat the last
// triangle.
static inline Vector4 compute_area_vectors(const Float4 *positions, const uint32_t *triangles,
                                           int first_triangle, int triangle_count, float edge_scale) {
    Float4 edges[2][4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const uint32_t packed_triangle = triangles[MIN(first_triangle + i, triangle_count - 1)];
        const Float4 origin = positions[packed_triangle & CORNER_MASK];
        edges[0][i] = positions[packed_triangle >> CORNER_BITS & CORNER_MASK] - origin;
        edges[1][i] = positions[packed_triangle >> 2 * CORNER_BITS & CORNER_MASK] - origin;
    }
    return vector4_compute_cross(vector4_load_scaled(edges[0], edge_scale),
                                 vector4_load_scaled(edges[1], edge_scale));
}

static void fit_normal_cone(Meshlet *meshlet, const Vector4 *normals, Vector4 normal_sums) {
    const Vector axis = vector_normalize((Vector){
        float4_sum_lanes(normal_sums.x), float4_sum_lanes(normal_sums.y), float4_sum_lanes(normal_sums.z)});
    vector_store_floats(axis, meshlet->cone_axis);
    Float4 min_cosines = {1, 1, 1, 1};
    for (int i = 0; 4 * i < meshlet->triangle_count; i++)
        min_cosines =
            float4_select_min(normals[i].x * meshlet->cone_axis[0] + normals[i].y * meshlet->cone_axis[1] +
                                  normals[i].z * meshlet->cone_axis[2],
                              min_cosines);
    const float min_cosine = MIN(MIN(min_cosines[0], min_cosines[1]), MIN(min_cosines[2], min_cosines[3]));
    meshlet->cone_cutoff = min_cosine > 0 ? sqrtf(1 - min_cosine * min_cosine) + CONE_CUTOFF_MARGIN : 2;
}

double meshlet_fit_bounds(Meshlet *meshlet, const Mesh *mesh, const uint32_t *triangles) {
    Float4 positions[MESHLET_MAX_VERTICES];
    fit_bounding_sphere(meshlet, mesh, positions);
    const float edge_scale = compute_edge_scale(meshlet->radius);
    Vector4 normals[MESHLET_MAX_TRIANGLES / 4];
    for (int i = 0; i < meshlet->triangle_count; i += 4)
        normals[i / 4] = compute_area_vectors(positions, triangles + meshlet->first_triangle, i,
                                              meshlet->triangle_count, edge_scale);
    Vector4 normal_sums = {};
    Float4 doubled_area_sums = {};
    for (int i = 0; i < meshlet->triangle_count; i += 4) {
        const Float4 doubled_areas = vector4_compute_lengths(normals[i / 4]);
        const Vector4 normal = normals[i / 4] = vector4_divide_by_lengths(normals[i / 4], doubled_areas);
        const Float4 lane_weights = float4_select_lanes(
            (Int4){0, 1, 2, 3} + i < (int32_t)meshlet->triangle_count, (Float4){1, 1, 1, 1}, (Float4){});
        normal_sums =
            (Vector4){normal_sums.x + normal.x * lane_weights, normal_sums.y + normal.y * lane_weights,
                      normal_sums.z + normal.z * lane_weights};
        doubled_area_sums += doubled_areas * lane_weights;
    }
    fit_normal_cone(meshlet, normals, normal_sums);
    return float4_sum_lanes(doubled_area_sums) / (2.0 * edge_scale * edge_scale);
}

typedef struct RefitContext {
    const Mesh *mesh;
    MeshletList *meshlets;
    size_t range_size;
    double range_areas[REFIT_RANGE_COUNT];
} RefitContext;

static void refit_range(void *context, size_t begin, size_t end, int) {
    RefitContext *refit = context;
    double area = 0;
    for (size_t i = begin; i < end; i++)
        area += meshlet_fit_bounds(&refit->meshlets->items[i], refit->mesh, refit->meshlets->triangles);
    refit->range_areas[begin / refit->range_size] = area;
}

void mesh_refit_meshlets(Mesh *mesh, ThreadPool *pool) {
    for (size_t i = 0; i < mesh->submeshes.count; i++) {
        const Submesh *submesh = &mesh->submeshes.items[i];
        MeshletList *meshlets = submesh->meshlets;
        if (submesh->primitive == PRIMITIVE_POINTS)
            meshlets->point_spacing = estimate_point_spacing(mesh, meshlets, submesh->index_count);
        if (submesh->primitive != PRIMITIVE_TRIANGLES)
            continue;
        RefitContext refit = {mesh, meshlets, .range_size = MAX(meshlets->count / REFIT_RANGE_COUNT + 1, 8)};
        thread_pool_run(pool, meshlets->count, refit.range_size, refit_range, &refit);
        meshlets->area = 0;
        for (size_t k = 0; k < REFIT_RANGE_COUNT; k++)
            meshlets->area += refit.range_areas[k];
    }
}
