#include "image/texture/tile_table.h"

#include "image/texture.h"

constexpr size_t TILE_TEXEL_COUNT = (size_t)TEXTURE_TILE_PITCH * TEXTURE_TILE_PITCH;
// A fully resident level is sampled faster than tiles, and needs no further load. A level is stored whole if
// it has at most MAX_OVERHEAD_TEXEL_COUNT more texels than its selected tiles, times `size_ratio`, which is 1
// for a large level in the first load, which is the only load of a still image.
constexpr size_t MAX_OVERHEAD_TEXEL_COUNT = 80'000;
constexpr size_t MAX_UNTILED_LEVEL_SIZE_RATIO = 4;
constexpr size_t MAX_SMALL_LEVEL_TEXEL_COUNT = 1'200'000;

// A half-open rectangle of tiles, which may exceed the grid.
typedef struct TileRectangle {
    int left, top, right, bottom;
} TileRectangle;

static size_t count_tiles(const TileGrid *grid) {
    return (size_t)grid->column_count * (size_t)grid->row_count;
}

bool tile_table_initialize(TileTable *table, const TinctTexture *texture) {
    *table =
        (TileTable){.level_count = texture->level_count, .first_untiled_level_index = texture->level_count};
    size_t tile_count = 0;
    for (int i = 0; i < table->level_count; i++) {
        table->grids[i] = (TileGrid){get_mip_size(texture->width, i) / TEXTURE_TILE_SIZE + 1,
                                     .row_count = get_mip_size(texture->height, i) / TEXTURE_TILE_SIZE + 1};
        tile_count += count_tiles(&table->grids[i]);
    }
    uint32_t *first_texel_indices =
        allocate_zeroed(tile_count, sizeof *first_texel_indices + sizeof **table->flags);
    if (!first_texel_indices)
        return false;
    atomic_uchar *flags = (atomic_uchar *)(first_texel_indices + tile_count);
    for (int i = 0; i < table->level_count; i++) {
        table->grids[i].first_texel_indices = first_texel_indices;
        table->flags[i] = flags;
        first_texel_indices += count_tiles(&table->grids[i]);
        flags += count_tiles(&table->grids[i]);
    }
    return true;
}

void tile_table_release(TileTable *table) {
    free(table->grids[0].first_texel_indices);
}

// ---- Selection, while no sampler runs ----

// Clears `cleared_flags` and sets `added_flags` in `rectangle`. Returns the union of the previous flags.
static unsigned update_flags(const TileTable *table, int level_index, TileRectangle rectangle,
                             unsigned cleared_flags, unsigned added_flags) {
    const TileGrid *grid = &table->grids[level_index];
    unsigned flag_union = 0;
    for (int y = MAX(rectangle.top, 0); y < MIN(rectangle.bottom, grid->row_count); y++) {
        for (int x = MAX(rectangle.left, 0); x < MIN(rectangle.right, grid->column_count); x++) {
            atomic_uchar *tile_flags = &table->flags[level_index][y * grid->column_count + x];
            const unsigned previous_flags = atomic_load_explicit(tile_flags, memory_order_relaxed);
            atomic_store_explicit(tile_flags, (uint8_t)((previous_flags & ~cleared_flags) | added_flags),
                                  memory_order_relaxed);
            flag_union |= previous_flags;
        }
    }
    return flag_union;
}

// A moving camera next samples the tiles adjacent to `block`, and the same region in the adjacent levels.
static void select_neighborhood(const TileTable *table, int level_index, TileRectangle block) {
    const int radius = block.right - block.left;
    const TileRectangle region = {block.left - radius, block.top - radius, block.right + radius,
                                  block.bottom + radius};
    const TileRectangle coarser_region = {region.left / 2, region.top / 2, region.right / 2 + 1,
                                          region.bottom / 2 + 1};
    update_flags(table, level_index, region, 0, TILE_SELECTED);
    if (level_index + 1 < table->level_count)
        update_flags(table, level_index + 1, coarser_region, 0, TILE_SELECTED);
    if (level_index > 0 && table->load_count > 1)
        update_flags(table, level_index - 1,
                     (TileRectangle){2 * block.left, 2 * block.top, 2 * block.right, 2 * block.bottom}, 0,
                     TILE_SELECTED);
}

static void select_level_requests(const TileTable *table, int level_index) {
    const TileGrid *grid = &table->grids[level_index];
    const int block_size = 1 << MIN(MAX(table->load_count - 1, 0), TINCT_MAX_LEVELS);
    for (int y = 0; y < grid->row_count; y += block_size) {
        for (int x = 0; x < grid->column_count; x += block_size) {
            const TileRectangle block = {x, y, x + block_size, y + block_size};
            if (!(update_flags(table, level_index, block, TILE_REQUESTED, 0) & TILE_REQUESTED))
                continue;
            update_flags(table, level_index, block, 0, TILE_SELECTED);
            if (table->load_count > 0)
                select_neighborhood(table, level_index, block);
        }
    }
}

static bool is_tile_selected(const TileTable *table, int level_index, size_t tile_index) {
    return atomic_load_explicit(&table->flags[level_index][tile_index], memory_order_relaxed) & TILE_SELECTED;
}

static bool should_store_untiled_level(const TileTable *table, const TinctTexture *texture, int level_index) {
    size_t selected_texel_count = 0;
    for (size_t i = 0; i < count_tiles(&table->grids[level_index]); i++)
        selected_texel_count += is_tile_selected(table, level_index, i) ? TILE_TEXEL_COUNT : 0;
    const size_t level_texel_count = count_level_texels(texture, level_index);
    const size_t size_ratio = table->load_count > 0 || level_texel_count <= MAX_SMALL_LEVEL_TEXEL_COUNT
                                  ? MAX_UNTILED_LEVEL_SIZE_RATIO
                                  : 1;
    return level_texel_count <= MAX_OVERHEAD_TEXEL_COUNT + size_ratio * selected_texel_count;
}

// The levels after a fully resident level are whole too: those levels add only a third of its texel count.
void tile_table_select_requested_tiles(TileTable *table, const TinctTexture *texture) {
    for (int i = 0; i < table->level_count; i++)
        select_level_requests(table, i);
    for (int i = 0; i < table->first_untiled_level_index; i++)
        if (should_store_untiled_level(table, texture, i))
            table->first_untiled_level_index = i;
    table->load_count++;
}

// ---- Texel indices ----

size_t tile_table_assign_texel_indices(TileTable *table, TinctTexture *texture, size_t first_texel_index) {
    first_texel_index =
        texture_assign_level_starts(texture, table->first_untiled_level_index, first_texel_index);
    for (int i = 0; i < table->first_untiled_level_index; i++) {
        for (size_t j = 0; j < count_tiles(&table->grids[i]); j++) {
            if (!is_tile_selected(table, i, j))
                continue;
            table->grids[i].first_texel_indices[j] = (uint32_t)first_texel_index;
            first_texel_index += TILE_TEXEL_COUNT;
        }
    }
    return first_texel_index;
}

void tile_table_clear_texel_indices(TileTable *table, TinctTexture *texture) {
    for (int i = 0; i < table->level_count; i++) {
        texture->level_start[i] = -1;
        memset(table->grids[i].first_texel_indices, 0, count_tiles(&table->grids[i]) * sizeof(uint32_t));
    }
}
