// Screen space and clip space.
//
// Clip-space x and y are in subpixels from the frame's center, with y down. Depth is reversed: z / w is 1 at
// the near plane and 0 at the far plane, so floats have the same relative precision at any distance.
#pragma once

#include "raster/pass.h"

constexpr int MAX_SAMPLES = 4;
constexpr int SUBPIXEL_BITS = 8;
constexpr int SUBPIXELS = 1 << SUBPIXEL_BITS;
// The maximum distance of an unclipped vertex from the frame's center, in subpixels. An edge function then
// changes by less than 2^30 across a tile, so it is stepped exactly in 32 bits.
constexpr int GUARD_BAND = 16000 * SUBPIXELS;

typedef struct Viewport {
    int width, height; // including supersampling
    int tile_column_count, tile_count;
    double focal_length; // vertical: pixels per view-space unit, at distance 1 in perspective
    double horizontal_focal_length;
    double principal_offset[2];       // from the frame's center, in pixels
    double depth_scale, depth_offset; // clip z = depth_scale * view z + depth_offset
    // 1 / w as a linear function of depth.
    float inverse_w_per_depth, inverse_w_at_far_plane;
    float depth_per_unit; // the decrease in depth per view-space unit, at w = 1
} Viewport;

static inline Viewport viewport_compute_for_pass(const RasterPass *pass) {
    const Projection *projection = &pass->projection;
    const double near = projection->near;
    const double far = projection->far;
    const int width = pass->width * pass->supersample;
    const int height = pass->height * pass->supersample;
    const int tile_column_count = (width + TILE_SIZE - 1) / TILE_SIZE;
    const bool is_orthographic = projection->orthographic;
    const double depth_scale = (is_orthographic ? 1 : near) / (far - near);
    const double depth_offset = is_orthographic ? far / (far - near) : near / (1 - near / far);
    return (Viewport){
        .width = width,
        .height = height,
        .tile_column_count = tile_column_count,
        .tile_count = tile_column_count * ((height + TILE_SIZE - 1) / TILE_SIZE),
        .focal_length = height * 0.5 / projection->half_height,
        .horizontal_focal_length =
            height * 0.5 / projection->half_height * (1 + projection->horizontal_stretch),
        .principal_offset = {projection->shift[0] * height, projection->shift[1] * height},
        .depth_scale = depth_scale,
        .depth_offset = depth_offset,
        .inverse_w_per_depth = is_orthographic ? 0 : (float)(1 / depth_offset),
        .inverse_w_at_far_plane = is_orthographic ? 1 : (float)(depth_scale / depth_offset),
        .depth_per_unit = (float)(is_orthographic ? depth_scale : depth_offset),
    };
}
