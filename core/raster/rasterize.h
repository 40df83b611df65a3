// Rasterizes the triangles of one meshlet within a tile.
#pragma once

#include "raster/tile_state.h"

// Draws `tile->projected_meshlet`, and fills `tile->front_faces` and `tile->back_faces`. Each triangle that
// may cover a sample is allocated `record_size` quads of `tile->records`, whose capacity must suffice.
#define rasterize_meshlet TINCT_ISA_NAME(rasterize_meshlet)
void rasterize_meshlet(TileState *tile, TinctBlend blend, uint32_t record_size);
