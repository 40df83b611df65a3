// Splats triangles into the probe grid as oriented area.
#include "render/lighting/occlusion_kernels.h"

#include "geometry/meshlets.h"

#include <string.h>
#include <tinct/lanes/maths.h>

typedef int32_t Int4 __attribute__((vector_size(16)));

// The distance between surface samples, in grid units.
constexpr float SAMPLE_SPACING = 0.7F;
// Surfaces are splatted below their position, so that the probes just inside a wall do not brighten a crease.
constexpr float SURFACE_INSET = 0.4F;
// Consecutive small triangles within this distance of the first triangle are splatted as one sample.
constexpr float CLUSTER_RADIUS = 0.5F;
constexpr int MAX_SUBDIVISION_DEPTH = 8;
// The sign of the dot product with this direction selects the half of ProbeAreas.
constexpr float HALF_SPACE_AXIS[3] = {0.53F, 0.67F, 0.41F};

typedef struct SplatContext {
    GridSlab slab;
    Float4 max_corner;
    Float4 slab_min, slab_max; // no point outside these bounds contributes to the slab
    float signed_opacity;      // the opacity, negated if the winding is reversed
} SplatContext;

TINCT_INLINE float compute_dot_product(Float4 left, Float4 right) {
    const Float4 product = left * right;
    return product[0] + product[1] + product[2];
}

TINCT_INLINE Float4 compute_cross_product(Float4 left, Float4 right) {
    const Float4 cross_zxy = left * __builtin_shufflevector(right, right, 1, 2, 0, 3) -
                             __builtin_shufflevector(left, left, 1, 2, 0, 3) * right;
    return __builtin_shufflevector(cross_zxy, cross_zxy, 1, 2, 0, 3);
}

TINCT_INLINE bool is_any_axis_set(Int4 mask) {
    return (mask[0] | mask[1] | mask[2]) != 0;
}

// Distributes `area` over the eight probes around `point`.
TINCT_INLINE void splat_sample(const SplatContext *context, Float4 point, Float4 area, int half_index) {
    const GridSlab slab = context->slab;
    if (is_any_axis_set(~((point >= 0) & (point < context->max_corner))))
        return;
    const Int4 cell = __builtin_convertvector(point, Int4);
    const Float4 fractions = point - __builtin_convertvector(cell, Float4);
    const Float4 row_weights = (Float4){1 - fractions[1], fractions[1], 1 - fractions[1], fractions[1]} *
                               (Float4){1 - fractions[2], 1 - fractions[2], fractions[2], fractions[2]};
    const Float4 right_area = area * fractions[0];
    const Float4 left_area = area - right_area;
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        const int y = cell[1] + row % 2;
        const int z = cell[2] + row / 2;
        if ((unsigned)((slab.axis == 1 ? y : z) - slab.begin) >= (unsigned)(slab.end - slab.begin))
            continue;
        const int probe_index = (z * slab.grid.size[1] + y) * slab.grid.size[0] + cell[0];
        ProbeAreas *probes = slab.grid.areas + probe_index;
        probes[0].halves[half_index] += left_area * row_weights[row];
        probes[1].halves[half_index] += right_area * row_weights[row];
        slab.grid.occupancy[probe_index] = slab.grid.occupancy[probe_index + 1] = true;
    }
}

// ---- Large triangles ----

TINCT_INLINE int count_steps(const SplatContext *context, float length) {
    return (int)MIN(length * (1 / SAMPLE_SPACING), (float)context->slab.grid.max_step_count) + 1;
}

// Samples strips that are parallel to the edge from `vertex_b` to `vertex_c`, which is the shortest.
TINCT_INLINE void splat_strips(const SplatContext *context, Float4 vertex_a, Float4 vertex_b, Float4 vertex_c,
                               float max_length) {
    const Float4 normal = compute_cross_product(vertex_b - vertex_a, vertex_c - vertex_a);
    const float parallelogram_area = sqrtf(compute_dot_product(normal, normal));
    if (!(parallelogram_area > 0))
        return;
    const Float4 area = normal * (0.5F * context->signed_opacity);
    const int half_index =
        compute_dot_product(area, (Float4){HALF_SPACE_AXIS[0], HALF_SPACE_AXIS[1], HALF_SPACE_AXIS[2]}) > 0;
    const Float4 apex =
        vertex_a - normal * (copysignf(SURFACE_INSET, context->signed_opacity) / parallelogram_area);
    const int strip_count = count_steps(context, max_length);
    if (strip_count == 1) {
        splat_sample(context, apex + (vertex_b - vertex_a + vertex_c - vertex_a) * (1.0F / 3), area,
                     half_index);
        return;
    }
    for (int strip_index = 0; strip_index < strip_count; strip_index++) {
        const float strip_fraction = ((float)strip_index + 0.5F) / (float)strip_count;
        const int sample_count = count_steps(context, strip_fraction * parallelogram_area / max_length);
        const Float4 sample_step = (vertex_c - vertex_b) * (strip_fraction / (float)sample_count);
        const Float4 first_point = apex + (vertex_b - vertex_a) * strip_fraction + sample_step * 0.5F;
        const Float4 sample_area = area * (2 * strip_fraction / (float)(strip_count * sample_count));
        for (int i = 0; i < sample_count; i++)
            splat_sample(context, first_point + sample_step * (float)i, sample_area, half_index);
    }
}

// A triangle that is much larger than the grid is subdivided, at most `max_depth` times, so that the parts
// outside the grid are skipped.
static void splat_triangle(const SplatContext *context, Float4 vertex_a, Float4 vertex_b, Float4 vertex_c,
                           int max_depth) {
    const Float4 slab_min = context->slab_min;
    const Float4 slab_max = context->slab_max;
    if (is_any_axis_set(((vertex_a < slab_min) & (vertex_b < slab_min) & (vertex_c < slab_min)) |
                        ((vertex_a > slab_max) & (vertex_b > slab_max) & (vertex_c > slab_max))))
        return;
    const float ab_squared = compute_dot_product(vertex_b - vertex_a, vertex_b - vertex_a);
    const float bc_squared = compute_dot_product(vertex_c - vertex_b, vertex_c - vertex_b);
    const float ca_squared = compute_dot_product(vertex_a - vertex_c, vertex_a - vertex_c);
    const float max_length_squared = MAX(ab_squared, MAX(bc_squared, ca_squared));
    if (max_length_squared <= 4 * compute_dot_product(context->max_corner, context->max_corner)) {
        const Float4 corners[] = {vertex_a, vertex_b, vertex_c, vertex_a, vertex_b};
        const Float4 *apex = corners + (bc_squared <= MIN(ab_squared, ca_squared) ? 0
                                        : ca_squared <= ab_squared                ? 1
                                                                                  : 2);
        splat_strips(context, apex[0], apex[1], apex[2], sqrtf(max_length_squared));
    } else if (max_depth > 0) {
        const Float4 midpoints[] = {(vertex_a + vertex_b) * 0.5F, (vertex_b + vertex_c) * 0.5F,
                                    (vertex_c + vertex_a) * 0.5F};
        splat_triangle(context, vertex_a, midpoints[0], midpoints[2], max_depth - 1);
        splat_triangle(context, midpoints[0], vertex_b, midpoints[1], max_depth - 1);
        splat_triangle(context, midpoints[2], midpoints[1], vertex_c, max_depth - 1);
        splat_triangle(context, midpoints[0], midpoints[1], midpoints[2], max_depth - 1);
    }
}

// ---- Small triangles ----

// A sample for each lane. The w of `points` is the magnitude of the area, and 0 in unused lanes.
typedef struct SampleVector {
    vec4 points;
    vec3 areas;
} SampleVector;

TINCT_INLINE Float4 get_lane_record(vec4 records, int lane) {
    return (Float4){records.x[lane], records.y[lane], records.z[lane], records.w[lane]};
}

TINCT_INLINE Float4 sum_lanes(vec4 records) {
    const vec4 columns = tinct_transpose(records.x, records.y, records.z, records.w);
    const vfloat partial_sums = (columns.x + columns.y) + (columns.z + columns.w);
    Float4 quads[TINCT_LANES / 4];
    memcpy(quads, &partial_sums, sizeof quads);
    for (int i = 1; i < TINCT_LANES / 4; i++)
        quads[0] += quads[i];
    return quads[0];
}

TINCT_INLINE void splat_sample_vector(const SplatContext *context, const SampleVector *samples) {
    const vec4 points = samples->points;
    const unsigned active_lanes = lane_bits(points.w > 0.0F);
    const unsigned half_bits = lane_bits(dot3(samples->areas, splat3(HALF_SPACE_AXIS)) > 0.0F) & active_lanes;
    const vec3 offsets = sub3(xyz(points), make3(points.x[0], points.y[0], points.z[0]));
    const unsigned far_lanes =
        lane_bits(dot3(offsets, offsets) > CLUSTER_RADIUS * CLUSTER_RADIUS) & active_lanes;
    if (active_lanes & 1 && !far_lanes && (half_bits == 0 || half_bits == active_lanes)) {
        const Float4 moment = sum_lanes(make4(scale3(xyz(points), points.w), points.w));
        splat_sample(context, moment / moment[3], sum_lanes(make4(samples->areas, 0.0F)), half_bits & 1);
        return;
    }
    for (unsigned remaining_lanes = active_lanes; remaining_lanes; remaining_lanes &= remaining_lanes - 1) {
        const int lane = __builtin_ctz(remaining_lanes);
        splat_sample(context, get_lane_record(points, lane),
                     get_lane_record(make4(samples->areas, 0.0F), lane), half_bits >> lane & 1);
    }
}

// `triangles` are packed as in a Meshlet, and index `vertices`.
TINCT_INLINE void splat_triangle_vector(const SplatContext *context, const Float4 *vertices, vint triangles,
                                        vint is_valid) {
    vec3 corners[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++)
        corners[k] = xyz(gather4(vertices, triangles >> k * CORNER_BITS & CORNER_MASK, sizeof *vertices));
    const vec3 edge_ab = sub3(corners[1], corners[0]);
    const vec3 edge_ac = sub3(corners[2], corners[0]);
    const vec3 edge_bc = sub3(edge_ac, edge_ab);
    const vint is_small = vmax(vmax(dot3(edge_ab, edge_ab), dot3(edge_ac, edge_ac)), dot3(edge_bc, edge_bc)) <
                          SAMPLE_SPACING * SAMPLE_SPACING;
    const vec3 areas = scale3(cross3(edge_ab, edge_ac), 0.5F * context->signed_opacity);
    const vfloat magnitudes = length3(areas);
    const vint is_sample = is_valid & is_small & (magnitudes > 1e-15F);
    const vec3 points =
        mad3(areas, -SURFACE_INSET / magnitudes, mad3(add3(edge_ab, edge_ac), 1.0F / 3, corners[0]));
    const SampleVector samples = {select4(is_sample, make4(points, magnitudes), (vec4){}),
                                  select3(is_sample, areas, (vec3){})};
    splat_sample_vector(context, &samples);
    for (unsigned remaining_lanes = lane_bits(is_valid & ~is_small); remaining_lanes;
         remaining_lanes &= remaining_lanes - 1) {
        const int triangle = triangles[__builtin_ctz(remaining_lanes)];
        splat_triangle(context, vertices[triangle & CORNER_MASK],
                       vertices[triangle >> CORNER_BITS & CORNER_MASK],
                       vertices[triangle >> 2 * CORNER_BITS & CORNER_MASK], MAX_SUBDIVISION_DEPTH);
    }
}

// ---- Meshlets ----

TINCT_INLINE Float4 transform_position(const Float4 columns[4], const float *position) {
    return columns[0] * position[0] + columns[1] * position[1] + (columns[2] * position[2] + columns[3]);
}

static void splat_meshlet(const SplatContext *context, const DrawItem *item, const Meshlet *meshlet,
                          const Float4 columns[4]) {
    Float4 vertices[MESHLET_MAX_VERTICES];
    for (int i = 0; i < meshlet->vertex_count; i++)
        vertices[i] =
            transform_position(columns, item->streams->positions + 3 * (size_t)meshlet->vertices[i]);
    const uint32_t *triangles = item->submesh->meshlets->triangles + meshlet->first_triangle;
    for (int i = 0; i < meshlet->triangle_count; i += TINCT_LANES) {
        const vint is_valid = lane_index() + i < (int)meshlet->triangle_count;
        vint packed_triangles;
        memcpy(&packed_triangles, triangles + i, sizeof packed_triangles);
        splat_triangle_vector(context, vertices, packed_triangles & is_valid, is_valid);
    }
}

static SplatContext make_splat_context(const GridSlab *slab, float signed_opacity) {
    const int *grid_size = slab->grid.size;
    SplatContext context = {*slab,
                            (Float4){(float)grid_size[0], (float)grid_size[1], (float)grid_size[2]} - 1,
                            .signed_opacity = signed_opacity};
    // The margin covers the trilinear footprint, the inset and a cluster.
    constexpr float margin = 1.01F + SURFACE_INSET + 2 * CLUSTER_RADIUS;
    context.slab_max = context.max_corner;
    context.slab_min[slab->axis] = MAX((float)slab->begin - margin, 0);
    context.slab_max[slab->axis] = MIN((float)slab->end + margin, context.max_corner[slab->axis]);
    return context;
}

void TINCT_ISA_NAME(splat_occluder)(const GridSlab *slab, const DrawItem *item, const Affine *grid_from_mesh,
                                    float opacity) {
    const SplatContext context =
        make_splat_context(slab, affine_compute_determinant(grid_from_mesh) < 0 ? -opacity : opacity);
    Float4 columns[4] = {};
    Float4 radius_scales = {};
    for (int k = 0; k < 12; k++)
        columns[k % 4][k / 4] = (float)grid_from_mesh->m[k / 4][k % 4];
    for (int axis = 0; axis < 3; axis++)
        radius_scales[axis] = (float)vector_compute_length(affine_get_row(grid_from_mesh, axis));
    const MeshletList *meshlets = item->submesh->meshlets;
    for (const Meshlet *meshlet = meshlets->items; meshlet < meshlets->items + meshlets->count; meshlet++) {
        const Float4 center = transform_position(columns, meshlet->center);
        const Float4 radii = radius_scales * meshlet->radius;
        if (item->is_deformed ||
            !is_any_axis_set((center + radii < context.slab_min) | (center - radii > context.slab_max)))
            splat_meshlet(&context, item, meshlet, columns);
    }
}
