// A thread's memory for the curves of its current tile.
//
// The segments are sorted by the depth of their midpoints, and blended front to back with analytic coverage,
// once per pixel. The surfaces at a pixel partition its depth range into intervals: in front of all samples
// of a surface, and between those samples. Each interval accumulates its own color, which is then composited
// in depth order with the surfaces, per sample.
#pragma once

#include "raster/block.h"
#include "raster/context.h"

// A segment's blocks are tested in regions of REGION_COLUMN_COUNT by REGION_ROW_COUNT blocks, with one bit of
// a uint32_t per block.
constexpr int REGION_COLUMN_COUNT = 4;
constexpr int REGION_ROW_COUNT = 8;
// Curves behind more than MAX_CURVE_PARTITION_LAYERS translucent layers share one interval.
constexpr uint32_t MAX_CURVE_PARTITION_LAYERS = 32;

// A tapered capsule, in pixels from the corner of the tile. `_delta` members are changes from start to end.
typedef struct CurveSegment {
    float start[2], direction[2];
    // Each joint has a line (a, b, c) that bisects its angle. A pixel belongs to the following segment where
    // a * x + b * y + c >= 0, so a curve covers no pixel twice at a joint.
    float start_line[3], projection_scale;   // -1 over the squared length
    float end_line[3], block_distance_limit; // see find_overlapped_blocks
    float radius, radius_delta, depth, depth_delta;
    float color[4], color_delta[4];
    uint8_t first_column, first_row, last_column, last_row; // of blocks
    uint32_t sort_key;                                      // ascending from front to back
    uint32_t record_id;                                     // a triangle record of its draw
    uint32_t normal_offset;                                 // in floats from CurvePass.points
} __attribute__((may_alias)) CurveSegment;

// The curves in one depth interval of one block.
typedef struct CurveInterval {
    vec3 color; // premultiplied
    vfloat transmittance;
    // The depth and segment of the fragment at which `transmittance` decreased to 0.5, or else of the last
    // fragment. `depth` is 0 if the interval has no fragment.
    vfloat depth;
    vint segment_indices;
} CurveInterval;

typedef struct CurveTile {
    ARRAY(CurveSegment) segments;
    ARRAY(uint64_t) sort_buffer; // the sort key and the segment index; the second half is scratch memory
    const uint64_t *sorted_keys;
    size_t peak_segment_count; // the capacity that `segments` has needed
    CurveInterval *intervals;  // indexed by interval_index * BLOCKS_PER_TILE + block
    size_t interval_capacity;

    float block_origins[BLOCKS_PER_TILE][2];         // the center of each block's first pixel
    uint32_t layer_counts[TILE_SIZE / STRIP_HEIGHT]; // per strip: the A-buffer layers that bound intervals
    uint8_t interval_counts[BLOCKS_PER_TILE];        // later intervals are not initialized
    vfloat nearest_surface_depth[BLOCKS_PER_TILE];   // over the samples of each pixel
    vfloat farthest_opaque_depth[BLOCKS_PER_TILE];
    // Segments behind a block's `occluder_depth` are invisible in that block. The padding covers regions
    // that extend past the tile.
    float occluder_depth[BLOCKS_PER_TILE + REGION_ROW_COUNT * BLOCKS_PER_ROW];
    bool is_strip_started; // `composited_depth` is initialized
    // For each sample of the strip, the curves in front of `composited_depth` have been composited.
    vfloat composited_depth[BLOCKS_PER_STRIP * MAX_SAMPLES];
} CurveTile;

#define curve_tile_release TINCT_ISA_NAME(curve_tile_release)
void curve_tile_release(CurveTile *curves);

// Reserves in `curves` at least the capacities of `source_curves`. Returns false if allocation fails.
#define curve_tile_match_capacity TINCT_ISA_NAME(curve_tile_match_capacity)
bool curve_tile_match_capacity(CurveTile *curves, const CurveTile *source_curves);

// Accumulates the curves of the current band, after all its triangles, and sets `tile->has_curves`. Returns
// false if allocation fails.
#define curve_tile_rasterize TINCT_ISA_NAME(curve_tile_rasterize)
[[nodiscard]] bool curve_tile_rasterize(TileState *tile);
