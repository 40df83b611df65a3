// A lock-free union-find forest with path halving, after Anderson and Woll, "Wait-free Parallel Algorithms
// for the Union-Find Problem". A parent precedes its children, so each root is the lowest element of its set,
// regardless of the order of the unions.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

static inline uint32_t find_set_root(atomic_uint *parents, uint32_t element) {
    for (;;) {
        const uint32_t parent = atomic_load_explicit(&parents[element], memory_order_relaxed);
        const uint32_t grandparent = atomic_load_explicit(&parents[parent], memory_order_relaxed);
        if (parent == grandparent)
            return parent;
        atomic_store_explicit(&parents[element], grandparent, memory_order_relaxed);
        element = grandparent;
    }
}

// Merges the sets of `left_element` and `right_element`. Returns the root of the merged set, unless another
// thread merges that set concurrently.
static inline uint32_t merge_sets(atomic_uint *parents, uint32_t left_element, uint32_t right_element) {
    for (;;) {
        left_element = find_set_root(parents, left_element);
        right_element = find_set_root(parents, right_element);
        const uint32_t low_root = left_element < right_element ? left_element : right_element;
        unsigned high_root = left_element ^ right_element ^ low_root;
        if (left_element == right_element ||
            atomic_compare_exchange_weak_explicit(&parents[high_root], &high_root, low_root,
                                                  memory_order_relaxed, memory_order_relaxed))
            return low_root;
    }
}
