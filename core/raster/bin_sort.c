#include "raster/bin_sort.h"

#include "raster/simd.h"

#include <string.h>

// The enumeration sort takes quadratic time.
constexpr size_t MAX_ENUMERATION_SORT_KEYS = 32 * (size_t)LANES;

// Front-to-back order maximizes occlusion culling. The shells of a draw are contiguous, outermost first, so
// that each shell fills one A-buffer layer. Ties are broken by draw, layer and meshlet index.
static BinSortKey make_sort_key(const RasterContext *context, const BinEntry *entry,
                                uint32_t entry_location) {
    const bool is_translucent = entry->blend != TINCT_BLEND_OPAQUE;
    const float depth = entry->is_shell ? context->draws[entry->draw_index].depth : entry->nearest_depth;
    uint32_t depth_bits = 0;
    memcpy(&depth_bits, &depth, sizeof depth_bits);
    const uint64_t high_bits =
        (uint64_t)is_translucent << 63 | (uint64_t)(INT32_MAX - depth_bits) << 32 | entry->draw_index;
    const uint64_t layer_order = (uint64_t)(TINCT_MAX_LAYERS - entry->layer_index);
    return (BinSortKey)high_bits << 64 | layer_order << 55 | (uint64_t)entry->meshlet_index << 32 |
           entry_location;
}

static bool append_chunk_list(SortedBin *bin, const RasterContext *context, uint32_t head_index) {
    for (uint32_t index = head_index; index; index = context->chunks[index].previous_index) {
        const BinChunk *chunk = &context->chunks[index];
        prefetch_bytes(&context->chunks[chunk->previous_index], sizeof *chunk);
        bin->peak_key_count = MAX(bin->peak_key_count, 2 * (bin->keys.count + BIN_CHUNK_CAPACITY));
        if (!array_reserve(&bin->keys, bin->peak_key_count))
            return false;
        for (uint32_t i = 0; i < chunk->entry_count; i++)
            bin->keys.items[bin->keys.count++] =
                make_sort_key(context, &chunk->entries[i], BIN_KEY_CHUNK_STRIDE * index + i);
    }
    return true;
}

static void merge_runs(const BinSortKey *left_key, const BinSortKey *left_end, const BinSortKey *right_end,
                       BinSortKey *output_keys) {
    const BinSortKey *right_key = left_end;
    while (left_key < left_end && right_key < right_end) {
        const bool is_right_smaller = *right_key < *left_key;
        *output_keys++ = *(is_right_smaller ? right_key : left_key);
        right_key += is_right_smaller;
        left_key += !is_right_smaller;
    }
    while (left_key < left_end)
        *output_keys++ = *left_key++;
    while (right_key < right_end)
        *output_keys++ = *right_key++;
}

// A bottom-up merge sort, because qsort allocates. `scratch_keys` has capacity for `key_count` elements.
static void merge_sort_keys(BinSortKey *keys, size_t key_count, BinSortKey *scratch_keys) {
    BinSortKey *source_keys = keys;
    BinSortKey *target_keys = scratch_keys;
    for (size_t run_length = 1; run_length < key_count; run_length *= 2) {
        for (size_t run_start = 0; run_start < key_count; run_start += 2 * run_length)
            merge_runs(source_keys + run_start, source_keys + MIN(run_start + run_length, key_count),
                       source_keys + MIN(run_start + 2 * run_length, key_count), target_keys + run_start);
        BinSortKey *const merged_keys = target_keys;
        target_keys = source_keys;
        source_keys = merged_keys;
    }
    if (source_keys != keys)
        memcpy(keys, source_keys, key_count * sizeof *keys);
}

TINCT_INLINE int32_t get_depth_key(BinSortKey key) {
    return (int32_t)((uint32_t)(key >> 96) ^ 1U << 31);
}

// Sets `sorted_indices[i]` to the number of `depth_keys` below `depth_keys[i]`. Both arrays are padded to
// whole vectors.
static void compute_sorted_indices(const IntLanes *depth_keys, size_t key_count, IntLanes *sorted_indices) {
    const int32_t *scalar_keys = (const int32_t *)depth_keys;
    for (size_t i = 0; i * LANES < key_count; i += 2) {
        vint smaller_key_counts[2] = {};
        for (size_t k = 0; k < key_count; k++) {
            smaller_key_counts[0] -= depth_keys[i].vector > scalar_keys[k];
            smaller_key_counts[1] -= depth_keys[i + 1].vector > scalar_keys[k];
        }
        sorted_indices[i].vector = smaller_key_counts[0];
        sorted_indices[i + 1].vector = smaller_key_counts[1];
    }
}

// An enumeration sort by depth, which has no unpredictable branch. Keys of equal depth are then merge sorted.
static void enumeration_sort_keys(BinSortKey *keys, size_t key_count) {
    IntLanes depth_keys[MAX_ENUMERATION_SORT_KEYS / LANES + 2];
    IntLanes sorted_indices[MAX_ENUMERATION_SORT_KEYS / LANES + 2];
    BinSortKey *unsorted_keys = memcpy(keys + key_count, keys, key_count * sizeof *keys);
    depth_keys[key_count / LANES] = depth_keys[key_count / LANES + 1] = (IntLanes){};
    for (size_t i = 0; i < key_count; i++)
        depth_keys[i / LANES].lanes[i % LANES] = get_depth_key(keys[i]);
    compute_sorted_indices(depth_keys, key_count, sorted_indices);
    uint16_t run_lengths[MAX_ENUMERATION_SORT_KEYS] = {};
    bool has_equal_depths = false;
    for (size_t i = 0; i < key_count; i++) {
        const int32_t sorted_index = sorted_indices[i / LANES].lanes[i % LANES];
        has_equal_depths |= run_lengths[sorted_index] > 0;
        keys[sorted_index + run_lengths[sorted_index]++] = unsorted_keys[i];
    }
    for (size_t i = 0; has_equal_depths && i < key_count; i += run_lengths[i])
        merge_sort_keys(keys + i, run_lengths[i], unsorted_keys);
}

bool bin_sort_entries(SortedBin *bin, const RasterContext *context, size_t tile_index) {
    bin->keys.count = 0;
    for (int worker_index = 0; worker_index < context->worker_count; worker_index++) {
        const uint32_t *bin_heads = context->workers[worker_index].bin_heads;
        // `bin_heads` is padded, so the next tile's element always exists.
        prefetch_bytes(&context->chunks[bin_heads[tile_index + 1]], sizeof(BinChunk));
        if (!append_chunk_list(bin, context, bin_heads[tile_index]))
            return false;
    }
    if (bin->keys.count > MAX_ENUMERATION_SORT_KEYS)
        merge_sort_keys(bin->keys.items, bin->keys.count, bin->keys.items + bin->keys.count);
    else if (bin->keys.count > 1)
        enumeration_sort_keys(bin->keys.items, bin->keys.count);
    return true;
}
