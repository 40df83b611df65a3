#include "base/cpu.h"

#include "base/cgroup.h"
#include "base/limits.h"
#include "base/memory.h"

#include <sched.h>
#include <strings.h>
#include <time.h>

static TinctIsa detect_widest_isa(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return TINCT_ISA_BASELINE;
#ifdef HAS_AVX512_VARIANTS
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return TINCT_ISA_AVX512;
#endif
    return TINCT_ISA_AVX2;
#else
    return TINCT_ISA_BASELINE;
#endif
}

const char *cpu_get_isa_name(TinctIsa isa) {
    static const char *const ISA_NAMES[TINCT_ISA_COUNT] = {"baseline", "avx2", "avx512"};
    return ISA_NAMES[isa];
}

bool cpu_select_isa(TinctIsa *isa, TinctError *error) {
    *isa = detect_widest_isa();
    const char *max_isa_name = getenv("TINCT_ISA");
    if (!max_isa_name || !*max_isa_name)
        return true;
    for (TinctIsa candidate = 0; candidate < TINCT_ISA_COUNT; candidate++) {
        if (strcasecmp(max_isa_name, cpu_get_isa_name(candidate)) == 0) {
            *isa = MIN(*isa, candidate);
            return true;
        }
    }
    return set_error(error, TINCT_ERROR_INVALID_INPUT,
                     "TINCT_ISA: '%s' is not an instruction set; use baseline, avx2 or avx512", max_isa_name);
}

int cpu_get_core_count(void) {
    cpu_set_t affinity_masks[8]; // 1,024 CPUs each; sched_getaffinity fails if the masks are too small
    if (sched_getaffinity(0, sizeof affinity_masks, affinity_masks) != 0)
        return 1;
    const int core_count = CPU_COUNT_S(sizeof affinity_masks, affinity_masks);
    const int core_quota = cgroup_get_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(MIN(core_count, core_quota), MAX_THREADS);
}

double get_monotonic_seconds(void) {
    struct timespec timestamp;
    clock_gettime(CLOCK_MONOTONIC, &timestamp);
    return (double)timestamp.tv_sec + (double)timestamp.tv_nsec * 1e-9;
}
