// Tone mapping, from non-negative linear radiance to linear display values. lanes.h does not include this
// header.
#ifndef TINCT_LANES_TONE_MAPPING_H
#define TINCT_LANES_TONE_MAPPING_H

#include "maths.h"

// Khronos PBR Neutral: subtracts the dielectric's specular offset, so that a base color under uniform unit
// light is preserved, and compresses only values above `knee`.
TINCT_INLINE vec3 apply_neutral_tone_mapping(vec3 radiance) {
    const float dielectric_f0 = 0.04F;
    const float knee = 0.8F - dielectric_f0;
    const vfloat min_channel = vmin(vmin(radiance.x, radiance.y), vmin(radiance.z, 2 * dielectric_f0));
    radiance = sub3(radiance, grey3(min_channel - min_channel * min_channel * (0.25F / dielectric_f0)));
    const vfloat peak_channel = vmax(vmax(radiance.x, radiance.y), vmax(radiance.z, knee));
    if (!any(peak_channel > knee))
        return radiance;
    const vfloat compressed_peak = 1.0F - (1 - knee) * (1 - knee) / (peak_channel + (1 - 2 * knee));
    const vfloat saturation = 1.0F / vmad(peak_channel - compressed_peak, 0.15F, 1.0F);
    const vec3 compressed_radiance =
        mix3(grey3(compressed_peak), scale3(radiance, compressed_peak / peak_channel), saturation);
    return select3(peak_channel > knee, compressed_radiance, radiance);
}

// Adds up to `flare` to each channel of `radiance`; black is unchanged. Under a dim environment, the offset
// of the neutral tone mapping exceeds the specular reflection, and without the flare dark colors would
// oversaturate.
TINCT_INLINE vec3 tinct_add_flare(vec3 radiance, vfloat flare) {
    return add3(radiance, grey3(vmin(vmin(vmin(radiance.x, radiance.y), radiance.z) * 3.0F, flare)));
}

// The last step of a fragment shader that has written linear radiance to batch->result: converts it to a
// display color in the frame's color space. In an HDR frame, the host applies the tone mapping.
TINCT_INLINE void tone_map_result(TinctBatch *batch) {
    const bool is_deferred = batch->view->is_hdr;
    if (is_deferred)
        batch->is_radiance = true;
    if (is_deferred && batch->frame->linear)
        return;
    TINCT_FOR_LANES(i, batch) {
        vec3 radiance = clamp3(load3(batch->result, i), 0.0F, 1e20F);
        if (!is_deferred)
            radiance = apply_neutral_tone_mapping(radiance);
        store3(batch->result, i, batch->frame->linear ? radiance : srgb_encode3(radiance));
    }
}

TINCT_INLINE vfloat get_peak_channel(vec3 color) {
    return vmax(vmax(color.x, color.y), color.z);
}

// The host's tone mapping of a pixel of an HDR frame, which has a premultiplied `color`. `tone_weight` is the
// part of alpha that is radiance; the remainder is a display value, and is only clamped. Light that exceeds
// alpha, such as a glow over a transparent background, raises alpha.
TINCT_INLINE vec4 tone_map_premultiplied(vec4 color, vfloat tone_weight) {
    vec3 radiance = clamp3(xyz(color), 0.0F, 1e20F);
    vfloat alpha = splat(1.0F);
    if (!all(color.w >= 1.0F)) {
        alpha = vsaturate(vmax(color.w, get_peak_channel(radiance)));
        radiance = scale3(radiance, 1.0F / vmax(alpha, 1e-6F));
        tone_weight /= vmax(color.w, 1e-6F);
        // Viewers composite sRGB-encoded values, so the added alpha is encoded too.
        if (any(alpha > color.w + 1e-5F))
            alpha =
                vmix(vsaturate(color.w), 1.0F, vsrgb_encode(vsaturate((alpha - color.w) / (1.0F - color.w))));
    }
    vec3 display_color = min3(radiance, grey3(1.0F));
    if (any(tone_weight > 0.0F))
        display_color = mix3(display_color, apply_neutral_tone_mapping(radiance), vsaturate(tone_weight));
    return make4(scale3(display_color, alpha), alpha);
}

#endif
