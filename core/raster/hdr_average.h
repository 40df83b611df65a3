// Averages the HDR samples of a pixel so that bright edges remain antialiased after tone mapping.
//
// In a linear mean, one sample of radiance 100 saturates its pixel. A sample that is much brighter than the
// pixel's darkest sample is therefore tone mapped before averaging, as in an 8-bit frame. Samples of
// similar brightness are averaged linearly, so radiance is preserved across the edges inside a surface.
#pragma once

#include "raster/hdr_frame.h"
#include "raster/simd.h"

#include <tinct/lanes/tone_mapping.h>

// Tone mapping compresses no highlight below this radiance.
constexpr float MAX_LINEAR_RADIANCE = 0.8F;
// The maximum ratio of a sample's peak to that of the darkest sample.
constexpr float MAX_SAMPLE_CONTRAST = 2;

// The channels of FRAME_IMAGE_COLOR, in the frame's color space.
typedef struct HdrSample {
    vec4 color;
    vfloat tone_weight;
} HdrSample;

// Converts the premultiplied `color` from sRGB encoding to linear light.
TINCT_INLINE vec4 decode_premultiplied_color(vec4 color) {
    const vec3 straight_color = scale3(xyz(color), 1.0F / vmax(color.w, 1e-6F));
    return make4(scale3(srgb_decode3(straight_color), color.w), color.w);
}

static inline void decode_strip_color(TinctRow *rows) {
    for (int i = 0; i < TINCT_BATCH; i += LANES)
        store4(rows, i, decode_premultiplied_color(load4(rows, i)));
}

TINCT_INLINE vec4 tone_map_sample(HdrSample sample, bool is_linear) {
    if (is_linear)
        return tone_map_premultiplied(sample.color, sample.tone_weight);
    const vec4 display_color =
        tone_map_premultiplied(decode_premultiplied_color(sample.color), sample.tone_weight);
    return make4(scale3(srgb_encode3(scale3(xyz(display_color), 1.0F / vmax(display_color.w, 1e-6F))),
                        display_color.w),
                 display_color.w);
}

TINCT_INLINE vfloat compute_peak_limit(vfloat min_peak) {
    return vmax(min_peak * MAX_SAMPLE_CONTRAST, MAX_LINEAR_RADIANCE);
}

// Replaces the `samples` above the peak limit with their display values. If `min_peak` exceeds 1, the
// replaced samples are scaled up toward the limit, and remain radiance.
static inline void limit_bright_samples(HdrSample *samples, int sample_count, vfloat min_peak,
                                        bool is_linear) {
    const vfloat peak_limit = compute_peak_limit(min_peak);
    const vfloat display_scale = vmax(vmin(min_peak * min_peak, peak_limit), 1.0F);
    for (int i = 0; i < sample_count; i++) {
        const vint exceeds_limit = get_peak_channel(xyz(samples[i].color)) > peak_limit;
        const vec4 display_color = tone_map_sample(samples[i], is_linear);
        samples[i].color =
            select4(exceeds_limit, make4(scale3(xyz(display_color), display_scale), display_color.w),
                    samples[i].color);
        samples[i].tone_weight = vselect(exceeds_limit & (min_peak <= 1.0F), 0.0F, samples[i].tone_weight);
    }
}

TINCT_INLINE vfloat get_min_channel(vec4 color) {
    return vmin(vmin(color.x, color.y), color.z);
}

// Below the highlights, tone mapping subtracts a gray offset that is nonlinear in dark colors. Where radiance
// and display values share a pixel, the mean tone weight would therefore subtract too little or too much.
// Returns the tone weight with which the darkest channel of `mean_sample` becomes that of the mean of the
// tone-mapped `samples`.
static inline vfloat fit_tone_weight(const HdrSample *samples, int sample_count, HdrSample mean_sample,
                                     bool is_linear) {
    vec4 display_sum = make4(grey3(0.0F), 0.0F);
    for (int i = 0; i < sample_count; i++)
        display_sum = add4(display_sum, tone_map_sample(samples[i], is_linear));
    vec4 compared_colors[] = {
        mean_sample.color, scale4(display_sum, 1.0F / (float)sample_count),
        tone_map_sample((HdrSample){mean_sample.color, mean_sample.color.w}, is_linear)};
    for (int i = 0; !is_linear && i < 3; i++)
        compared_colors[i] = decode_premultiplied_color(compared_colors[i]);
    const vfloat required_offset = get_min_channel(compared_colors[0]) - get_min_channel(compared_colors[1]);
    const vfloat max_offset = get_min_channel(compared_colors[0]) - get_min_channel(compared_colors[2]);
    return vselect((max_offset > 1e-5F) & (get_peak_channel(xyz(compared_colors[0])) <
                                           MAX_LINEAR_RADIANCE * mean_sample.color.w),
                   mean_sample.color.w * vsaturate(required_offset / max_offset), mean_sample.tone_weight);
}

// Returns the mean of `sample_count` `samples`, and may overwrite `samples`.
TINCT_INLINE HdrSample average_hdr_samples(HdrSample *samples, int sample_count, bool is_linear) {
    vfloat min_peak = get_peak_channel(xyz(samples[0].color));
    vfloat max_peak = min_peak;
    vint has_mixed_weights = {};
    UNROLLED
    for (int i = 1; i < sample_count; i++) {
        const vfloat peak = get_peak_channel(xyz(samples[i].color));
        min_peak = vmin(min_peak, peak);
        max_peak = vmax(max_peak, peak);
        has_mixed_weights |= vabs(samples[i].tone_weight - samples[0].tone_weight) > 0.01F;
    }
    if (any(max_peak > compute_peak_limit(min_peak)))
        limit_bright_samples(samples, sample_count, min_peak, is_linear);
    HdrSample mean_sample = samples[0];
    UNROLLED
    for (int i = 1; i < sample_count; i++)
        mean_sample = (HdrSample){add4(mean_sample.color, samples[i].color),
                                  mean_sample.tone_weight + samples[i].tone_weight};
    const float sample_weight = 1.0F / (float)sample_count;
    mean_sample =
        (HdrSample){scale4(mean_sample.color, sample_weight), mean_sample.tone_weight * sample_weight};
    if (any(has_mixed_weights))
        mean_sample.tone_weight =
            vselect(has_mixed_weights, fit_tone_weight(samples, sample_count, mean_sample, is_linear),
                    mean_sample.tone_weight);
    return mean_sample;
}
