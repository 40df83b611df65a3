// Culls the triangles of a meshlet by facing and bounds, and partitions the remaining ones by rasterization
// method, so that every lane of the later stages is used.
#pragma once

#include "raster/triangle_setup.h"

// The last vector of `triangles` is padded with copies of the first triangle.
typedef struct TriangleList {
    int count;
    uint8_t indices[MESHLET_MAX_TRIANGLES + LANES]; // in the meshlet, ascending
    uint32_t triangles[MESHLET_MAX_TRIANGLES + LANES];
} TriangleList;

typedef struct TrianglePartition {
    TriangleList small_triangles;   // width and height are below get_max_span_extent
    TriangleList large_triangles;   // not yet culled by facing
    TriangleList clipped_triangles; // crossing the near plane or the guard band; not culled
} TrianglePartition;

// Returns the extent, in subpixels, below which spans.c computes exact coverage in single precision.
static inline int get_max_span_extent(bool is_multisampled) {
    return (is_multisampled ? 64 : 128) * SUBPIXELS;
}

#define triangle_cull_partition TINCT_ISA_NAME(triangle_cull_partition)
void triangle_cull_partition(const ProjectedMeshlet *projected_meshlet, const RasterState *shared_state,
                             TrianglePartition *partition);
