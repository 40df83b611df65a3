// Stratified sampling along a space-filling curve. The triangles are concatenated in meshlet order, on an
// axis where each root has one unit of length. Each triangle is bisected at its longest edge until a
// subtriangle has at most one root, which is uniformly distributed in the subtriangle.
#include "geometry/curve_roots.h"

#include "geometry/meshlets.h"

typedef struct SubtriangleCorner {
    Vector position;
    double weights[2]; // of the second and third vertex of the mesh triangle
} SubtriangleCorner;

typedef struct RootSampler {
    const Mesh *mesh;
    CurveRoots *roots;
    uint32_t root_capacity;
    double roots_per_area;
    double area, uv_areas[2]; // of the triangles visited so far
    CurveRoot root;           // `root.vertices` identifies the current triangle
    uint64_t random_state;
} RootSampler;

// A 64-bit linear congruential generator with Knuth's MMIX constants. Returns a number in [0, 1).
static double generate_random_fraction(RootSampler *sampler) {
    sampler->random_state = sampler->random_state * 6364136223846793005U + 1442695040888963407U;
    return (double)(sampler->random_state >> 40) * 0x1p-24;
}

static void add_root(RootSampler *sampler, const SubtriangleCorner *first_corner,
                     const SubtriangleCorner *second_corner, const SubtriangleCorner *third_corner) {
    const double first_sample = generate_random_fraction(sampler);
    const double second_sample = generate_random_fraction(sampler);
    const double min_sample = MIN(first_sample, second_sample);
    const double max_sample = MAX(first_sample, second_sample);
    CurveRoot root = sampler->root;
    for (int k = 0; k < 2; k++) {
        const double weight = min_sample * first_corner->weights[k] +
                              (max_sample - min_sample) * second_corner->weights[k] +
                              (1 - max_sample) * third_corner->weights[k];
        root.weights |= (uint32_t)(weight * ROOT_WEIGHT_SCALE) << 16 * k;
    }
    sampler->roots->items[sampler->roots->count++] = root;
}

static double compute_squared_distance(const SubtriangleCorner *edge_start,
                                       const SubtriangleCorner *edge_end) {
    const Vector offset = vector_subtract(edge_start->position, edge_end->position);
    return vector_dot(offset, offset);
}

// The triangle (`first_corner`, `second_corner`, `third_corner`) occupies [`axis_start`, `axis_end`) of the
// axis, on which root i has the coordinate i + 0.5.
static void sample_triangle(RootSampler *sampler, const SubtriangleCorner *first_corner,
                            const SubtriangleCorner *second_corner, const SubtriangleCorner *third_corner,
                            double axis_start, double axis_end) {
    if (sampler->roots->count == sampler->root_capacity || sampler->roots->count + 0.5 >= axis_end)
        return;
    if (axis_end - axis_start <= 1) {
        add_root(sampler, first_corner, second_corner, third_corner);
        return;
    }
    const SubtriangleCorner *corners[] = {first_corner, second_corner, third_corner, first_corner,
                                          second_corner};
    const double squared_lengths[] = {compute_squared_distance(first_corner, second_corner),
                                      compute_squared_distance(second_corner, third_corner),
                                      compute_squared_distance(third_corner, first_corner)};
    const int longest_edge_index = squared_lengths[0] >= MAX(squared_lengths[1], squared_lengths[2]) ? 0
                                   : squared_lengths[1] >= squared_lengths[2]                        ? 1
                                                                                                     : 2;
    const SubtriangleCorner *edge_start = corners[longest_edge_index];
    const SubtriangleCorner *edge_end = corners[longest_edge_index + 1];
    const SubtriangleCorner midpoint = {
        vector_scale(vector_add(edge_start->position, edge_end->position), 0.5),
        {(edge_start->weights[0] + edge_end->weights[0]) / 2,
         (edge_start->weights[1] + edge_end->weights[1]) / 2}};
    sample_triangle(sampler, edge_start, corners[longest_edge_index + 2], &midpoint, axis_start,
                    (axis_start + axis_end) / 2);
    sample_triangle(sampler, corners[longest_edge_index + 2], edge_end, &midpoint,
                    (axis_start + axis_end) / 2, axis_end);
}

static double compute_uv_area(const float *uvs, const uint32_t vertices[3]) {
    const float *first_uv = uvs + 2 * (size_t)vertices[0];
    const float *second_uv = uvs + 2 * (size_t)vertices[1];
    const float *third_uv = uvs + 2 * (size_t)vertices[2];
    const double area = fabs((double)(second_uv[0] - first_uv[0]) * (third_uv[1] - first_uv[1]) -
                             (double)(third_uv[0] - first_uv[0]) * (second_uv[1] - first_uv[1])) /
                        2;
    return isfinite(area) ? area : 0;
}

static void visit_triangle(RootSampler *sampler, const Meshlet *meshlet, uint32_t packed_triangle) {
    SubtriangleCorner corners[] = {{}, {.weights = {1, 0}}, {.weights = {0, 1}}};
    for (int k = 0; k < 3; k++) {
        const uint32_t vertex_index = meshlet->vertices[packed_triangle >> CORNER_BITS * k & CORNER_MASK];
        sampler->root.vertices[k] = vertex_index;
        corners[k].position = vector_load_floats(sampler->mesh->positions + 3 * (size_t)vertex_index);
    }
    const double axis_start = sampler->area * sampler->roots_per_area;
    sampler->area +=
        vector_compute_length(vector_cross(vector_subtract(corners[1].position, corners[0].position),
                                           vector_subtract(corners[2].position, corners[0].position))) /
        2;
    if (!sampler->roots)
        return;
    for (int uv_set_index = 0; uv_set_index < 2; uv_set_index++)
        if (sampler->mesh->uvs[uv_set_index])
            sampler->uv_areas[uv_set_index] +=
                compute_uv_area(sampler->mesh->uvs[uv_set_index], sampler->root.vertices);
    sample_triangle(sampler, &corners[0], &corners[1], &corners[2], axis_start,
                    sampler->area * sampler->roots_per_area);
}

static void visit_triangles(RootSampler *sampler, const MeshletList *meshlets) {
    for (const Meshlet *meshlet = meshlets->items; meshlet < meshlets->items + meshlets->count; meshlet++)
        for (uint32_t i = 0; i < meshlet->triangle_count; i++)
            visit_triangle(sampler, meshlet, meshlets->triangles[meshlet->first_triangle + i]);
}

double curve_roots_measure_area(const Mesh *mesh, const Submesh *submesh) {
    RootSampler sampler = {.mesh = mesh};
    visit_triangles(&sampler, submesh->meshlets);
    return sampler.area;
}

CurveRoots *curve_roots_sample(const Mesh *mesh, const Submesh *submesh, double area, uint32_t root_count,
                               Arena *arena) {
    CurveRoots *roots = arena_allocate(arena, 1, sizeof *roots + root_count * sizeof(CurveRoot));
    if (!roots || root_count == 0)
        return roots;
    RootSampler sampler = {mesh, roots, root_count, .roots_per_area = root_count / area};
    visit_triangles(&sampler, submesh->meshlets);
    roots->spacing = (float)sqrt(area / root_count);
    for (int uv_set_index = 0; uv_set_index < 2; uv_set_index++)
        roots->uv_spacing[uv_set_index] = (float)sqrt(sampler.uv_areas[uv_set_index] / root_count);
    return roots;
}
