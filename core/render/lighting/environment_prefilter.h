// Prefilters a source of radiance into the levels and the lights of an environment map. The library
// prefilters images, and the build prefilters the studio.
#pragma once

#include "base/math.h"
#include "render/lighting/environment_kernels.h"

#include <tinct/lanes/environment.h>

constexpr int ENVIRONMENT_LIGHT_COUNT = 9;
constexpr int IRRADIANCE_DEPTH = 4; // the quadtree depth at which irradiance is summed
constexpr int IRRADIANCE_CELL_COUNT = 1 << 2 * IRRADIANCE_DEPTH;
// The stored value of the mean radiance, which is centered in the dynamic range of a texel.
constexpr double STORED_MEAN_RADIANCE = 0x1p20;

// Directional lights and a constant term whose irradiance approximates that of a map, in the map's space.
// Light 0 is the brightest light above the horizon, and each further light represents one octant.
typedef struct EnvironmentLights {
    Vector to_light[ENVIRONMENT_LIGHT_COUNT], colors[ENVIRONMENT_LIGHT_COUNT];
    Vector ambient;
    double mean_radiance; // over all directions and channels
} EnvironmentLights;

// All data of a prefiltered map except its texels. The struct contains no pointer, so the build can serialize
// it.
typedef struct EnvironmentSummary {
    LightCell cells[IRRADIANCE_CELL_COUNT];
    EnvironmentLights lights;
    Vector key_direction, key_light_color;
    double key_directionality; // 1 for a point source
    // The width of each level in texels: odd, so that no bilinear footprint straddles an edge of the
    // octahedron, and one less than a multiple of BLOCK_SIZE.
    int level_sizes[TINCT_ENVIRONMENT_LEVELS];
} EnvironmentSummary;

typedef struct PrefilterJob {
    const EnvironmentKernels *kernels;
    const TinctTexture *texture; // for sample_environment_source
    int depth;                   // the leaf cells' depth, at most MAX_CELL_DEPTH
    typeof(thread_pool_run) *run_loop;
    ThreadPool *pool; // for `run_loop`
} PrefilterJob;

// The index of the first texel pair of `level`; for TINCT_ENVIRONMENT_LEVELS, the number of pairs.
static inline size_t compute_level_start(const EnvironmentSummary *summary, int level) {
    size_t pair_count = 0;
    for (int i = 0; i < level; i++)
        pair_count += (size_t)(summary->level_sizes[i] * summary->level_sizes[i]);
    return pair_count;
}

// `summary` must be zero except for `level_sizes`. Returns the texels, which the caller frees, or nullptr if
// allocation fails.
[[nodiscard]] uint32_t *prefilter_environment(const PrefilterJob *job, EnvironmentSummary *summary);
