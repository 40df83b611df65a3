// Collects the interpolated vertex normals of the surfaces that supply depth and node ID.
#pragma once

#include "raster/packet_assembly.h"

// Saves the unit normals of `tile->fragment_batch`, before a plugin can perturb the normals.
#define normals_save_batch TINCT_ISA_NAME(normals_save_batch)
void normals_save_batch(TileState *tile);

// Adds the saved normals to `tile->strip.normal_sums`. Must run after shading and before compositing.
#define normals_accumulate_batch TINCT_ISA_NAME(normals_accumulate_batch)
void normals_accumulate_batch(TileState *tile, ShadingVariant variant);

// Returns the unit world-space normals of `block` of the strip, facing the camera; 0 on the background.
#define normals_compute_world_block TINCT_ISA_NAME(normals_compute_world_block)
vec3 normals_compute_world_block(const TileState *tile, int block);
