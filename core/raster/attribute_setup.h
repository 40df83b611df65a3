// Runs the vertex and face shaders of a meshlet, and writes the plane equations from which fragment inputs
// are interpolated. Only triangles that passed the depth test reach this stage.
#pragma once

#include "raster/tile_state.h"

// Writes the records of `tile->front_faces` and `tile->back_faces`. `constants_id` is the record ID of those
// triangles' DrawConstants.
#define attribute_setup_write_records TINCT_ISA_NAME(attribute_setup_write_records)
void attribute_setup_write_records(TileState *tile, const PipelineState *pipeline, uint32_t constants_id);
