// The MSAA resolve: composites a shaded strip over the background, encodes it, and writes the attachments.
#pragma once

#include "raster/tile_state.h"

#define resolve_strip TINCT_ISA_NAME(resolve_strip)
void resolve_strip(TileState *tile);

// Writes the background to the `width` by `height` pixels at (`x`, `y`) of every bound attachment.
#define resolve_clear_rectangle TINCT_ISA_NAME(resolve_clear_rectangle)
void resolve_clear_rectangle(const RasterContext *context, int x, int y, int width, int height);
