// Shades and composites one strip front to back: the A-buffer layers, and then the opaque samples.
#pragma once

#include "raster/packet_assembly.h"

// Fills `tile->strip` for the strip that starts at `first_block`.
#define shade_strip TINCT_ISA_NAME(shade_strip)
void shade_strip(TileState *tile, int first_block);

// Shades the pending samples of the A-buffer `layer`, and composites them under the current strip.
#define shade_translucent_layer TINCT_ISA_NAME(shade_translucent_layer)
void shade_translucent_layer(TileState *tile, ShadingLayer *layer);

// As shade_translucent_layer, for triangle `record_id`, which covers the strip. `sample_count` is the number
// of elements per block in the strip's `transmittance`.
#define shade_covering_triangle TINCT_ISA_NAME(shade_covering_triangle)
void shade_covering_triangle(TileState *tile, uint32_t record_id, int sample_count);
