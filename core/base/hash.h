// 128-bit content hashes (XXH3), for cache keys and change detection. XXH3 is not cryptographic.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Hash {
    uint64_t low, high;
} Hash;

Hash hash_bytes(const void *data, size_t byte_count);
// Combines `byte_count` bytes of `data` into `hash`. The result depends on the order and the boundaries of
// the appended blocks.
void hash_append(Hash *hash, const void *data, size_t byte_count);

static inline bool hash_is_equal(Hash left, Hash right) {
    return left.low == right.low && left.high == right.high;
}
