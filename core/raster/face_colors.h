// Shading per face. If all inputs of a fragment shader are constant across a face, the shader runs once for
// each visible triangle, and the first quad of the record stores the clamped color. The second quad begins
// with the color as RGBA8.
#pragma once

#include "raster/tile_state.h"

// Runs the fragment shader on the faces in `tile->vertex_batch`, and clamps the `result` rows.
#define face_colors_shade_faces TINCT_ISA_NAME(face_colors_shade_faces)
void face_colors_shade_faces(TileState *tile, const PipelineState *pipeline);

// Writes the colors of the current strip, in a tile whose pipeline states are all shaded per face.
#define face_colors_composite_strip TINCT_ISA_NAME(face_colors_composite_strip)
void face_colors_composite_strip(TileState *tile);
