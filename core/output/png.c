// Follows the PNG specification, third edition, which includes APNG.
//
// A frame is split into strips of rows, which are filtered and compressed in parallel into one chunk each.
// The strips depend only on the frame size, so the output does not depend on the thread count.
#include "output/png.h"

#include "base/memory.h"
#include "base/thread_pool.h"
#include "output/bytes.h"
#include "output/deflate_join.h"

#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

constexpr size_t TARGET_STRIP_SIZE = 256 << 10; // fits in the L2 cache
constexpr int COMPRESSION_LEVEL = 1;
constexpr uint8_t FILTER_UP = 2;
constexpr uint8_t COLOR_TYPE_GRAY = 0;
constexpr uint8_t COLOR_TYPE_RGB = 2;
constexpr uint8_t COLOR_TYPE_RGBA = 6;
constexpr size_t CHUNK_HEADER_SIZE = 8;
constexpr size_t CHUNK_OVERHEAD = 12; // the header and the CRC
constexpr size_t SEQUENCE_NUMBER_SIZE = 4;
constexpr size_t ZLIB_CHECKSUM_SIZE = 4;

static const uint8_t SIGNATURE[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
static const uint8_t ZLIB_HEADER[] = {0x78, 0x01};

typedef struct Strip {
    uint8_t *chunk, *data_end;
    size_t filtered_size;
    uint32_t checksum; // Adler-32 of the filtered bytes
} Strip;

typedef struct ThreadScratch {
    struct libdeflate_compressor *compressor;
    uint8_t *filtered_bytes;
} ThreadScratch;

struct PngEncoder {
    TinctWriterOptions options;
    TinctOutputKind kind;
    size_t pixel_size, row_size; // in bytes, after filtering
    size_t rows_per_strip, strip_count;
    Strip *strips;
    uint8_t *chunks;
    uint8_t *zero_row;
    ThreadPool *pool;
    ThreadScratch *scratch; // one per thread

    // State of the current frame.
    const uint8_t *pixels;
    DepthRange depth_range;
    bool is_first_frame;
    uint32_t sequence_number; // of the next fcTL or fdAT chunk
};

// Adds length, `type` and CRC to the data in [chunk + CHUNK_HEADER_SIZE, end). Returns the end of the chunk.
static uint8_t *finish_chunk(uint8_t *chunk, const char *type, uint8_t *end) {
    const size_t byte_count = (size_t)(end - chunk) - CHUNK_HEADER_SIZE;
    uint8_t *crc_start = put_big_endian_32(chunk, (uint32_t)byte_count);
    put_bytes(crc_start, type, 4);
    return put_big_endian_32(end, libdeflate_crc32(0, crc_start, 4 + byte_count));
}

static size_t get_compressed_size_bound(size_t byte_count) {
    return libdeflate_deflate_compress_bound(nullptr, byte_count);
}

static bool allocate_buffers(PngEncoder *encoder) {
    const size_t strip_size = encoder->rows_per_strip * encoder->row_size;
    const size_t chunk_capacity = CHUNK_OVERHEAD + SEQUENCE_NUMBER_SIZE + sizeof ZLIB_HEADER +
                                  get_compressed_size_bound(strip_size) + DEFLATE_JOIN_PADDING +
                                  ZLIB_CHECKSUM_SIZE;
    encoder->strips = allocate_zeroed(encoder->strip_count, sizeof(Strip));
    encoder->chunks = allocate_aligned(encoder->strip_count, chunk_capacity);
    encoder->zero_row = allocate_zeroed((size_t)encoder->options.width, 4);
    encoder->scratch =
        allocate_zeroed((size_t)thread_pool_get_thread_count(encoder->pool), sizeof(ThreadScratch));
    if (!encoder->strips || !encoder->chunks || !encoder->zero_row || !encoder->scratch)
        return false;
    for (size_t i = 0; i < encoder->strip_count; i++)
        encoder->strips[i].chunk = encoder->chunks + i * chunk_capacity;
    for (int i = 0; i < thread_pool_get_thread_count(encoder->pool); i++) {
        encoder->scratch[i] =
            (ThreadScratch){libdeflate_alloc_compressor(COMPRESSION_LEVEL), allocate_aligned(strip_size, 1)};
        if (!encoder->scratch[i].compressor || !encoder->scratch[i].filtered_bytes)
            return false;
    }
    return true;
}

PngEncoder *png_encoder_create(const TinctWriterOptions *options, TinctOutputKind kind, TinctError *error) {
    PngEncoder *encoder = allocate_zeroed(1, sizeof *encoder);
    if (!encoder) {
        set_memory_error(error);
        return nullptr;
    }
    const size_t height = (size_t)options->height;
    encoder->options = *options;
    encoder->kind = kind;
    encoder->pixel_size = kind == TINCT_OUTPUT_DEPTH ? 2 : options->transparent ? 4 : 3;
    encoder->row_size = 1 + (size_t)options->width * encoder->pixel_size;
    encoder->rows_per_strip = MIN(TARGET_STRIP_SIZE / encoder->row_size + 1, height);
    encoder->strip_count = (height + encoder->rows_per_strip - 1) / encoder->rows_per_strip;
    encoder->pool = thread_pool_create(MIN(options->threads, (int)encoder->strip_count), error);
    if (encoder->pool && (allocate_buffers(encoder) || set_memory_error(error)))
        return encoder;
    png_encoder_destroy(encoder);
    return nullptr;
}

void png_encoder_destroy(PngEncoder *encoder) {
    if (!encoder)
        return;
    for (int i = 0; encoder->scratch && i < thread_pool_get_thread_count(encoder->pool); i++) {
        libdeflate_free_compressor(encoder->scratch[i].compressor);
        free(encoder->scratch[i].filtered_bytes);
    }
    thread_pool_destroy(encoder->pool);
    free(encoder->scratch);
    free(encoder->zero_row);
    free(encoder->chunks);
    free(encoder->strips);
    free(encoder);
}

void png_encoder_set_depth_range(PngEncoder *encoder, DepthRange range) {
    encoder->depth_range = range;
}

typedef uint8_t PixelVector __attribute__((vector_size(16), aligned(1), may_alias));

// Processes four pixels at a time, and therefore reads and writes the SIMD_PADDING of the buffers.
static void filter_row(const uint8_t *row, const uint8_t *previous_row, size_t width, size_t pixel_size,
                       uint8_t *filtered_bytes) {
    *filtered_bytes++ = FILTER_UP;
    for (size_t x = 0; x < width; x += 4) {
        const PixelVector difference =
            *(const PixelVector *)(row + 4 * x) - *(const PixelVector *)(previous_row + 4 * x);
        if (pixel_size == 4) {
            *(PixelVector *)(filtered_bytes + 4 * x) = difference;
            continue;
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) // each pixel overwrites the unused bytes of the previous pixel
            memcpy(filtered_bytes + pixel_size * (x + i), (const uint8_t *)&difference + 4 * i, 4);
    }
}

static size_t filter_strip(const PngEncoder *encoder, size_t strip_index, uint8_t *filtered_bytes) {
    const size_t width = (size_t)encoder->options.width;
    const size_t first_row = strip_index * encoder->rows_per_strip;
    const size_t row_count = MIN(encoder->rows_per_strip, (size_t)encoder->options.height - first_row);
    for (size_t y = first_row; y < first_row + row_count; y++) {
        const uint8_t *row = encoder->pixels + 4 * width * y;
        filter_row(row, y > 0 ? row - 4 * width : encoder->zero_row, width, encoder->pixel_size,
                   filtered_bytes + (y - first_row) * encoder->row_size);
    }
    return row_count * encoder->row_size;
}

static void compress_strip(void *context, size_t strip_index, size_t, int thread_index) {
    const PngEncoder *encoder = context;
    const ThreadScratch *scratch = &encoder->scratch[thread_index];
    Strip *strip = &encoder->strips[strip_index];
    strip->filtered_size = filter_strip(encoder, strip_index, scratch->filtered_bytes);
    strip->checksum = libdeflate_adler32(1, scratch->filtered_bytes, strip->filtered_size);
    uint8_t *cursor = strip->chunk + CHUNK_HEADER_SIZE;
    if (!encoder->is_first_frame)
        cursor = put_big_endian_32(cursor, encoder->sequence_number + (uint32_t)strip_index);
    if (strip_index == 0)
        cursor = put_bytes(cursor, ZLIB_HEADER, sizeof ZLIB_HEADER);
    const size_t byte_count =
        libdeflate_deflate_compress(scratch->compressor, scratch->filtered_bytes, strip->filtered_size,
                                    cursor, get_compressed_size_bound(strip->filtered_size));
    strip->data_end =
        cursor + (strip_index + 1 == encoder->strip_count ? byte_count : deflate_make_appendable(cursor));
}

static bool write_strips(PngEncoder *encoder, const Destination *destination, TinctError *error) {
    thread_pool_run(encoder->pool, encoder->strip_count, 1, compress_strip, encoder);
    uLong checksum = 1;
    for (size_t i = 0; i < encoder->strip_count; i++) {
        const Strip *strip = &encoder->strips[i];
        uint8_t *end = strip->data_end;
        checksum = adler32_combine(checksum, strip->checksum, (z_off_t)strip->filtered_size);
        if (i + 1 == encoder->strip_count)
            end = put_big_endian_32(end, (uint32_t)checksum);
        end = finish_chunk(strip->chunk, encoder->is_first_frame ? "IDAT" : "fdAT", end);
        if (!destination_write(destination, strip->chunk, (size_t)(end - strip->chunk), error))
            return false;
    }
    if (!encoder->is_first_frame)
        encoder->sequence_number += (uint32_t)encoder->strip_count;
    return true;
}

static uint8_t *put_dimensions(uint8_t *cursor, const TinctWriterOptions *options) {
    return put_big_endian_32(put_big_endian_32(cursor, (uint32_t)options->width), (uint32_t)options->height);
}

// `number` is written in scientific notation with an integer significand, which does not depend on the
// locale.
static uint8_t *put_number_chunk(uint8_t *chunk, const char *keyword, double number) {
    const int exponent = number != 0 ? (int)floor(log10(fabs(number))) - 8 : 0;
    char *text = stpcpy((char *)chunk + CHUNK_HEADER_SIZE, keyword) + 1;
    const int text_length = sprintf(text, "%llde%d", llround(number / pow(10, exponent)), exponent);
    return finish_chunk(chunk, "tEXt", (uint8_t *)text + text_length);
}

static uint8_t *put_file_header(uint8_t *cursor, const PngEncoder *encoder, int frame_count) {
    constexpr uint8_t PERCEPTUAL_INTENT = 0;
    constexpr uint32_t LOOP_FOREVER = 0;
    const bool is_depth = encoder->kind == TINCT_OUTPUT_DEPTH;
    const uint8_t color_type = encoder->options.transparent ? COLOR_TYPE_RGBA : COLOR_TYPE_RGB;
    const uint8_t pixel_format[] = {is_depth ? 16 : 8, is_depth ? COLOR_TYPE_GRAY : color_type, 0, 0, 0};
    cursor = put_bytes(cursor, SIGNATURE, sizeof SIGNATURE);
    cursor = finish_chunk(cursor, "IHDR",
                          put_bytes(put_dimensions(cursor + CHUNK_HEADER_SIZE, &encoder->options),
                                    pixel_format, sizeof pixel_format));
    if (encoder->kind == TINCT_OUTPUT_COLOR)
        cursor = finish_chunk(cursor, "sRGB",
                              put_bytes(cursor + CHUNK_HEADER_SIZE, &(uint8_t){PERCEPTUAL_INTENT}, 1));
    if (is_depth && frame_count == 1) {
        cursor = put_number_chunk(cursor, "depth_min", encoder->depth_range.min);
        cursor = put_number_chunk(cursor, "depth_max", encoder->depth_range.max);
    }
    if (frame_count == 1)
        return cursor;
    return finish_chunk(
        cursor, "acTL",
        put_big_endian_32(put_big_endian_32(cursor + CHUNK_HEADER_SIZE, (uint32_t)frame_count),
                          LOOP_FOREVER));
}

// Returns the frame duration in seconds, packed as a 16-bit numerator and a 16-bit denominator. The duration
// is the last continued-fraction convergent that fits: 1/30 for fps=30, and 100/2997 for fps=29.97.
static uint32_t compute_frame_delay(double fps) {
    double residual = fmin(fmax(1 / fps, 1.0 / (UINT16_MAX - 1)), UINT16_MAX);
    double convergent[2] = {1, 0};
    double previous_convergent[2] = {0, 1};
    for (;;) {
        const double integer_part = floor(residual);
        const double next_convergent[2] = {integer_part * convergent[0] + previous_convergent[0],
                                           integer_part * convergent[1] + previous_convergent[1]};
        if (!(next_convergent[0] <= UINT16_MAX && next_convergent[1] <= UINT16_MAX))
            return (uint32_t)convergent[0] << 16 | (uint32_t)convergent[1];
        memcpy(previous_convergent, convergent, sizeof previous_convergent);
        memcpy(convergent, next_convergent, sizeof convergent);
        residual = 1 / (residual - integer_part);
    }
}

// Each frame replaces the whole canvas, including alpha.
static uint8_t *put_frame_control(uint8_t *chunk, PngEncoder *encoder) {
    const uint8_t frame_offset[8] = {};
    const uint8_t dispose_and_blend_operations[2] = {};
    uint8_t *cursor = put_big_endian_32(chunk + CHUNK_HEADER_SIZE, encoder->sequence_number++);
    cursor = put_bytes(put_dimensions(cursor, &encoder->options), frame_offset, sizeof frame_offset);
    cursor = put_big_endian_32(cursor, compute_frame_delay(encoder->options.fps));
    return finish_chunk(chunk, "fcTL",
                        put_bytes(cursor, dispose_and_blend_operations, sizeof dispose_and_blend_operations));
}

bool png_encode_frame(PngEncoder *encoder, const uint8_t *pixels, int frame_index, int frame_count,
                      const Destination *destination, TinctError *error) {
    uint8_t chunk_bytes[192];
    uint8_t *cursor = chunk_bytes;
    encoder->pixels = pixels;
    encoder->is_first_frame = frame_index == 0;
    if (encoder->is_first_frame) {
        encoder->sequence_number = 0;
        cursor = put_file_header(cursor, encoder, frame_count);
    }
    if (frame_count > 1)
        cursor = put_frame_control(cursor, encoder);
    if (!destination_write(destination, chunk_bytes, (size_t)(cursor - chunk_bytes), error) ||
        !write_strips(encoder, destination, error))
        return false;
    if (frame_index + 1 < frame_count)
        return true;
    finish_chunk(chunk_bytes, "IEND", chunk_bytes + CHUNK_HEADER_SIZE);
    return destination_write(destination, chunk_bytes, CHUNK_OVERHEAD, error);
}
