// Triangle setup for LANES triangles at once: face culling, bounding boxes, and exact edge functions (Pineda,
// "A parallel algorithm for polygon rasterization") with the top-left fill rule.
#pragma once

#include "raster/block.h"
#include "raster/project.h"

// The state that all triangles of a meshlet share.
typedef struct RasterState {
    int32_t origin_x, origin_y; // of the tile, in subpixels from the frame's center
    int max_x, max_y;           // the tile's last pixel
    // The windings that are not culled: ALL_LANES or 0.
    unsigned clockwise_enable_mask, counterclockwise_enable_mask;
    int sample_count;
    bool is_multisampled; // otherwise all samples are at the pixel center
    bool is_translucent;
    bool is_backdrop;
    uint32_t record_size; // in quads
} RasterState;

// An edge function is non-negative on covered samples. Steps are per pixel. `start[0]` is the value at sample
// 0 of the first block, and `start[sample]` the value at `sample` minus `start[0]`.
typedef struct EdgeSetup {
    IntLanes step_x, step_y;
    IntLanes start[MAX_SAMPLES];
} EdgeSetup;

typedef struct TriangleSetup {
    EdgeSetup edges[3];
    FloatLanes depth_step_x, depth_step_y;
    FloatLanes depth_start[MAX_SAMPLES];           // as EdgeSetup.start
    FloatLanes tie_tolerance;                      // an upper bound; set only for the per-sample tie test
    IntLanes first_block, column_count, row_count; // the bounding box, in blocks
    unsigned clockwise_lanes;
} TriangleSetup;

typedef struct ScreenPoint {
    vint x, y;
} ScreenPoint;

// `min` and `max` are inclusive.
typedef struct ScreenBox {
    ScreenPoint min, max;
} ScreenBox;

// Depth as a linear function of the pixel coordinates.
typedef struct DepthPlanes {
    vfloat step_x, step_y;
    vfloat start; // at sample 0 of a pixel of the tile
} DepthPlanes;

// Returns the bounds of `corners`, in subpixels from the frame's center.
TINCT_INLINE ScreenBox compute_subpixel_bounds(const vec4 corners[3]) {
    const vint x[] = {(vint)corners[0].x, (vint)corners[1].x, (vint)corners[2].x};
    const vint y[] = {(vint)corners[0].y, (vint)corners[1].y, (vint)corners[2].y};
    return (ScreenBox){{min_int(min_int(x[0], x[1]), x[2]), min_int(min_int(y[0], y[1]), y[2])},
                       {max_int(max_int(x[0], x[1]), x[2]), max_int(max_int(y[0], y[1]), y[2])}};
}

// The subtraction of `origin` wraps around in lanes without a valid vertex.
TINCT_INLINE vint convert_to_pixels(vint subpixels, int32_t origin) {
    return (vint)((vuint)subpixels - (uint32_t)origin) >> SUBPIXEL_BITS;
}

// Returns the pixels of the tile that have a sample inside `subpixel_bounds`.
TINCT_INLINE ScreenBox compute_pixel_bounds(const RasterState *state, const ScreenBox *subpixel_bounds) {
    const int sample_inset = get_sample_inset(state->is_multisampled);
    const vint left = convert_to_pixels(subpixel_bounds->min.x, state->origin_x - (sample_inset - 1));
    const vint top = convert_to_pixels(subpixel_bounds->min.y, state->origin_y - (sample_inset - 1));
    const vint right = convert_to_pixels(subpixel_bounds->max.x, state->origin_x + sample_inset);
    const vint bottom = convert_to_pixels(subpixel_bounds->max.y, state->origin_y + sample_inset);
    return (ScreenBox){{max_int(left, splat_int(0)), max_int(top, splat_int(0))},
                       {min_int(right, splat_int(state->max_x)), min_int(bottom, splat_int(state->max_y))}};
}

// Returns the bias of the edge function with `coefficient_x` and `coefficient_y`: 0 for a top or left edge,
// else -1.
TINCT_INLINE vint compute_fill_rule_bias(vint coefficient_x, vint coefficient_y) {
    return (coefficient_x * 2 - (coefficient_y > 0)) <= 0;
}

// Sets `edge` to the edge function from `start` to `end`. The steps between pixels are multiples of
// SUBPIXELS, so a floor division by SUBPIXELS preserves every sign. A value that still exceeds 2^30 cannot
// change sign within the tile, and is clamped. `sign_mask` is -1 for counterclockwise triangles, else 0.
// Returns an upper bound of the function over `bounds`, for trivial rejection.
TINCT_INLINE vint set_up_edge(const RasterState *state, ScreenPoint start, ScreenPoint end, vint sign_mask,
                              const ScreenBox *bounds, EdgeSetup *edge) {
    const vint coefficient_x = ((start.y - end.y) ^ sign_mask) - sign_mask;
    const vint coefficient_y = ((end.x - start.x) ^ sign_mask) - sign_mask;
    const ScreenPoint start_pixel = {(start.x + SUBPIXELS / 2) >> SUBPIXEL_BITS,
                                     (start.y + SUBPIXELS / 2) >> SUBPIXEL_BITS};
    const vint subpixel_term = coefficient_x * (start_pixel.x * SUBPIXELS - start.x) +
                               coefficient_y * (start_pixel.y * SUBPIXELS - start.y) +
                               compute_fill_rule_bias(coefficient_x, coefficient_y);
    const WideSum pixel_sum = add_products(coefficient_x, bounds->min.x - start_pixel.x, coefficient_y,
                                           bounds->min.y - start_pixel.y);
    const vfloat max_magnitude = splat(0x1.02p30F);
    const vint pixel_term =
        select_int_lanes(compare_greater(max_magnitude, vabs(pixel_sum.estimated_sum)), pixel_sum.wrapped_sum,
                         to_int(vclamp(pixel_sum.estimated_sum, -max_magnitude, max_magnitude)));

    edge->step_x.vector = coefficient_x;
    edge->step_y.vector = coefficient_y;
    UNROLLED
    for (int sample = 0; sample < state->sample_count; sample++) {
        const SamplePosition position = get_sample_position(sample, state->is_multisampled);
        const vint sample_term = ((subpixel_term >> (SUBPIXEL_BITS - 3)) + coefficient_x * position.x +
                                  coefficient_y * position.y) >>
                                 3;
        edge->start[sample].vector = sample == 0 ? sample_term : sample_term - edge->start[0].vector;
    }
    edge->start[0].vector += pixel_term;
    const vint zero = splat_int(0);
    return pixel_term + (subpixel_term >> SUBPIXEL_BITS) + 1 +
           max_int(coefficient_x, zero) * (bounds->max.x - bounds->min.x + 1) +
           max_int(coefficient_y, zero) * (bounds->max.y - bounds->min.y + 1);
}

// Scales `planes` of a backdrop toward the far plane, by a factor that no scene's depth range spans.
TINCT_INLINE DepthPlanes apply_backdrop_depth(const RasterState *state, DepthPlanes planes) {
    constexpr float scale = 0x1p-40F;
    return state->is_backdrop
               ? (DepthPlanes){planes.step_x * scale, planes.step_y * scale, planes.start * scale}
               : planes;
}

// Returns the depth planes of `corners`, with their `start` at `pixel` of the tile.
TINCT_INLINE DepthPlanes compute_depth_planes(const RasterState *state, const vec4 corners[3],
                                              vfloat doubled_area, ScreenPoint pixel) {
    const vint x = (vint)corners[0].x;
    const vint y = (vint)corners[0].y;
    const vfloat scale = (float)SUBPIXELS / doubled_area;
    const vfloat depth_delta1 = (corners[1].z - corners[0].z) * scale;
    const vfloat depth_delta2 = (corners[2].z - corners[0].z) * scale;
    const vfloat step_x =
        to_float((vint)corners[2].y - y) * depth_delta1 - to_float((vint)corners[1].y - y) * depth_delta2;
    const vfloat step_y =
        to_float((vint)corners[1].x - x) * depth_delta2 - to_float((vint)corners[2].x - x) * depth_delta1;
    const SamplePosition first_sample_position = get_sample_position(0, state->is_multisampled);
    const vfloat offset_x =
        to_float(pixel.x * SUBPIXELS + (state->origin_x + first_sample_position.x * (SUBPIXELS / 8)) - x);
    const vfloat offset_y =
        to_float(pixel.y * SUBPIXELS + (state->origin_y + first_sample_position.y * (SUBPIXELS / 8)) - y);
    const vfloat start = vmad(vmad(step_x, offset_x, step_y * offset_y), 1.0F / SUBPIXELS, corners[0].z);
    return apply_backdrop_depth(state, (DepthPlanes){step_x, step_y, start});
}

// Returns the change in depth from sample 0 to `sample`.
TINCT_INLINE vfloat compute_sample_depth_offset(DepthPlanes planes, int sample, bool is_multisampled) {
    const SamplePosition first_sample_position = get_sample_position(0, is_multisampled);
    const SamplePosition position = get_sample_position(sample, is_multisampled);
    return vmad(planes.step_x, (float)(position.x - first_sample_position.x) / 8,
                planes.step_y * ((float)(position.y - first_sample_position.y) / 8));
}

TINCT_INLINE vfloat compute_depth_slopes(DepthPlanes planes) {
    return vabs(planes.step_x) + vabs(planes.step_y);
}

// `planes` start at the first block of each triangle.
TINCT_INLINE void set_depth_planes(const RasterState *state, DepthPlanes planes, TriangleSetup *setup) {
    setup->depth_step_x.vector = planes.step_x;
    setup->depth_step_y.vector = planes.step_y;
    setup->depth_start[0].vector = planes.start;
    UNROLLED
    for (int sample = 1; sample < state->sample_count; sample++)
        setup->depth_start[sample].vector =
            compute_sample_depth_offset(planes, sample, state->is_multisampled);
}

TINCT_INLINE DepthPlanes get_depth_planes(const TriangleSetup *setup) {
    return (DepthPlanes){setup->depth_step_x.vector, setup->depth_step_y.vector,
                         setup->depth_start[0].vector};
}

// Returns the lanes whose triangles have an area and a winding that is not culled.
TINCT_INLINE unsigned find_enabled_facing_lanes(const RasterState *state, vfloat doubled_area) {
    return (get_mask_bits(compare_greater(doubled_area, vzero())) & state->clockwise_enable_mask) |
           (get_mask_bits(compare_greater(vzero(), doubled_area)) & state->counterclockwise_enable_mask);
}

TINCT_INLINE unsigned find_empty_lanes(const ScreenBox *bounds) {
    return lane_bits((bounds->max.x - bounds->min.x) | (bounds->max.y - bounds->min.y));
}

TINCT_INLINE void set_up_block_bounds(const ScreenBox *bounds, TriangleSetup *setup) {
    setup->first_block.vector =
        (vint)((vuint)bounds->min.y / BLOCK_HEIGHT * BLOCKS_PER_ROW + (vuint)bounds->min.x / BLOCK_WIDTH);
    setup->column_count.vector = (vint)((vuint)(bounds->max.x - bounds->min.x) / BLOCK_WIDTH + 1);
    setup->row_count.vector = (vint)((vuint)(bounds->max.y - bounds->min.y) / BLOCK_HEIGHT + 1);
}

// Returns the lanes that may cover a sample. Every lane of `corners` must be inside the guard band.
TINCT_INLINE unsigned set_up_triangles(const RasterState *state, const vec4 corners[3],
                                       TriangleSetup *setup) {
    ScreenPoint points[3];
    UNROLLED
    for (int k = 0; k < 3; k++)
        points[k] = (ScreenPoint){(vint)corners[k].x - state->origin_x, (vint)corners[k].y - state->origin_y};
    const vfloat doubled_area = compute_doubled_area(corners);
    setup->clockwise_lanes = get_mask_bits(compare_greater(doubled_area, vzero()));
    const ScreenBox subpixel_bounds = compute_subpixel_bounds(corners);
    ScreenBox bounds = compute_pixel_bounds(state, &subpixel_bounds);
    const unsigned lanes = find_enabled_facing_lanes(state, doubled_area) & ~find_empty_lanes(&bounds);
    if (!lanes)
        return 0;

    // Aligns the bounds to blocks. The masks also confine empty bounds to the tile, which prevents overflow.
    bounds.min =
        (ScreenPoint){bounds.min.x & (TILE_SIZE - BLOCK_WIDTH), bounds.min.y & (TILE_SIZE - BLOCK_HEIGHT)};
    bounds.max = (ScreenPoint){bounds.max.x & (TILE_SIZE - 1), bounds.max.y & (TILE_SIZE - 1)};
    const vint sign_mask = (vint)doubled_area >> 31;
    const vint rejection_signs =
        set_up_edge(state, points[1], points[2], sign_mask, &bounds, &setup->edges[0]) |
        set_up_edge(state, points[2], points[0], sign_mask, &bounds, &setup->edges[1]) |
        set_up_edge(state, points[0], points[1], sign_mask, &bounds, &setup->edges[2]);
    set_depth_planes(state, compute_depth_planes(state, corners, doubled_area, bounds.min), setup);
    set_up_block_bounds(&bounds, setup);
    return lanes & ~lane_bits(rejection_signs);
}
