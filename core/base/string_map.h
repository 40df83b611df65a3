// An ordered map from strings to pointers, with O(log n) operations in the worst case.
#pragma once

#include <stddef.h>

// A zero-initialized map is empty. The map owns copies of its keys, but not its values.
typedef struct StringMap {
    void *tree;
    bool is_case_insensitive; // for ASCII letters
} StringMap;

// Returns nullptr if `key` is absent.
void *string_map_find(const StringMap *map, const char *key);
// Keeps the existing value if `key` is present. Returns false if allocation fails.
[[nodiscard]] bool string_map_insert(StringMap *map, const char *key, void *value);
// Returns the removed value, or nullptr if `key` is absent.
void *string_map_remove(StringMap *map, const char *key);

// Variants for keys of `key_size` arbitrary bytes, such as a hash, an address or a struct without padding.
void *string_map_find_bytes(const StringMap *map, const void *key, size_t key_size);
[[nodiscard]] bool string_map_insert_bytes(StringMap *map, const void *key, size_t key_size, void *value);
void *string_map_remove_bytes(StringMap *map, const void *key, size_t key_size);

// `visitor` is called in key order, with a null-terminated `key`, and must not insert into or remove from
// `map`.
typedef void (*StringMapVisitor)(void *context, const char *key, void *value);
void string_map_for_each(const StringMap *map, StringMapVisitor visitor, void *context);

// Frees the keys and resets `map` to empty.
void string_map_release(StringMap *map);
