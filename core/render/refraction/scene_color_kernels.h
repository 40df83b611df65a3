// The SIMD kernels that convert a color attachment into the mip chain of the scene color.
#pragma once

#include "base/cpu.h"
#include "base/thread_pool.h"

#include <tinct/plugin.h>

// One mip level of RGBA8 texels. A border of one texel surrounds `width` by `height` texels.
typedef struct SceneColorLevel {
    uint32_t *texels; // the top left corner of the border
    int width, height;
} SceneColorLevel;

// `y` is from -1 to `level->height`.
static inline uint32_t *get_level_row(const SceneColorLevel *level, int y) {
    return level->texels + (size_t)(y + 1) * (size_t)(level->width + 2) + 1;
}

typedef struct SceneColorJob {
    SceneColorLevel source, destination;
    int frame_width;
} SceneColorJob;

// The tasks run over the rows of `destination`, and also write each row's left and right borders. The context
// of each task is a SceneColorJob.
typedef struct SceneColorKernels {
    // Converts the first `frame_width` texels of a row from straight alpha, and repeats the last texel.
    ParallelTask premultiply_rows;
    // Both tasks downsample `source` by 2, with a 2x2 box filter, or with a smoother 4x4 binomial filter.
    ParallelTask downsample_with_box_filter, downsample_with_binomial_filter;
} SceneColorKernels;

ISA_DECLARE(const SceneColorKernels, scene_color_kernels);
