#include "image/decoder.h"

#include "base/memory.h"

#include <stdio.h>

constexpr size_t MAX_CAUSE_SIZE = 256;

bool decoder_set_size(const Decoder *decoder, int64_t width, int64_t height) {
    if (!image_check_size(width, height, decoder->location, decoder->error))
        return false;
    decoder->image->width = (int)width;
    decoder->image->height = (int)height;
    return !decoder->is_size_only;
}

bool decoder_allocate_pixels(const Decoder *decoder, int64_t width, int64_t height) {
    if (!decoder_set_size(decoder, width, height))
        return false;
    Image *image = decoder->image;
    const size_t row_size = (size_t)width * get_texel_size(image->is_hdr ? TEXEL_FLOAT32 : TEXEL_UNORM8);
    image->pixels = allocate_aligned(decoder->sink ? row_size : image_get_byte_count(image), 1);
    return image->pixels || decoder_set_memory_error(decoder);
}

RowRange decoder_get_row_range(const Decoder *decoder) {
    return decoder->sink ? decoder->sink->rows : (RowRange){0, decoder->image->height};
}

void *decoder_get_row(const Decoder *decoder, int y) {
    return get_texel_address(image_get_level(decoder->image, 0), 0, decoder->sink ? 0 : y);
}

bool decoder_emit_row(const Decoder *decoder, int y) {
    const RowSink *sink = decoder->sink;
    return !sink || !sink->consume_row || y < sink->rows.begin ||
           sink->consume_row(sink->context, 0, y, decoder->image->pixels) ||
           set_error(decoder->error, TINCT_ERROR_CANCELLED, "cancelled");
}

void decoder_format_error(const Decoder *decoder, TinctErrorCode code, const char *format, ...) {
    char cause[MAX_CAUSE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    format_error(decoder->error, code, decoder->location,
                 code == TINCT_ERROR_UNSUPPORTED
                     ? "this %s image uses %s, which is not supported; convert it"
                     : "this %s image is truncated or corrupt (%s); save or download it again",
                 decoder->format_name, cause);
}
