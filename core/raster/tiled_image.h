// A sparse float image, stored in the rasterizer's tiles.
//
// A tile is a sequence of strips from top to bottom. A strip is one TinctRow per channel, and each TinctRow
// contains STRIP_HEIGHT rows of TILE_SIZE pixels. Pixels beyond the image's edges have unspecified values.
//
// Background tiles are not stored, and neither is a TinctRow that is uniformly 0, 1 or the background. This
// sparsity avoids most of the memory traffic of a typical frame.
#pragma once

#include <stdatomic.h>
#include <tinct/plugin.h>

constexpr int TILE_SIZE = 64;
constexpr int STRIP_HEIGHT = TINCT_BATCH / TILE_SIZE;
constexpr int STRIPS_PER_TILE = TILE_SIZE / STRIP_HEIGHT;
constexpr int MAX_CHANNEL_COUNT = 5;

typedef struct PixelRectangle {
    int x, y, width, height;
} PixelRectangle;

// Each pointer is to a TinctRow.
typedef struct ImageStrip {
    const float *channels[MAX_CHANNEL_COUNT];
} ImageStrip;

typedef struct ImageTile {
    ImageStrip strips[STRIPS_PER_TILE];
    PixelRectangle content_bounds; // in the image; every pixel of the tile outside these bounds is background
    TinctRow rows[];
} ImageTile;

// The rows that strips share.
typedef struct ConstantRows {
    TinctRow zeros, ones, background[MAX_CHANNEL_COUNT];
} ConstantRows;

// A zero-initialized TiledImage is empty.
typedef struct TiledImage {
    int width, height, channel_count;
    int column_count, tile_count;
    ImageTile **tiles; // in row-major order; nullptr for a background tile
    ImageStrip background_strip;
    ConstantRows *constant_rows; // the committed tiles follow in the same allocation, without gaps
    size_t storage_capacity, tile_capacity;
    atomic_size_t committed_tile_count;
} TiledImage;

// Resizes `image` and makes every tile a background tile. `background` has `channel_count` values. The
// storage never shrinks. Returns false if allocation fails.
[[nodiscard]] bool tiled_image_reset(TiledImage *image, int width, int height, int channel_count,
                                     const float *background);
// Makes every tile of `image` a background tile.
void tiled_image_clear_tiles(TiledImage *image);
void tiled_image_release(TiledImage *image);

// Allocates background tile `tile_index`. Threads may commit different tiles concurrently.
ImageTile *tiled_image_commit_tile(TiledImage *image, int tile_index);

// Returns the part of tile `tile_index` that is inside an image of `width` by `height` pixels.
PixelRectangle get_tile_bounds(int width, int height, int tile_index);
// Returns a rectangle that contains every pixel of `region` that differs from the background. `region` may
// extend beyond the image.
PixelRectangle tiled_image_find_content(const TiledImage *image, PixelRectangle region);

// Both functions return a zeroed rectangle for an empty result, and treat a rectangle of width 0 as empty.
PixelRectangle intersect_rectangles(PixelRectangle first_rectangle, PixelRectangle second_rectangle);
PixelRectangle unite_rectangles(PixelRectangle first_rectangle, PixelRectangle second_rectangle);

static inline PixelRectangle expand_rectangle(PixelRectangle rectangle, int margin) {
    return (PixelRectangle){rectangle.x - margin, rectangle.y - margin, rectangle.width + 2 * margin,
                            rectangle.height + 2 * margin};
}

static inline int count_tiles(int pixel_count) {
    return (pixel_count + TILE_SIZE - 1) / TILE_SIZE;
}

static inline const ImageStrip *tiled_image_get_strip(const TiledImage *image, int tile_index,
                                                      int strip_index) {
    const ImageTile *tile = image->tiles[tile_index];
    return tile ? &tile->strips[strip_index] : &image->background_strip;
}

static inline bool tiled_image_is_background_strip(const TiledImage *image, const ImageStrip *strip) {
    return __builtin_memcmp(strip, &image->background_strip, sizeof *strip) == 0;
}

// Returns the strip that contains row `y` of the image in tile column `column`.
static inline const ImageStrip *tiled_image_find_strip(const TiledImage *image, int column, int y) {
    const unsigned row = (unsigned)y;
    return tiled_image_get_strip(image, (int)(row / TILE_SIZE) * image->column_count + column,
                                 (int)(row % TILE_SIZE / STRIP_HEIGHT));
}

// Returns the TILE_SIZE values of `channel` in row `y` of the image and tile column `column`.
static inline const float *tiled_image_get_row(const TiledImage *image, int column, int y, int channel) {
    return tiled_image_find_strip(image, column, y)->channels[channel] +
           (unsigned)y % STRIP_HEIGHT * TILE_SIZE;
}
