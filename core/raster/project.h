// Vertex fetch, displacement and projection of one meshlet. A vertex yields identical bits in every meshlet
// and tile, which makes shared edges watertight.
#pragma once

#include "raster/clip.h"
#include "raster/context.h"
#include "raster/simd.h"

// The screen x of a vertex that needs clipping.
constexpr int32_t NEEDS_CLIPPING = INT32_MIN;

// One layer of one meshlet.
typedef struct ProjectedMeshlet {
    const DrawState *draw;
    const Meshlet *meshlet;
    const uint32_t *triangles;
    int triangle_count;
    int layer_index;
    int padded_vertex_count;
    uint32_t loaded_inputs; // stored in the vertex batch by displacement, with the attributes if nonzero
    bool needs_clipping;
    vec3 positions[MESHLET_MAX_VERTICES / LANES]; // in mesh space, displaced
    vec4 clip_positions[MESHLET_MAX_VERTICES / LANES];
    VertexTable screen_positions; // x and y as integer subpixels from the frame's center, depth, and 1 / w
    uint64_t retained_vertices;   // see cull_distance.h; if 0, the vertices are not projected
    uint32_t retained_triangles[MESHLET_MAX_TRIANGLES];
} ProjectedMeshlet;

// Sets every field of `projected_meshlet` except `screen_positions` and `needs_clipping`. `batch` is scratch
// memory for the plugin's `displace` stage.
#define project_to_clip_space TINCT_ISA_NAME(project_to_clip_space)
void project_to_clip_space(ProjectedMeshlet *projected_meshlet, TinctBatch *batch, const RasterPass *pass,
                           const DrawState *draw, const Meshlet *meshlet, int layer_index);

// Sets `screen_positions` and `needs_clipping`, after project_to_clip_space.
#define project_to_screen TINCT_ISA_NAME(project_to_screen)
void project_to_screen(ProjectedMeshlet *projected_meshlet);

// The perspective divide: returns x, y and z divided by w, and 1 / w.
TINCT_INLINE vec4 divide_by_w(vec4 clip_position) {
    const vfloat inverse_w = 1.0F / clip_position.w;
    return (vec4){clip_position.x * inverse_w, clip_position.y * inverse_w, clip_position.z * inverse_w,
                  inverse_w};
}

// Returns the vertices that need no clipping. `screen_position` is divide_by_w(`clip_position`).
TINCT_INLINE LaneMask is_vertex_unclipped(vec4 clip_position, vec4 screen_position) {
    // One pixel inside the guard band, so that the clipper preserves every vertex that passes this test.
    const vfloat max_coordinate = splat((float)(GUARD_BAND - SUBPIXELS));
    return compare_greater(clip_position.w, vmax(clip_position.z, 0.0F)) &
           compare_greater(max_coordinate, vabs(screen_position.x)) &
           compare_greater(max_coordinate, vabs(screen_position.y));
}

// Rounds `coordinate` to nearest, ties to even: adding `bias` leaves the integer in the low mantissa bits.
TINCT_INLINE vint snap_to_subpixels(vfloat coordinate) {
    const vfloat bias = splat(0x1.8p23F);
    return (vint)((vuint)(coordinate + bias) - (vuint)bias);
}

// Fills the rows of `batch` that `inputs` selects, except the position, in mesh space.
#define project_load_vertex_inputs TINCT_ISA_NAME(project_load_vertex_inputs)
void project_load_vertex_inputs(const ProjectedMeshlet *projected_meshlet, TinctBatch *batch,
                                uint32_t inputs);

// Fills the attribute rows of `batch` from `attributes`, the output of `plugin->prepare`.
#define project_load_attributes TINCT_ISA_NAME(project_load_attributes)
void project_load_attributes(const ProjectedMeshlet *projected_meshlet, TinctBatch *batch,
                             const TinctPlugin *plugin, const float *attributes);

#define project_get_clip_triangle TINCT_ISA_NAME(project_get_clip_triangle)
void project_get_clip_triangle(const ProjectedMeshlet *projected_meshlet, uint32_t triangle,
                               ClipVertex corners[3]);

TINCT_INLINE void gather_triangle_corners(const VertexTable *table, const uint32_t *triangles,
                                          vec4 corners[3]) {
    corners[0] = gather_table_corner(table, triangles, 0);
    corners[1] = gather_table_corner(table, triangles, 1);
    corners[2] = gather_table_corner(table, triangles, 2);
}

// `corners` are screen positions. Returns the lanes whose triangles need clipping.
TINCT_INLINE unsigned find_clipped_lanes(const ProjectedMeshlet *projected_meshlet, const vec4 corners[3]) {
    if (!projected_meshlet->needs_clipping)
        return 0;
    const vint min_x = min_int(min_int((vint)corners[0].x, (vint)corners[1].x), (vint)corners[2].x);
    return get_mask_bits(compare_equal(min_x, splat_int(NEEDS_CLIPPING)));
}

// `stream` has three floats per vertex. The vertices of a meshlet are mostly adjacent in memory, so every
// fourth vertex accesses nearly all of their cache lines.
TINCT_INLINE void prefetch_vertices(const Meshlet *meshlet, const float *stream) {
    // The vertex list is padded, and a constant trip count does not mispredict.
    UNROLLED
    for (int i = 0; i < MESHLET_MAX_VERTICES; i += 4)
        prefetch_bytes(stream + 3 * (size_t)meshlet->vertices[i], 1);
}

// A sum of two products, which may overflow 32 bits. `wrapped_sum` is exact where `estimated_sum` is below
// 2^30 in magnitude.
typedef struct WideSum {
    vint wrapped_sum;
    vfloat estimated_sum;
} WideSum;

TINCT_INLINE WideSum add_products(vint first_factor, vint first_multiplier, vint second_factor,
                                  vint second_multiplier) {
    return (WideSum){(vint)((vuint)first_factor * (vuint)first_multiplier +
                            (vuint)second_factor * (vuint)second_multiplier),
                     vmad(to_float(first_factor), to_float(first_multiplier),
                          to_float(second_factor) * to_float(second_multiplier))};
}

// As compute_doubled_area, but modulo 2^32, which is exact for a triangle that spans less than 128 pixels.
TINCT_INLINE vint compute_small_doubled_area(const vec4 corners[3]) {
    const vuint x = (vuint)corners[0].x;
    const vuint y = (vuint)corners[0].y;
    return (vint)(((vuint)corners[1].x - x) * ((vuint)corners[2].y - y) -
                  ((vuint)corners[2].x - x) * ((vuint)corners[1].y - y));
}

// Returns twice the signed area of the screen positions `corners`. The sign is exact, and negative for
// counterclockwise winding.
TINCT_INLINE vfloat compute_doubled_area(const vec4 corners[3]) {
    const vuint x = (vuint)corners[0].x;
    const vuint y = (vuint)corners[0].y;
    const WideSum area = add_products((vint)((vuint)corners[1].x - x), (vint)((vuint)corners[2].y - y),
                                      (vint)((vuint)corners[2].x - x), (vint)(y - (vuint)corners[1].y));
    return select_lanes(compare_greater(vabs(area.estimated_sum), splat(0x1p30F)), area.estimated_sum,
                        to_float(area.wrapped_sum));
}
