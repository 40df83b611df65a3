#include "raster/rasterize.h"

#include "raster/spans.h"
#include "raster/traversal.h"
#include "raster/triangle_batch.h"

#include <string.h>

// In a bounding box of at least MIN_QUEUE_BYPASS_BLOCKS, blocks are mostly full or empty, in long runs.
constexpr int MIN_QUEUE_BYPASS_BLOCKS = BLOCKS_PER_TILE / 2;

// Returns the subset of `lanes` that wrote a sample.
TINCT_INLINE unsigned rasterize_triangles(TileState *tile, TraversalVariant variant,
                                          const TriangleSetup *setup, unsigned lanes,
                                          const uint32_t record_ids[LANES]) {
    const vint block_counts = (vint)((vuint)setup->column_count.vector * (vuint)setup->row_count.vector);
    const unsigned bypass_lanes =
        variant.is_translucent ? lanes & lane_bits(block_counts >= MIN_QUEUE_BYPASS_BLOCKS) : 0;
    const unsigned visible_lanes =
        traverse_large_triangles(tile, variant, setup, lanes & ~bypass_lanes, record_ids);
    if (!bypass_lanes)
        return visible_lanes;
    const unsigned covering_lanes =
        covering_triangles_add(tile, setup, bypass_lanes, record_ids, variant.tests_ties);
    variant.bypasses_queue = true;
    return visible_lanes | covering_lanes |
           traverse_large_triangles(tile, variant, setup, bypass_lanes & ~covering_lanes, record_ids);
}

// A separate function, so that its calls do not affect the register allocation of the other variants.
[[gnu::noinline]] static unsigned rasterize_with_tie_test(TileState *tile, TraversalVariant variant,
                                                          const TriangleSetup *setup, unsigned lanes,
                                                          const uint32_t record_ids[LANES]) {
    constexpr TraversalVariant variants[] = {
        {.sample_count = 1, .tests_ties = true},
        {.sample_count = MAX_SAMPLES, .tests_ties = true},
        {.sample_count = 1, .is_translucent = true, .tests_ties = true},
        {.sample_count = MAX_SAMPLES, .is_translucent = true, .tests_ties = true}};
    if (variant.is_translucent)
        return variant.sample_count == 1 ? rasterize_triangles(tile, variants[2], setup, lanes, record_ids)
                                         : rasterize_triangles(tile, variants[3], setup, lanes, record_ids);
    return variant.sample_count == 1 ? rasterize_triangles(tile, variants[0], setup, lanes, record_ids)
                                     : rasterize_triangles(tile, variants[1], setup, lanes, record_ids);
}

// Loads the fan triangulation of `polygon` from triangle `first_triangle` on. Unused lanes are degenerate.
static void load_triangle_fan(const ScreenVertex *polygon, int vertex_count, int first_triangle,
                              vec4 corners[3]) {
    for (int corner = 0; corner < 3; corner++) {
        IntLanes x = {};
        IntLanes y = {};
        FloatLanes depth = {};
        for (int lane = 0; lane < LANES && first_triangle + lane + 2 < vertex_count; lane++) {
            const ScreenVertex *vertex = &polygon[corner == 0 ? 0 : first_triangle + lane + corner];
            x.lanes[lane] = vertex->x;
            y.lanes[lane] = vertex->y;
            depth.lanes[lane] = vertex->depth;
        }
        corners[corner] = (vec4){(vfloat)x.vector, (vfloat)y.vector, depth.vector, vzero()};
    }
}

// Replaces the depth planes in `setup` with the plane of the unclipped `triangle`, in double precision.
// The polygon's vertices can be so distant, or so near the camera, that their planes are inaccurate in the
// tile.
static void set_up_exact_depth_plane(const RasterState *state, const ClipVertex triangle[3],
                                     TriangleSetup *setup) {
    Vector barycentric_planes[3];
    clip_compute_barycentric_planes(triangle, (double)state->origin_x / SUBPIXELS,
                                    (double)state->origin_y / SUBPIXELS, barycentric_planes);
    Vector plane = {};
    for (int k = 0; k < 3; k++)
        plane = vector_add(plane, vector_scale(barycentric_planes[k], triangle[k].z));
    // An edge-on triangle, across which depth changes by its whole range within a pixel, has no stable plane.
    if (!(fabs(plane.x) + fabs(plane.y) < 1))
        return;
    const SamplePosition first_sample = get_sample_position(0, state->is_multisampled);
    DepthPlanes planes = {splat((float)plane.x), splat((float)plane.y), vzero()};
    for (int lane = 0; lane < LANES; lane++) {
        const int x = setup->first_block.lanes[lane] % BLOCKS_PER_ROW * BLOCK_WIDTH;
        const int y = setup->first_block.lanes[lane] / BLOCKS_PER_ROW * BLOCK_HEIGHT;
        planes.start[lane] =
            (float)vector_dot(plane, (Vector){x + first_sample.x / 8.0, y + first_sample.y / 8.0, 1});
    }
    set_depth_planes(state, apply_backdrop_depth(state, planes), setup);
}

// Trivial rejection of `triangle` in clip space, against the tile with a margin of one pixel.
static bool is_triangle_outside_tile(const RasterState *state, const ClipVertex triangle[3]) {
    const float left = (float)(state->origin_x - SUBPIXELS);
    const float top = (float)(state->origin_y - SUBPIXELS);
    constexpr float extent = (TILE_SIZE + 2) * SUBPIXELS;
    unsigned common_outcode = ~0U;
    for (int corner = 0; corner < 3; corner++) {
        const ClipVertex vertex = triangle[corner];
        common_outcode &=
            (vertex.x < left * vertex.w ? 1U : 0) | (vertex.x > (left + extent) * vertex.w ? 2U : 0) |
            (vertex.y < top * vertex.w ? 4U : 0) | (vertex.y > (top + extent) * vertex.w ? 8U : 0);
    }
    return common_outcode != 0;
}

// Returns the subset of `lanes` that wrote a sample.
TINCT_INLINE unsigned rasterize_lanes(TileState *tile, TraversalVariant variant, const TriangleSetup *setup,
                                      unsigned lanes, const uint32_t record_ids[LANES], bool tests_ties) {
    return tests_ties ? rasterize_with_tie_test(tile, variant, setup, lanes, record_ids)
                      : rasterize_triangles(tile, variant, setup, lanes, record_ids);
}

// All triangles of the clipped polygon share one record, which is computed from the unclipped triangle.
TINCT_INLINE void rasterize_clipped_triangle(TileState *tile, TraversalVariant variant,
                                             const RasterState *state, uint8_t triangle_index) {
    const uint32_t triangle = tile->projected_meshlet.triangles[triangle_index];
    ClipVertex unclipped_vertices[3];
    ScreenVertex polygon[MAX_CLIPPED_VERTICES];
    project_get_clip_triangle(&tile->projected_meshlet, triangle, unclipped_vertices);
    const int vertex_count =
        is_triangle_outside_tile(state, unclipped_vertices) ? 0 : clip_triangle(unclipped_vertices, polygon);
    VisibleTriangles *visible_triangles = nullptr;
    const uint32_t record_id = get_next_record_id(tile);
    const size_t record_index = tile->records.count;
    const size_t tie_batch_index = tile->ties.batches.count;
    uint8_t triangle_indices[LANES];
    memset(triangle_indices, triangle_index, sizeof triangle_indices);
    for (int first_triangle = 0; first_triangle + 2 < vertex_count; first_triangle += LANES) {
        vec4 corners[3];
        TriangleSetup setup;
        load_triangle_fan(polygon, vertex_count, first_triangle, corners);
        const unsigned lanes = set_up_triangles(state, corners, &setup);
        if (!lanes)
            continue;
        set_up_exact_depth_plane(state, unclipped_vertices, &setup);
        // The polygon has one record, and one batch that contains its first triangle.
        tile->records.count = record_index;
        tile->ties.batches.count = tie_batch_index;
        const bool tests_ties =
            append_tie_batch(tile, state, corners, compute_doubled_area(corners), get_depth_planes(&setup),
                             triangle_indices, lanes & -lanes, &setup.tie_tolerance.vector);
        tile->records.count += state->record_size;
        const TinctIndices record_ids = {.vector = splat_int((int32_t)record_id)};
        const unsigned visible_lanes =
            rasterize_lanes(tile, variant, &setup, lanes, record_ids.lanes, tests_ties);
        if (visible_lanes)
            visible_triangles =
                find_back_facing_lanes(tile->projected_meshlet.draw, setup.clockwise_lanes) & visible_lanes
                    ? &tile->back_faces
                    : &tile->front_faces;
    }
    if (!visible_triangles)
        return;
    visible_triangles->triangles[visible_triangles->count] = triangle;
    visible_triangles->record_ids[visible_triangles->count++] = record_id;
}

// Rasterizes the LANES elements of `triangles` from `first_index` on.
TINCT_INLINE void rasterize_large_batch(TileState *tile, TraversalVariant variant, const RasterState *state,
                                        const TriangleList *triangles, int first_index) {
    vec4 corners[3];
    gather_triangle_corners(&tile->projected_meshlet.screen_positions, triangles->triangles + first_index,
                            corners);
    TriangleSetup setup;
    const unsigned lanes =
        set_up_triangles(state, corners, &setup) & make_prefix_bits(triangles->count - first_index);
    if (!lanes)
        return;
    const bool tests_ties =
        append_tie_batch(tile, state, corners, compute_doubled_area(corners), get_depth_planes(&setup),
                         triangles->indices + first_index, lanes, &setup.tie_tolerance.vector);
    uint32_t record_ids[LANES];
    enumerate_lanes(record_ids, lanes, get_next_record_id(tile),
                    state->record_size * (uint32_t)sizeof(TinctQuad));
    tile->records.count += (size_t)count_lanes(lanes) * state->record_size;
    append_visible_triangles(tile, rasterize_lanes(tile, variant, &setup, lanes, record_ids, tests_ties),
                             setup.clockwise_lanes, triangles->triangles + first_index, record_ids);
}

TINCT_INLINE void traverse_partition_variant(TileState *tile, TraversalVariant variant, RasterState state,
                                             const TrianglePartition *partition) {
    state.sample_count = variant.sample_count;
    for (int i = 0; i < partition->large_triangles.count; i += LANES)
        rasterize_large_batch(tile, variant, &state, &partition->large_triangles, i);
    for (int i = 0; i < partition->clipped_triangles.count; i++)
        rasterize_clipped_triangle(tile, variant, &state, partition->clipped_triangles.indices[i]);
}

// Rasterizes the large and the clipped triangles of `partition`.
[[gnu::noinline]] static void traverse_partition(TileState *tile, const RasterState *state,
                                                 const TrianglePartition *partition) {
    if (!state->is_translucent && state->sample_count == 1)
        traverse_partition_variant(tile, (TraversalVariant){.sample_count = 1}, *state, partition);
    else if (!state->is_translucent)
        traverse_partition_variant(tile, (TraversalVariant){.sample_count = MAX_SAMPLES}, *state, partition);
    else if (state->sample_count == 1)
        traverse_partition_variant(tile, (TraversalVariant){1, .is_translucent = true}, *state, partition);
    else
        traverse_partition_variant(tile, (TraversalVariant){MAX_SAMPLES, .is_translucent = true}, *state,
                                   partition);
}

static RasterState make_raster_state(const TileState *tile, TinctBlend blend, uint32_t record_size) {
    const DrawState *draw = tile->projected_meshlet.draw;
    const TinctCull cull =
        get_layer_cull(tile->context->pass, draw->item, tile->projected_meshlet.layer_index);
    const TinctCull clockwise_cull = draw->is_mirrored ? TINCT_CULL_FRONT : TINCT_CULL_BACK;
    const bool is_translucent = blend != TINCT_BLEND_OPAQUE;
    const int sample_count = is_translucent ? tile->a_buffer.sample_count : tile->context->sample_count;
    return (RasterState){
        .origin_x = get_tile_origin_x(tile),
        .origin_y = get_tile_origin_y(tile),
        .max_x = tile->width - 1,
        .max_y = tile->height - 1,
        .clockwise_enable_mask = cull == clockwise_cull ? 0 : ALL_LANES,
        .counterclockwise_enable_mask = cull == clockwise_cull || cull == TINCT_CULL_NONE ? ALL_LANES : 0,
        .sample_count = sample_count,
        .is_multisampled = sample_count > 1 && blend != TINCT_BLEND_SOFT,
        .is_translucent = is_translucent,
        .is_backdrop = draw->item->is_backdrop,
        .record_size = record_size,
    };
}

void rasterize_meshlet(TileState *tile, TinctBlend blend, uint32_t record_size) {
    tile->front_faces.count = 0;
    tile->back_faces.count = 0;
    tile->traversed_block_count = 0;
    const RasterState state = make_raster_state(tile, blend, record_size);
    TrianglePartition partition;
    triangle_cull_partition(&tile->projected_meshlet, &state, &partition);
    if (partition.small_triangles.count > 0)
        spans_rasterize_triangles(tile, &state, &partition.small_triangles);
    if (partition.large_triangles.count + partition.clipped_triangles.count > 0)
        traverse_partition(tile, &state, &partition);
    if (state.is_translucent)
        a_buffer_flush_queue(&tile->a_buffer);
}
