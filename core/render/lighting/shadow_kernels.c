#include "render/lighting/shadow_kernels.h"

#include "image/blur.h"

TINCT_INLINE BinomialBlur make_shadow_blur(const ShadowFilter *filter) {
    return (BinomialBlur){.radius = SHADOW_BLUR_RADIUS,
                          .dilation = 1,
                          .channel_count = SHADOW_MOMENT_COUNT,
                          .width = filter->width,
                          .height = filter->height};
}

TINCT_INLINE vec4 compute_depth_powers(const ShadowFilter *filter, vfloat distance) {
    const vfloat depth = vclamp(vmad(distance, filter->depth_scale, filter->depth_offset), -1.0F, 1.0F);
    const vfloat depth_squared = depth * depth;
    return make4(make3(depth, depth_squared, depth_squared * depth), depth_squared * depth_squared);
}

// Averages the depth powers of each 2 by 2 block of `depths` into one row of `texels`.
static void compute_moments(const ShadowFilter *filter, const float *depths, float *texels) {
    constexpr size_t bytes_per_texel = sizeof(float[SHADOW_MOMENT_COUNT]);
    const int sample_count = SHADOW_SUPERSAMPLE * filter->width;
    for (int i = 0; i < sample_count; i += TINCT_LANES) {
        const vec4 power_sums = add4(compute_depth_powers(filter, load(depths, i)),
                                     compute_depth_powers(filter, load(depths + sample_count, i)));
        const vec4 columns = tinct_transpose(power_sums.x, power_sums.y, power_sums.z, power_sums.w);
        const vfloat even_texels = (columns.x + columns.y) * 0.25F;
        const vfloat odd_texels = (columns.z + columns.w) * 0.25F;
        for (int lane = 0; lane < TINCT_LANES; lane += SHADOW_MOMENT_COUNT) {
            memcpy(texels + 2 * (i + lane), (const float *)&even_texels + lane, bytes_per_texel);
            memcpy(texels + 2 * (i + lane) + SHADOW_MOMENT_COUNT, (const float *)&odd_texels + lane,
                   bytes_per_texel);
        }
    }
}

static void filter_horizontally(void *context, size_t begin, size_t end, int) {
    const ShadowFilter *filter = context;
    const BinomialBlur blur = make_shadow_blur(filter);
    float padded_row[SHADOW_MOMENT_COUNT * (MAX_SHADOW_MAP_SIZE + 2 * SHADOW_BLUR_RADIUS)];
    float *moments = padded_row + blur_get_padding(&blur);
    for (int y = (int)begin; y < (int)end; y++) {
        float *row = filter->depths + y * SHADOW_MOMENT_COUNT * filter->width;
        compute_moments(filter, row, moments);
        blur_filter_row(&blur, moments, row);
    }
}

// The nearer node of the two-point Gaussian quadrature of the depth distribution. Up to that depth, the lower
// bound on the occluded fraction is 0.
TINCT_INLINE vfloat compute_lit_depth(vec4 moments) {
    // Bounds the effect of rounding on the skew of a narrow distribution.
    constexpr float min_variance = 1e-4F;
    const vfloat mean = moments.x;
    const vfloat variance = vmax(vmad(-mean, mean, moments.y), 0.0F);
    const vfloat third_moment = vmad(-mean, vmad(variance, 2.0F, moments.y), moments.z);
    const vfloat half_skew = 0.5F * third_moment / vmax(variance, min_variance);
    return mean + half_skew - vsqrt(vmad(half_skew, half_skew, variance));
}

static void compute_lit_depths(const float *texels, int texel_count, float *lit_depths) {
    TinctIndices lane_indices;
    lane_indices.vector = lane_index();
    for (int x = 0; x < texel_count; x += TINCT_LANES) {
        // The last vector overlaps its predecessor, because another thread may write the next row.
        const int first_texel = MIN(x, texel_count - TINCT_LANES);
        const vfloat depths =
            compute_lit_depth(gather4_at(texels + SHADOW_MOMENT_COUNT * first_texel, lane_indices.lanes,
                                         sizeof(float[SHADOW_MOMENT_COUNT])));
        memcpy(lit_depths + first_texel, &depths, sizeof depths);
    }
}

static void filter_vertically(void *context, size_t begin, size_t end, int) {
    const ShadowFilter *filter = context;
    const BinomialBlur blur = make_shadow_blur(filter);
    for (int y = (int)begin; y < (int)end; y++) {
        const BlurTaps taps = blur_get_column_taps(&blur, filter->depths, y);
        float *texels = filter->texels + y * SHADOW_MOMENT_COUNT * filter->width;
        blur_write_row(&blur, &taps, texels);
        compute_lit_depths(texels, filter->width, filter->lit_depths + y * filter->width);
    }
}

const ShadowKernels TINCT_ISA_NAME(shadow_kernels) = {filter_horizontally, filter_vertically};
