#include "render/effects/tile_window.h"

#include "raster/encode.h"

// A third of the first 8-bit sRGB level.
constexpr float NEGLIGIBLE_VALUE = 1e-4F;
constexpr int MAX_WINDOW_STRIDE = TILE_SIZE + 2 * TINCT_MAX_EFFECT_RADIUS;

static int clamp_index(int index, int element_count) {
    return MIN(MAX(index, 0), element_count - 1);
}

// The columns that stages can read, relative to the tile, are from -padding to TILE_SIZE + padding.
static int get_padding(const TileWindow *window) {
    return (window->radius + LANES - 1) / LANES * LANES;
}

static int get_first_row(const TileWindow *window) {
    return window->first_strip * STRIP_HEIGHT - window->radius;
}

static int get_end_row(const TileWindow *window) {
    return window->end_strip * STRIP_HEIGHT + window->radius;
}

// ---- Tiled images ----

// Copies `pixel_count` pixels of every channel, from `x` to at most the end of its tile. `x` is relative to
// the window's tile. `x` and `pixel_count` are multiples of LANES.
TINCT_INLINE void copy_columns(const TileWindow *window, const TiledImage *image, int x, int pixel_count) {
    const size_t plane_size = get_window_size(window->radius);
    const int stride = get_window_stride(window->radius);
    const int channel_count = image->channel_count;
    const unsigned image_x = (unsigned)(window->tile.x + x);
    float *destination = tile_window_get_row(window, 0, get_first_row(window)) + x;
    for (int row = get_first_row(window), end_row = get_end_row(window); row < end_row; row++) {
        const int y = clamp_index(window->tile.y + row, image->height);
        const ImageStrip *strip = tiled_image_find_strip(image, (int)(image_x / TILE_SIZE), y);
        const unsigned offset = (unsigned)y % STRIP_HEIGHT * TILE_SIZE + image_x % TILE_SIZE;
        for (int channel = 0; channel < channel_count; channel++) {
            const float *source_channel = strip->channels[channel] + offset;
            UNROLLED
            for (int i = 0; i < pixel_count; i += LANES)
                store(destination + (size_t)channel * plane_size, i, load(source_channel, i));
        }
        destination += stride;
    }
}

// `begin_column` and `end_column` are the columns that are inside the image, relative to the tile.
static void repeat_edge_columns(const TileWindow *window, int channel, int begin_column, int end_column) {
    const int padding = get_padding(window);
    for (int row = get_first_row(window); row < get_end_row(window); row++) {
        float *row_values = tile_window_get_row(window, channel, row);
        for (int x = -padding; x < begin_column; x++)
            row_values[x] = row_values[begin_column];
        for (int x = end_column; x < TILE_SIZE + padding; x++)
            row_values[x] = row_values[end_column - 1];
    }
}

void tile_window_copy_image(const TileWindow *window, const TiledImage *image) {
    const int padding = get_padding(window);
    const int begin_column = MAX(-padding, -window->tile.x);
    const int end_column = MIN(TILE_SIZE + padding, image->width - window->tile.x);
    for (int x = begin_column; x < end_column;) {
        const bool is_whole_tile = x % TILE_SIZE == 0 && x + TILE_SIZE <= TILE_SIZE + padding;
        if (is_whole_tile)
            copy_columns(window, image, x, TILE_SIZE);
        else
            copy_columns(window, image, x, LANES);
        x += is_whole_tile ? TILE_SIZE : LANES;
    }
    for (int channel = 0;
         end_column - begin_column < TILE_SIZE + 2 * padding && channel < image->channel_count; channel++)
        repeat_edge_columns(window, channel, begin_column, end_column);
}

// ---- The filtered image ----

// One row of a level, upsampled horizontally.
typedef struct UpsampledRow {
    int y;
    vec4 values[MAX_WINDOW_STRIDE / LANES];
} UpsampledRow;

// The bilinear taps of one vector of pixels.
typedef struct ColumnTaps {
    TinctIndices left, right;
    vfloat fraction;
} ColumnTaps;

static ColumnTaps compute_column_taps(const BlurPyramid *pyramid, int first_x, int frame_width) {
    const float last_texel = (float)(pyramid->levels[0].width - 1);
    const vfloat x = vclamp(to_float(lane_index() + first_x), 0.0F, (float)(frame_width - 1));
    const vfloat position =
        vclamp(vmad(x + 0.5F, 1.0F / (float)pyramid->base_factor, -0.5F), 0.0F, last_texel);
    return (ColumnTaps){{to_int(position)}, {to_int(vceil(position))}, vfract(position)};
}

// Adjacent rows have different parity, so `cache` contains both rows of a bilinear sample.
static const vec4 *get_upsampled_row(const BlurLevel *level, int y, const ColumnTaps *taps, int vector_count,
                                     UpsampledRow cache[2]) {
    UpsampledRow *row = &cache[y % 2];
    const float *texels = level->texels + (size_t)y * (size_t)level->stride;
    for (int i = 0; row->y != y && i < vector_count; i++)
        row->values[i] = mix4(gather4_at(texels, taps[i].left.lanes, sizeof(TinctQuad)),
                              gather4_at(texels, taps[i].right.lanes, sizeof(TinctQuad)), taps[i].fraction);
    row->y = y;
    return row->values;
}

static void store_mixed_rows(const vec4 *top_row, const vec4 *bottom_row, float fraction, int vector_count,
                             float *destination, size_t plane_size) {
    for (int i = 0; i < vector_count; i++) {
        const vec4 texel = mix4(top_row[i], bottom_row[i], fraction);
        store(destination, i * LANES, texel.x);
        store(destination + plane_size, i * LANES, texel.y);
        store(destination + 2 * plane_size, i * LANES, texel.z);
        store(destination + 3 * plane_size, i * LANES, texel.w);
    }
}

void tile_window_upsample_level(const TileWindow *window, const BlurPyramid *pyramid, int frame_width,
                                int frame_height) {
    const BlurLevel *level = &pyramid->levels[0];
    const int padding = get_padding(window);
    const int vector_count = (TILE_SIZE + 2 * padding) / LANES;
    ColumnTaps taps[MAX_WINDOW_STRIDE / LANES];
    for (int i = 0; i < vector_count; i++)
        taps[i] = compute_column_taps(pyramid, window->tile.x - padding + i * LANES, frame_width);
    UpsampledRow cache[2];
    cache[0].y = cache[1].y = -1;
    for (int row = get_first_row(window); row < get_end_row(window); row++) {
        const float y = (float)clamp_index(window->tile.y + row, frame_height);
        const float position = MAX((y + 0.5F) / (float)pyramid->base_factor - 0.5F, 0.0F);
        const int top_index = (int)position;
        store_mixed_rows(
            get_upsampled_row(level, top_index, taps, vector_count, cache),
            get_upsampled_row(level, MIN(top_index + 1, level->height - 1), taps, vector_count, cache),
            position - (float)top_index, vector_count, tile_window_get_row(window, 0, row) - padding,
            get_window_size(window->radius));
    }
}

bool tile_window_is_level_negligible(const TileWindow *window, const BlurPyramid *pyramid) {
    const BlurLevel *level = &pyramid->levels[0];
    const PixelRectangle bounds = tile_window_get_bounds(window);
    const int base_factor = pyramid->base_factor;
    const int left_index = clamp_index(bounds.x / base_factor - 1, level->width);
    const int right_index = clamp_index((bounds.x + bounds.width) / base_factor + 1, level->width);
    const int bottom_index = clamp_index((bounds.y + bounds.height) / base_factor + 1, level->height);
    for (int y = clamp_index(bounds.y / base_factor - 1, level->height); y <= bottom_index; y++) {
        const float *texels = level->texels + (size_t)y * (size_t)level->stride;
        for (int i = 4 * left_index; i < 4 * (right_index + 1); i += LANES)
            if (any((vabs(load_floats(texels + i)) > NEGLIGIBLE_VALUE) &
                    (lane_index() + i < 4 * (right_index + 1))))
                return false;
    }
    return true;
}
