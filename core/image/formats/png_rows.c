// Inflates one row at a time with ISA-L, and reverses its filter with one SIMD vector per pixel.
#include "image/formats/png_rows.h"

#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"
#include "image/byte_reader.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#define ISAL_FUNCTIONS(X) X(isal_inflate_init) X(isal_inflate)

static const SharedLibrary ISAL_LIBRARY = {
    ISAL_SONAME, "PNG images", (const char *const[]){ISAL_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

constexpr size_t SIGNATURE_SIZE = 8;
// ISA-L copies its 32 KB window in every call, so one call inflates several rows.
constexpr size_t MIN_INFLATE_SIZE = 128 << 10;

typedef enum RowFilter { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH } RowFilter;

typedef struct Chunk {
    const uint8_t *type;
    Bytes payload; // followed by the CRC
} Chunk;

typedef struct PngReader {
    struct {
        ISAL_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } api;
    const Decoder *decoder;
    Bytes stream;
    size_t channel_count, sample_size;
    size_t row_size; // without the filter byte
    uint8_t *filtered_rows, *unfiltered_rows[2];
    struct inflate_state inflater;
} PngReader;

// ---- Chunks ----

// Reads `chunk` from `stream`. Returns false if the chunk is truncated.
static bool read_chunk(Bytes *stream, Chunk *chunk) {
    const uint8_t *header = consume_bytes(stream, 8);
    if (!header)
        return false;
    const size_t payload_size = __builtin_bswap32(load_uint32(header));
    *chunk = (Chunk){header + 4, {header + 8, payload_size}};
    return consume_bytes(stream, payload_size + 4) != nullptr;
}

static bool has_valid_crc(Chunk chunk) {
    return libdeflate_crc32(0, chunk.type, 4 + chunk.payload.size) ==
           __builtin_bswap32(load_uint32(chunk.payload.data + chunk.payload.size));
}

bool png_has_valid_chunks(Bytes bytes) {
    consume_bytes(&bytes, SIGNATURE_SIZE);
    for (Chunk chunk; read_chunk(&bytes, &chunk) && has_valid_crc(chunk);)
        if (memcmp(chunk.type, "IEND", 4) == 0)
            return true;
    return false;
}

static bool read_next_idat_chunk(PngReader *reader) {
    Chunk chunk;
    do {
        if (!read_chunk(&reader->stream, &chunk))
            return decoder_set_truncation_error(reader->decoder);
    } while (memcmp(chunk.type, "IDAT", 4) != 0);
    reader->inflater.next_in = (uint8_t *)chunk.payload.data;
    reader->inflater.avail_in = (uint32_t)chunk.payload.size;
    return has_valid_crc(chunk) || decoder_set_data_error(reader->decoder, "invalid IDAT checksum");
}

static bool inflate_rows(PngReader *reader, int row_count) {
    struct inflate_state *inflater = &reader->inflater;
    inflater->next_out = reader->filtered_rows;
    inflater->avail_out = (uint32_t)row_count * (uint32_t)(reader->row_size + 1);
    while (true) {
        const int status = reader->api.isal_inflate(inflater);
        if (status != ISAL_DECOMP_OK)
            return decoder_set_data_error(reader->decoder, "invalid zlib data, ISA-L status %d", status);
        if (inflater->avail_out == 0)
            return true;
        if (inflater->block_state == ISAL_BLOCK_FINISH || inflater->avail_in > 0)
            return decoder_set_data_error(reader->decoder, "the zlib data ends before the last row");
        if (!read_next_idat_chunk(reader))
            return false;
    }
}

// ---- Filters ----

// The bytes of one pixel. The lanes beyond its size have unspecified values.
typedef uint8_t PixelBytes __attribute__((vector_size(8), aligned(1), may_alias));
typedef int16_t PixelLanes __attribute__((vector_size(16)));
typedef uint8_t RowBytes __attribute__((vector_size(16), aligned(1), may_alias));

TEXEL_INLINE PixelLanes load_pixel(const uint8_t *bytes) {
    return __builtin_convertvector(*(const PixelBytes *)bytes, PixelLanes);
}

// Returns the neighbor nearest to left_pixel + upper_pixel - upper_left_pixel. Sorting `left_pixel` and
// `upper_pixel` replaces the three distances by two comparisons with one threshold.
TEXEL_INLINE PixelLanes predict_paeth(PixelLanes left_pixel, PixelLanes upper_pixel,
                                      PixelLanes upper_left_pixel) {
    const PixelLanes threshold = (3 * upper_left_pixel - upper_pixel) - left_pixel;
    PixelLanes min_neighbor;
    PixelLanes max_neighbor;
    for (int k = 0; k < 8; k++) {
        min_neighbor[k] = MIN(left_pixel[k], upper_pixel[k]);
        max_neighbor[k] = MAX(left_pixel[k], upper_pixel[k]);
    }
    // The two masks are never both clear unless all three neighbors are equal.
    return max_neighbor ^ ((threshold > min_neighbor) & (max_neighbor ^ upper_left_pixel)) ^
           (~(max_neighbor > threshold) & (upper_left_pixel ^ min_neighbor));
}

TEXEL_INLINE void unfilter_pixels(RowFilter filter, const uint8_t *filtered_bytes,
                                  const uint8_t *previous_row, uint8_t *unfiltered_bytes, size_t row_size,
                                  size_t pixel_size) {
    PixelLanes left_pixel = {};
    PixelLanes upper_left_pixel = {};
    for (size_t i = 0; i < row_size; i += pixel_size) {
        const PixelLanes upper_pixel = load_pixel(previous_row + i);
        const PixelLanes prediction = filter == FILTER_SUB ? left_pixel
                                      : filter == FILTER_AVERAGE
                                          ? (left_pixel + upper_pixel) >> 1
                                          : predict_paeth(left_pixel, upper_pixel, upper_left_pixel);
        // Adding bytes instead of lanes wraps modulo 256.
        left_pixel = (PixelLanes)((RowBytes)load_pixel(filtered_bytes + i) + (RowBytes)prediction);
        upper_left_pixel = upper_pixel;
        *(PixelBytes *)(unfiltered_bytes + i) = __builtin_convertvector(left_pixel, PixelBytes);
    }
}

static bool unfilter_row(const PngReader *reader, const uint8_t *filtered_row, int y) {
    const size_t row_size = reader->row_size;
    const size_t pixel_size = reader->channel_count * reader->sample_size;
    const uint8_t *filtered_bytes = filtered_row + 1;
    const uint8_t *previous_row = reader->unfiltered_rows[(y + 1) % 2];
    uint8_t *unfiltered_bytes = reader->unfiltered_rows[y % 2];
    if (*filtered_row == FILTER_NONE)
        memcpy(unfiltered_bytes, filtered_bytes, row_size);
    else if (*filtered_row == FILTER_UP)
        for (size_t i = 0; i < row_size; i += sizeof(RowBytes))
            *(RowBytes *)(unfiltered_bytes + i) =
                *(const RowBytes *)(filtered_bytes + i) + *(const RowBytes *)(previous_row + i);
    else if (*filtered_row == FILTER_SUB)
        unfilter_pixels(FILTER_SUB, filtered_bytes, previous_row, unfiltered_bytes, row_size, pixel_size);
    else if (*filtered_row == FILTER_AVERAGE)
        unfilter_pixels(FILTER_AVERAGE, filtered_bytes, previous_row, unfiltered_bytes, row_size, pixel_size);
    else if (*filtered_row == FILTER_PAETH)
        unfilter_pixels(FILTER_PAETH, filtered_bytes, previous_row, unfiltered_bytes, row_size, pixel_size);
    else
        return decoder_set_data_error(reader->decoder, "row %d has the filter type %d, expected 0 to %d", y,
                                      *filtered_row, FILTER_PAETH);
    return true;
}

// ---- Rows ----

// A 16-bit sample is truncated to its first byte.
static void expand_to_rgba(const PngReader *reader, const uint8_t *samples, uint32_t *pixels) {
    const size_t width = (size_t)reader->decoder->image->width;
    const size_t sample_size = reader->sample_size;
    const size_t channel_count = reader->channel_count;
    const size_t color_stride = channel_count >= 3 ? sample_size : 0;
    if (sample_size == 1 && channel_count == 4)
        memcpy(pixels, samples, 4 * width);
    else if (sample_size == 1 && channel_count == 3)
#pragma GCC unroll 4
        for (size_t x = 0; x < width; x++)
            pixels[x] = htole32(load_uint32(samples + 3 * x) | 0xFF000000U);
    else
        for (size_t x = 0; x < width; x++, samples += channel_count * sample_size) {
            const uint32_t alpha = channel_count % 2 ? UINT8_MAX : samples[(channel_count - 1) * sample_size];
            pixels[x] = htole32(alpha << 24 | (uint32_t)(samples[0] | samples[color_stride] << 8 |
                                                         samples[2 * color_stride] << 16));
        }
}

static bool read_rows(PngReader *reader, int rows_per_block) {
    const Decoder *decoder = reader->decoder;
    const int end_row = decoder_get_row_range(decoder).end;
    for (int y = 0; y < end_row; y++) {
        const size_t block_row_index = (size_t)(y % rows_per_block);
        if ((block_row_index == 0 && !inflate_rows(reader, MIN(rows_per_block, end_row - y))) ||
            !unfilter_row(reader, reader->filtered_rows + block_row_index * (reader->row_size + 1), y))
            return false;
        expand_to_rgba(reader, reader->unfiltered_rows[y % 2], decoder_get_row(decoder, y));
        if (!decoder_emit_row(decoder, y))
            return false;
    }
    return true;
}

static bool read_zlib_stream(PngReader *reader) {
    const size_t padded_row_size = reader->row_size + SIMD_PADDING;
    const size_t rows_per_block =
        MIN(MIN_INFLATE_SIZE / padded_row_size + 1, (size_t)reader->decoder->image->height);
    uint8_t *rows = allocate_zeroed(2 + rows_per_block, padded_row_size);
    if (!rows)
        return decoder_set_memory_error(reader->decoder);
    reader->unfiltered_rows[0] = rows;
    reader->unfiltered_rows[1] = rows + padded_row_size;
    reader->filtered_rows = rows + 2 * padded_row_size;
    reader->api.isal_inflate_init(&reader->inflater);
    reader->inflater.crc_flag = ISAL_ZLIB;
    consume_bytes(&reader->stream, SIGNATURE_SIZE);
    const bool has_succeeded = read_next_idat_chunk(reader) && read_rows(reader, (int)rows_per_block);
    free(rows);
    return has_succeeded;
}

bool png_decode_rows(const Decoder *decoder, int channel_count, int sample_size) {
    PngReader *reader = allocate_zeroed(1, sizeof *reader);
    if (!reader)
        return decoder_set_memory_error(decoder);
    reader->decoder = decoder;
    reader->stream = decoder->bytes;
    reader->channel_count = (size_t)channel_count;
    reader->sample_size = (size_t)sample_size;
    reader->row_size = (size_t)decoder->image->width * reader->channel_count * reader->sample_size;
    const bool has_succeeded =
        shared_library_load(&ISAL_LIBRARY, &reader->api, decoder->location, decoder->error) &&
        read_zlib_stream(reader);
    free(reader);
    return has_succeeded;
}
