#include "raster/covering_triangles.h"

#include "raster/tile_state.h"

#include <string.h>

// Exceeds the relative rounding error of a depth plane within a tile.
constexpr float DEPTH_ROUNDING_MARGIN = 1e-5F;

static float find_max_element(TinctQuad quad) {
    return MAX(MAX(quad[0], quad[1]), MAX(quad[2], quad[3]));
}

static float find_max_lane(vfloat vector) {
    return reduce_max4((vec4){vector, vector, vector, vector})[0];
}

// Includes the rows that complete the last strip, because those rows are shaded too.
static int get_band_height(const TileState *tile) {
    return get_tile_block_count(tile) / BLOCKS_PER_ROW * BLOCK_HEIGHT;
}

// ---- Rasterization ----

// Returns the lanes of `setup` whose edge functions are non-negative at all samples of the band.
static unsigned find_covering_lanes(const TileState *tile, const TriangleSetup *setup) {
    const vint zero_vector = splat_int(0);
    vint sign_bits = setup->first_block.vector != 0;
    for (const EdgeSetup *edge = setup->edges; edge < setup->edges + 3; edge++) {
        vint min_sample_offset = zero_vector;
        for (int sample = 1; sample < tile->a_buffer.sample_count; sample++)
            min_sample_offset = min_int(min_sample_offset, edge->start[sample].vector);
        sign_bits |=
            (vint)((vuint)edge->start[0].vector + (vuint)min_sample_offset +
                   (vuint)min_int(edge->step_x.vector, zero_vector) * (TILE_SIZE - 1) +
                   (vuint)min_int(edge->step_y.vector, zero_vector) * (unsigned)(get_band_height(tile) - 1));
    }
    return ~lane_bits(sign_bits);
}

static CoveringTriangle make_covering_triangle(const TileState *tile, const TriangleSetup *setup, int lane,
                                               uint32_t record_id) {
    const float first_sample_depth = setup->depth_start[0].lanes[lane];
    CoveringTriangle triangle = {.depth_step_x = setup->depth_step_x.lanes[lane],
                                 .depth_step_y = setup->depth_step_y.lanes[lane],
                                 .sample_depths = {first_sample_depth},
                                 .record_id = record_id};
    for (int sample = 1; sample < tile->a_buffer.sample_count; sample++)
        triangle.sample_depths[sample] = first_sample_depth + setup->depth_start[sample].lanes[lane];
    // A margin of one pixel includes every sample, wherever sample 0 is within its pixel.
    const float band_height = (float)get_band_height(tile);
    triangle.corner_depths = first_sample_depth +
                             (TinctQuad){-1, TILE_SIZE, -1, TILE_SIZE} * triangle.depth_step_x +
                             (TinctQuad){-1, -1, band_height, band_height} * triangle.depth_step_y;
    return triangle;
}

static float get_nearest_opaque_depth(TileState *tile) {
    if (tile->covering_triangles.nearest_opaque_depth < 0) {
        const int slot_count = get_tile_block_count(tile) * tile->context->sample_count;
        vfloat nearest_depth = vzero();
        for (int slot = 0; slot < slot_count; slot += 2)
            nearest_depth = vmax(nearest_depth, vmax(tile->depth[slot], tile->depth[slot + 1]));
        tile->covering_triangles.nearest_opaque_depth = find_max_lane(nearest_depth);
    }
    return tile->covering_triangles.nearest_opaque_depth;
}

unsigned covering_triangles_add(TileState *tile, const TriangleSetup *setup, unsigned lanes,
                                const uint32_t *record_ids, bool tests_ties) {
    // Curves and depth peeling read every fragment from the A-buffer.
    if (tile->context->curves || tile->context->pass->peel_mode != PEEL_NONE)
        return 0;
    CoveringTriangles *triangles = &tile->covering_triangles;
    unsigned stored_lanes = 0;
    for (lanes &= find_covering_lanes(tile, setup);
         lanes && triangles->triangle_count < MAX_COVERING_TRIANGLES; lanes &= lanes - 1) {
        const int lane = find_first_lane(lanes);
        const CoveringTriangle triangle = make_covering_triangle(tile, setup, lane, record_ids[lane]);
        const float tolerance = DEPTH_ROUNDING_MARGIN * find_max_element(triangle.corner_depths) +
                                (tests_ties ? setup->tie_tolerance.lanes[lane] : 0);
        if (!(-find_max_element(-triangle.corner_depths) - tolerance > get_nearest_opaque_depth(tile)))
            continue;
        triangles->items[triangles->triangle_count++] = triangle;
        tile->traversed_block_count += get_tile_block_count(tile);
        stored_lanes |= 1U << lane;
    }
    return stored_lanes;
}

// ---- Sorting ----

// A stable insertion sort, front to back.
static void sort_by_first_corner(CoveringTriangles *triangles) {
    for (int i = 1; i < triangles->triangle_count; i++) {
        const CoveringTriangle triangle = triangles->items[i];
        int triangle_index = i;
        for (; triangle_index > 0 &&
               triangles->items[triangle_index - 1].corner_depths[0] < triangle.corner_depths[0];
             triangle_index--)
            triangles->items[triangle_index] = triangles->items[triangle_index - 1];
        triangles->items[triangle_index] = triangle;
    }
}

// The bounds of the A-buffer's fragments, as two planes.
typedef struct DepthRange {
    TinctQuad nearest_depths, farthest_depths;
} DepthRange;

static DepthRange compute_a_buffer_range(const ABuffer *buffer) {
    vfloat nearest_depth = vzero();
    vfloat farthest_depth = splat(INFINITY);
    for (size_t slot = 0; buffer->max_layer_count > 0 && slot < buffer->slot_count; slot++) {
        const size_t block = buffer->sample_count == 1 ? slot : slot / MAX_SAMPLES;
        for (size_t layer_index = 1; layer_index <= buffer->layer_counts[block]; layer_index++) {
            const vfloat depth = buffer->layers[layer_index * buffer->layer_stride + slot].depth;
            nearest_depth = vmax(nearest_depth, depth);
            farthest_depth =
                vmin(farthest_depth, select_lanes(compare_greater(depth, vzero()), depth, farthest_depth));
        }
    }
    return (DepthRange){(TinctQuad){} + find_max_lane(nearest_depth),
                        (TinctQuad){} - find_max_lane(-farthest_depth)};
}

// Returns whether `front_depths` is in front of `back_depths` in the whole band, with a depth quotient below
// `max_depth_ratio`.
static bool is_plane_in_front(TinctQuad front_depths, TinctQuad back_depths, float max_depth_ratio) {
    return find_max_element(back_depths - front_depths * max_depth_ratio) < 0;
}

// Returns whether triangle `triangle_index` is in front of all later triangles, and behind all earlier
// triangles.
static bool is_triangle_ordered(const CoveringTriangles *triangles, int triangle_index,
                                float max_depth_ratio) {
    for (int i = 0; i < triangles->triangle_count; i++)
        if (i != triangle_index &&
            !is_plane_in_front(triangles->items[MIN(i, triangle_index)].corner_depths,
                               triangles->items[MAX(i, triangle_index)].corner_depths, max_depth_ratio))
            return false;
    return true;
}

static void insert_into_a_buffer(ABuffer *buffer, const CoveringTriangle *triangle) {
    for (size_t block = 0; block < buffer->block_count; block++) {
        vfloat depths[MAX_SAMPLES];
        for (int sample = 0; sample < buffer->sample_count; sample++)
            depths[sample] = compute_covering_fragments(triangle, (int)block, sample).depth;
        a_buffer_push_full_layer(buffer, block, buffer->sample_count, depths,
                                 splat_int((int32_t)triangle->record_id));
    }
}

void covering_triangles_sort(TileState *tile) {
    CoveringTriangles *triangles = &tile->covering_triangles;
    if (triangles->triangle_count == 0)
        return;
    sort_by_first_corner(triangles);
    CoveringTriangle *sorted_triangles = triangles->items;
    const DepthRange a_buffer_range = compute_a_buffer_range(&tile->a_buffer);
    const float max_depth_ratio = depth_ties_compute_min_depth_ratio(&tile->ties) - DEPTH_ROUNDING_MARGIN;
    int front_count = 0;
    while (front_count < triangles->triangle_count &&
           is_triangle_ordered(triangles, front_count, max_depth_ratio) &&
           is_plane_in_front(sorted_triangles[front_count].corner_depths, a_buffer_range.nearest_depths,
                             max_depth_ratio))
        front_count++;
    int back_start = triangles->triangle_count;
    while (back_start > front_count && is_triangle_ordered(triangles, back_start - 1, max_depth_ratio) &&
           is_plane_in_front(a_buffer_range.farthest_depths, sorted_triangles[back_start - 1].corner_depths,
                             max_depth_ratio))
        back_start--;
    for (int i = front_count; i < back_start; i++)
        insert_into_a_buffer(&tile->a_buffer, &sorted_triangles[i]);
    memmove(sorted_triangles + front_count, sorted_triangles + back_start,
            (size_t)(triangles->triangle_count - back_start) * sizeof *sorted_triangles);
    triangles->triangle_count -= back_start - front_count;
    triangles->front_count = front_count;
}
