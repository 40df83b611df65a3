// The SIMD kernels that convert a light's depth attachment into a blurred moment shadow map.
#pragma once

#include "base/cpu.h"
#include "base/thread_pool.h"

constexpr int SHADOW_MOMENT_COUNT = 4;
constexpr int SHADOW_SUPERSAMPLE = 2;    // depth samples along each axis of a texel
constexpr int SHADOW_BLUR_RADIUS = 3;    // in texels
constexpr int SHADOW_SIZE_ALIGNMENT = 8; // the width and height of a map are multiples of this value
constexpr int MAX_SHADOW_MAP_SIZE = 1536;

typedef struct ShadowFilter {
    // A row of texels is as large as its depth samples, so the horizontal pass overwrites them in place.
    float *depths;
    float *texels, *lit_depths; // see TinctShadow
    int width, height;          // in texels
    float depth_scale, depth_offset;
} ShadowFilter;

// The tasks run over the rows of texels, in this order. The context of each task is a ShadowFilter.
typedef struct ShadowKernels {
    ParallelTask filter_horizontally, filter_vertically;
} ShadowKernels;

ISA_DECLARE(const ShadowKernels, shadow_kernels);
