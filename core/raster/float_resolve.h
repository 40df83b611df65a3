// The MSAA resolve into float images, for an HDR frame or for supersampling.
#pragma once

#include "raster/tile_state.h"

// Resolves the shaded strip into `tile->float_frame`, over the background. Supersampled color remains in the
// frame's color space; other color is converted to linear light.
#define float_resolve_strip TINCT_ISA_NAME(float_resolve_strip)
void float_resolve_strip(TileState *tile);

// Writes the background shadow, if any, to the HDR color of tile `tile_index`, in which no strip was shaded.
#define float_resolve_empty_tile TINCT_ISA_NAME(float_resolve_empty_tile)
void float_resolve_empty_tile(const RasterContext *context, int tile_index);
