// The residency of a virtual texture: which tiles the samplers have requested, and which tiles to store.
#pragma once

#include "image/texture/layout.h"

#include <stdatomic.h>

enum TileFlags : uint8_t {
    TILE_REQUESTED = 1, // sampled, but not resident
    TILE_SELECTED = 2,  // resident after the next load
};

typedef struct TileTable {
    TileGrid grids[TINCT_MAX_LEVELS];
    atomic_uchar *flags[TINCT_MAX_LEVELS]; // in the order of each grid
    int level_count;
    int first_untiled_level_index; // `level_count` if no level is fully resident
    int load_count;
} TileTable;

[[nodiscard]] bool tile_table_initialize(TileTable *table, const TinctTexture *texture);
void tile_table_release(TileTable *table);

// Adds the requested tiles to the selection, which never shrinks. Each load after the first also selects a
// neighborhood of twice the previous radius, so that the number of loads is logarithmic in the texture's size
// for any sequence of views.
void tile_table_select_requested_tiles(TileTable *table, const TinctTexture *texture);

// Assigns texel indices from `first_texel_index` to the selected tiles and the fully resident levels. Returns
// the end index.
size_t tile_table_assign_texel_indices(TileTable *table, TinctTexture *texture, size_t first_texel_index);
// Marks every tile and level of `texture` as not resident, and retains the selection.
void tile_table_clear_texel_indices(TileTable *table, TinctTexture *texture);
