// The order in which a tile draws its bin entries. The order depends on the draw list alone, not on which
// thread binned an entry, so the frame is the same for any thread count.
#pragma once

#include "raster/context.h"

// The low 32 bits locate the entry: chunk index * BIN_KEY_CHUNK_STRIDE + index in the chunk.
__extension__ typedef unsigned __int128 BinSortKey;
constexpr uint32_t BIN_KEY_CHUNK_STRIDE = 16;

typedef struct SortedBin {
    ARRAY(BinSortKey) keys;
    size_t peak_key_count; // including the merge sort's scratch space
} SortedBin;

// Collects the entries of tile `tile_index` from all workers into `bin`: opaque before translucent, and each
// group front to back. Returns false if allocation fails.
#define bin_sort_entries TINCT_ISA_NAME(bin_sort_entries)
[[nodiscard]] bool bin_sort_entries(SortedBin *bin, const RasterContext *context, size_t tile_index);

static inline const BinEntry *get_sorted_entry(const SortedBin *bin, const RasterContext *context,
                                               size_t key_index) {
    const uint32_t entry_location = (uint32_t)bin->keys.items[key_index];
    return &context->chunks[entry_location / BIN_KEY_CHUNK_STRIDE]
                .entries[entry_location % BIN_KEY_CHUNK_STRIDE];
}
