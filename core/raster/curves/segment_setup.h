// Converts the packets in a tile's bin to CurveSegment records, and sorts the records front to back.
#pragma once

#include "raster/tile_state.h"

// Requires `tile->curves.occluder_depth`. Returns false if allocation fails.
#define segment_setup_collect TINCT_ISA_NAME(segment_setup_collect)
[[nodiscard]] bool segment_setup_collect(TileState *tile, size_t tile_index);
