// The scene color: an image of the scene behind the nearest refractive surface. A surface is refractive if
// its plan sets needs_scene_color. lanes.h does not include this header.
#ifndef TINCT_LANES_SCENE_COLOR_H
#define TINCT_LANES_SCENE_COLOR_H

#include "texture.h"

struct TinctSceneColor {
    // Tone mapped and premultiplied, without the background. All four channels are sRGB-encoded. `texels` is
    // NULL while the host renders this image, in which it alpha blends the farther refractive surfaces.
    TinctTexture texture;
    float uv_scale[2], uv_center[2]; // from view-space x and y, after any perspective division
    float min_dimension;             // the smaller dimension of the frame, in texels
    float background[3];             // in linear light; white if the background is transparent
    bool is_background_transparent;
};

TINCT_INLINE bool has_scene_color(const TinctView *view) {
    return view->scene_color && view->scene_color->texture.texels;
}

TINCT_INLINE bool is_rendering_scene_color(const TinctView *view) {
    return view->scene_color && !view->scene_color->texture.texels;
}

// Samples the scene color for a whole batch. On entry, the first three `rows` contain a view-space position,
// and the fourth the blur width as a fraction of the frame's size, which takes effect if the plan sets
// needs_scene_blur. On return the rows contain premultiplied RGBA in linear light: zero where only the
// background is visible, and everywhere unless has_scene_color.
static inline void sample_scene_color_rows(const TinctBatch *batch, TinctRow *rows) {
    const TinctSceneColor *scene_color = batch->view->scene_color;
    if (!has_scene_color(batch->view)) {
        TINCT_FOR_LANES(i, batch) {
            store4(rows, i, make4(grey3(0.0F), 0.0F));
        }
        return;
    }
    TINCT_FOR_LANES(i, batch) {
        const vec4 point = load4(rows, i);
        const vfloat inverse_w = batch->view->orthographic ? splat(1.0F) : 1.0F / vmax(-point.z, 1e-20F);
        store3(rows, i,
               make3(vmad(point.x * inverse_w, scene_color->uv_scale[0], scene_color->uv_center[0]),
                     vmad(point.y * inverse_w, scene_color->uv_scale[1], scene_color->uv_center[1]),
                     vlog2(vmad(point.w, scene_color->min_dimension, 1.0F))));
    }
    texture_rows(&scene_color->texture, batch, rows);
    for (int channel = 0; channel < 4; channel++) {
        TINCT_FOR_LANES(i, batch) {
            const vfloat encoded_value = load(rows[channel], i);
            if (any((encoded_value > 0.0F) & (encoded_value < 1.0F)))
                store(rows[channel], i, vsrgb_decode(encoded_value));
        }
    }
}

// For cover_fragments, with TINCT_IN_PIXEL: 1 at a fraction `opacity` of the pixels and 0 at the remaining
// pixels, by a 4x4 Bayer matrix. The shadow map's filter averages the pattern to a partial shadow.
TINCT_INLINE vfloat dither_coverage(TinctBatch *batch, int i, vfloat opacity) {
    const vint y = to_int(load(batch->pixel[1], i));
    const vint x_xor_y = to_int(load(batch->pixel[0], i)) ^ y;
    const vint threshold_index = (x_xor_y & 1) << 3 | (y & 1) << 2 | (x_xor_y & 2) | (y & 2) >> 1;
    return vselect(opacity * 16.0F > to_float(threshold_index) + 0.5F, 1.0F, 0.0F);
}

#endif
