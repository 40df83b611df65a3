// Padded allocation, dynamic arrays and arenas.
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))

// Bytes that a SIMD load may read past the last element of any array allocated here.
constexpr int SIMD_PADDING = 64;

// `element_count` zeroed elements and SIMD_PADDING, to be freed with free. Returns nullptr on overflow or
// allocation failure.
[[nodiscard]] void *allocate_zeroed(size_t element_count, size_t element_size);
// As allocate_zeroed, but aligned for any SIMD vector, and not zeroed.
[[nodiscard]] void *allocate_aligned(size_t element_count, size_t element_size);
// As allocate_aligned, but without huge pages, for a block whose pages may never be accessed.
[[nodiscard]] void *allocate_sparse(size_t element_count, size_t element_size);

// A zero-initialized array is empty. The owner frees `items`.
#define ARRAY(Type)             \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

// `items_address` is the address of the array's `items` member. `*capacity` grows to at least
// `required_count`. The array is unchanged on failure.
[[nodiscard]] bool array_grow(void *items_address, size_t *capacity, size_t required_count,
                              size_t element_size);

// array_reserve and array_push return false if allocation fails, and evaluate their arguments more than once.
#define array_reserve(array, required_count)  \
    ((required_count) <= (array)->capacity || \
     array_grow(&(array)->items, &(array)->capacity, required_count, sizeof(typeof(*(array)->items))))
#define array_push(array, ...) \
    (array_reserve(array, (array)->count + 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

// A zero-initialized arena is empty.
typedef struct Arena {
    struct ArenaBlock *last_block;
    size_t used_size;
} Arena;

// Returns `element_count` zeroed elements of `element_size` bytes, or nullptr if allocation fails.
void *arena_allocate(Arena *arena, size_t element_count, size_t element_size);
char *arena_copy_string(Arena *arena, const char *text);
void arena_free(Arena *arena);
