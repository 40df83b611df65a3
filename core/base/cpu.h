// Instruction set detection, core count and the monotonic clock.
#pragma once

#include "base/error.h"

// Selects the widest supported instruction set, capped by the environment variable TINCT_ISA. Fails if
// TINCT_ISA is invalid.
bool cpu_select_isa(TinctIsa *isa, TinctError *error);
const char *cpu_get_isa_name(TinctIsa isa);

// The number of cores available to this process, given its affinity mask and its cgroup quota.
int cpu_get_core_count(void);

double get_monotonic_seconds(void);

// A kernel source is compiled once for each instruction set, and defines TINCT_ISA_NAME(name). ISA_DECLARE
// declares the variants, and ISA_SELECT returns the address of the variant for `isa`.
#ifdef HAS_AVX512_VARIANTS
#define ISA_DECLARE(Type, name) extern Type name##_baseline, name##_avx2, name##_avx512
#define ISA_SELECT(name, isa) \
    ((isa) == TINCT_ISA_AVX512 ? &name##_avx512 : (isa) == TINCT_ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#elifdef __x86_64__
#define ISA_DECLARE(Type, name) extern Type name##_baseline, name##_avx2
#define ISA_SELECT(name, isa) ((isa) == TINCT_ISA_BASELINE ? &name##_baseline : &name##_avx2)
#else
#define ISA_DECLARE(Type, name) extern Type name##_baseline
#define ISA_SELECT(name, isa) ((void)(isa), &name##_baseline)
#endif
