// Geometric specular antialiasing: Tokuyoshi and Kaplanyan, "Improved Geometric Specular Antialiasing". The
// variation of the normal within a pixel is added to the variance of the microfacet slopes.
#pragma once

#include <tinct/lanes.h>

// In squared pixels. The reflection of an environment aliases less than the highlight of a punctual light.
constexpr float PUNCTUAL_FILTER_VARIANCE = 0.16F;
constexpr float ENVIRONMENT_FILTER_VARIANCE = 0.03F;
// At MAX_FILTERED_ROUGHNESS and above, a highlight is wider than a pixel wherever the radius of curvature
// exceeds 6 pixels.
constexpr float MAX_FILTERED_ROUGHNESS = 0.4F;
constexpr float MAX_ADDED_VARIANCE = 0.18F;

// Quantization and compression can shorten a normal by NORMAL_LENGTH_TOLERANCE.
constexpr float NORMAL_LENGTH_TOLERANCE = 0.015F;

// Toksvig, "Mipmapping Normal Maps": filtering shortens a normal by the variance of the normals that it
// averages. `texel` is a sample of a normal map.
TINCT_INLINE vfloat compute_normal_map_variance(vec3 texel) {
    const vec3 half_length_normal = sub3(texel, grey3(0.5F));
    return vmax(vmad(dot3(half_length_normal, half_length_normal), -2.0F, 0.5F - NORMAL_LENGTH_TOLERANCE),
                0.0F);
}

// `normal_texels` are the samples of the normal map, or nullptr. The plan must request
// TINCT_IN_NORMAL_GRADIENT.
static void filter_roughness(TinctBatch *batch, TinctRow *normal_texels, float normal_scale,
                             float *roughness) {
    // The scene's lights precede the environment's lights.
    const bool has_punctual_lights = batch->view->light_count > 0 && !batch->view->lights[0].in_environment;
    const float filter_variance =
        has_punctual_lights ? PUNCTUAL_FILTER_VARIANCE : ENVIRONMENT_FILTER_VARIANCE;
    TINCT_FOR_LANES(i, batch) {
        const vec3 normal_x_gradient = load3(batch->normal_gradient[0], i);
        const vec3 normal_y_gradient = load3(batch->normal_gradient[1], i);
        vfloat variance =
            (dot3(normal_x_gradient, normal_x_gradient) + dot3(normal_y_gradient, normal_y_gradient)) *
            (2 * filter_variance);
        if (normal_texels)
            variance = vmad(compute_normal_map_variance(load3(normal_texels, i)), normal_scale * normal_scale,
                            variance);
        const vfloat alpha = load(roughness, i) * load(roughness, i);
        store(roughness, i, vsqrt(vsqrt(vmin(vmad(alpha, alpha, vmin(variance, MAX_ADDED_VARIANCE)), 1.0F))));
    }
}
