#include "scene/slot_pool.h"

#include <string.h>

static bool append_slot(SlotPool *pool, Arena *arena, size_t object_size) {
    if (!array_reserve(&pool->objects, pool->objects.count + 1) ||
        !array_reserve(&pool->free_flags, pool->free_flags.count + 1))
        return false;
    void *object = arena_allocate(arena, 1, object_size);
    if (!object)
        return false;
    pool->objects.items[pool->objects.count++] = object;
    pool->free_flags.count++;
    return true;
}

void *slot_pool_acquire(SlotPool *pool, Arena *arena, size_t object_size, size_t *slot_index) {
    const size_t candidate_count = pool->free_flags.count - pool->search_start_index;
    const bool *free_flag =
        candidate_count > 0 ? memchr(pool->free_flags.items + pool->search_start_index, true, candidate_count)
                            : nullptr;
    *slot_index = free_flag ? (size_t)(free_flag - pool->free_flags.items) : pool->free_flags.count;
    if (!free_flag && !append_slot(pool, arena, object_size))
        return nullptr;
    pool->search_start_index = *slot_index + 1;
    slot_pool_restore(pool, *slot_index);
    return pool->objects.items[*slot_index];
}

void slot_pool_free(SlotPool *pool, size_t slot_index) {
    pool->free_flags.items[slot_index] = true;
    pool->search_start_index = MIN(pool->search_start_index, slot_index);
    while (pool->end_index > 0 && pool->free_flags.items[pool->end_index - 1])
        pool->end_index--;
}

void slot_pool_restore(SlotPool *pool, size_t slot_index) {
    pool->free_flags.items[slot_index] = false;
    pool->end_index = MAX(pool->end_index, slot_index + 1);
}

void slot_pool_release(SlotPool *pool) {
    free(pool->objects.items);
    free(pool->free_flags.items);
}
