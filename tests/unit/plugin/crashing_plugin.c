// A plugin whose entry points all crash, as selected by the CrashKind at the start of `state`. The plugin
// is compiled with -O2, so that its entry points contain tail calls and cold sections.
#include "crashing_plugin.h"

#include <stdlib.h>

static int *volatile null_pointer;
static void (*volatile null_function)(void);
static volatile int side_effect;

[[gnu::noinline]] static int overflow_stack(int recursion_depth) { // NOLINT(misc-no-recursion)
    volatile int stack_frame[16] = {recursion_depth};
    return recursion_depth < 0 ? 0 : overflow_stack(recursion_depth + 1) + stack_frame[0];
}

// `entry_point_id` prevents the compiler from merging the entry points.
[[gnu::always_inline]] static inline void trigger_crash(const void *state, int entry_point_id) {
    const CrashKind crash_kind = *(const CrashKind *)state;
    side_effect = entry_point_id;
    if (crash_kind == CRASH_ABORT)
        abort();
    else if (crash_kind == CRASH_STACK_OVERFLOW)
        side_effect = overflow_stack(0);
    else if (crash_kind == CRASH_NULL_CALL)
        null_function();
    else
        *null_pointer = entry_point_id;
    side_effect = 0;
}

static bool create_instance(void *state, const TinctHost *) {
    trigger_crash(state, 1);
    return true;
}

static bool prepare_mesh(const void *state, const TinctMesh *, float *attributes, const TinctHost *) {
    trigger_crash(state, 2);
    *attributes = 0;
    return true;
}

static void plan_draw(void *state, const TinctFrame *, TinctPlan *) {
    trigger_crash(state, 3);
}

[[gnu::noinline]] static void crash_in_tail_call(const void *state) {
    trigger_crash(state, 4);
}

static void shade_vertices(const void *state, TinctBatch *) {
    side_effect = 5;
    crash_in_tail_call(state);
}

static void shade_fragments(const void *state, TinctBatch *) {
    trigger_crash(state, 6);
}

TINCT_PLUGIN(.name = "crashing", .help = "", .state_size = sizeof(CrashKind), .create = create_instance,
             .prepare = prepare_mesh, .plan = plan_draw, .shade_vertices = shade_vertices,
             .shade_fragments = shade_fragments);
