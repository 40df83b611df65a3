// The interface between image_decode and the decoder of each format.
#pragma once

#include "image/image.h"
#include "image/row_sink.h"

// The properties of a file that determine how its decoding can be deferred.
typedef struct DecodeTraits {
    bool is_deferrable; // the header sets all fields of the Image but `pixels`
    bool is_streamable; // the decoder accepts a RowSink
    // The time to skip a row, relative to the time to decode and filter a row; 0 if rows cannot be skipped.
    float row_skip_cost;
    bool has_invalid_structure; // a checksum or a length indicates that decoding may fail
    size_t scratch_byte_count;  // the decoder's memory that grows with the pixel count, besides the pixels
} DecodeTraits;

typedef struct Decoder {
    Bytes bytes;
    SourceLocation location;
    Image *image; // the caller frees the pixels on failure; has_alpha is set if the file has an alpha channel
    TinctError *error;
    bool is_size_only;    // the decoder stops after the header
    DecodeTraits *traits; // an optional output, with `is_size_only`
    const RowSink *sink;  // optional; receives the rows, and the image's pixels are then a one-row buffer
    const char *format_name;
} Decoder;

// Detects the format of `decoder.bytes`, and calls that format's decoder.
bool decoder_run(Decoder decoder);

// Sets the image's size if `width` and `height` are within the limits. Returns whether decoding continues.
bool decoder_set_size(const Decoder *decoder, int64_t width, int64_t height);
// Calls decoder_set_size with `width` and `height`, and allocates the pixels. The caller sets the image's
// `is_hdr` and `mipmap_count` first.
bool decoder_allocate_pixels(const Decoder *decoder, int64_t width, int64_t height);

// A streamable decoder writes row `y` to the address from decoder_get_row, and then calls decoder_emit_row,
// for each `y` in decoder_get_row_range. Earlier rows are ignored.
RowRange decoder_get_row_range(const Decoder *decoder);
void *decoder_get_row(const Decoder *decoder, int y);
bool decoder_emit_row(const Decoder *decoder, int y);

void decoder_format_error(const Decoder *decoder, TinctErrorCode code, const char *format, ...)
    PRINTF_LIKE(3);

// Both macros return false. A data error is a truncated or corrupt file; an unsupported error names a
// feature.
#define decoder_set_data_error(decoder, ...) \
    (decoder_format_error(decoder, TINCT_ERROR_INVALID_INPUT, __VA_ARGS__), return_false())
#define decoder_set_unsupported_error(decoder, ...) \
    (decoder_format_error(decoder, TINCT_ERROR_UNSUPPORTED, __VA_ARGS__), return_false())
#define decoder_set_truncation_error(decoder) decoder_set_data_error(decoder, "unexpected end of file")
#define decoder_set_memory_error(decoder) \
    set_error_at((decoder)->error, TINCT_ERROR_OUT_OF_MEMORY, (decoder)->location, "out of memory")

bool decode_png(const Decoder *decoder);
bool decode_jpeg(const Decoder *decoder);
bool decode_webp(const Decoder *decoder);
bool decode_ktx2(const Decoder *decoder);
bool decode_tiff(const Decoder *decoder);
bool decode_exr(const Decoder *decoder);
bool decode_radiance(const Decoder *decoder);
bool decode_bmp(const Decoder *decoder);
bool decode_gif(const Decoder *decoder);

// TGA has no signature, and is therefore detected last, by the consistency of the header in `bytes`.
bool is_tga_header(Bytes bytes);
bool decode_tga(const Decoder *decoder);
