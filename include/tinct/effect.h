// The interface of effects: plugins that post-process the frame. This header is valid C11 and C++17.
//
// An effect has `shade_pixels`, which rewrites batch->color. The stage may read neighboring pixels from the
// images that `plan_effect` declares. An effect's TINCT_PARAM_COLOR parameters are always in linear light.
#ifndef TINCT_EFFECT_H
#define TINCT_EFFECT_H

#include "lanes.h"
#include "lanes/tone_mapping.h"

enum {
    TINCT_EFFECT_BATCH_WIDTH = 64, // a batch is a rectangle of pixels, in row-major order
    TINCT_MAX_EFFECT_RADIUS = 256,
    TINCT_MAX_BLUR_OCTAVES = 8,
    TINCT_MAX_DOWNSAMPLE = 64,
};

// The images that an effect can read. Every image but the id is antialiased: it contains the mean of a
// pixel's samples.
enum {
    TINCT_EFFECT_IN_COLOR = 1 << 0,
    TINCT_EFFECT_IN_DEPTH = 1 << 1,
    TINCT_EFFECT_IN_NORMAL = 1 << 2,
    TINCT_EFFECT_IN_ID = 1 << 3,
    // The color after `prefilter_pixels`, if the effect has that stage, and after the plan's downsampling and
    // blur.
    TINCT_EFFECT_IN_FILTERED = 1 << 4,
};

// Before calling `plan_effect`, the host zeroes the plan and sets `inputs` to TINCT_EFFECT_IN_COLOR.
struct TinctEffectPlan {
    uint32_t inputs; // TINCT_EFFECT_IN_* flags; an image that is not listed reads as zero
    int32_t radius;  // the largest offset that a stage reads along either axis, in pixels
    bool runs_after_tone_mapping;
    // If true, the stages receive a transparent batch->color, and the host composites the premultiplied
    // display color from `shade_pixels` over the frame. `inputs` must not have color. Overlays need no HDR
    // color.
    bool is_overlay;

    // The filtered image. Its cost does not depend on `blur`, `blur_octaves` or `downsample`.
    float blur;           // the standard deviation of a Gaussian, in pixels
    int32_t blur_octaves; // above 1, the mean of this many Gaussians, each twice as wide as the previous
    int32_t downsample;   // a power of two: the image is box filtered by this factor, and read bilinearly

    // An optimization. Where all of these inputs contain only the background within `radius`, the effect
    // guarantees that `shade_pixels` preserves the color and that `prefilter_pixels` writes zero, so the host
    // may skip both stages. The filtered image counts as background where it is zero; for `prefilter_pixels`,
    // the color input is tested instead.
    uint32_t background_inputs;
};

// The channels of the images. The functions below read them.
typedef enum TinctPlane {
    TINCT_PLANE_COLOR = 0, // four planes
    TINCT_PLANE_TONE_WEIGHT = 4,
    TINCT_PLANE_INVERSE_DEPTH = 5,
    TINCT_PLANE_COVERAGE = 6,
    TINCT_PLANE_NORMAL = 7, // three planes
    TINCT_PLANE_ID = 10,
    TINCT_PLANE_FILTERED = 11, // four planes
    TINCT_PLANE_COUNT = 15,
} TinctPlane;

// A batch may extend beyond the frame; the host discards those results.
struct TinctEffectBatch {
    int32_t count;  // pixel count; TINCT_FOR_LANES requires this name, as in TinctBatch
    int32_t x, y;   // of its top left pixel
    int32_t radius; // the accessors clamp offsets to this
    const TinctFrame *frame;
    const TinctView *view; // its size is the output's, since effects run after supersampling
    float background[4];   // the color of the scene's background
    // Statistics of the visible surfaces, weighted toward the center of the frame. Both are 0 unless `inputs`
    // has depth.
    float mean_inverse_depth, inverse_depth_deviation;

    const float *planes[TINCT_PLANE_COUNT]; // each points at the batch's top left pixel
    int32_t stride;                         // floats from one row of a plane to the next

    // Input and output: RGBA in linear light, premultiplied by alpha. Before tone mapping, `color` may
    // exceed 1.
    TinctRow color[4];
    // Input and output: the part of alpha that the host will tone map. `tone_weight` is 0 for the background
    // and for surfaces that write display values. An effect that moves or blurs color should apply the same
    // operation to `tone_weight`.
    TinctRow tone_weight;
};

// The position of each lane's pixel from the top left corner; pixel centers are at half-integers.
TINCT_INLINE vec2 get_pixel_position(const TinctEffectBatch *batch, int i) {
    const int x = batch->x + i % TINCT_EFFECT_BATCH_WIDTH;
    const int y = batch->y + i / TINCT_EFFECT_BATCH_WIDTH;
    return make2(to_float(lane_index() + x) + 0.5F, (float)y + 0.5F);
}

// ---- Reading at an integer offset ----
//
// `dx` is to the right and `dy` downward. Both are clamped to the plan's radius. Beyond the frame, its edge
// pixels repeat. The images are those from before this effect, whatever the effect writes to batch->color.

TINCT_INLINE int tinct_clamp_offset(const TinctEffectBatch *batch, int offset) {
    const int upper_clamped_offset = offset < batch->radius ? offset : batch->radius;
    return upper_clamped_offset > -batch->radius ? upper_clamped_offset : -batch->radius;
}

TINCT_INLINE int tinct_get_plane_index(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return ((int)((unsigned)i / TINCT_EFFECT_BATCH_WIDTH) + tinct_clamp_offset(batch, dy)) * batch->stride +
           (int)((unsigned)i % TINCT_EFFECT_BATCH_WIDTH) + tinct_clamp_offset(batch, dx);
}

TINCT_INLINE vfloat read_plane(const TinctEffectBatch *batch, int plane, int i, int dx, int dy) {
    return load_floats(batch->planes[plane] + tinct_get_plane_index(batch, i, dx, dy));
}

TINCT_INLINE vec3 tinct_read_planes3(const TinctEffectBatch *batch, int plane, int i, int dx, int dy) {
    return make3(read_plane(batch, plane, i, dx, dy), read_plane(batch, plane + 1, i, dx, dy),
                 read_plane(batch, plane + 2, i, dx, dy));
}

TINCT_INLINE vec4 read_color(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return make4(tinct_read_planes3(batch, TINCT_PLANE_COLOR, i, dx, dy),
                 read_plane(batch, TINCT_PLANE_COLOR + 3, i, dx, dy));
}

// The tone weight is part of the color input.
TINCT_INLINE vfloat read_tone_weight(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return read_plane(batch, TINCT_PLANE_TONE_WEIGHT, i, dx, dy);
}

TINCT_INLINE vec4 read_filtered_color(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return make4(tinct_read_planes3(batch, TINCT_PLANE_FILTERED, i, dx, dy),
                 read_plane(batch, TINCT_PLANE_FILTERED + 3, i, dx, dy));
}

// The fraction of the pixel that surfaces cover. Coverage is part of the depth input.
TINCT_INLINE vfloat read_coverage(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return read_plane(batch, TINCT_PLANE_COVERAGE, i, dx, dy);
}

// The mean of 1 / depth, in which the background counts as 0. In perspective, inverse depth is linear across
// a plane.
TINCT_INLINE vfloat read_inverse_depth(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return read_plane(batch, TINCT_PLANE_INVERSE_DEPTH, i, dx, dy);
}

// The distance along the view axis of the surfaces in the pixel; infinite on the background.
TINCT_INLINE vfloat read_depth(const TinctEffectBatch *batch, int i, int dx, int dy) {
    const vfloat coverage = read_coverage(batch, i, dx, dy);
    return vselect(coverage > 0.0F, coverage / read_inverse_depth(batch, i, dx, dy), __builtin_inff());
}

// The view-space normal, which is shorter than 1 on edges, and zero on the background.
TINCT_INLINE vec3 read_normal(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return tinct_read_planes3(batch, TINCT_PLANE_NORMAL, i, dx, dy);
}

// The id of the visible node; 0 on the background.
TINCT_INLINE vint read_id(const TinctEffectBatch *batch, int i, int dx, int dy) {
    return (vint)read_plane(batch, TINCT_PLANE_ID, i, dx, dy);
}

// ---- Sampling at a fractional offset for each lane ----

// Filters bilinearly. `offset` is in pixels, and is clamped to the plan's radius.
TINCT_INLINE vfloat sample_plane(const TinctEffectBatch *batch, int plane, int i, vec2 offset) {
    const float radius = (float)batch->radius;
    const vec2 clamped_offset = make2(vclamp(offset.x, -radius, radius), vclamp(offset.y, -radius, radius));
    const vec2 corner = floor2(clamped_offset);
    const vint left_column = to_int(corner.x) + lane_index();
    const vint right_column = to_int(vceil(clamped_offset.x)) + lane_index();
    const vint top_offset = to_int(corner.y) * batch->stride;
    const vint bottom_offset = to_int(vceil(clamped_offset.y)) * batch->stride;
    const float *plane_values = batch->planes[plane] + tinct_get_plane_index(batch, i, 0, 0);
    vec4 taps = make4(grey3(0.0F), 0.0F);
    for (int lane = 0; lane < TINCT_LANES; lane++) {
        taps.x[lane] = plane_values[top_offset[lane] + left_column[lane]];
        taps.y[lane] = plane_values[top_offset[lane] + right_column[lane]];
        taps.z[lane] = plane_values[bottom_offset[lane] + left_column[lane]];
        taps.w[lane] = plane_values[bottom_offset[lane] + right_column[lane]];
    }
    const vec2 fraction = sub2(clamped_offset, corner);
    return vmix(vmix(taps.x, taps.y, fraction.x), vmix(taps.z, taps.w, fraction.x), fraction.y);
}

TINCT_INLINE vec4 sample_color(const TinctEffectBatch *batch, int i, vec2 offset) {
    vfloat channels[4];
    for (int channel = 0; channel < 4; channel++)
        channels[channel] = sample_plane(batch, TINCT_PLANE_COLOR + channel, i, offset);
    return make4(make3(channels[0], channels[1], channels[2]), channels[3]);
}

#endif
