// A sparse histogram of 8-bit RGB colors, with a bounded number of cells.
//
// A cell is one color until the cell count exceeds a limit. Cells then merge, along the chroma axes first,
// because a rendered gradient varies mostly in brightness. The cells do not depend on the order of insertion;
// their indices do.
#pragma once

#include <stdint.h>

constexpr int MAX_COLOR_CELL_COUNT = 32768;
constexpr int COLOR_SLOT_BIT_COUNT = 16;

typedef struct ColorCell {
    uint32_t key;
    uint32_t pixel_count;
    uint64_t channel_sums[3];
} ColorCell;

typedef struct ColorHistogram {
    int merge_level;
    uint32_t key_mask; // the key bits that `merge_level` preserves
    int cell_count;
    uint16_t slots[1 << COLOR_SLOT_BIT_COUNT]; // a hash table with linear probing: 1 + a cell index, or 0
    ColorCell cells[MAX_COLOR_CELL_COUNT + 1];
} ColorHistogram;

void color_histogram_reset(ColorHistogram *histogram);
// Adds `cell`, whose key is not in `histogram`, at the empty `slot_index`.
void color_histogram_insert_cell(ColorHistogram *histogram, uint32_t slot_index, ColorCell cell);
// Adds the pixels of `source_histogram` to `histogram`.
void color_histogram_merge_cells(ColorHistogram *histogram, const ColorHistogram *source_histogram);

// Packs the green of `pixel` in 8 bits, and the differences of red and blue from green in 9 bits each.
static inline uint32_t make_color_key(const uint8_t *pixel) {
    return pixel[1] | (256U + pixel[0] - pixel[1]) << 8 | (256U + pixel[2] - pixel[1]) << 17;
}

// Returns the slot of the cell that contains `key`, or else the empty slot for that cell.
static inline uint32_t color_histogram_find_slot(const ColorHistogram *histogram, uint32_t key) {
    key &= histogram->key_mask;
    uint32_t slot_index = key * 0x9e3779b1U >> (32 - COLOR_SLOT_BIT_COUNT);
    while (histogram->slots[slot_index] && histogram->cells[histogram->slots[slot_index] - 1].key != key)
        slot_index = (slot_index + 1) % (1U << COLOR_SLOT_BIT_COUNT);
    return slot_index;
}

// Returns the index of the cell that contains `pixel`, which must have been added.
static inline int color_histogram_find_cell(const ColorHistogram *histogram, const uint8_t *pixel) {
    return histogram->slots[color_histogram_find_slot(histogram, make_color_key(pixel))] - 1;
}

static inline void color_histogram_add_cell(ColorHistogram *histogram, ColorCell cell) {
    const uint32_t slot_index = color_histogram_find_slot(histogram, cell.key);
    if (!histogram->slots[slot_index]) {
        color_histogram_insert_cell(histogram, slot_index, cell);
        return;
    }
    ColorCell *target_cell = &histogram->cells[histogram->slots[slot_index] - 1];
    target_cell->pixel_count += cell.pixel_count;
    target_cell->channel_sums[0] += cell.channel_sums[0];
    target_cell->channel_sums[1] += cell.channel_sums[1];
    target_cell->channel_sums[2] += cell.channel_sums[2];
}

static inline void color_histogram_add_pixel(ColorHistogram *histogram, const uint8_t *pixel) {
    color_histogram_add_cell(histogram,
                             (ColorCell){make_color_key(pixel), 1, {pixel[0], pixel[1], pixel[2]}});
}
