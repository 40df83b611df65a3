// Culls meshlets, and appends each remaining meshlet to the bin of every tile that its screen-space bounding
// box overlaps. Each function in this header is a ParallelTask on a RasterContext.
#pragma once

#include "raster/context.h"

// Initializes the draw states of items `begin` to `end - 1`, bins the small draws, and lists the large draws.
#define binning_add_items TINCT_ISA_NAME(binning_add_items)
void binning_add_items(void *task_context, size_t begin, size_t end, int worker_index);

// `begin` and `end` index the concatenated meshlets of all large draws.
#define binning_add_large_draws TINCT_ISA_NAME(binning_add_large_draws)
void binning_add_large_draws(void *task_context, size_t begin, size_t end, int worker_index);
