#include "support/allocations.h"

#include <stddef.h>

atomic_long allocation_call_count;
atomic_long failing_allocation_index = -1;

// Returns false for the call whose index is failing_allocation_index.
static bool record_allocation_call(void) {
    return allocation_call_count++ != failing_allocation_index;
}

void *__real_malloc(size_t byte_count);
void *__real_calloc(size_t element_count, size_t element_size);
void *__real_realloc(void *block, size_t byte_count);
void *__real_aligned_alloc(size_t alignment, size_t byte_count);

void *__wrap_malloc(size_t byte_count) {
    return record_allocation_call() ? __real_malloc(byte_count) : nullptr;
}

void *__wrap_calloc(size_t element_count, size_t element_size) {
    return record_allocation_call() ? __real_calloc(element_count, element_size) : nullptr;
}

void *__wrap_realloc(void *block, size_t byte_count) {
    return record_allocation_call() ? __real_realloc(block, byte_count) : nullptr;
}

void *__wrap_aligned_alloc(size_t alignment, size_t byte_count) {
    return record_allocation_call() ? __real_aligned_alloc(alignment, byte_count) : nullptr;
}
