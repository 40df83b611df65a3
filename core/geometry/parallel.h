// Data-parallel primitives of mesh processing. No result depends on the thread count.
#pragma once

#include "base/math.h"
#include "base/memory.h"
#include "base/thread_pool.h"

// A loop with the grain size get_range_size has at most this many ranges, so that an array on the stack can
// store a partial result for each.
constexpr size_t MAX_RANGE_COUNT = 128;

static inline size_t get_range_size(size_t element_count) {
    constexpr size_t min_range_size = 1 << 13;
    return MAX(element_count / MAX_RANGE_COUNT + 1, min_range_size);
}

static inline size_t count_ranges(size_t element_count, size_t range_size) {
    return (element_count + range_size - 1) / range_size;
}

// Hides the latency of a later atomic operation, which would otherwise wait for another core's copy of the
// cache line.
static inline void prefetch_for_write(const void *address) {
#ifdef __x86_64__
    // Every x86-64 processor accepts this instruction, but compilers emit prefetchw only with -mprfchw.
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

// The union of `box_count` boxes, any of which may be empty.
Box merge_boxes(const Box *boxes, size_t box_count);

// Replaces each element of `counts` with the sum of the preceding elements, and returns the total.
uint32_t compute_exclusive_sums(uint32_t *counts, size_t element_count, ThreadPool *pool);

// On entry, `indices[i]` is the index of the first element that equals element i. On return, `indices[i]`
// numbers the distinct elements in order of first occurrence. Returns the index of each first occurrence, or
// nullptr if allocation fails. `element_count` must be less than 2^31.
[[nodiscard]] uint32_t *number_distinct_elements(uint32_t *indices, size_t element_count,
                                                 uint32_t *distinct_count, ThreadPool *pool);

// A stable LSD radix sort of `*keys` by the bits from `first_bit` to `end_bit` - 1. `*keys` is from
// base/memory.h, and may be replaced. Returns false if allocation fails.
[[nodiscard]] bool radix_sort_keys(uint64_t **keys, size_t key_count, int first_bit, int end_bit,
                                   ThreadPool *pool);
