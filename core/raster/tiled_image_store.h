// Writes the strips of a tiled image, for inlining into SIMD kernels.
#pragma once

#include "raster/simd.h"
#include "raster/tiled_image.h"

// Whether the LANES columns of `row` from `x` equal `constant_row`. Compares bits, because a channel may
// contain node IDs.
TINCT_INLINE bool is_column_equal(const float *row, int x, const float *constant_row) {
    vint differences = {};
    UNROLLED
    for (int y = 0; y < STRIP_HEIGHT; y++)
        differences |= (vint)load(row, y * TILE_SIZE + x) ^ (vint)load(constant_row, 0);
    return all(differences == 0);
}

// Returns the x of the first vector of `row` that differs from `constant_row`, or else TILE_SIZE.
TINCT_INLINE int find_first_difference(const float *row, const float *constant_row) {
    int x = 0;
    while (x < TILE_SIZE && is_column_equal(row, x, constant_row))
        x += LANES;
    return x;
}

// Returns a shared row that equals `row`, or else `storage` after copying `row` to `storage`.
static inline const float *store_or_deduplicate_row(const ConstantRows *constant_rows, const float *row,
                                                    float *storage) {
    const float *constant_row = row[0] == 1 ? constant_rows->ones : constant_rows->zeros;
    if (find_first_difference(row, constant_row) == TILE_SIZE)
        return constant_row;
    UNROLLED
    for (int i = 0; i < TINCT_BATCH; i += LANES)
        store(storage, i, load(row, i));
    return storage;
}

// Copies `rows`, one per channel, into strip `strip_index` of tile `tile_index`. Threads may write different
// tiles concurrently.
static inline void tiled_image_store_strip(TiledImage *image, int tile_index, int strip_index,
                                           TinctRow *rows) {
    ImageTile *tile = image->tiles[tile_index];
    ImageStrip strip = image->background_strip;
    int left = TILE_SIZE;
    int right = 0;
    for (int channel = 0; channel < image->channel_count; channel++) {
        const float *background_row = strip.channels[channel];
        const int first_x = find_first_difference(rows[channel], background_row);
        if (first_x == TILE_SIZE)
            continue;
        int end_x = TILE_SIZE;
        while (end_x > right && is_column_equal(rows[channel], end_x - LANES, background_row))
            end_x -= LANES;
        left = MIN(left, first_x);
        right = end_x;
        tile = tile ? tile : tiled_image_commit_tile(image, tile_index);
        strip.channels[channel] = store_or_deduplicate_row(
            image->constant_rows, rows[channel], tile->rows[channel * STRIPS_PER_TILE + strip_index]);
    }
    if (!tile)
        return;
    tile->strips[strip_index] = strip;
    const PixelRectangle strip_content_bounds = {tile_index % image->column_count * TILE_SIZE + left,
                                                 tile_index / image->column_count * TILE_SIZE +
                                                     strip_index * STRIP_HEIGHT,
                                                 MAX(right - left, 0), STRIP_HEIGHT};
    tile->content_bounds = unite_rectangles(tile->content_bounds, strip_content_bounds);
}
