// Follows the GIF89a specification.
//
// A frame stores only its drawn pixels, within their bounding rectangle and with their own palette. In
// an opaque animation the drawn pixels are the pixels that differ from the previous frame, so a static region
// cannot flicker. In a transparent animation the drawn pixels are the opaque pixels, and each frame is
// cleared before the next. The output does not depend on the thread count.
#include "output/gif/gif.h"

#include "base/memory.h"
#include "output/bytes.h"
#include "output/gif/lzw.h"
#include "output/gif/palette.h"

#include <math.h>

constexpr size_t PIXELS_PER_SEGMENT = 64 << 10;
// Each thread has a histogram, and the histograms are merged serially.
constexpr int MAX_THREAD_COUNT = 8;
constexpr uint8_t MIN_OPAQUE_ALPHA = 128;
constexpr int DITHER_MATRIX_SIZE = 8;
// The disposal methods, as flags of a graphic control extension.
constexpr uint8_t DO_NOT_DISPOSE = 1 << 2;
constexpr uint8_t RESTORE_TO_BACKGROUND = 2 << 2;

// `right` and `bottom` are exclusive.
typedef struct PixelBounds {
    int left, top, right, bottom;
} PixelBounds;

typedef struct ThreadScratch {
    PixelBounds drawn_bounds;
    ColorHistogram histogram;
    uint8_t indices[PIXELS_PER_SEGMENT];
} ThreadScratch;

struct GifEncoder {
    TinctWriterOptions options;
    ThreadPool *pool;
    ThreadScratch *scratch; // one per thread; element 0 accumulates all bounds and histograms
    LzwSegment *segments;
    LzwCode *codes;
    uint32_t *previous_pixels;
    uint8_t dither_thresholds[DITHER_MATRIX_SIZE][DITHER_MATRIX_SIZE];
    ColorQuantizer quantizer;

    // State of the current frame.
    const uint32_t *pixels;
    bool is_delta_frame;        // stores only the pixels that differ from `previous_pixels`
    bool should_store_pixels;   // in `previous_pixels`, for the next frame
    bool has_transparent_index; // the transparent index is the palette's `color_count`
    PixelBounds bounds;
    int bit_depth;
};

// ---- Creation ----

// The Bayer matrix, which interleaves the reversed bits of x ^ y and y.
static void fill_dither_thresholds(GifEncoder *encoder) {
    static_assert(DITHER_MATRIX_SIZE * DITHER_MATRIX_SIZE == DITHER_LEVEL_COUNT);
    for (int y = 0; y < DITHER_MATRIX_SIZE; y++) {
        for (int x = 0; x < DITHER_MATRIX_SIZE; x++) {
            int threshold = 0;
            for (int bit = 0; 1 << bit < DITHER_MATRIX_SIZE; bit++)
                threshold = threshold << 2 | ((x ^ y) >> bit & 1) << 1 | (y >> bit & 1);
            encoder->dither_thresholds[y][x] = (uint8_t)threshold;
        }
    }
}

static size_t count_segments(int width, int height) {
    return ((size_t)width * (size_t)height + PIXELS_PER_SEGMENT - 1) / PIXELS_PER_SEGMENT;
}

static bool allocate_buffers(GifEncoder *encoder) {
    const TinctWriterOptions *options = &encoder->options;
    const size_t segment_count = count_segments(options->width, options->height);
    const size_t max_code_count = lzw_get_max_code_count(PIXELS_PER_SEGMENT);
    encoder->scratch =
        allocate_sparse((size_t)thread_pool_get_thread_count(encoder->pool), sizeof(ThreadScratch));
    encoder->segments = allocate_zeroed(segment_count, sizeof(LzwSegment));
    encoder->codes = allocate_sparse(segment_count * max_code_count, sizeof(LzwCode));
    encoder->previous_pixels =
        allocate_sparse((size_t)options->width * (size_t)options->height, sizeof(uint32_t));
    if (!encoder->scratch || !encoder->segments || !encoder->codes || !encoder->previous_pixels)
        return false;
    for (size_t i = 0; i < segment_count; i++)
        encoder->segments[i].codes = encoder->codes + i * max_code_count;
    return true;
}

GifEncoder *gif_encoder_create(const TinctWriterOptions *options, TinctError *error) {
    GifEncoder *encoder = allocate_zeroed(1, sizeof *encoder);
    if (!encoder) {
        set_memory_error(error);
        return nullptr;
    }
    encoder->options = *options;
    fill_dither_thresholds(encoder);
    const int segment_count = (int)count_segments(options->width, options->height);
    encoder->pool = thread_pool_create(MIN(MIN(options->threads, MAX_THREAD_COUNT), segment_count), error);
    if (encoder->pool && (allocate_buffers(encoder) || set_memory_error(error)))
        return encoder;
    gif_encoder_destroy(encoder);
    return nullptr;
}

void gif_encoder_destroy(GifEncoder *encoder) {
    if (!encoder)
        return;
    thread_pool_destroy(encoder->pool);
    free(encoder->previous_pixels);
    free(encoder->codes);
    free(encoder->segments);
    free(encoder->scratch);
    free(encoder);
}

// ---- The drawn pixels ----

typedef struct PixelRow {
    const uint32_t *pixels;
    const uint32_t *previous_pixels; // nullptr unless `is_delta_frame`
    uint8_t min_alpha;
} PixelRow;

static PixelRow get_pixel_row(const GifEncoder *encoder, int y) {
    const size_t offset = (size_t)y * (size_t)encoder->options.width;
    return (PixelRow){encoder->pixels + offset,
                      encoder->is_delta_frame ? encoder->previous_pixels + offset : nullptr,
                      encoder->options.transparent ? MIN_OPAQUE_ALPHA : 0};
}

static const uint8_t *get_channels(PixelRow row, int x) {
    return (const uint8_t *)&row.pixels[x];
}

static bool is_pixel_drawn(PixelRow row, int x) {
    return row.previous_pixels ? row.pixels[x] != row.previous_pixels[x]
                               : get_channels(row, x)[3] >= row.min_alpha;
}

static PixelBounds merge_bounds(PixelBounds bounds, PixelBounds added_bounds) {
    return (PixelBounds){MIN(bounds.left, added_bounds.left), MIN(bounds.top, added_bounds.top),
                         MAX(bounds.right, added_bounds.right), MAX(bounds.bottom, added_bounds.bottom)};
}

static void scan_rows(void *context, size_t begin_row, size_t end_row, int thread_index) {
    const GifEncoder *encoder = context;
    ThreadScratch *scratch = &encoder->scratch[thread_index];
    for (int y = (int)begin_row; y < (int)end_row; y++) {
        const PixelRow row = get_pixel_row(encoder, y);
        int left = 0;
        int right = encoder->options.width;
        while (left < right && !is_pixel_drawn(row, left))
            left++;
        if (left == right)
            continue;
        while (!is_pixel_drawn(row, right - 1))
            right--;
        scratch->drawn_bounds = merge_bounds(scratch->drawn_bounds, (PixelBounds){left, y, right, y + 1});
        for (int x = left; x < right; x++)
            if (is_pixel_drawn(row, x))
                color_histogram_add_pixel(&scratch->histogram, get_channels(row, x));
    }
}

// Computes the bounds and the histogram of the drawn pixels in `encoder->scratch[0]`.
static void scan_frame(GifEncoder *encoder) {
    const int thread_count = thread_pool_get_thread_count(encoder->pool);
    ThreadScratch *scratch = encoder->scratch;
    for (int i = 0; i < thread_count; i++) {
        scratch[i].drawn_bounds = (PixelBounds){encoder->options.width, encoder->options.height, 0, 0};
        color_histogram_reset(&scratch[i].histogram);
    }
    thread_pool_run(encoder->pool, (size_t)encoder->options.height, 16, scan_rows, encoder);
    for (int i = 1; i < thread_count; i++) {
        scratch->drawn_bounds = merge_bounds(scratch->drawn_bounds, scratch[i].drawn_bounds);
        color_histogram_merge_cells(&scratch->histogram, &scratch[i].histogram);
    }
}

// Some decoders size the canvas by the first frame, and a frame cannot be empty.
static PixelBounds select_frame_bounds(const GifEncoder *encoder, int frame_index) {
    if (frame_index == 0)
        return (PixelBounds){0, 0, encoder->options.width, encoder->options.height};
    return encoder->scratch->histogram.cell_count > 0 ? encoder->scratch->drawn_bounds
                                                      : (PixelBounds){0, 0, 1, 1};
}

// ---- Indices ----

static void map_row_to_indices(const GifEncoder *encoder, int y, int left, int right, uint8_t *indices) {
    const PixelRow row = get_pixel_row(encoder, y);
    const ColorHistogram *histogram = &encoder->scratch->histogram;
    const uint8_t *thresholds = encoder->dither_thresholds[y % DITHER_MATRIX_SIZE];
    memset(indices, encoder->quantizer.palette.color_count, (size_t)(right - left));
    for (int x = left; x < right; x++) {
        if (!is_pixel_drawn(row, x))
            continue;
        const DitherPair *dither_pair =
            &encoder->quantizer.dither_pairs[color_histogram_find_cell(histogram, get_channels(row, x))];
        indices[x - left] =
            dither_pair->indices[thresholds[(unsigned)x % DITHER_MATRIX_SIZE] < dither_pair->mix_level];
    }
    if (encoder->should_store_pixels)
        memcpy(encoder->previous_pixels + (row.pixels - encoder->pixels) + left, row.pixels + left,
               (size_t)(right - left) * sizeof(uint32_t));
}

// A segment is a range of the pixels within the bounds, in row-major order.
static void compress_segment(void *context, size_t segment_index, size_t, int thread_index) {
    const GifEncoder *encoder = context;
    const PixelBounds bounds = encoder->bounds;
    const size_t width = (size_t)(bounds.right - bounds.left);
    const size_t begin_pixel = segment_index * PIXELS_PER_SEGMENT;
    const size_t end_pixel =
        MIN(begin_pixel + PIXELS_PER_SEGMENT, width * (size_t)(bounds.bottom - bounds.top));
    uint8_t *indices = encoder->scratch[thread_index].indices;
    for (size_t pixel_offset = begin_pixel; pixel_offset < end_pixel;) {
        const size_t pixel_count = MIN(width - pixel_offset % width, end_pixel - pixel_offset);
        const int left = bounds.left + (int)(pixel_offset % width);
        map_row_to_indices(encoder, bounds.top + (int)(pixel_offset / width), left, left + (int)pixel_count,
                           indices + (pixel_offset - begin_pixel));
        pixel_offset += pixel_count;
    }
    lzw_compress_segment(indices, end_pixel - begin_pixel, encoder->bit_depth,
                         &encoder->segments[segment_index]);
}

// ---- Blocks ----

static uint8_t *put_coordinate_pair(uint8_t *cursor, int x, int y) {
    return put_little_endian(put_little_endian(cursor, (uint32_t)x, 2), (uint32_t)y, 2);
}

// There is no global color table.
static uint8_t *put_file_header(uint8_t *cursor, const TinctWriterOptions *options, int frame_count) {
    constexpr uint8_t COLOR_RESOLUTION_8_BITS = 0x70;
    static const char LOOP_FOREVER_EXTENSION[] = "\x21\xff\x0bNETSCAPE2.0\x03\x01\0\0";
    cursor = put_coordinate_pair(put_bytes(cursor, "GIF89a", 6), options->width, options->height);
    cursor = put_bytes(cursor, (uint8_t[]){COLOR_RESOLUTION_8_BITS, 0, 0}, 3);
    return frame_count > 1 ? put_bytes(cursor, LOOP_FOREVER_EXTENSION, sizeof LOOP_FOREVER_EXTENSION)
                           : cursor;
}

// Returns the delay of frame `frame_index` in centiseconds. The timestamps are rounded, so that rounding
// errors do not accumulate.
static uint32_t compute_frame_delay(double fps, int frame_index) {
    return (uint32_t)(llround(100.0 * (frame_index + 1) / fps) - llround(100.0 * frame_index / fps));
}

static uint8_t *put_graphic_control(uint8_t *cursor, const GifEncoder *encoder, uint32_t delay_centiseconds) {
    const uint8_t disposal_method = encoder->options.transparent ? RESTORE_TO_BACKGROUND : DO_NOT_DISPOSE;
    cursor =
        put_bytes(cursor, (uint8_t[]){0x21, 0xf9, 4, disposal_method | encoder->has_transparent_index}, 4);
    cursor = put_little_endian(cursor, delay_centiseconds, 2);
    return put_bytes(cursor, (uint8_t[]){(uint8_t)encoder->quantizer.palette.color_count, 0}, 2);
}

// The memory at `cursor` is zero, which pads the local color table to a power of two.
static uint8_t *put_image_descriptor(uint8_t *cursor, const GifEncoder *encoder) {
    constexpr int HAS_LOCAL_COLOR_TABLE = 0x80;
    const PixelBounds bounds = encoder->bounds;
    const Palette *palette = &encoder->quantizer.palette;
    cursor = put_coordinate_pair(put_bytes(cursor, ",", 1), bounds.left, bounds.top);
    cursor = put_coordinate_pair(cursor, bounds.right - bounds.left, bounds.bottom - bounds.top);
    *cursor++ = (uint8_t)(HAS_LOCAL_COLOR_TABLE | (encoder->bit_depth - 1));
    put_bytes(cursor, palette->colors, 3 * (size_t)palette->color_count);
    return cursor + (3 << encoder->bit_depth);
}

static bool write_frame_header(const GifEncoder *encoder, int frame_index, int frame_count,
                               const Destination *destination, TinctError *error) {
    uint8_t header[64 + 3 * MAX_PALETTE_SIZE] = {};
    uint8_t *cursor = frame_index == 0 ? put_file_header(header, &encoder->options, frame_count) : header;
    cursor = put_graphic_control(
        cursor, encoder, frame_count > 1 ? compute_frame_delay(encoder->options.fps, frame_index) : 0);
    cursor = put_image_descriptor(cursor, encoder);
    return destination_write(destination, header, (size_t)(cursor - header), error);
}

static void prepare_frame(GifEncoder *encoder, int frame_index, int frame_count) {
    const bool is_transparent = encoder->options.transparent;
    const Palette *palette = &encoder->quantizer.palette;
    encoder->is_delta_frame = !is_transparent && frame_index > 0;
    encoder->should_store_pixels = !is_transparent && frame_index + 1 < frame_count;
    encoder->has_transparent_index = is_transparent || frame_count > 1;
    scan_frame(encoder);
    encoder->bounds = select_frame_bounds(encoder, frame_index);
    color_quantizer_build_palette(&encoder->quantizer, &encoder->scratch->histogram,
                                  MAX_PALETTE_SIZE - encoder->has_transparent_index, encoder->pool);
    encoder->bit_depth = 2;
    while (1 << encoder->bit_depth < palette->color_count + encoder->has_transparent_index)
        encoder->bit_depth++;
}

bool gif_encode_frame(GifEncoder *encoder, const uint8_t *pixels, int frame_index, int frame_count,
                      const Destination *destination, TinctError *error) {
    encoder->pixels = (const uint32_t *)pixels;
    prepare_frame(encoder, frame_index, frame_count);
    const PixelBounds bounds = encoder->bounds;
    const size_t segment_count = count_segments(bounds.right - bounds.left, bounds.bottom - bounds.top);
    thread_pool_run(encoder->pool, segment_count, 1, compress_segment, encoder);
    return write_frame_header(encoder, frame_index, frame_count, destination, error) &&
           lzw_write_segments(encoder->segments, segment_count, encoder->bit_depth, destination, error) &&
           (frame_index + 1 < frame_count || destination_write(destination, ";", 1, error));
}
