#include "plugin/effect_chain.h"

constexpr uint32_t ALL_EFFECT_INPUTS = 2 * TINCT_EFFECT_IN_FILTERED - 1;

#define set_plan_error(stage, error, format, ...) \
    set_error(error, TINCT_ERROR_PLUGIN, "%s: invalid plan: " format, (stage)->plugin->name, __VA_ARGS__)

static bool validate_filter_settings(const EffectStage *stage, TinctError *error) {
    const TinctEffectPlan *plan = &stage->plan;
    if (!(plan->blur >= 0) || isinf(plan->blur))
        return set_plan_error(stage, error, "blur must be finite and >= 0, not %g", plan->blur);
    if (plan->blur_octaves < 0 || plan->blur_octaves > TINCT_MAX_BLUR_OCTAVES)
        return set_plan_error(stage, error, "blur_octaves must be from 0 to %d, not %d",
                              TINCT_MAX_BLUR_OCTAVES, plan->blur_octaves);
    if (plan->downsample < 0 || plan->downsample > TINCT_MAX_DOWNSAMPLE ||
        plan->downsample & (plan->downsample - 1))
        return set_plan_error(stage, error, "downsample must be 0 or a power of two up to %d, not %d",
                              TINCT_MAX_DOWNSAMPLE, plan->downsample);
    return plan->inputs & TINCT_EFFECT_IN_FILTERED || (plan->blur == 0 && plan->downsample == 0) ||
           set_plan_error(stage, error, "blur=%g and downsample=%d need TINCT_EFFECT_IN_FILTERED in inputs",
                          plan->blur, plan->downsample);
}

bool effect_stage_run_plan(EffectStage *stage, const TinctFrame *frame, const TinctView *view,
                           TinctError *error) {
    TinctEffectPlan *plan = &stage->plan;
    *plan = (TinctEffectPlan){.inputs = TINCT_EFFECT_IN_COLOR};
    if (stage->plugin->plan_effect)
        stage->plugin->plan_effect(stage->state, frame, view, plan);
    if (plan->inputs & ~ALL_EFFECT_INPUTS)
        return set_plan_error(
            stage, error, "inputs must be a combination of TINCT_EFFECT_IN_* flags, not %#x", plan->inputs);
    if (plan->background_inputs & ~(plan->inputs | TINCT_EFFECT_IN_COLOR))
        return set_plan_error(stage, error, "background_inputs (%#x) has a flag that inputs (%#x) lacks",
                              plan->background_inputs, plan->inputs);
    if (plan->is_overlay && (plan->inputs | plan->background_inputs) & TINCT_EFFECT_IN_COLOR)
        return set_plan_error(stage, error,
                              "is_overlay excludes TINCT_EFFECT_IN_COLOR (inputs=%#x, background_inputs=%#x)",
                              plan->inputs, plan->background_inputs);
    if (plan->radius < 0 || plan->radius > TINCT_MAX_EFFECT_RADIUS)
        return set_plan_error(stage, error, "radius must be from 0 to %d, not %d", TINCT_MAX_EFFECT_RADIUS,
                              plan->radius);
    return validate_filter_settings(stage, error);
}

bool effect_chain_update(EffectChain *chain, MaterialCache *cache, const EffectList *effects,
                         const TinctFrame *frame, const TinctView *view, TinctError *error) {
    chain->stage_count = effects->effect_count;
    for (int i = 0; i < effects->effect_count; i++) {
        const Material *effect = effects->items[i];
        const ChainStage *binding = material_cache_bind_effect(cache, effect, error);
        if (!binding)
            return false;
        chain->stages[i] = (EffectStage){.plugin = binding->plugin, .state = binding->state};
        if (!effect_stage_run_plan(&chain->stages[i], frame, view, error))
            return error && set_error_at(error, error->code, effect->location, "%s", error->message);
    }
    return true;
}
