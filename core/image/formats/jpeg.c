// JPEG decoding with libjpeg-turbo. A warning is an error only if pixel data is missing or corrupt.
#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"
#include "image/decoder.h"

#include <setjmp.h>
#include <stdio.h>
// jpeglib.h needs stdio.h, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#define JPEG_FUNCTIONS(X)      \
    X(jpeg_std_error)          \
    X(jpeg_CreateDecompress)   \
    X(jpeg_destroy_decompress) \
    X(jpeg_mem_src)            \
    X(jpeg_read_header)        \
    X(jpeg_has_multiple_scans) X(jpeg_start_decompress) X(jpeg_skip_scanlines) X(jpeg_read_scanlines)

static const SharedLibrary JPEG_LIBRARY = {
    JPEG_SONAME, "JPEG images", (const char *const[]){JPEG_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

// Each scan of a progressive file traverses the whole image, regardless of the scan's byte count.
constexpr int MAX_SCAN_COUNT = 500;
// A skipped row is entropy decoded, but not transformed.
constexpr float ROW_SKIP_COST = 0.4F;

typedef struct JpegReader {
    struct {
        JPEG_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } api;
    const Decoder *decoder;
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr error_manager;
    struct jpeg_progress_mgr progress_monitor;
    bool is_end_marker_optional; // the only scan is being decoded
    bool is_end_marker_missing;
    jmp_buf error_jump_buffer;
} JpegReader;

[[noreturn]] static void handle_error(j_common_ptr jpeg) {
    JpegReader *reader = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        decoder_set_memory_error(reader->decoder);
    else if (reader->is_end_marker_missing)
        decoder_set_truncation_error(reader->decoder);
    else
        decoder_set_data_error(reader->decoder, "%s", message);
    longjmp(reader->error_jump_buffer, 1);
}

// libjpeg substitutes an EOI marker at the end of the input, and then warns again if a scan is incomplete.
static void handle_message(j_common_ptr jpeg, int) {
    JpegReader *reader = jpeg->client_data;
    const int message_code = jpeg->err->msg_code;
    reader->is_end_marker_missing |= message_code == JWRN_JPEG_EOF;
    if ((message_code == JWRN_JPEG_EOF && !reader->is_end_marker_optional) ||
        message_code == JWRN_HIT_MARKER || message_code == JWRN_HUFF_BAD_CODE ||
        message_code == JWRN_ARITH_BAD_CODE || message_code == JWRN_MUST_RESYNC)
        handle_error(jpeg);
}

static void check_scan_count(j_common_ptr jpeg) {
    JpegReader *reader = jpeg->client_data;
    if (reader->jpeg.input_scan_number <= MAX_SCAN_COUNT)
        return;
    decoder_set_data_error(reader->decoder, "scan %d exceeds the limit of %d scans",
                           reader->jpeg.input_scan_number, MAX_SCAN_COUNT);
    longjmp(reader->error_jump_buffer, 1);
}

// The search starts at the first scan, because an embedded thumbnail has its own EOI marker.
static bool has_end_marker(const struct jpeg_source_mgr *source) {
    static constexpr uint8_t END_MARKER[] = {0xFF, JPEG_EOI};
    const size_t byte_count = source->bytes_in_buffer;
    return byte_count >= 2 && (memcmp(source->next_input_byte + byte_count - 2, END_MARKER, 2) == 0 ||
                               memmem(source->next_input_byte, byte_count, END_MARKER, 2));
}

// libjpeg buffers all coefficients of a file with several scans.
static DecodeTraits get_traits(const JpegReader *reader) {
    const struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    DecodeTraits traits = {.is_deferrable = true,
                           .is_streamable = true,
                           .row_skip_cost =
                               reader->is_end_marker_optional && !jpeg->arith_code ? ROW_SKIP_COST : 0,
                           .has_invalid_structure = !has_end_marker(jpeg->src)};
    for (int i = 0; !reader->is_end_marker_optional && i < jpeg->num_components; i++)
        traits.scratch_byte_count +=
            sizeof(JBLOCK) * jpeg->comp_info[i].width_in_blocks * jpeg->comp_info[i].height_in_blocks;
    return traits;
}

// JPEG stores CMYK inverted: 255 means no ink.
static void convert_cmyk_to_rgba(uint8_t *pixel, size_t pixel_count) {
    for (const uint8_t *pixels_end = pixel + 4 * pixel_count; pixel < pixels_end; pixel += 4) {
        for (int k = 0; k < 3; k++)
            pixel[k] = (uint8_t)((pixel[k] * pixel[3] + 127) / 255);
        pixel[3] = UINT8_MAX;
    }
}

// Skipping ends one row of MCUs early, so that chroma upsampling has the same context rows as without
// skipping.
static bool read_rows(JpegReader *reader) {
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    const RowRange rows = decoder_get_row_range(reader->decoder);
    const int mcu_height = DCTSIZE * jpeg->max_v_samp_factor;
    const int skipped_row_count = MAX(rows.begin / mcu_height - 1, 0) * mcu_height;
    if (skipped_row_count > 0)
        reader->api.jpeg_skip_scanlines(jpeg, (JDIMENSION)skipped_row_count);
    for (int y = skipped_row_count; y < rows.end; y++) {
        JSAMPROW row = decoder_get_row(reader->decoder, y);
        reader->api.jpeg_read_scanlines(jpeg, &row, 1);
        if (jpeg->out_color_space == JCS_CMYK)
            convert_cmyk_to_rgba(row, jpeg->output_width);
        if (!decoder_emit_row(reader->decoder, y))
            return false;
    }
    return true;
}

static bool read_image(JpegReader *reader) {
    const Decoder *decoder = reader->decoder;
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    reader->api.jpeg_CreateDecompress(jpeg, JPEG_LIB_VERSION, sizeof *jpeg);
    jpeg->progress = &reader->progress_monitor;
    reader->api.jpeg_mem_src(jpeg, decoder->bytes.data, decoder->bytes.size);
    reader->api.jpeg_read_header(jpeg, TRUE);
    reader->is_end_marker_optional = !reader->api.jpeg_has_multiple_scans(jpeg);
    if (decoder->traits)
        *decoder->traits = get_traits(reader);
    if (!decoder_allocate_pixels(decoder, jpeg->image_width, jpeg->image_height))
        return false;
    if (jpeg->out_color_space != JCS_CMYK)
        jpeg->out_color_space = JCS_EXT_RGBA;
    reader->api.jpeg_start_decompress(jpeg);
    return read_rows(reader);
}

// `reader` is in the caller's stack frame, so that its fields are determinate after longjmp.
static bool read_image_or_catch_error(JpegReader *reader) {
    if (setjmp(reader->error_jump_buffer) != 0)
        return false;
    return read_image(reader);
}

bool decode_jpeg(const Decoder *decoder) {
    JpegReader reader = {.decoder = decoder, .progress_monitor.progress_monitor = check_scan_count};
    if (!shared_library_load(&JPEG_LIBRARY, &reader.api, decoder->location, decoder->error))
        return false;
    reader.jpeg.client_data = &reader;
    reader.jpeg.err = reader.api.jpeg_std_error(&reader.error_manager);
    reader.error_manager.error_exit = handle_error;
    reader.error_manager.emit_message = handle_message;
    const bool has_succeeded = read_image_or_catch_error(&reader);
    reader.api.jpeg_destroy_decompress(&reader.jpeg);
    return has_succeeded;
}
