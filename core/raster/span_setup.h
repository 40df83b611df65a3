// Scan conversion of LANES small triangles at once: solves the edge functions for the first and last covered
// sample of each sample row.
//
// The result is exact. An edge function N + a * x has integer coefficients, so the root of N + 1/2 + a * x is
// at least 1 / (2 |a|) from any integer. Below get_max_span_extent, N + 1/2 is a float, and the error of the
// root, at most 2^-23 times half the tile size, is less than that distance.
#pragma once

#include "raster/triangle_setup.h"

// A float in [2^23, 2^24) is an integer, which the low bits of its representation contain.
constexpr float ROUNDING_BIAS = 0x1p23F + 256;
// The x of the edge functions is measured from this column of the tile.
constexpr int SPAN_ORIGIN_X = TILE_SIZE / 2;

// The edge function at x = 0 in the first sample row. `numerator` * `scale`, rounded to nearest, is the
// first pixel to the right of the edge.
typedef struct SpanEdge {
    vfloat numerator, scale;
    vfloat row_steps[MAX_SAMPLES]; // from the row of each sample to the next sample row
} SpanEdge;

typedef struct SpanEdges {
    SpanEdge left, right, bottom;               // `bottom` is opposite the top vertex
    vfloat bottom_left_bias, bottom_right_bias; // infinite on the side that `bottom` does not bound
} SpanEdges;

// The covered pixels of one sample row, from `start` to `end` - 1, as floats that include ROUNDING_BIAS.
// An empty span is from TILE_SIZE to 0.
typedef struct BiasedSpan {
    vfloat start, end;
} BiasedSpan;

TINCT_INLINE ScreenPoint select_points(LaneMask mask, ScreenPoint if_true, ScreenPoint if_false) {
    return (ScreenPoint){select_int_lanes(mask, if_true.x, if_false.x),
                         select_int_lanes(mask, if_true.y, if_false.y)};
}

// `ordered_points` have clockwise winding, and start from the top vertex.
TINCT_INLINE void order_points(const ScreenPoint points[3], vint min_y, LaneMask is_clockwise,
                               ScreenPoint ordered_points[3]) {
    const LaneMask is_second_point_top = compare_equal(points[1].y, min_y);
    const LaneMask is_third_point_top = compare_equal(points[2].y, min_y);
    ScreenPoint rotated_points[3];
    UNROLLED
    for (int k = 0; k < 3; k++)
        rotated_points[k] = select_points(is_second_point_top, points[(k + 1) % 3],
                                          select_points(is_third_point_top, points[(k + 2) % 3], points[k]));
    ordered_points[0] = rotated_points[0];
    ordered_points[1] = select_points(is_clockwise, rotated_points[1], rotated_points[2]);
    ordered_points[2] = select_points(is_clockwise, rotated_points[2], rotated_points[1]);
}

// `start` and `end` are relative to sample 0 at x = 0 in the first row. `horizontal_slope` replaces the
// coefficient of x of a horizontal edge; its sign selects the side that such an edge bounds.
TINCT_INLINE void set_up_span_edge(SpanEdge *edge, ScreenPoint start, ScreenPoint end, float horizontal_slope,
                                   bool is_multisampled) {
    // The samples are on a grid of 2^`grid_bits` points per pixel.
    const int grid_bits = is_multisampled ? 2 : 0;
    const vint x_coefficient = start.y - end.y;
    const vint y_coefficient = end.x - start.x;
    const vuint origin_value = (vuint)compute_fill_rule_bias(x_coefficient, y_coefficient) -
                               (vuint)x_coefficient * (vuint)start.x - (vuint)y_coefficient * (vuint)start.y;
    const vfloat slope = to_float(x_coefficient) * (float)(1 << grid_bits);
    edge->numerator = to_float((vint)origin_value >> (SUBPIXEL_BITS - grid_bits)) + vmad(slope, -0.5F, 0.5F);
    // A slope other than 0 is at least 1 in magnitude.
    edge->scale =
        -1.0F / select_lanes(compare_equal(x_coefficient, splat_int(0)), splat(horizontal_slope), slope);
    UNROLLED
    for (int sample = 0; sample < (is_multisampled ? MAX_SAMPLES : 1); sample++) {
        const int offset_x =
            get_sample_position((sample + 1) % MAX_SAMPLES, true).x - get_sample_position(sample, true).x;
        edge->row_steps[sample] =
            is_multisampled ? vmad(to_float(x_coefficient), (float)offset_x / 2, to_float(y_coefficient))
                            : to_float(y_coefficient);
    }
}

// `points` are in the order of order_points, and relative to the origin of set_up_span_edge.
TINCT_INLINE void set_up_span_edges(SpanEdges *edges, const ScreenPoint points[3], bool is_multisampled) {
    // With this slope, the root of a horizontal edge is outside the tile.
    constexpr float horizontal_slope = 0x1p-8F;
    const vfloat bias = splat(ROUNDING_BIAS + SPAN_ORIGIN_X);
    const LaneMask is_right_edge = compare_greater_int(points[2].y, points[1].y);
    set_up_span_edge(&edges->left, points[2], points[0], horizontal_slope, is_multisampled);
    set_up_span_edge(&edges->right, points[0], points[1], -horizontal_slope, is_multisampled);
    set_up_span_edge(&edges->bottom, points[1], points[2], horizontal_slope, is_multisampled);
    edges->bottom_left_bias = select_lanes(is_right_edge, splat(-INFINITY), bias);
    edges->bottom_right_bias = select_lanes(is_right_edge, bias, splat(INFINITY));
}

// Returns the span of the current row, which is a row of `sample`, and advances to the next sample row.
// `numerators` are those of the left, right and bottom edge. `max_end` includes ROUNDING_BIAS.
TINCT_INLINE BiasedSpan compute_next_span(const SpanEdges *edges, vec3 *numerators, int sample,
                                          vfloat max_end) {
    constexpr float bias = ROUNDING_BIAS + SPAN_ORIGIN_X;
    const vfloat start = vmax(vmax(vmad(numerators->x, edges->left.scale, bias), ROUNDING_BIAS),
                              vmad(numerators->z, edges->bottom.scale, edges->bottom_left_bias));
    const vfloat end = vmin(vmin(vmad(numerators->y, edges->right.scale, bias), max_end),
                            vmad(numerators->z, edges->bottom.scale, edges->bottom_right_bias));
    numerators->x += edges->left.row_steps[sample];
    numerators->y += edges->right.row_steps[sample];
    numerators->z += edges->bottom.row_steps[sample];
    const LaneMask has_samples = compare_greater(end, start);
    return (BiasedSpan){select_lanes(has_samples, start, splat(ROUNDING_BIAS + TILE_SIZE)),
                        select_lanes(has_samples, end, splat(ROUNDING_BIAS))};
}
