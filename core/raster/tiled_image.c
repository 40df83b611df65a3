#include "raster/tiled_image.h"

#include "base/memory.h"

#include <string.h>

static size_t get_tile_byte_count(const TiledImage *image) {
    return sizeof(ImageTile) + (size_t)(STRIPS_PER_TILE * image->channel_count) * sizeof(TinctRow);
}

// The committed tiles are contiguous, so the unused storage is not resident, even with huge pages.
static bool reserve_storage(TiledImage *image) {
    const size_t byte_count = sizeof(ConstantRows) + (size_t)image->tile_count * get_tile_byte_count(image);
    if (byte_count > image->storage_capacity) {
        free(image->constant_rows);
        image->constant_rows = allocate_aligned(byte_count, 1);
        image->storage_capacity = image->constant_rows ? byte_count : 0;
    }
    const size_t tile_count = (size_t)image->tile_count;
    return image->constant_rows &&
           (tile_count <= image->tile_capacity ||
            array_grow((void *)&image->tiles, &image->tile_capacity, tile_count, sizeof(ImageTile *)));
}

static const float *fill_row(TinctRow row, float value) {
    for (int i = 0; i < TINCT_BATCH; i++)
        row[i] = value;
    return row;
}

bool tiled_image_reset(TiledImage *image, int width, int height, int channel_count, const float *background) {
    image->width = width;
    image->height = height;
    image->channel_count = channel_count;
    image->column_count = count_tiles(width);
    image->tile_count = image->column_count * count_tiles(height);
    if (!reserve_storage(image))
        return false;
    fill_row(image->constant_rows->zeros, 0);
    fill_row(image->constant_rows->ones, 1);
    image->background_strip = (ImageStrip){};
    for (int channel = 0; channel < channel_count; channel++)
        image->background_strip.channels[channel] =
            fill_row(image->constant_rows->background[channel], background[channel]);
    tiled_image_clear_tiles(image);
    return true;
}

void tiled_image_clear_tiles(TiledImage *image) {
    memset((void *)image->tiles, 0, (size_t)image->tile_count * sizeof(ImageTile *));
    image->committed_tile_count = 0;
}

void tiled_image_release(TiledImage *image) {
    free(image->constant_rows);
    free((void *)image->tiles);
    *image = (TiledImage){};
}

ImageTile *tiled_image_commit_tile(TiledImage *image, int tile_index) {
    const size_t byte_offset = image->committed_tile_count++ * get_tile_byte_count(image);
    ImageTile *tile = (ImageTile *)((char *)(image->constant_rows + 1) + byte_offset);
    for (int i = 0; i < STRIPS_PER_TILE; i++)
        tile->strips[i] = image->background_strip;
    tile->content_bounds = (PixelRectangle){};
    return image->tiles[tile_index] = tile;
}

// ---- Rectangles ----

PixelRectangle get_tile_bounds(int width, int height, int tile_index) {
    const int x = tile_index % count_tiles(width) * TILE_SIZE;
    const int y = tile_index / count_tiles(width) * TILE_SIZE;
    return (PixelRectangle){x, y, MIN(width - x, TILE_SIZE), MIN(height - y, TILE_SIZE)};
}

static int get_right_edge(PixelRectangle rectangle) {
    return rectangle.x + rectangle.width;
}

static int get_bottom_edge(PixelRectangle rectangle) {
    return rectangle.y + rectangle.height;
}

PixelRectangle intersect_rectangles(PixelRectangle first_rectangle, PixelRectangle second_rectangle) {
    const int x = MAX(first_rectangle.x, second_rectangle.x);
    const int y = MAX(first_rectangle.y, second_rectangle.y);
    const int width = MIN(get_right_edge(first_rectangle), get_right_edge(second_rectangle)) - x;
    const int height = MIN(get_bottom_edge(first_rectangle), get_bottom_edge(second_rectangle)) - y;
    return width > 0 && height > 0 ? (PixelRectangle){x, y, width, height} : (PixelRectangle){};
}

PixelRectangle unite_rectangles(PixelRectangle first_rectangle, PixelRectangle second_rectangle) {
    if (first_rectangle.width == 0 || second_rectangle.width == 0)
        return first_rectangle.width > 0 ? first_rectangle : second_rectangle;
    const int x = MIN(first_rectangle.x, second_rectangle.x);
    const int y = MIN(first_rectangle.y, second_rectangle.y);
    return (PixelRectangle){x, y, MAX(get_right_edge(first_rectangle), get_right_edge(second_rectangle)) - x,
                            MAX(get_bottom_edge(first_rectangle), get_bottom_edge(second_rectangle)) - y};
}

PixelRectangle tiled_image_find_content(const TiledImage *image, PixelRectangle region) {
    region = intersect_rectangles(region, (PixelRectangle){0, 0, image->width, image->height});
    PixelRectangle content_bounds = {};
    for (int row = region.y / TILE_SIZE; row * TILE_SIZE < get_bottom_edge(region); row++) {
        for (int column = region.x / TILE_SIZE; column * TILE_SIZE < get_right_edge(region); column++) {
            const ImageTile *tile = image->tiles[row * image->column_count + column];
            if (tile)
                content_bounds =
                    unite_rectangles(content_bounds, intersect_rectangles(tile->content_bounds, region));
        }
    }
    return content_bounds;
}
