// The parts of post-processing that are compiled once per instruction set.
#pragma once

#include "base/cpu.h"
#include "render/effects/post_processor.h"

// The level count that reduces the largest frame to one texel.
constexpr int MAX_BLUR_LEVELS = 15;
constexpr int MAX_GAUSSIAN_RADIUS = 8;
constexpr int MAX_LANES = 16;

// A Gaussian pyramid (Burt and Adelson). Each level has half the size of the previous level. The levels from
// `first_octave` on are blurred with one kernel, and their mean is accumulated back into level 0.
typedef struct BlurPyramid {
    int base_factor; // frame pixels per texel of level 0, along each axis; a divisor of TILE_SIZE
    int level_count, first_octave;
    int kernel_radius; // 0 for no blur
    float kernel[MAX_GAUSSIAN_RADIUS + 1];
    BlurLevel levels[MAX_BLUR_LEVELS];
    float *scratch; // a buffer with the size of level 0
} BlurPyramid;

// One parallel loop over the tiles of the frame. Each batch passes through the steps that are set, in order.
typedef struct EffectSweep {
    const PostProcessJob *job;
    const HdrFrame *frame;     // supplies depth, normals and node IDs
    const TiledImage *color;   // the current color; nullptr to use `job->color`
    const EffectStage *effect; // may be nullptr
    const BlurPyramid *pyramid;
    float mean_inverse_depth, inverse_depth_deviation;
    float *worker_memory;
    size_t worker_stride; // in floats
    const atomic_bool *is_cancelled;

    uint32_t background_pixel; // in PIXEL_FORMAT_RGBA8
    bool applies_tone_mapping; // after writing the job's linear color
    TiledImage *destination;   // nullptr to write the job's color instead
} EffectSweep;

// A window contains one plane of a tile and of the pixels within `radius` of the tile.
static inline int get_window_margin(int radius) {
    return (radius + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

static inline int get_window_stride(int radius) {
    return TILE_SIZE + 2 * get_window_margin(radius);
}

static inline size_t get_window_size(int radius) {
    return (size_t)get_window_stride(radius) * (size_t)(TILE_SIZE + 2 * radius);
}

// A worker's memory has a window for each plane, and a window of zeros.
constexpr int ZERO_PLANE = TINCT_PLANE_COUNT;

typedef struct EffectKernels {
    ParallelTask prefilter_tiles; // on an EffectSweep: writes level 0 of `pyramid`
    ParallelTask shade_tiles;     // on an EffectSweep
    void (*blur_pyramid)(const BlurPyramid *pyramid, ThreadPool *pool);
} EffectKernels;

ISA_DECLARE(const EffectKernels, effect_kernels);
