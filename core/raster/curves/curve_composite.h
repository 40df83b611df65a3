// Composites the accumulated curves of a strip between its surfaces.
#pragma once

#include "raster/tile_state.h"

// Composites the curves in front of the A-buffer layer `fragments`, or of the opaque surface if
// `fragments` is nullptr. Skips the curves that earlier calls composited.
#define curve_composite_strip TINCT_ISA_NAME(curve_composite_strip)
void curve_composite_strip(TileState *tile, const FragmentLayer *fragments);
