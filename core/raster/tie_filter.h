// Conservative filters that exempt most triangles of a tile from the per-sample tie test (depth_ties.h):
// a bounds filter for tiles with many bin entries, and a depth gradient filter for tiles with few triangles.
#pragma once

#include "raster/triangle_setup.h"

constexpr int MAX_ACTIVE_DRAWS = 32;
constexpr int MAX_FILTER_PLANES = 48;

// The bounds of the opaque entries of one draw that have been added to the filter.
typedef struct ActiveDraw {
    uint64_t cell_mask; // one bit for each 8 by 8 pixels of the tile that the bounds overlap
    float farthest_depth;
    uint32_t draw_index;
} ActiveDraw;

// An `active_draw_count` or `plane_count` above its capacity disables the corresponding filter.
typedef struct TieFilter {
    int active_draw_count, plane_count;
    ActiveDraw active_draws[MAX_ACTIVE_DRAWS];
    alignas(vfloat) float gradients_x[MAX_FILTER_PLANES], gradients_y[MAX_FILTER_PLANES];
    float gradient_errors[MAX_FILTER_PLANES];
    uint32_t surface_ids[MAX_FILTER_PLANES]; // equal for triangles that need no tie test
} TieFilter;

static inline void tie_filter_reset(TieFilter *filter, size_t entry_count) {
    filter->active_draw_count = 0;
    filter->plane_count = entry_count <= MAX_FILTER_PLANES / 2 ? 0 : MAX_FILTER_PLANES + 1;
}

static inline bool has_plane_capacity(const TieFilter *filter) {
    return filter->plane_count <= MAX_FILTER_PLANES;
}

// Adds the opaque `entry`, in front-to-back order. Returns whether its bounds, extended to `nearest_depth`,
// may intersect the bounds of an earlier entry of another draw.
#define tie_filter_add_entry TINCT_ISA_NAME(tie_filter_add_entry)
bool tie_filter_add_entry(TieFilter *filter, const BinEntry *entry, float nearest_depth);

// The depth gradients of LANES triangles.
typedef struct FilterPlanes {
    FloatLanes gradients_x, gradients_y, gradient_errors;
} FilterPlanes;

// `depth_error` bounds the error at the vertices, which changes the gradient by that error divided by the
// triangle's height.
TINCT_INLINE FilterPlanes make_filter_planes(const vec4 corners[3], vfloat doubled_area, DepthPlanes planes,
                                             vfloat depth_error) {
    const ScreenBox bounds = compute_subpixel_bounds(corners);
    const vfloat perimeter = 2 * to_float(bounds.max.x - bounds.min.x + bounds.max.y - bounds.min.y);
    return (FilterPlanes){
        {planes.step_x}, {planes.step_y}, {depth_error * (float)SUBPIXELS * perimeter / vabs(doubled_area)}};
}

// Adds the triangle in `lane`. Returns whether an earlier triangle of another surface may be parallel to it
// in screen space.
#define tie_filter_add_triangle TINCT_ISA_NAME(tie_filter_add_triangle)
bool tie_filter_add_triangle(TieFilter *filter, const FilterPlanes *planes, int lane, uint32_t surface_id);
