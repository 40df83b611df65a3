// Bloom: light above `threshold` is blurred with a mean of Gaussians of doubling width.
#include <tinct/effect.h>

typedef struct Bloom {
    float threshold, intensity, radius, limit;
} Bloom;

static const TinctParam params[] = {
    {TINCT_PARAM(Bloom, threshold, FLOAT), .initial = "0.75", .max = 1000, .live = true,
     .help = "Brightness at which a pixel begins to glow; white is 1"},
    {TINCT_PARAM(Bloom, intensity, FLOAT), .initial = "0.5", .max = 100, .live = true,
     .help = "Multiplies the glow"},
    {TINCT_PARAM(Bloom, radius, FLOAT), .initial = "0.08", .min = 0.001F, .max = 1, .live = true,
     .help = "Standard deviation of the widest Gaussian, as a fraction of the image height"},
    {TINCT_PARAM(Bloom, limit, FLOAT), .initial = "12", .min = 0.01F, .max = 1e6F, .live = true,
     .help = "Brightness at which a pixel's glow saturates, so that small highlights do not flicker"},
    {},
};

constexpr int OCTAVE_COUNT = 5;
// The width of the soft knee above `threshold`.
constexpr float KNEE_WIDTH = 0.25F;

static void plan_effect(void *state, const TinctFrame *, const TinctView *view, TinctEffectPlan *plan) {
    const Bloom *bloom = state;
    plan->inputs = plan->background_inputs = TINCT_EFFECT_IN_FILTERED;
    plan->blur = bloom->radius * (float)view->height / (1 << (OCTAVE_COUNT - 1));
    plan->blur_octaves = OCTAVE_COUNT;
}

static void prefilter_pixels(const void *state, TinctEffectBatch *batch) {
    const Bloom bloom = *(const Bloom *)state;
    // The background must not glow, at any brightness, so display values must also exceed the background.
    const vfloat display_threshold = vmax(get_peak_channel(splat3(batch->background)), bloom.threshold);
    TINCT_FOR_LANES(i, batch) {
        const vec3 color = load3(batch->color, i);
        const vfloat peak_channel = get_peak_channel(color);
        const vfloat threshold = vmix(display_threshold, bloom.threshold, load(batch->tone_weight, i));
        const vfloat excess_brightness = vmax(peak_channel - threshold, 0.0F);
        const vfloat bloom_factor = excess_brightness * excess_brightness * bloom.limit /
                                    ((excess_brightness + KNEE_WIDTH) * (excess_brightness + bloom.limit) *
                                     vmax(peak_channel, 1e-6F));
        store4(batch->color, i, make4(scale3(color, bloom_factor), 0.0F));
    }
}

static void shade_pixels(const void *state, TinctEffectBatch *batch) {
    const float intensity = ((const Bloom *)state)->intensity;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->color, i,
               mad3(xyz(read_filtered_color(batch, i, 0, 0)), intensity, load3(batch->color, i)));
    }
}

TINCT_PLUGIN(.name = "bloom", .help = "A glow around emitters and highlights", .params = params,
             .state_size = sizeof(Bloom), .plan_effect = plan_effect, .prefilter_pixels = prefilter_pixels,
             .shade_pixels = shade_pixels);
