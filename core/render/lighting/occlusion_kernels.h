// The SIMD kernels that compute a grid of visibility probes from the triangles of a scene.
#pragma once

#include "base/cpu.h"
#include "raster/draw_item.h"

constexpr int MAX_GRID_SIZE = 272; // in probes along one axis
constexpr int SWEEP_COUNT = 6;
constexpr int SWEEP_DIRECTION_COUNT = 8;
constexpr int MAX_LANE_COUNT = 16;

typedef float Float4 __attribute__((vector_size(16)));

// The area vectors of the surfaces around a probe, in grid units. Opposite normals are summed in different
// halves, so that the two sides of a thin wall do not cancel.
typedef struct ProbeAreas {
    Float4 halves[2];
} ProbeAreas;

typedef struct OcclusionGrid {
    int size[3];        // in probes along each axis
    ProbeAreas *areas;  // x varies fastest, then y
    bool *occupancy;    // whether each probe has any area; padded by MAX_LANE_COUNT
    int max_step_count; // the sample limit along one edge of a triangle
} OcclusionGrid;

// The probes that one thread writes: the indices from `begin` to `end - 1` along `axis`, which is 1 or 2.
typedef struct GridSlab {
    OcclusionGrid grid;
    int axis, begin, end;
} GridSlab;

// Adds the triangles of `item` to the areas in `slab`. The sums do not depend on the partition into slabs.
typedef void SplatOccluder(const GridSlab *slab, const DrawItem *item, const Affine *grid_from_mesh,
                           float opacity);
ISA_DECLARE(SplatOccluder, splat_occluder);

// Adds the contribution of one sweep to `probe_sums`, which has MAX_LANE_COUNT elements of padding. The sum
// of all sweeps is a probe of TinctOcclusion, minus the offset of its signed channels.
typedef void SweepGrid(const OcclusionGrid *grid, int sweep_index, float *slice_buffer, uint32_t *probe_sums);
ISA_DECLARE(SweepGrid, sweep_grid);

// The number of floats that one direction occupies in one row of a slice buffer, including a zero border.
static inline int compute_slice_pitch(int column_count) {
    return (column_count + 2 * MAX_LANE_COUNT - 1) / MAX_LANE_COUNT * MAX_LANE_COUNT;
}

// Returns the buffer size in floats. The four rows in addition to `row_count` are the leading border, a zero
// row, and the gap of the ring buffer.
static inline size_t compute_slice_buffer_size(int column_count, int row_count) {
    return (size_t)compute_slice_pitch(column_count) * SWEEP_DIRECTION_COUNT * (size_t)(row_count + 4);
}
