// An effect that injects the ABI violation selected by the environment variable FAULT.
#include <stdlib.h>
#include <string.h>
#include <tinct/effect.h>

static bool is_fault_selected(const char *fault_name) {
    const char *selected_fault = getenv("FAULT");
    return selected_fault && strcmp(selected_fault, fault_name) == 0;
}

static void plan_effect(void *, const TinctFrame *, const TinctView *, TinctEffectPlan *plan) {
    plan->radius = is_fault_selected("plan") ? -1 : 0;
}

static void shade_pixels(const void *state, TinctEffectBatch *batch) {
    if (is_fault_selected("crash"))
        __builtin_trap();
    if (is_fault_selected("state"))
        ++*(int *)state;
    TINCT_FOR_LANES(i, batch) {
        const vec3 color = is_fault_selected("input")
                               ? read_normal(batch, i, 0, 0)
                               : xyz(read_color(batch, i, is_fault_selected("radius"), 0));
        store3(batch->color, i, scale3(color, is_fault_selected("infinity") ? __builtin_inff() : 1.0F));
    }
}

TINCT_PLUGIN(.name = "faulty_effect", .help = "Violates the ABI on request", .state_size = sizeof(int),
             .plan_effect = plan_effect, .shade_pixels = shade_pixels);
