// Translucent triangles that cover a whole band of a tile, in front of all its opaque samples.
//
// Such a triangle is stored as a depth plane, and is not traversed. If the plane intersects no other
// translucent surface of the band, all samples have the same order, and the triangle is composited before or
// after the A-buffer's layers with no per-sample sorting. Otherwise the triangle is inserted into the
// A-buffer.
#pragma once

#include "raster/a_buffer.h"
#include "raster/triangle_setup.h"

// Bounds the quadratic ordering test. Further triangles of the band are traversed.
constexpr int MAX_COVERING_TRIANGLES = 32;

typedef struct CoveringTriangle {
    TinctQuad corner_depths; // at the corners of the band, in row-major order
    float depth_step_x, depth_step_y;
    float sample_depths[MAX_SAMPLES]; // in the first pixel
    uint32_t record_id;
} CoveringTriangle;

// After covering_triangles_sort, the first `front_count` items precede the A-buffer, and the remaining items
// follow the A-buffer.
typedef struct CoveringTriangles {
    int triangle_count, front_count;
    float nearest_opaque_depth; // of the band; negative until it is computed
    CoveringTriangle items[MAX_COVERING_TRIANGLES];
} CoveringTriangles;

static inline void covering_triangles_reset(CoveringTriangles *triangles) {
    triangles->triangle_count = triangles->front_count = 0;
    triangles->nearest_opaque_depth = -1;
}

// Stores the triangles in `lanes` of `setup` that cover the band, and returns their lanes. `tests_ties` is as
// in TraversalVariant.
#define covering_triangles_add TINCT_ISA_NAME(covering_triangles_add)
unsigned covering_triangles_add(TileState *tile, const TriangleSetup *setup, unsigned lanes,
                                const uint32_t *record_ids, bool tests_ties);

// Runs after the last entry of the band. The A-buffer must have capacity for a layer per stored triangle.
#define covering_triangles_sort TINCT_ISA_NAME(covering_triangles_sort)
void covering_triangles_sort(TileState *tile);

// Returns the fragments of `triangle` at `sample` of `block`.
TINCT_INLINE FragmentLayer compute_covering_fragments(const CoveringTriangle *triangle, int block,
                                                      int sample) {
    const vfloat x = to_float(get_lane_x() + block % BLOCKS_PER_ROW * BLOCK_WIDTH);
    const vfloat y = to_float(get_lane_y() + block / BLOCKS_PER_ROW * BLOCK_HEIGHT);
    return (FragmentLayer){
        vmad(x, triangle->depth_step_x, vmad(y, triangle->depth_step_y, triangle->sample_depths[sample])),
        splat_int((int32_t)triangle->record_id)};
}
