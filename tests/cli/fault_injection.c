// A plugin that crashes, hangs or allocates memory on request.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tinct/lanes.h>
#include <unistd.h>

typedef struct FaultInjection {
    float crash_time, hang_time; // scene time in seconds; a negative value disables the fault
    float allocation_megabytes;
    float plan_crash_time;
} FaultInjection;

static const TinctParam params[] = {
    {TINCT_PARAM(FaultInjection, crash_time, FLOAT), .initial = "-1", .min = -1, .max = 10,
     .help = "Scene time from which shade_fragments aborts"},
    {TINCT_PARAM(FaultInjection, plan_crash_time, FLOAT), .initial = "-1", .min = -1, .max = 10,
     .help = "Scene time from which plan executes a trap instruction"},
    {TINCT_PARAM(FaultInjection, hang_time, FLOAT), .initial = "-1", .min = -1, .max = 10,
     .help = "Scene time from which shade_fragments blocks"},
    {TINCT_PARAM(FaultInjection, allocation_megabytes, FLOAT), .initial = "0", .max = 1000,
     .help = "Memory to allocate before blocking"},
    {},
};

// Blocks until the file "resume" exists, and prints a line first so that a test can synchronize with the
// plugin.
static void allocate_and_block(size_t byte_count) {
    if (access("resume", F_OK) == 0)
        return;
    if (mmap(nullptr, byte_count + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
             0) == MAP_FAILED)
        abort();
    puts("blocked");
    fflush(stdout);
    for (int attempt_index = 0; access("resume", F_OK) != 0; attempt_index++) {
        if (attempt_index == 6000)
            abort(); // the test has neither resumed nor killed this process for a minute
        usleep(10000);
    }
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const FaultInjection *injection = state;
    if (injection->crash_time >= 0 && batch->frame->time >= injection->crash_time)
        abort();
    if (injection->hang_time >= 0 && batch->frame->time >= injection->hang_time)
        allocate_and_block((size_t)injection->allocation_megabytes << 20);
    TINCT_FOR_LANES(i, batch) {
        store4(batch->result, i, load4(batch->color, i));
    }
}

static void plan_frame(void *state, const TinctFrame *frame, TinctPlan *plan) {
    const FaultInjection *injection = state;
    if (injection->plan_crash_time >= 0 && frame->time >= injection->plan_crash_time)
        __builtin_trap();
    plan->fragment_inputs = TINCT_IN_COLOR;
}

TINCT_PLUGIN(.name = "fault_injection", .help = "Crashes, hangs or allocates memory", .params = params,
             .state_size = sizeof(FaultInjection), .plan = plan_frame, .shade_fragments = shade_fragments);
