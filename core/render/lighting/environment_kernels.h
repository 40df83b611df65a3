// The SIMD kernels that prefilter an environment map.
#pragma once

#include "base/cpu.h"
#include "base/thread_pool.h"

#include <tinct/plugin.h>

// A quadtree cell of the sphere of directions, approximated as one directional light.
typedef struct LightCell {
    float direction[3]; // toward the cell's flux-weighted centroid
    float solid_angle;
    float flux[3]; // radiance times solid angle
} LightCell;

constexpr int BLOCK_SIZE = 8; // a level is filled in blocks of BLOCK_SIZE by BLOCK_SIZE texels
constexpr int MIN_CELL_DEPTH = 3;
constexpr int MAX_CELL_DEPTH = 8;

typedef struct PrefilterContext {
    const TinctTexture *texture; // for sample_environment_source
    // cells[d] covers the octahedral map with 2^d rows of 2^d cells.
    LightCell *cells[MAX_CELL_DEPTH + 1];
    int depth; // the quadtree depth of the leaf cells

    // The level being filled.
    uint32_t *texels;
    int level_size; // in texels
    float roughness;
    float radiance_scale; // converts radiance to the stored value
} PrefilterContext;

// The context of each task is a PrefilterContext.
typedef struct EnvironmentKernels {
    ParallelTask integrate_cells; // over the rows of leaf cells
    ParallelTask fill_blocks;     // over the blocks of a level
} EnvironmentKernels;

ISA_DECLARE(const EnvironmentKernels, environment_kernels);
