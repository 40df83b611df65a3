// Windows and OS/2 bitmaps: palettes, run-length encoding and bit fields.
#include "base/memory.h"
#include "image/formats/packed_pixels.h"
#include "image/postprocess.h"

#include <inttypes.h>

constexpr size_t FILE_HEADER_SIZE = 14;
constexpr size_t CORE_HEADER_SIZE = 12; // BITMAPCOREHEADER
constexpr size_t INFO_HEADER_SIZE = 40; // BITMAPINFOHEADER; precedes the bit field masks
constexpr size_t V3_HEADER_SIZE = 56;   // the first version that includes the alpha mask

typedef enum BmpCompression : uint32_t {
    COMPRESSION_NONE,
    COMPRESSION_RLE8,
    COMPRESSION_RLE4,
    COMPRESSION_BITFIELDS,
    COMPRESSION_JPEG,
    COMPRESSION_PNG,
    COMPRESSION_ALPHA_BITFIELDS,
} BmpCompression;

// The second byte of a run-length code whose count is 0. A larger second byte is the length of a literal run.
typedef enum EscapeCode : uint8_t {
    ESCAPE_END_OF_LINE,
    ESCAPE_END_OF_BITMAP,
    ESCAPE_DELTA,
} EscapeCode;

typedef struct BmpReader {
    const Decoder *decoder;
    size_t header_size, pixel_data_offset;
    int64_t width, height; // a negative height means top-down rows
    unsigned bits_per_pixel;
    BmpCompression compression;
    PackedFormat format;
    uint8_t palette[256][4];
    Bytes stream;
    ImageView target_view; // the rows in the order of the file
} BmpReader;

static bool check_format(const BmpReader *reader) {
    const unsigned bits_per_pixel = reader->bits_per_pixel;
    const BmpCompression compression = reader->compression;
    if (compression == COMPRESSION_JPEG || compression == COMPRESSION_PNG ||
        compression > COMPRESSION_ALPHA_BITFIELDS || bits_per_pixel == 64)
        return decoder_set_unsupported_error(reader->decoder,
                                             "compression %" PRIu32 " with %u bits per pixel",
                                             (uint32_t)compression, bits_per_pixel);
    const bool is_indexed =
        bits_per_pixel == 1 || bits_per_pixel == 2 || bits_per_pixel == 4 || bits_per_pixel == 8;
    const bool is_packed = bits_per_pixel == 16 || bits_per_pixel == 24 || bits_per_pixel == 32;
    const bool is_valid = compression == COMPRESSION_NONE   ? is_indexed || is_packed
                          : compression == COMPRESSION_RLE8 ? bits_per_pixel == 8
                          : compression == COMPRESSION_RLE4 ? bits_per_pixel == 4
                                                            : is_packed;
    return is_valid ||
           decoder_set_data_error(reader->decoder, "%u bits per pixel are invalid with compression %" PRIu32,
                                  bits_per_pixel, (uint32_t)compression);
}

static bool read_header(BmpReader *reader) {
    const Bytes bytes = reader->decoder->bytes;
    if (bytes.size < FILE_HEADER_SIZE + CORE_HEADER_SIZE)
        return decoder_set_truncation_error(reader->decoder);
    const uint8_t *info_header = bytes.data + FILE_HEADER_SIZE;
    reader->pixel_data_offset = load_uint32(bytes.data + 10);
    reader->header_size = load_uint32(info_header);
    if (reader->header_size < CORE_HEADER_SIZE || reader->header_size % 4 != 0 ||
        reader->pixel_data_offset < FILE_HEADER_SIZE + reader->header_size)
        return decoder_set_data_error(reader->decoder,
                                      "the header size is %zu and the pixel offset %zu; the size must be a "
                                      "multiple of 4 from %zu, and the pixels must follow the header",
                                      reader->header_size, reader->pixel_data_offset,
                                      (size_t)CORE_HEADER_SIZE);
    if (!slice_bytes(bytes, reader->pixel_data_offset, bytes.size - reader->pixel_data_offset,
                     &reader->stream))
        return decoder_set_truncation_error(reader->decoder);
    const bool is_core_header = reader->header_size == CORE_HEADER_SIZE;
    reader->width = is_core_header ? load_uint16(info_header + 4) : (int32_t)load_uint32(info_header + 4);
    reader->height = is_core_header ? load_uint16(info_header + 6) : (int32_t)load_uint32(info_header + 8);
    reader->bits_per_pixel = load_uint16(info_header + (is_core_header ? 10 : 14));
    reader->compression = reader->header_size >= 20 ? load_uint32(info_header + 16) : COMPRESSION_NONE;
    return check_format(reader);
}

static bool read_masks(BmpReader *reader) {
    reader->format = get_default_packed_format(reader->bits_per_pixel);
    if (reader->compression == COMPRESSION_NONE)
        return true;
    const bool has_alpha_mask =
        reader->compression == COMPRESSION_ALPHA_BITFIELDS || reader->header_size >= V3_HEADER_SIZE;
    Bytes masks;
    if (!slice_bytes(reader->decoder->bytes, FILE_HEADER_SIZE + INFO_HEADER_SIZE, has_alpha_mask ? 16 : 12,
                     &masks))
        return decoder_set_truncation_error(reader->decoder);
    for (size_t k = 0; k < 4; k++)
        reader->format.masks[k] = 4 * k < masks.size ? load_uint32(masks.data + 4 * k) : 0;
    return true;
}

// The palette extends to the pixel data. An index beyond the palette is black.
static bool read_palette(BmpReader *reader) {
    const size_t palette_offset = FILE_HEADER_SIZE + reader->header_size;
    PackedFormat format = get_default_packed_format(24);
    format.pixel_size = reader->header_size == CORE_HEADER_SIZE ? 3 : 4;
    const size_t color_count =
        MIN((reader->pixel_data_offset - palette_offset) / format.pixel_size, COUNT_OF(reader->palette));
    for (size_t i = 0; i < COUNT_OF(reader->palette); i++)
        reader->palette[i][3] = UINT8_MAX;
    unpack_pixels(&format, reader->decoder->bytes.data + palette_offset, color_count,
                  (uint8_t *)reader->palette);
    return color_count > 0 || decoder_set_data_error(reader->decoder, "the palette is missing");
}

// Writes `run_length` pixels from (`x`, `y`), clipped to the row. With `is_repeated`, `indices` is one byte.
static void write_indexed_run(const BmpReader *reader, const uint8_t *indices, bool is_repeated, int x, int y,
                              int run_length) {
    const unsigned bits_per_pixel = reader->bits_per_pixel;
    uint8_t *row = get_texel_address(reader->target_view, 0, y);
    const int end_x = MIN(x + run_length, reader->target_view.width);
    for (unsigned bit_offset = 0; x < end_x; x++, bit_offset += bits_per_pixel) {
        const unsigned index_byte = indices[is_repeated ? 0 : bit_offset / 8];
        memcpy(row + 4 * x,
               reader->palette[index_byte >> (8 - bits_per_pixel - bit_offset % 8) &
                               ((1U << bits_per_pixel) - 1)],
               4);
    }
}

// The padding of the last row may be missing.
static bool read_rows(const BmpReader *reader) {
    const ImageView target_view = reader->target_view;
    const size_t row_size = ((size_t)target_view.width * reader->bits_per_pixel + 7) / 8;
    for (int y = 0; y < target_view.height; y++) {
        Bytes row;
        if (!slice_bytes(reader->stream, (size_t)y * ((row_size + 3) / 4 * 4), row_size, &row))
            return decoder_set_truncation_error(reader->decoder);
        if (reader->bits_per_pixel <= 8)
            write_indexed_run(reader, row.data, false, 0, y, target_view.width);
        else
            unpack_pixels(&reader->format, row.data, (size_t)target_view.width,
                          get_texel_address(target_view, 0, y));
    }
    return true;
}

// Executes one run-length code, and advances `x` and `y`. Returns false at the end of the file.
static bool read_run(BmpReader *reader, int *x, int *y) {
    const uint8_t *run_code = consume_bytes(&reader->stream, 2);
    if (!run_code)
        return false;
    if (run_code[0] == 0 && run_code[1] < ESCAPE_DELTA) {
        *x = 0;
        *y = run_code[1] == ESCAPE_END_OF_LINE ? *y + 1 : reader->target_view.height;
        return true;
    }
    const bool is_repeated = run_code[0] > 0;
    const bool is_delta = !is_repeated && run_code[1] == ESCAPE_DELTA;
    const size_t operand_size = is_delta ? 2 : (run_code[1] * reader->bits_per_pixel + 15) / 16 * 2;
    const uint8_t *operand = is_repeated ? run_code + 1 : consume_bytes(&reader->stream, operand_size);
    if (!operand)
        return false;
    const int run_length = is_repeated ? run_code[0] : is_delta ? operand[0] : run_code[1];
    if (is_delta)
        *y += operand[1];
    else
        write_indexed_run(reader, operand, is_repeated, *x, *y, run_length);
    *x = MIN(*x + run_length, reader->target_view.width);
    return true;
}

// Skipped pixels have the first color of the palette.
static bool read_runs(BmpReader *reader) {
    const ImageView target_view = reader->target_view;
    for (int y = 0; y < target_view.height; y++)
        write_indexed_run(reader, &(uint8_t){}, true, 0, y, target_view.width);
    for (int x = 0, y = 0; y < target_view.height && (y < target_view.height - 1 || x < target_view.width);)
        if (!read_run(reader, &x, &y))
            return decoder_set_truncation_error(reader->decoder);
    return true;
}

bool decode_bmp(const Decoder *decoder) {
    BmpReader reader = {.decoder = decoder};
    if (!read_header(&reader) ||
        !(reader.bits_per_pixel <= 8 ? read_palette(&reader) : read_masks(&reader)) ||
        !decoder_allocate_pixels(decoder, reader.width, llabs(reader.height)))
        return false;
    reader.target_view = image_get_level(decoder->image, 0);
    if (reader.height > 0) {
        reader.target_view.pixels = get_texel_address(reader.target_view, 0, reader.target_view.height - 1);
        reader.target_view.stride = -reader.target_view.stride;
    }
    if (reader.compression == COMPRESSION_RLE8 || reader.compression == COMPRESSION_RLE4)
        return read_runs(&reader);
    if (!read_rows(&reader))
        return false;
    if (reader.compression == COMPRESSION_NONE && reader.bits_per_pixel == 32)
        image_discard_unused_alpha(decoder->image);
    return true;
}
