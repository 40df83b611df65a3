// Removes the fragments on one side of the nearest refractive surface, whose shader reads the scene
// color: one layer of depth peeling (Everitt, "Interactive Order-Independent Transparency").
#pragma once

#include "raster/tile_state.h"

// Applies the pass's PeelMode to the current strip, whose `layer_count` A-buffer layers must be sorted. A
// removed fragment has depth 0, so any layer may become empty.
#define depth_peeling_peel_strip TINCT_ISA_NAME(depth_peeling_peel_strip)
void depth_peeling_peel_strip(TileState *tile, uint32_t layer_count);

// With PEEL_BEHIND, a refractive surface supplies the depth and normal regardless of its alpha, as if it were
// opaque. The two functions below identify such surfaces in that mode.
#define depth_peeling_find_boundary_lanes TINCT_ISA_NAME(depth_peeling_find_boundary_lanes)
LaneMask depth_peeling_find_boundary_lanes(const TileState *tile, const FragmentLayer *layer);
#define depth_peeling_is_boundary_record TINCT_ISA_NAME(depth_peeling_is_boundary_record)
bool depth_peeling_is_boundary_record(const TileState *tile, uint32_t record_id);
