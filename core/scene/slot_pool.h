// Objects with a stable address and a dense index, whose slots are reused after removal.
#pragma once

#include "base/memory.h"

// A zero-initialized pool is empty.
typedef struct SlotPool {
    ARRAY(void *) objects; // every slot allocated so far; the objects are in the caller's arena
    ARRAY(bool) free_flags;
    size_t search_start_index; // a lower bound of the free slot indices
    size_t end_index;          // one past the last slot in use
} SlotPool;

// Returns the object of the lowest free slot and sets `*slot_index`, or returns nullptr if allocation fails.
// A new object is zeroed, and a reused object retains its content.
void *slot_pool_acquire(SlotPool *pool, Arena *arena, size_t object_size, size_t *slot_index);
void slot_pool_free(SlotPool *pool, size_t slot_index);
// Undoes slot_pool_free.
void slot_pool_restore(SlotPool *pool, size_t slot_index);
void slot_pool_release(SlotPool *pool);

static inline bool slot_pool_is_in_use(const SlotPool *pool, size_t slot_index) {
    return slot_index < pool->end_index && !pool->free_flags.items[slot_index];
}
