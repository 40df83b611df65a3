// Resolves depth ties, so that coplanar surfaces do not z-fight.
//
// Two fragments tie if their depths differ by less than the error of subpixel snapping and of floating-point
// arithmetic. The priorities of their triangles then select the visible fragment, by these criteria in order:
// 1. A front face has priority over a back face.
// 2. The smaller surface patch has priority (geometry/patches.h), so that a label is drawn over its base.
// 3. A translucent surface has priority over an opaque surface.
// 4. The earlier draw item has priority, and within an item the earlier patch.
// No depth is biased: the depth buffer stores the nearest depth, and only the record ID follows the priority.
// Rasterization only detects candidates, and only for the triangles that pass tie_filter.h.
#pragma once

#include "raster/a_buffer.h"
#include "raster/bin_sort.h"
#include "raster/tie_filter.h"

// The triangles of one SIMD vector, whose records are consecutive.
typedef struct TriangleBatch {
    const BinEntry *entry;
    uint32_t first_record_id;
    uint32_t record_stride; // in bytes
    uint16_t lanes, back_facing_lanes;
    uint8_t triangle_indices[LANES]; // in the meshlet
    float depth_slopes[LANES];       // |d depth / dx| + |d depth / dy|, per pixel
} TriangleBatch;

// The tie criteria of the triangle of one record.
typedef struct TieCandidate {
    uint32_t record_id;
    float depth_slope;
    float position_error;      // see DrawState
    uint32_t priority_key;     // criteria 1 to 3; a lower value has priority. 0 if the triangle cannot tie.
    uint64_t submission_order; // criterion 4; a lower value has priority
} TieCandidate;

constexpr int TIE_CACHE_BITS = 6;

// The state of one band of a tile.
typedef struct DepthTies {
    const RasterContext *context;
    bool is_enabled;              // the band has surfaces that can tie
    ARRAY(TriangleBatch) batches; // by ascending record ID
    size_t peak_batch_count;
    float max_position_error; // of the entries so far
    // Bounds the time spent on many coincident surfaces. Once the count is negative, only the depth test
    // applies.
    int remaining_tie_count;

    const BinEntry *entry;       // the bin entry being rasterized, or nullptr if it cannot tie
    bool has_overlapping_bounds; // of `entry` and an earlier entry
    bool has_opaque_entry;
    const BinEntry *first_translucent_entry;
    bool has_translucent_surfaces; // several surfaces that can be shaded differently
    bool has_translucent_ties;     // a triangle of such a surface has passed the filter

    TieFilter filter;
    bool is_cache_valid;

    TieCandidate cache[1 << TIE_CACHE_BITS]; // direct-mapped, by record ID
} DepthTies;

// Returns the maximum difference between the computed depths of two coplanar triangles near `depth`.
// `position_error` is the sum of their position errors.
TINCT_INLINE vfloat compute_tie_tolerance(const Viewport *viewport, vfloat depth, vfloat depth_slope,
                                          float position_error) {
    // The error in pixels. Snapping moves each of the two triangles by up to half a subpixel along each axis.
    constexpr float snapping_error = 1.125F / SUBPIXELS;
    // Relative to `depth`. Traversal accumulates up to 80 rounded additions across a tile.
    constexpr float rounding_error = 6e-6F;
    const vfloat inverse_w = vmad(depth, viewport->inverse_w_per_depth, viewport->inverse_w_at_far_plane);
    const vfloat projected_error = inverse_w * position_error;
    return vmad(depth_slope, vmad(projected_error, (float)viewport->focal_length, snapping_error),
                vmad(projected_error, inverse_w * viewport->depth_per_unit, depth * rounding_error));
}

#define depth_ties_begin_band TINCT_ISA_NAME(depth_ties_begin_band)
void depth_ties_begin_band(DepthTies *ties, const RasterContext *context, const SortedBin *bin);

// Returns the depth of the nearest vertex of `entry`, plus the tolerance within which `entry` can tie.
TINCT_INLINE vfloat compute_culling_depth(const DepthTies *ties, const BinEntry *entry) {
    const vfloat depth = splat(entry->nearest_depth);
    if (!ties->is_enabled)
        return depth;
    const float position_error =
        ties->max_position_error + ties->context->draws[entry->draw_index].position_error;
    const vfloat tolerance = compute_tie_tolerance(&ties->context->viewport, depth, vzero(), position_error);
    // An overflow can make `tolerance` NaN.
    return depth + zero_inactive_lanes(compare_greater(tolerance, vzero()), tolerance);
}

// Must be called before `entry` is rasterized. Returns false if allocation fails.
#define depth_ties_begin_entry TINCT_ISA_NAME(depth_ties_begin_entry)
[[nodiscard]] bool depth_ties_begin_entry(DepthTies *ties, const BinEntry *entry, float culling_depth);

// Returns an upper bound of the tie tolerance over the tile, for triangles of `ties->entry`.
TINCT_INLINE vfloat compute_batch_tolerance(const DepthTies *ties, DepthPlanes planes) {
    const vfloat slopes = compute_depth_slopes(planes);
    const float position_error =
        ties->context->draws[ties->entry->draw_index].position_error + ties->max_position_error;
    return compute_tie_tolerance(&ties->context->viewport, vmad(slopes, (float)TILE_SIZE, planes.start),
                                 slopes, position_error);
}

// Adds the last batch of `ties` to the plane filter, which must have capacity. Returns whether the batch can
// tie.
#define depth_ties_filter_batch TINCT_ISA_NAME(depth_ties_filter_batch)
bool depth_ties_filter_batch(DepthTies *ties, const FilterPlanes *planes);

// Compares the `lanes` of two layers, in which `first_layer` must have fragments. Returns
// `first_in_front_lanes`, the lanes in which `first_layer` is in front, corrected by priority where the
// fragments tie.
#define depth_ties_resolve_lanes TINCT_ISA_NAME(depth_ties_resolve_lanes)
unsigned depth_ties_resolve_lanes(DepthTies *ties, const FragmentLayer *first_layer,
                                  const FragmentLayer *second_layer, unsigned lanes,
                                  unsigned first_in_front_lanes);

// Returns the lowest quotient of the depths of two translucent fragments that can tie, or 1 if none can.
#define depth_ties_compute_min_depth_ratio TINCT_ISA_NAME(depth_ties_compute_min_depth_ratio)
float depth_ties_compute_min_depth_ratio(const DepthTies *ties);

// Reorders the tied fragments of the strip at `first_block`, which a_buffer_sort_strip has sorted into
// `layer_count` layers.
#define depth_ties_sort_strip TINCT_ISA_NAME(depth_ties_sort_strip)
void depth_ties_sort_strip(DepthTies *ties, ABuffer *buffer, int first_block, uint32_t layer_count);
