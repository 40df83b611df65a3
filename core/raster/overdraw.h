// Enforces MAX_OVERDRAW, which bounds the time and memory of a pass. A pass fails only if its work is large
// both per pixel and in absolute terms: any pass has at least the budget of MIN_OVERDRAW_PIXELS, which is
// several seconds of CPU time.
//
// Coincident geometry defeats occlusion culling, so each copy costs as much as the first copy. The stages
// therefore estimate their work, in units of one pixel tested against one triangle. The total is a function
// of the pass and the instruction set, so whether it exceeds the budget does not depend on the thread count.
// The additional layers of a plan, such as fur shells, are a user option, and are not counted.
#pragma once

#include "raster/context.h"

// Costs per triangle: of binning a meshlet, and of triangle setup for a bin entry that is not occluded.
constexpr int TRIANGLE_BINNING_COST = 16;
constexpr int TRIANGLE_SETUP_COST = 64;
// The occlusion test of a bin entry costs one unit per PIXELS_PER_OCCLUSION_COST pixels of its bounding box.
constexpr int PIXELS_PER_OCCLUSION_COST = 2;
// Caps the triangle costs per pixel of the bounding box, so that finely tessellated geometry of low depth
// complexity remains within the budget whatever its triangle count.
constexpr int MAX_GEOMETRY_COST_PER_PIXEL = 8;
// A thread publishes its cost in steps of OVERDRAW_FLUSH_THRESHOLD, which avoids contention on the shared
// counter.
constexpr uint64_t OVERDRAW_FLUSH_THRESHOLD = 1 << 22;

static inline uint64_t overdraw_compute_budget(const Viewport *viewport) {
    return (uint64_t)MAX_OVERDRAW * (uint64_t)MAX(viewport->width * viewport->height, MIN_OVERDRAW_PIXELS);
}

static inline void overdraw_flush_cost(RasterContext *context, RasterWorker *worker) {
    if ((context->overdraw += worker->pending_overdraw) > context->overdraw_budget)
        context->error = RASTER_ERROR_OVERDRAW;
    worker->pending_overdraw = 0;
}

static inline void overdraw_add_cost(RasterContext *context, RasterWorker *worker, uint64_t cost) {
    worker->pending_overdraw += cost;
    if (worker->pending_overdraw >= OVERDRAW_FLUSH_THRESHOLD)
        overdraw_flush_cost(context, worker);
}

// `pixel_count` is the area of the bounding box of `meshlet`.
static inline uint64_t overdraw_estimate_geometry_cost(const Meshlet *meshlet, int triangle_cost,
                                                       int pixel_count) {
    return MIN((uint64_t)(meshlet->triangle_count * triangle_cost),
               (uint64_t)pixel_count * MAX_GEOMETRY_COST_PER_PIXEL);
}
