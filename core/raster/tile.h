// The fused tile pipeline: draws each tile from its bin to its final pixels.
#pragma once

#include "raster/context.h"

// Returns nullptr if allocation fails.
#define tile_create TINCT_ISA_NAME(tile_create)
TileState *tile_create(void);

#define tile_destroy TINCT_ISA_NAME(tile_destroy)
void tile_destroy(TileState *tile);

#define tile_begin_pass TINCT_ISA_NAME(tile_begin_pass)
void tile_begin_pass(TileState *tile, RasterContext *context, RasterWorker *worker);

// Reserves in `tile` at least the buffer capacities that `reference_tile` has needed. Returns false if
// allocation fails.
#define tile_match_capacity TINCT_ISA_NAME(tile_match_capacity)
bool tile_match_capacity(TileState *tile, const TileState *reference_tile);

// A ParallelTask on a RasterContext, over tile indices in row-major order.
#define tile_draw_range TINCT_ISA_NAME(tile_draw_range)
void tile_draw_range(void *task_context, size_t begin, size_t end, int worker_index);
