#include "raster/float_tiles.h"

#include "base/limits.h"
#include "raster/encode.h"
#include "raster/float_resolve.h"
#include "raster/hdr_average.h"
#include "raster/tile.h"
#include "raster/tile_state.h"
#include "raster/tiled_image_store.h"

#include <string.h>

// ---- Box filter ----

typedef struct BoxFilter {
    const TiledImage *source; // `factor` by `factor` tiles
    FrameImage image;
    int factor, channel_count;
    bool is_hdr_color, is_linear;
} BoxFilter;

// For each of `factor` samples, TILE_SIZE values of each channel.
typedef struct SampleRows {
    const float *rows[MAX_SUPERSAMPLE][MAX_CHANNEL_COUNT];
} SampleRows;

static void average_hdr_rows(const BoxFilter *filter, const SampleRows *source, float *const *destination) {
    for (int x = 0; x < TILE_SIZE; x += LANES) {
        HdrSample samples[MAX_SUPERSAMPLE];
        samples[0] = (HdrSample){};
        for (int k = 0; k < filter->factor; k++) {
            const float *const *rows = source->rows[k];
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): HDR color has all five channels
            samples[k] = (HdrSample){{load(rows[0], x), load(rows[1], x), load(rows[2], x), load(rows[3], x)},
                                     load(rows[TONE_WEIGHT_CHANNEL], x)};
        }
        const HdrSample mean_sample = average_hdr_samples(samples, filter->factor, filter->is_linear);
        const vfloat channel_values[] = {mean_sample.color.x, mean_sample.color.y, mean_sample.color.z,
                                         mean_sample.color.w, mean_sample.tone_weight};
        for (size_t channel = 0; channel < COUNT_OF(channel_values); channel++)
            store(destination[channel], x, channel_values[channel]);
    }
}

static void average_linear_rows(const BoxFilter *filter, const SampleRows *source,
                                float *const *destination) {
    const float sample_weight = 1.0F / (float)filter->factor;
    for (int channel = 0; channel < filter->channel_count; channel++) {
        for (int x = 0; x < TILE_SIZE; x += LANES) {
            vfloat sample_sum = load(source->rows[0][channel], x);
            for (int k = 1; k < filter->factor; k++)
                sample_sum += load(source->rows[k][channel], x);
            store(destination[channel], x, sample_sum * sample_weight);
        }
    }
}

// Node IDs cannot be averaged, and are point sampled.
static void reduce_rows(const BoxFilter *filter, const SampleRows *source, float *const *destination) {
    if (filter->is_hdr_color)
        average_hdr_rows(filter, source, destination);
    else if (filter->image == FRAME_IMAGE_NODE_ID && filter->channel_count == 1)
        memcpy(destination[0], source->rows[filter->factor / 2][0], TILE_SIZE * sizeof(float));
    else
        average_linear_rows(filter, source, destination);
}

// One output row of each channel, at the source's width.
typedef struct SupersampledRows {
    alignas(vfloat) float channels[MAX_CHANNEL_COUNT][MAX_SUPERSAMPLE * TILE_SIZE];
} SupersampledRows;

static void filter_vertically(const BoxFilter *filter, int y, SupersampledRows *filtered_rows) {
    for (int column = 0; column < filter->factor; column++) {
        SampleRows source;
        float *destination[MAX_CHANNEL_COUNT] = {};
        for (int channel = 0; channel < filter->channel_count; channel++) {
            destination[channel] = filtered_rows->channels[channel] + column * TILE_SIZE;
            for (int k = 0; k < filter->factor; k++)
                source.rows[k][channel] =
                    tiled_image_get_row(filter->source, column, y * filter->factor + k, channel);
        }
        reduce_rows(filter, &source, destination);
    }
}

// Copies element x * `factor` + k of `source` to element k * TILE_SIZE + x of `destination`. A constant
// `factor` lets the compiler vectorize the loop.
TINCT_INLINE void deinterleave_row(const float *restrict source, int factor, float *restrict destination) {
    for (int x = 0; x < TILE_SIZE; x++) {
        UNROLLED
        for (int k = 0; k < factor; k++)
            destination[k * TILE_SIZE + x] = source[x * factor + k];
    }
}

static void filter_horizontally(const BoxFilter *filter, const SupersampledRows *filtered_rows,
                                float *const *destination) {
    SupersampledRows deinterleaved_rows;
    SampleRows source;
    for (int channel = 0; channel < filter->channel_count; channel++) {
        if (filter->factor == 2)
            deinterleave_row(filtered_rows->channels[channel], 2, deinterleaved_rows.channels[channel]);
        else
            deinterleave_row(filtered_rows->channels[channel], filter->factor,
                             deinterleaved_rows.channels[channel]);
        for (int k = 0; k < filter->factor; k++)
            source.rows[k][channel] = deinterleaved_rows.channels[channel] + k * TILE_SIZE;
    }
    reduce_rows(filter, &source, destination);
}

// Rows beyond `tile_height` repeat the last row.
static void filter_strip(const BoxFilter *filter, int strip_index, int tile_height, TinctRow *strip) {
    for (int row = 0; row < STRIP_HEIGHT; row++) {
        float *destination[MAX_CHANNEL_COUNT] = {};
        for (int channel = 0; channel < filter->channel_count; channel++)
            destination[channel] = strip[channel] + row * TILE_SIZE;
        SupersampledRows filtered_rows;
        filter_vertically(filter, MIN(strip_index * STRIP_HEIGHT + row, tile_height - 1), &filtered_rows);
        filter_horizontally(filter, &filtered_rows, destination);
    }
}

static BoxFilter make_box_filter(const TileState *tile, FrameImage image) {
    const RasterContext *context = tile->context;
    const TiledImage *source = &tile->float_frame->images[image];
    return (BoxFilter){source,
                       image,
                       .factor = context->pass->supersample,
                       .channel_count = context->view.is_hdr || image != FRAME_IMAGE_COLOR
                                            ? source->channel_count
                                            : TONE_WEIGHT_CHANNEL,
                       .is_hdr_color = context->view.is_hdr && image == FRAME_IMAGE_COLOR,
                       .is_linear = context->pass->frame->linear};
}

static bool has_only_background(const TiledImage *image) {
    return image->committed_tile_count == 0;
}

// ---- Output tiles ----

static void downsample_to_attachment(const TileState *tile, PixelRectangle bounds) {
    const BoxFilter filter = make_box_filter(tile, FRAME_IMAGE_COLOR);
    const Attachment *attachment = &tile->context->pass->framebuffer.color;
    if (has_only_background(filter.source)) {
        fill_rectangle(attachment, bounds, splat_int((int32_t)tile->context->background_pixel));
        return;
    }
    for (int i = 0; i < count_strips(bounds); i++) {
        TinctRow strip[MAX_CHANNEL_COUNT];
        filter_strip(&filter, i, bounds.height, strip);
        encode_rgba8_strip(strip, filter.is_linear, attachment, get_strip_bounds(bounds, i));
    }
}

static void downsample_to_hdr_frame(const TileState *tile, int tile_index, PixelRectangle bounds) {
    HdrFrame *frame = tile->context->pass->hdr_frame;
    for (int i = 0; i < FRAME_IMAGE_COUNT; i++) {
        if (!hdr_frame_has_image(frame, i) || has_only_background(&tile->float_frame->images[i]))
            continue;
        const BoxFilter filter = make_box_filter(tile, (FrameImage)i);
        for (int strip_index = 0; strip_index < count_strips(bounds); strip_index++) {
            TinctRow rows[MAX_CHANNEL_COUNT];
            filter_strip(&filter, strip_index, bounds.height, rows);
            if (filter.is_hdr_color && !filter.is_linear)
                decode_strip_color(rows);
            tiled_image_store_strip(&frame->images[i], tile_index, strip_index, rows);
        }
    }
}

static void draw_source_tiles(TileState *tile, PixelRectangle bounds) {
    const int factor = tile->context->pass->supersample;
    const Viewport *viewport = &tile->context->viewport;
    for (int i = 0; i < FRAME_IMAGE_COUNT; i++)
        if (hdr_frame_has_image(tile->float_frame, i))
            tiled_image_clear_tiles(&tile->float_frame->images[i]);
    for (int i = 0; i < factor * factor; i++) {
        const int column = bounds.x / TILE_SIZE * factor + i % factor;
        const int source_tile_index =
            (bounds.y / TILE_SIZE * factor + i / factor) * viewport->tile_column_count + column;
        tile->float_tile_index = i;
        if (column < viewport->tile_column_count && source_tile_index < viewport->tile_count)
            tile_draw_range(tile->context, (size_t)source_tile_index, (size_t)source_tile_index + 1,
                            (int)(tile->worker - tile->context->workers));
    }
}

static void draw_supersampled_tile(TileState *tile, int tile_index) {
    const RasterPass *pass = tile->context->pass;
    const PixelRectangle bounds = get_tile_bounds(pass->width, pass->height, tile_index);
    draw_source_tiles(tile, bounds);
    if (is_pass_aborted(tile->context))
        return;
    if (pass->framebuffer.color.data)
        downsample_to_attachment(tile, bounds);
    downsample_to_hdr_frame(tile, tile_index, bounds);
}

static void draw_hdr_tile(TileState *tile, int tile_index, int worker_index) {
    constexpr int NO_STRIP = -1;
    tile->float_tile_index = tile_index;
    tile->strip.first_block = NO_STRIP;
    tile_draw_range(tile->context, (size_t)tile_index, (size_t)tile_index + 1, worker_index);
    if (tile->strip.first_block == NO_STRIP)
        float_resolve_empty_tile(tile->context, tile_index);
}

void float_tiles_draw_range(void *task_context, size_t begin, size_t end, int worker_index) {
    RasterContext *context = task_context;
    TileState *tile = context->workers[worker_index].tile;
    for (size_t tile_index = begin; tile_index < end; tile_index++) {
        if (context->pass->supersample == 1)
            draw_hdr_tile(tile, (int)tile_index, worker_index);
        else
            draw_supersampled_tile(tile, (int)tile_index);
    }
}
