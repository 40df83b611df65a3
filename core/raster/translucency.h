// Sorts, shades and composites the translucent fragments of a strip, front to back.
#pragma once

#include "raster/tile_state.h"

// Initializes `tile->strip.transmittance`. Curves in front of each layer are composited before that layer.
#define translucency_shade_strip TINCT_ISA_NAME(translucency_shade_strip)
void translucency_shade_strip(TileState *tile);
