// The SIMD kernels that compute the shadow catcher's alpha texture, and the fragment shader that samples it.
#pragma once

#include "base/cpu.h"
#include "base/thread_pool.h"

#include "raster/pass.h"
#include "render/lighting/view_state.h"

constexpr int MAX_CATCHER_SIZE = 256;
constexpr int MAX_CATCHER_LAYER_COUNT = 5;

typedef struct CatcherLight {
    const TinctLight *light;
    float irradiance; // the irradiance on the plane, if `light` is directional
} CatcherLight;

// A square texture on the ground plane. Occlusion is distributed over layers, each of which is blurred about
// twice as widely as the previous layer. The result is the alpha in layers[0].
typedef struct CatcherTexture {
    int size; // in texels; a multiple of 16
    int layer_count;
    float *layers[MAX_CATCHER_LAYER_COUNT];
    float *scratch;
    const float *occluder_heights; // each texel's lowest occluder height, last row first

    // `origin`, `step_x`, `step_y` and `normal` are in view space.
    float origin[3];            // the center of the first texel
    float step_x[3], step_y[3]; // from one texel to the next
    float normal[3];
    // The homography from (x, y, 1) to texel coordinates, where x and y are a ray's slopes, or its origin in
    // an orthographic view. The divisor is positive where the ray hits the plane.
    double texel_from_ray[3][3];

    // The lights that are positional or have a shadow map, and the irradiance from all other sources.
    CatcherLight varying_lights[MAX_VIEW_LIGHTS];
    int varying_light_count;
    float uniform_irradiance;

    float texel_size;
    float penumbra_slope;                           // blur radius per unit of distance from the occluder
    float contact_weights[MAX_CATCHER_LAYER_COUNT]; // each layer's contribution to the contact shadow

    int current_layer; // the layer that the blur tasks read
    bool encodes_srgb; // the alpha will be composited over a background in sRGB, not in linear light
} CatcherTexture;

// The tasks run over the rows of a CatcherTexture, which is their context.
typedef struct CatcherKernels {
    ParallelTask distribute_occlusion;
    ParallelTask blur_horizontally; // from the current layer to `scratch`
    ParallelTask blur_vertically;   // from `scratch`, added to the next finer layer or stored as alpha
    // The state of the two samplers is the blurred CatcherTexture.
    typeof((BackgroundShadow){}.sample_alphas) sample_alphas;
    TinctStage shade_fragments;
} CatcherKernels;

ISA_DECLARE(const CatcherKernels, catcher_kernels);
