#include "raster/duplicates.h"

#include "base/hash.h"
#include "base/string_map.h"
#include "raster/draw_state.h"

// Bounds the memory of the search. Duplicates of later items are not found.
constexpr size_t MAX_DISTINCT_ITEMS = 1 << 16;
constexpr size_t MIN_SAMPLED_ITEM_COUNT = 1024;
constexpr size_t ITEM_SAMPLE_COUNT = 32;

// The fields that determine the fragments of an item. The struct has no padding.
typedef struct DuplicateKey {
    const void *submesh, *program, *streams;
    size_t is_shadowless;
    Affine world_from_mesh;
} DuplicateKey;

static bool is_opaque_item(const DrawItem *item) {
    for (int layer_index = 0; layer_index < item->program->plan->layer_count; layer_index++)
        if (get_layer_blend(item, layer_index) != TINCT_BLEND_OPAQUE)
            return false;
    return true;
}

static DuplicateKey make_duplicate_key(const DrawItem *item) {
    return (DuplicateKey){item->submesh, item->program, item->streams, item->is_shadowless,
                          item->world_from_mesh};
}

bool has_frequent_duplicates(DrawList draw_list) {
    Hash hashes[ITEM_SAMPLE_COUNT];
    for (size_t i = 0; draw_list.count >= MIN_SAMPLED_ITEM_COUNT && i < ITEM_SAMPLE_COUNT; i++) {
        const DrawItem *item = &draw_list.items[i * (draw_list.count / ITEM_SAMPLE_COUNT)];
        const DuplicateKey key = make_duplicate_key(item);
        hashes[i] = hash_bytes(&key, sizeof key);
        for (size_t k = 0; k < i; k++)
            if (hash_is_equal(hashes[k], hashes[i]) && is_opaque_item(item))
                return true;
    }
    return false;
}

bool duplicates_find_items(DrawList draw_list, bool *is_duplicate, size_t *duplicate_count) {
    StringMap distinct_items = {};
    bool is_successful = true;
    *duplicate_count = 0;
    for (size_t i = 0; is_successful && i < draw_list.count; i++) {
        const DrawItem *item = &draw_list.items[i];
        const DuplicateKey key = make_duplicate_key(item);
        is_duplicate[i] = string_map_find_bytes(&distinct_items, &key, sizeof key) != nullptr;
        *duplicate_count += is_duplicate[i];
        if (!is_duplicate[i] && i - *duplicate_count < MAX_DISTINCT_ITEMS && is_opaque_item(item))
            is_successful = string_map_insert_bytes(&distinct_items, &key, sizeof key, &is_duplicate[i]);
    }
    string_map_release(&distinct_items);
    return is_successful;
}
