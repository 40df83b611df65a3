#include "output/gif/color_histogram.h"

#include <string.h>

typedef struct MergeLevel {
    int green_shift, chroma_shift; // the number of low bits that the key discards
    int max_cell_count;
} MergeLevel;

// Discarding bits of green causes banding, so the chroma bits are discarded first. The last level has at most
// 64 * 17 * 17 cells.
static constexpr MergeLevel MERGE_LEVELS[] = {
    {0, 0, MAX_COLOR_CELL_COUNT / 4}, {0, 1, MAX_COLOR_CELL_COUNT / 4}, {0, 2, MAX_COLOR_CELL_COUNT / 4},
    {0, 3, MAX_COLOR_CELL_COUNT},     {1, 3, MAX_COLOR_CELL_COUNT},     {2, 3, MAX_COLOR_CELL_COUNT},
    {2, 4, MAX_COLOR_CELL_COUNT}};

static uint32_t get_key_mask(int merge_level) {
    const uint32_t green_mask = 256 - (1U << MERGE_LEVELS[merge_level].green_shift);
    const uint32_t chroma_mask = 512 - (1U << MERGE_LEVELS[merge_level].chroma_shift);
    return green_mask | chroma_mask << 8 | chroma_mask << 17;
}

// Reinserts the cells in place: a cell moves to an index no higher than its previous index.
static void set_merge_level(ColorHistogram *histogram, int merge_level) {
    const int cell_count = histogram->cell_count;
    histogram->merge_level = merge_level;
    histogram->key_mask = get_key_mask(merge_level);
    histogram->cell_count = 0;
    memset(histogram->slots, 0, sizeof histogram->slots);
    for (int i = 0; i < cell_count; i++)
        color_histogram_add_cell(histogram, histogram->cells[i]);
}

void color_histogram_reset(ColorHistogram *histogram) {
    histogram->cell_count = 0;
    set_merge_level(histogram, 0);
}

void color_histogram_insert_cell(ColorHistogram *histogram, uint32_t slot_index, ColorCell cell) {
    cell.key &= histogram->key_mask;
    histogram->cells[histogram->cell_count++] = cell;
    histogram->slots[slot_index] = (uint16_t)histogram->cell_count;
    if (histogram->cell_count > MERGE_LEVELS[histogram->merge_level].max_cell_count)
        set_merge_level(histogram, histogram->merge_level + 1);
}

void color_histogram_merge_cells(ColorHistogram *histogram, const ColorHistogram *source_histogram) {
    if (source_histogram->merge_level > histogram->merge_level)
        set_merge_level(histogram, source_histogram->merge_level);
    for (int i = 0; i < source_histogram->cell_count; i++)
        color_histogram_add_cell(histogram, source_histogram->cells[i]);
}
