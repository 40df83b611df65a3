// Rasterizes small triangles by scan conversion, one triangle per lane.
#pragma once

#include "raster/tile_state.h"
#include "raster/triangle_cull.h"

// Writes the fragments of `triangles`, and appends the visible triangles to the lists of `tile`.
#define spans_rasterize_triangles TINCT_ISA_NAME(spans_rasterize_triangles)
void spans_rasterize_triangles(TileState *tile, const RasterState *state, const TriangleList *triangles);
