// Runs the stages of a program's patterns. The surface's varyings come first in a batch, and the patterns'
// varyings follow in chain order; a pattern's varyings are moved to row 0 while its stages run.
#pragma once

#include "raster/tile_state.h"

// Runs before the surface's vertex shader, on `tile->vertex_batch` in view space.
#define patterns_shade_vertices TINCT_ISA_NAME(patterns_shade_vertices)
void patterns_shade_vertices(TileState *tile, const PipelineState *pipeline);

// Runs the patterns and then the fragment shader on `tile->fragment_batch`.
#define patterns_shade_fragments TINCT_ISA_NAME(patterns_shade_fragments)
void patterns_shade_fragments(TileState *tile, const PipelineState *pipeline);
