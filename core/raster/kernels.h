// The function table of the code that is compiled once per instruction set.
#pragma once

#include "base/cpu.h"
#include "raster/context.h"

// The context argument of each ParallelTask is the RasterContext.
typedef struct RasterKernels {
    TileState *(*create_tile)(void);
    void (*destroy_tile)(TileState *tile);
    void (*begin_pass)(TileState *tile, RasterContext *context, RasterWorker *worker);
    bool (*match_capacity)(TileState *tile, const TileState *reference_tile);
    ParallelTask bin_items;
    ParallelTask bin_large_draws;
    ParallelTask emit_curves;
    ParallelTask draw_tiles;
    ParallelTask draw_float_tiles;
} RasterKernels;

ISA_DECLARE(const RasterKernels, raster_kernels);
