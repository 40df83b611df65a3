// Color grading before tone mapping: exposure and a vignette, then contrast, then saturation.
#include <tinct/effect.h>

typedef struct Grade {
    float exposure, contrast, saturation, vignette;
} Grade;

static const TinctParam params[] = {
    {TINCT_PARAM(Grade, exposure, FLOAT), .initial = "0", .min = -20, .max = 20, .live = true,
     .help = "Exposure in stops; each stop doubles the radiance"},
    {TINCT_PARAM(Grade, contrast, FLOAT), .initial = "1.1", .min = 0.25F, .max = 3, .live = true,
     .help = "Slope at 18% gray; 1 is neutral"},
    {TINCT_PARAM(Grade, saturation, FLOAT), .initial = "1.1", .max = 4, .live = true,
     .help = "Saturation factor; 0 is grayscale and 1 is neutral"},
    {TINCT_PARAM(Grade, vignette, FLOAT), .initial = "0.25", .max = 1, .live = true,
     .help = "Attenuation of the light at the image corners, from 0 to 1"},
    {},
};

constexpr float MIDDLE_GRAY = 0.18F;
// A relative error: a twentieth of an 8-bit level of white.
constexpr float MAX_INTERPOLATION_ERROR = 5e-4F;

// Radiance follows a power curve, since tone mapping compresses its highlights afterward. A display value
// follows an S-curve instead, so that a light background does not clip.
TINCT_INLINE vfloat apply_contrast(vfloat channel, float contrast, vfloat tone_weight) {
    const vint is_on_shoulder = (channel > MIDDLE_GRAY) & (tone_weight < 1.0F);
    const vfloat power_curve_value =
        vpow(vselect(is_on_shoulder, (1 - channel) * (1 / (1 - MIDDLE_GRAY)), channel * (1 / MIDDLE_GRAY)),
             contrast);
    vfloat shoulder_value = vmax(channel, 1.0F) - (1 - MIDDLE_GRAY) * power_curve_value;
    if (any(is_on_shoulder & (tone_weight > 0.0F)))
        shoulder_value =
            vmix(shoulder_value, MIDDLE_GRAY * vpow(channel * (1 / MIDDLE_GRAY), contrast), tone_weight);
    return vselect(is_on_shoulder, shoulder_value, MIDDLE_GRAY * power_curve_value);
}

TINCT_INLINE vec3 compute_graded_color(const Grade *grade, vec4 pixel, vfloat tone_weight, vfloat gain) {
    vfloat alpha = splat(1.0F);
    if (!all(pixel.w == 1.0F)) {
        // Bloom over a transparent background has nonzero color and zero alpha.
        alpha = vclamp(vmax(pixel.w, get_peak_channel(xyz(pixel))), 1e-6F, 1.0F);
        gain /= alpha;
        tone_weight /= vmax(pixel.w, 1e-6F);
    }
    vec3 color = scale3(xyz(pixel), gain);
    if (grade->contrast != 1)
        color = make3(apply_contrast(color.x, grade->contrast, tone_weight),
                      apply_contrast(color.y, grade->contrast, tone_weight),
                      apply_contrast(color.z, grade->contrast, tone_weight));
    return scale3(max3(mix3(grey3(luminance(color)), color, grade->saturation), grey3(0.0F)), alpha);
}

// Writes the product of the exposure and the vignette to `gains`.
static void compute_gains(const Grade *grade, const TinctEffectBatch *batch, TinctRow gains) {
    const vec2 center = make2(0.5F * (float)batch->view->width, 0.5F * (float)batch->view->height);
    const vfloat inverse_squared_radius = 1 / dot2(center, center);
    const vfloat exposure_gain = vexp2(splat(grade->exposure));
    const vfloat max_vignette_attenuation = exposure_gain * grade->vignette;
    TINCT_FOR_LANES(i, batch) {
        const vec2 offset = sub2(get_pixel_position(batch, i), center);
        const vfloat relative_squared_radius = vmin(dot2(offset, offset) * inverse_squared_radius, 1.0F);
        store(gains, i,
              exposure_gain - max_vignette_attenuation * relative_squared_radius * relative_squared_radius *
                                  (3 - 2 * relative_squared_radius));
    }
}

// ---- Batches of one color, such as the background ----

static bool is_row_uniform(const TinctEffectBatch *batch, const float *row) {
    vint is_different = load(row, batch->count - TINCT_LANES) != row[0];
    if (any(is_different))
        return false;
    TINCT_FOR_LANES(i, batch) {
        is_different |= load(row, i) != row[0];
    }
    return !any(is_different);
}

static bool is_batch_uniform(const TinctEffectBatch *batch) {
    for (int channel = 0; channel < 4; channel++)
        if (!is_row_uniform(batch, batch->color[channel]))
            return false;
    return is_row_uniform(batch, batch->tone_weight);
}

// Returns gains that are evenly spaced from the minimum of `gains` in the first lane to the maximum in the
// last.
static vfloat sample_gain_range(const TinctEffectBatch *batch, const TinctRow gains) {
    vfloat min_gains = load(gains, 0);
    vfloat max_gains = min_gains;
    TINCT_FOR_LANES(i, batch) {
        min_gains = vmin(min_gains, load(gains, i));
        max_gains = vmax(max_gains, load(gains, i));
    }
    vfloat min_gain = min_gains;
    vfloat max_gain = max_gains;
    for (int lane = 0; lane < TINCT_LANES; lane++) {
        min_gain = vmin(min_gain, min_gains[lane]);
        max_gain = vmax(max_gain, max_gains[lane]);
    }
    return vmix(min_gain, max_gain, to_float(lane_index()) / (TINCT_LANES - 1));
}

// Returns false, and writes no pixel, unless the graded color is linear in the gain over the range of
// `gains`.
static bool interpolate_uniform_batch(const Grade *grade, TinctEffectBatch *batch, const TinctRow gains) {
    constexpr int LAST_LANE = TINCT_LANES - 1;
    const vfloat sampled_gains = sample_gain_range(batch, gains);
    const vec3 sampled_colors =
        compute_graded_color(grade, load4(batch->color, 0), load(batch->tone_weight, 0), sampled_gains);
    const vec3 first_color = make3(sampled_colors.x[0], sampled_colors.y[0], sampled_colors.z[0]);
    const vec3 color_slope = scale3(
        sub3(make3(sampled_colors.x[LAST_LANE], sampled_colors.y[LAST_LANE], sampled_colors.z[LAST_LANE]),
             first_color),
        1 / vmax(sampled_gains[LAST_LANE] - sampled_gains[0], 1e-20F));
    const vec3 interpolation_error =
        sub3(mad3(color_slope, sampled_gains - sampled_gains[0], first_color), sampled_colors);
    const vec3 tolerance = scale3(sampled_colors, MAX_INTERPOLATION_ERROR);
    if (any((vabs(interpolation_error.x) > tolerance.x) | (vabs(interpolation_error.y) > tolerance.y) |
            (vabs(interpolation_error.z) > tolerance.z)))
        return false;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->color, i, mad3(color_slope, load(gains, i) - sampled_gains[0], first_color));
    }
    return true;
}

static void shade_pixels(const void *state, TinctEffectBatch *batch) {
    const Grade grade = *(const Grade *)state;
    TinctRow gains;
    compute_gains(&grade, batch, gains);
    if (is_batch_uniform(batch) && interpolate_uniform_batch(&grade, batch, gains))
        return;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->color, i,
               compute_graded_color(&grade, load4(batch->color, i), load(batch->tone_weight, i),
                                    load(gains, i)));
    }
}

TINCT_PLUGIN(.name = "grade", .help = "Exposure, contrast, saturation and a vignette", .params = params,
             .state_size = sizeof(Grade), .shade_pixels = shade_pixels);
