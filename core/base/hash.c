#include "base/hash.h"

#define XXH_INLINE_ALL // avoids loading libxxhash at start-up
#include <xxhash.h>

Hash hash_bytes(const void *data, size_t byte_count) {
    const XXH128_hash_t hash = XXH3_128bits(data, byte_count);
    return (Hash){hash.low64, hash.high64};
}

void hash_append(Hash *hash, const void *data, size_t byte_count) {
    const Hash hash_pair[] = {*hash, hash_bytes(data, byte_count)};
    *hash = hash_bytes(hash_pair, sizeof hash_pair);
}
