// Draws a color pass through float tiles: into its HDR frame, or supersampled into its color attachment.
//
// With supersampling, one thread draws all the raster tiles of an output tile and box filters those tiles
// before quantization, so no supersampled frame is stored.
#pragma once

#include "raster/context.h"

// A ParallelTask on a RasterContext, over the output's tile indices in row-major order.
#define float_tiles_draw_range TINCT_ISA_NAME(float_tiles_draw_range)
void float_tiles_draw_range(void *task_context, size_t begin, size_t end, int worker_index);
