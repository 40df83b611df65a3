// The curves of one pass: polylines with a radius and a color at each point.
//
// A plugin emits the curves once per pass. The curves are stored in screen space, in groups of adjacent
// curves. The segments that follow one point of one group form a packet, which is the unit of binning and of
// occlusion culling.
#pragma once

#include "geometry/curve_roots.h"
#include "raster/context.h"

constexpr int CURVE_GROUP_SIZE = 16;

typedef enum CurveRow {
    CURVE_ROW_X, // in pixels from the top left corner of the viewport
    CURVE_ROW_Y,
    CURVE_ROW_DEPTH,
    CURVE_ROW_RADIUS, // in pixels; negative for a point that is not drawn
    CURVE_ROW_COLOR,  // four rows, with straight alpha
} CurveRow;

constexpr int CURVE_ROW_COUNT = CURVE_ROW_COLOR + 4;

// A point of each curve of a group. In a pass that needs normals, a group begins with one more element,
// whose first three rows are the view-space normals at the roots.
typedef struct CurvePoints {
    alignas(CACHE_LINE_SIZE) float rows[CURVE_ROW_COUNT][CURVE_GROUP_SIZE];
} CurvePoints;

// The segments from CurvePass.points[i] to points[i + 1], for packet index i. All members are 0 if no
// segment is drawn.
typedef struct SegmentPacket {
    // The pixels that the segments may cover, excluding `right` and `bottom`.
    uint16_t left, top, right, bottom;
    float nearest_depth;
    uint32_t draw_index : 24, point_index : 8;
} SegmentPacket;

// The level of detail interpolates between two subsets of the roots: every `root_stride`th root has a curve,
// and every second of those curves has its radius multiplied by `odd_curve_weight`.
typedef struct CurveDraw {
    DrawState state;
    double scale;         // from lengths in mesh space to lengths in view space
    double root_fraction; // the weighted number of curves per root
    uint32_t root_stride, curve_count;
    float odd_curve_weight;
    size_t first_batch, first_packet;
} CurveDraw;

// A zero-initialized CurvePass is empty. The capacities of the arrays never decrease.
struct CurvePass {
    ARRAY(CurveDraw) draws;
    size_t batch_count;
    ARRAY(SegmentPacket) packets;
    CurvePoints *points; // one for each packet
    size_t point_capacity;
    ARRAY(uint32_t) bin_offsets; // tile t has the entries from bin_offsets[t] to bin_offsets[t + 1]
    ARRAY(uint32_t) bin_entries; // packet indices, ascending within each tile
};

void curve_pass_release(CurvePass *curve_pass);

// Emits and bins the curves of all draw items, and sets `context->curves`. `emit_batches` is the kernel of
// curve_emission.h. Sets `context->error` on failure.
void curve_pass_build(CurvePass *curve_pass, RasterContext *context, ThreadPool *pool,
                      ParallelTask emit_batches);

static inline const TinctPlan *get_curve_plan(const CurveDraw *draw) {
    return draw->state.item->program->plan;
}

static inline size_t count_group_packets(const RasterContext *context, const CurveDraw *draw) {
    return (size_t)get_curve_plan(draw)->curve_point_count + context->needs_normals;
}

static inline bool has_binned_curves(const RasterContext *context, size_t tile_index) {
    return context->curves && context->curves->bin_offsets.items[tile_index + 1] >
                                  context->curves->bin_offsets.items[tile_index];
}

// Whether curves supply a depth, a normal or a node ID.
static inline bool needs_curve_depth(const RasterContext *context) {
    return context->needs_normals || context->needs_visible_samples || context->framebuffer.depth.data ||
           context->framebuffer.node_id.data;
}
