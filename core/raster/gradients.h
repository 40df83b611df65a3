#pragma once

#include "raster/tile_state.h"

// Fills the gradient rows of the position, model position, normal and varyings that `pipeline` requests. The
// values themselves, and the position, must already be in `tile->fragment_batch`.
#define gradients_compute_rows TINCT_ISA_NAME(gradients_compute_rows)
void gradients_compute_rows(TileState *tile, const PipelineState *pipeline);
