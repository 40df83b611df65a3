// Perspective-correct interpolation of fragment inputs from triangle records.
#pragma once

#include "raster/tile_state.h"

// Fills `tile->fragment_batch` with the inputs of `pipeline`, one vector per packet of `tile->strip`.
#define interpolate_fragment_inputs TINCT_ISA_NAME(interpolate_fragment_inputs)
void interpolate_fragment_inputs(TileState *tile, const PipelineState *pipeline);
