// A surface that is invisible for 1 <= time < 2 seconds without any keyframe, through its alpha or through
// its plan.
#include <tinct/lanes.h>

typedef struct Blink {
    bool hides_only_shadow;
} Blink;

static const TinctParam params[] = {
    {TINCT_PARAM(Blink, hides_only_shadow, BOOL), .initial = "false", .help = "Disables only shadow casting"},
    {},
};

static bool is_hidden(const TinctFrame *frame) {
    return frame->time >= 1 && frame->time < 2;
}

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    const Blink *blink = state;
    plan->layers[0].blend = blink->hides_only_shadow ? TINCT_BLEND_OPAQUE : TINCT_BLEND_ALPHA;
    plan->layers[0].no_shadow = blink->hides_only_shadow && is_hidden(frame);
}

static void shade_fragments(const void *, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        store4(batch->result, i, make4(make3(1.0F, 0.0F, 0.0F), is_hidden(batch->frame) ? 0.0F : 1.0F));
    }
}

TINCT_PLUGIN(.name = "blink", .help = "A time-dependent surface for tests", .params = params,
             .state_size = sizeof(Blink), .plan = plan_draw, .shade_fragments = shade_fragments);
