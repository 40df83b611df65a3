// An effect that copies one of its inputs to the color, so that tests can observe the inputs that the host
// supplies.
#include <tinct/effect.h>

enum { SOURCE_COLOR, SOURCE_SAMPLED, SOURCE_FILTERED, SOURCE_DEPTH, SOURCE_NORMAL, SOURCE_ID };

typedef struct Passthrough {
    int source;
    float offset[3];
    float gain, blur;
    int octaves, downsample;
    bool runs_after_tone_mapping, is_overlay;
} Passthrough;

static const TinctParam params[] = {
    {TINCT_PARAM(Passthrough, source, CHOICE), .initial = "color",
     .choices = "color sampled filtered depth normal id", .help = "The input to copy"},
    {TINCT_PARAM(Passthrough, offset, VECTOR), .initial = "0 0 0", .min = -300, .max = 300,
     .help = "Sampling offset in pixels"},
    {TINCT_PARAM(Passthrough, gain, FLOAT), .initial = "1", .max = 100, .live = true,
     .help = "Multiplies color"},
    {TINCT_PARAM(Passthrough, blur, FLOAT), .initial = "0", .max = 1e6F, .help = "Sets TinctEffectPlan.blur"},
    {TINCT_PARAM(Passthrough, octaves, INT), .initial = "0", .max = 8,
     .help = "Sets TinctEffectPlan.blur_octaves"},
    {TINCT_PARAM(Passthrough, downsample, INT), .initial = "0", .max = 64,
     .help = "Sets TinctEffectPlan.downsample"},
    {TINCT_PARAM(Passthrough, runs_after_tone_mapping, BOOL), .initial = "false",
     .help = "Sets TinctEffectPlan.runs_after_tone_mapping"},
    {TINCT_PARAM(Passthrough, is_overlay, BOOL), .initial = "false",
     .help = "Sets TinctEffectPlan.is_overlay"},
    {},
};

static void plan_effect(void *state, const TinctFrame *, const TinctView *, TinctEffectPlan *plan) {
    static const uint32_t input_flags[] = {TINCT_EFFECT_IN_COLOR,    TINCT_EFFECT_IN_COLOR,
                                           TINCT_EFFECT_IN_FILTERED, TINCT_EFFECT_IN_DEPTH,
                                           TINCT_EFFECT_IN_NORMAL,   TINCT_EFFECT_IN_ID};
    const Passthrough *effect = state;
    *plan = (TinctEffectPlan){
        .inputs = input_flags[effect->source],
        .radius = (int)vceil(vmax(vabs(splat(effect->offset[0])), vabs(splat(effect->offset[1]))))[0],
        .runs_after_tone_mapping = effect->runs_after_tone_mapping,
        .is_overlay = effect->is_overlay,
        .blur = effect->blur,
        .blur_octaves = effect->octaves,
        .downsample = effect->downsample};
}

static vec3 read_source(const Passthrough *effect, const TinctEffectBatch *batch, int lane_offset) {
    const int dx = (int)effect->offset[0];
    const int dy = (int)effect->offset[1];
    switch (effect->source) {
    case SOURCE_SAMPLED:
        return xyz(sample_color(batch, lane_offset, make2(effect->offset[0], effect->offset[1])));
    case SOURCE_FILTERED:
        return xyz(read_filtered_color(batch, lane_offset, dx, dy));
    case SOURCE_DEPTH:
        return make3(vmin(read_depth(batch, lane_offset, dx, dy), 1000.0F),
                     read_coverage(batch, lane_offset, dx, dy), 0.0F);
    case SOURCE_NORMAL:
        return rotate3(batch->view->world_from_view, read_normal(batch, lane_offset, dx, dy));
    case SOURCE_ID:
        return grey3(to_float(read_id(batch, lane_offset, dx, dy)));
    default:
        return xyz(read_color(batch, lane_offset, dx, dy));
    }
}

static void shade_pixels(const void *state, TinctEffectBatch *batch) {
    const Passthrough *effect = state;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->color, i, scale3(read_source(effect, batch, i), effect->gain));
    }
}

TINCT_PLUGIN(.name = "passthrough", .help = "Copies an input", .params = params,
             .state_size = sizeof(Passthrough), .plan_effect = plan_effect, .shade_pixels = shade_pixels);
