// The centers and base colors of Gaussian splats. A color is sRGB from 0 to 1, and an opacity.
#pragma once

#include "import/ply/ply.h"
#include "import/polygons.h"

static constexpr int SPLAT_CHUNK_COMPONENT_COUNT = 6; // x y z r g b

// The quantization ranges of consecutive splats in a compressed file.
typedef struct SplatChunk {
    double min[SPLAT_CHUNK_COMPONENT_COUNT], max[SPLAT_CHUNK_COMPONENT_COUNT];
} SplatChunk;

typedef ARRAY(SplatChunk) SplatChunks;

// `values` is a record of `element`, by role. Returns false if allocation fails.
bool ply_add_splat_chunk(SplatChunks *chunks, const PlyElement *element, const double *values);
// Fills the position in `values`. Returns false if splat `splat_index` has no chunk.
bool ply_decompress_splat(const SplatChunks *chunks, size_t splat_index, double *values, float color[4]);
void ply_decode_splat_color(const PlyElement *element, const double *values, float color[4]);

// Sets the positions of nearly transparent splats to NaN, and makes the remaining splats opaque.
void ply_discard_transparent_splats(Polygons *polygons);
