#include "base/memory.h"

#include <stdckdint.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

constexpr size_t SIMD_ALIGNMENT = 64;
constexpr size_t ARENA_ALIGNMENT = 16;
constexpr size_t MIN_ARENA_BLOCK_SIZE = 2 << 10;
constexpr size_t MAX_ARENA_BLOCK_SIZE = 64 << 10;
constexpr size_t HUGE_PAGE_SIZE = 2 << 20;
constexpr size_t HUGE_PAGE_THRESHOLD = 4 << 20;

struct ArenaBlock {
    struct ArenaBlock *previous_block;
    size_t capacity;
    alignas(ARENA_ALIGNMENT) char bytes[];
};

static bool is_allocatable(size_t element_count, size_t element_size) {
    size_t byte_count = 0;
    return !ckd_mul(&byte_count, element_count, element_size) && byte_count <= PTRDIFF_MAX / 2;
}

static size_t align_size(size_t byte_count, size_t alignment) {
    return (byte_count + alignment - 1) / alignment * alignment;
}

// Page faults on small pages take up to half the load time of a large file. A failure of madvise is harmless.
static void *advise_huge_pages(void *block, size_t block_size) {
    if (block && block_size >= HUGE_PAGE_THRESHOLD) {
        const size_t alignment_offset = -(uintptr_t)block % HUGE_PAGE_SIZE;
        madvise((char *)block + alignment_offset,
                (block_size - alignment_offset) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    }
    return block;
}

void *allocate_zeroed(size_t element_count, size_t element_size) {
    return is_allocatable(element_count, element_size)
               ? advise_huge_pages(calloc(1, element_count * element_size + SIMD_PADDING),
                                   element_count * element_size)
               : nullptr;
}

void *allocate_sparse(size_t element_count, size_t element_size) {
    if (!is_allocatable(element_count, element_size))
        return nullptr;
    return aligned_alloc(SIMD_ALIGNMENT,
                         align_size(element_count * element_size + SIMD_PADDING, SIMD_ALIGNMENT));
}

void *allocate_aligned(size_t element_count, size_t element_size) {
    return advise_huge_pages(allocate_sparse(element_count, element_size), element_count * element_size);
}

bool array_grow(void *items_address, size_t *capacity, size_t required_count, size_t element_size) {
    required_count = MAX(required_count, *capacity + *capacity / 2 + 8);
    if (!is_allocatable(required_count, element_size))
        return false;
    void *block = nullptr;
    memcpy(&block, items_address, sizeof block);
    void *resized_block = realloc(block, required_count * element_size + SIMD_PADDING);
    if (!resized_block)
        return false;
    memcpy(items_address, &resized_block, sizeof resized_block);
    *capacity = required_count;
    return true;
}

void *arena_allocate(Arena *arena, size_t element_count, size_t element_size) {
    if (!is_allocatable(element_count, element_size))
        return nullptr;
    const size_t byte_count = align_size(element_count * element_size, ARENA_ALIGNMENT);
    if (!arena->last_block || byte_count > arena->last_block->capacity - arena->used_size) {
        const size_t doubled_capacity =
            arena->last_block ? 2 * arena->last_block->capacity : MIN_ARENA_BLOCK_SIZE;
        const size_t capacity = MAX(byte_count, MIN(doubled_capacity, MAX_ARENA_BLOCK_SIZE));
        struct ArenaBlock *block = allocate_zeroed(1, sizeof *block + capacity);
        if (!block)
            return nullptr;
        block->previous_block = arena->last_block;
        block->capacity = capacity;
        *arena = (Arena){.last_block = block};
    }
    arena->used_size += byte_count;
    return arena->last_block->bytes + arena->used_size - byte_count;
}

char *arena_copy_string(Arena *arena, const char *text) {
    const size_t byte_count = strlen(text) + 1;
    char *text_copy = arena_allocate(arena, byte_count, 1);
    return text_copy ? memcpy(text_copy, text, byte_count) : nullptr;
}

void arena_free(Arena *arena) {
    while (arena->last_block) {
        struct ArenaBlock *previous_block = arena->last_block->previous_block;
        free(arena->last_block);
        arena->last_block = previous_block;
    }
    arena->used_size = 0;
}
