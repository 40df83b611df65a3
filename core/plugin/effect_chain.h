// The effects of one frame, with their instances and plans.
#pragma once

#include "plugin/material_cache.h"

#include <tinct/effect.h>

typedef struct EffectStage {
    const TinctPlugin *plugin;
    void *state;
    TinctEffectPlan plan; // validated
} EffectStage;

typedef struct EffectChain {
    EffectStage stages[MAX_EFFECTS];
    int stage_count;
} EffectChain;

// Calls the `plan_effect` of the plugin of `stage` for `frame` and `view`, and validates the result.
[[nodiscard]] bool effect_stage_run_plan(EffectStage *stage, const TinctFrame *frame, const TinctView *view,
                                         TinctError *error);

// Binds each of `effects` to an instance, and computes its plan. `chain` is valid until `cache` is modified.
[[nodiscard]] bool effect_chain_update(EffectChain *chain, MaterialCache *cache, const EffectList *effects,
                                       const TinctFrame *frame, const TinctView *view, TinctError *error);
