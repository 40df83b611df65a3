// The vertex element of a PLY file.
#pragma once

#include "import/ply/splats.h"

// Reads all records of `element` into the positions and per-vertex attributes of `polygons`, which must have
// no vertices, and into `reader->named_values`. The colors are stored only if `has_colors`.
[[nodiscard]] bool ply_read_vertices(PlyReader *reader, const PlyElement *element,
                                     const SplatChunks *splat_chunks, bool has_colors, Polygons *polygons);
