// The software rasterizer: executes a pass, which draws a list of items into attachments.
#pragma once

#include "raster/pass.h"

#include <stdatomic.h>

typedef struct Rasterizer Rasterizer;

typedef struct RasterResult {
    double bin_seconds, tile_seconds;
    uint64_t triangle_count; // submitted, over all layers
    // Of a color pass: an item that is not a backdrop covered a sample with alpha > 0.
    bool has_visible_fragments;
} RasterResult;

// Any thread may set `*cancellation_flag`; the running pass then fails with TINCT_ERROR_CANCELLED.
[[nodiscard]] Rasterizer *raster_create(ThreadPool *pool, TinctIsa isa, const atomic_bool *cancellation_flag,
                                        TinctError *error);
void raster_destroy(Rasterizer *raster);

// Fails with TINCT_ERROR_LIMIT_EXCEEDED past MAX_OVERDRAW or MAX_TRANSLUCENT_DEPTH.
[[nodiscard]] bool raster_execute_pass(Rasterizer *raster, const RasterPass *pass, RasterResult *result,
                                       TinctError *error);

// Returns `pass->view` with the size and projection of the pass, which in a shadow pass are the light's.
TinctView raster_make_plugin_view(const RasterPass *pass);
