#include "base/string_map.h"

#include "base/memory.h"
#include "base/text.h"

#include <search.h>
#include <string.h>

typedef struct MapEntry {
    const char *key;
    size_t key_size;
    void *value;
} MapEntry;

static int compare_keys(const void *left_pointer, const void *right_pointer) {
    const MapEntry *left_entry = left_pointer;
    const MapEntry *right_entry = right_pointer;
    const int order =
        memcmp(left_entry->key, right_entry->key, MIN(left_entry->key_size, right_entry->key_size));
    return order != 0 ? order
                      : (left_entry->key_size > right_entry->key_size) -
                            (left_entry->key_size < right_entry->key_size);
}

static int compare_keys_ignoring_case(const void *left_pointer, const void *right_pointer) {
    return compare_ignoring_case(((const MapEntry *)left_pointer)->key,
                                 ((const MapEntry *)right_pointer)->key);
}

static comparison_fn_t get_comparator(const StringMap *map) {
    return map->is_case_insensitive ? compare_keys_ignoring_case : compare_keys;
}

static MapEntry *find_entry(const StringMap *map, const void *key, size_t key_size) {
    MapEntry *const *node =
        tfind(&(MapEntry){.key = key, .key_size = key_size}, &map->tree, get_comparator(map));
    return node ? *node : nullptr;
}

void *string_map_find_bytes(const StringMap *map, const void *key, size_t key_size) {
    const MapEntry *entry = find_entry(map, key, key_size);
    return entry ? entry->value : nullptr;
}

bool string_map_insert_bytes(StringMap *map, const void *key, size_t key_size, void *value) {
    MapEntry *entry = malloc(sizeof *entry + key_size + 1);
    if (!entry)
        return false;
    char *key_copy = memcpy(entry + 1, key, key_size);
    key_copy[key_size] = '\0';
    *entry = (MapEntry){key_copy, key_size, value};
    MapEntry *const *node = tsearch(entry, &map->tree, get_comparator(map));
    if (!node || *node != entry)
        free(entry);
    return node != nullptr;
}

void *string_map_remove_bytes(StringMap *map, const void *key, size_t key_size) {
    MapEntry *entry = find_entry(map, key, key_size);
    if (!entry)
        return nullptr;
    void *value = entry->value;
    tdelete(entry, &map->tree, get_comparator(map));
    free(entry);
    return value;
}

void *string_map_find(const StringMap *map, const char *key) {
    return string_map_find_bytes(map, key, strlen(key));
}

bool string_map_insert(StringMap *map, const char *key, void *value) {
    return string_map_insert_bytes(map, key, strlen(key), value);
}

void *string_map_remove(StringMap *map, const char *key) {
    return string_map_remove_bytes(map, key, strlen(key));
}

typedef struct Traversal {
    StringMapVisitor visitor;
    void *context;
} Traversal;

static void visit_node(const void *node, VISIT visit_order, void *context) {
    const Traversal *traversal = context;
    const MapEntry *entry = *(MapEntry *const *)node;
    if (visit_order == postorder || visit_order == leaf) // twalk calls the in-order visit "postorder"
        traversal->visitor(traversal->context, entry->key, entry->value);
}

void string_map_for_each(const StringMap *map, StringMapVisitor visitor, void *context) {
    twalk_r(map->tree, visit_node, &(Traversal){visitor, context});
}

void string_map_release(StringMap *map) {
    tdestroy(map->tree, free);
    map->tree = nullptr;
}
