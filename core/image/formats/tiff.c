// The first image of a TIFF file, with libtiff. libtiff's RGBA interface premultiplies alpha and rejects
// floats, so RGB and grayscale samples are converted here, and that interface handles only the other
// photometric interpretations.
#include "base/limits.h"
#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"
#include "image/byte_reader.h"
#include "image/postprocess.h"

#include <stdio.h>
#include <tiffio.h>

// clang-format off
#define TIFF_FUNCTIONS(X) \
    X(TIFFOpenOptionsAlloc) \
    X(TIFFOpenOptionsFree) \
    X(TIFFOpenOptionsSetMaxSingleMemAlloc) \
    X(TIFFOpenOptionsSetErrorHandlerExtR) \
    X(TIFFOpenOptionsSetWarningHandlerExtR) \
    X(TIFFClientOpenExt) \
    X(TIFFClose) \
    X(TIFFGetField) \
    X(TIFFGetFieldDefaulted) \
    X(TIFFIsTiled) \
    X(TIFFComputeTile) \
    X(TIFFComputeStrip) \
    X(TIFFReadEncodedTile) \
    X(TIFFReadEncodedStrip) \
    X(TIFFRGBAImageOK) \
    X(TIFFReadRGBAImageOriented) \
    X(TIFFIsCODECConfigured)
// clang-format on

static const SharedLibrary TIFF_LIBRARY = {
    TIFF_SONAME, "TIFF images", (const char *const[]){TIFF_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr}};

constexpr size_t MESSAGE_SIZE = 1024; // required by TIFFRGBAImageOK
constexpr int MAX_SAMPLES_PER_PIXEL = 16;
constexpr uint64_t SMALL_IMAGE_MAX_TILE_PIXEL_COUNT = 1 << 22;

typedef struct TiffReader {
    struct {
        TIFF_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } api;
    const Decoder *decoder;
    uint64_t stream_offset;
    char message[MESSAGE_SIZE]; // libtiff's first error
    TIFF *tiff;
    uint32_t width, height;
    uint32_t block_width, block_height; // of a tile or strip
    uint16_t bits_per_sample, samples_per_pixel, sample_format, photometric_interpretation,
        planar_configuration, orientation, compression;
    uint16_t first_extra_sample_type;
} TiffReader;

static tmsize_t read_stream(thandle_t handle, void *buffer, tmsize_t requested_size) {
    TiffReader *reader = handle;
    const Bytes bytes = reader->decoder->bytes;
    const size_t offset = MIN(reader->stream_offset, bytes.size);
    const size_t byte_count = MIN((size_t)requested_size, bytes.size - offset);
    memcpy(buffer, bytes.data + offset, byte_count);
    reader->stream_offset += byte_count;
    return (tmsize_t)byte_count;
}

static tmsize_t reject_write(thandle_t, void *, tmsize_t) {
    return -1;
}

static toff_t get_stream_size(thandle_t handle) {
    return ((const TiffReader *)handle)->decoder->bytes.size;
}

static toff_t seek_stream(thandle_t handle, toff_t offset, int origin) {
    TiffReader *reader = handle;
    reader->stream_offset = offset + (origin == SEEK_CUR   ? reader->stream_offset
                                      : origin == SEEK_END ? get_stream_size(handle)
                                                           : 0);
    return reader->stream_offset;
}

static int close_stream(thandle_t) {
    return 0;
}

[[gnu::format(printf, 4, 0)]]
static int record_error(TIFF *, void *tiff_reader, const char *, const char *format, va_list arguments) {
    TiffReader *reader = tiff_reader;
    if (!reader->message[0])
        vsnprintf(reader->message, sizeof reader->message, format, arguments);
    return 1;
}

// A tag whose data is past the end of the file is only a warning, but its default would change the pixels.
[[gnu::format(printf, 4, 0)]]
static int filter_warning(TIFF *tiff, void *tiff_reader, const char *module, const char *format,
                          va_list arguments) {
    return !strstr(format, "IO error") || record_error(tiff, tiff_reader, module, format, arguments);
}

static bool set_library_error(const TiffReader *reader) {
    return reader->message[0] ? decoder_set_data_error(reader->decoder, "%s", reader->message)
                              : decoder_set_truncation_error(reader->decoder);
}

static bool open_file(TiffReader *reader) {
    TIFFOpenOptions *options = reader->api.TIFFOpenOptionsAlloc();
    if (!options)
        return decoder_set_memory_error(reader->decoder);
    reader->api.TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)MAX_TEXTURE_PIXELS * 8);
    reader->api.TIFFOpenOptionsSetErrorHandlerExtR(options, record_error, reader);
    reader->api.TIFFOpenOptionsSetWarningHandlerExtR(options, filter_warning, reader);
    reader->tiff = reader->api.TIFFClientOpenExt("TIFF", "rm", reader, read_stream, reject_write, seek_stream,
                                                 close_stream, get_stream_size, nullptr, nullptr, options);
    reader->api.TIFFOpenOptionsFree(options);
    return (reader->tiff && !strstr(reader->message, "IO error")) || set_library_error(reader);
}

static void read_tags(TiffReader *reader) {
    TIFF *tiff = reader->tiff;
    auto get_field = reader->api.TIFFGetFieldDefaulted;
    get_field(tiff, TIFFTAG_IMAGEWIDTH, &reader->width);
    get_field(tiff, TIFFTAG_IMAGELENGTH, &reader->height);
    get_field(tiff, TIFFTAG_BITSPERSAMPLE, &reader->bits_per_sample);
    get_field(tiff, TIFFTAG_SAMPLESPERPIXEL, &reader->samples_per_pixel);
    get_field(tiff, TIFFTAG_SAMPLEFORMAT, &reader->sample_format);
    get_field(tiff, TIFFTAG_PHOTOMETRIC, &reader->photometric_interpretation);
    get_field(tiff, TIFFTAG_PLANARCONFIG, &reader->planar_configuration);
    get_field(tiff, TIFFTAG_ORIENTATION, &reader->orientation);
    get_field(tiff, TIFFTAG_COMPRESSION, &reader->compression);
    uint16_t extra_sample_count = 0;
    const uint16_t *extra_sample_types = nullptr;
    get_field(tiff, TIFFTAG_EXTRASAMPLES, &extra_sample_count, &extra_sample_types);
    reader->first_extra_sample_type = extra_sample_count > 0 ? extra_sample_types[0] : EXTRASAMPLE_UNASSALPHA;
    get_field(tiff, TIFFTAG_ROWSPERSTRIP, &reader->block_height);
    reader->block_height = MIN(reader->block_height, reader->height);
    reader->block_width = reader->width;
    reader->api.TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &reader->block_width);
    reader->api.TIFFGetField(tiff, TIFFTAG_TILELENGTH, &reader->block_height);
}

// The Orientation tag's values 1 to 4 start at the top left, top right, bottom right and bottom left. With 5
// to 8, the stored rows are columns.
static Orientation get_orientation(const TiffReader *reader) {
    static const Orientation orientations[] = {
        {false, false, false}, {true, false, false}, {true, true, false}, {false, true, false},
        {false, false, true},  {false, true, true},  {true, true, true},  {true, false, true}};
    return orientations[(reader->orientation - 1U) % COUNT_OF(orientations)];
}

static int count_color_samples(const TiffReader *reader) {
    return reader->photometric_interpretation == PHOTOMETRIC_RGB ? 3 : 1;
}

static bool can_convert_samples(const TiffReader *reader) {
    const unsigned bits_per_sample = reader->bits_per_sample;
    const bool is_supported_type =
        reader->sample_format == SAMPLEFORMAT_IEEEFP
            ? bits_per_sample == 16 || bits_per_sample == 32
            : reader->sample_format == SAMPLEFORMAT_UINT &&
                  (bits_per_sample == 8 || bits_per_sample == 16 || bits_per_sample == 32);
    return is_supported_type && reader->samples_per_pixel >= count_color_samples(reader) &&
           (reader->photometric_interpretation == PHOTOMETRIC_RGB ||
            reader->photometric_interpretation == PHOTOMETRIC_MINISBLACK);
}

static size_t count_block_samples_per_pixel(const TiffReader *reader) {
    return reader->planar_configuration == PLANARCONFIG_SEPARATE ? 1 : reader->samples_per_pixel;
}

// A tile may be larger than the image, up to `max_block_pixel_count`.
static bool check_layout(const TiffReader *reader) {
    if (!reader->api.TIFFIsCODECConfigured(reader->compression))
        return decoder_set_unsupported_error(reader->decoder, "compression %d", reader->compression);
    if (reader->samples_per_pixel > MAX_SAMPLES_PER_PIXEL)
        return decoder_set_unsupported_error(reader->decoder, "%d samples per pixel (the limit is %d)",
                                             reader->samples_per_pixel, (int)MAX_SAMPLES_PER_PIXEL);
    const uint64_t block_pixel_count = (uint64_t)reader->block_width * reader->block_height;
    const uint64_t max_block_pixel_count =
        MAX(4 * (uint64_t)reader->width * reader->height, SMALL_IMAGE_MAX_TILE_PIXEL_COUNT);
    return (block_pixel_count > 0 && block_pixel_count <= max_block_pixel_count) ||
           decoder_set_data_error(reader->decoder, "a tile or strip is %ux%u, expected 1 to %llu pixels",
                                  reader->block_width, reader->block_height,
                                  (unsigned long long)max_block_pixel_count);
}

// Converts `pixel_count` samples, `stride` samples apart, to one channel of `target`.
static void convert_channel(const TiffReader *reader, const void *samples, size_t first_sample_index,
                            size_t stride, size_t pixel_count, void *target) {
    uint8_t *bytes = target;
    float *float_components = target;
    const bool is_float = reader->sample_format == SAMPLEFORMAT_IEEEFP;
    const unsigned bits_per_sample = reader->bits_per_sample;
    for (size_t i = 0, sample_index = first_sample_index; i < 4 * pixel_count;
         i += 4, sample_index += stride) {
        if (bits_per_sample == 8)
            bytes[i] = ((const uint8_t *)samples)[sample_index];
        else if (is_float)
            float_components[i] = bits_per_sample == 16
                                      ? convert_half_to_float(((const uint16_t *)samples)[sample_index])
                                      : ((const float *)samples)[sample_index];
        else
            bytes[i] = bits_per_sample == 16
                           ? (uint8_t)((((const uint16_t *)samples)[sample_index] + 128) / 257)
                           : (uint8_t)(((const uint32_t *)samples)[sample_index] >> 24);
    }
}

// Reads the tile or strip at (`x`, `y`) whose first sample has the index `plane_index`.
static bool read_block(TiffReader *reader, uint32_t x, uint32_t y, uint16_t plane_index, void *buffer) {
    const size_t samples_per_pixel = count_block_samples_per_pixel(reader);
    const size_t row_count = MIN(reader->block_height, reader->height - y);
    const tmsize_t block_size =
        (tmsize_t)(row_count * reader->block_width * samples_per_pixel * reader->bits_per_sample / 8);
    TIFF *tiff = reader->tiff;
    const tmsize_t read_size =
        reader->api.TIFFIsTiled(tiff)
            ? reader->api.TIFFReadEncodedTile(tiff, reader->api.TIFFComputeTile(tiff, x, y, 0, plane_index),
                                              buffer, block_size)
            : reader->api.TIFFReadEncodedStrip(tiff, reader->api.TIFFComputeStrip(tiff, y, plane_index),
                                               buffer, block_size);
    if (read_size != block_size)
        return set_library_error(reader);
    const ImageView target = image_get_level(reader->decoder->image, 0);
    const int color_sample_count = count_color_samples(reader);
    for (size_t row_index = 0; row_index < row_count; row_index++) {
        char *pixels = get_texel_address(target, (int)x, (int)(y + row_index));
        for (int channel = 0; channel < 4; channel++) {
            const size_t sample_index =
                (size_t)((channel == 3 ? color_sample_count : channel % color_sample_count) - plane_index);
            if (sample_index < samples_per_pixel)
                convert_channel(reader, buffer,
                                row_index * reader->block_width * samples_per_pixel + sample_index,
                                samples_per_pixel, MIN(reader->block_width, reader->width - x),
                                pixels + (size_t)channel * get_texel_size(target.encoding) / 4);
        }
    }
    return true;
}

static bool read_blocks(TiffReader *reader) {
    const size_t samples_per_pixel = count_block_samples_per_pixel(reader);
    void *buffer = allocate_zeroed((size_t)reader->block_width * reader->block_height,
                                   samples_per_pixel * reader->bits_per_sample / 8);
    bool has_succeeded = buffer || decoder_set_memory_error(reader->decoder);
    const int plane_count =
        samples_per_pixel > 1 ? 1 : MIN(reader->samples_per_pixel, count_color_samples(reader) + 1);
    for (int plane_index = 0; plane_index < plane_count; plane_index++)
        for (uint32_t y = 0; y < reader->height; y += reader->block_height)
            for (uint32_t x = 0; has_succeeded && x < reader->width; x += reader->block_width)
                has_succeeded = read_block(reader, x, y, (uint16_t)plane_index, buffer);
    free(buffer);
    return has_succeeded;
}

// An unspecified extra sample, such as a saved selection, is not opacity.
static bool read_samples(TiffReader *reader) {
    Image *image = reader->decoder->image;
    if (!read_blocks(reader))
        return false;
    if (reader->samples_per_pixel == count_color_samples(reader) ||
        reader->first_extra_sample_type == EXTRASAMPLE_UNSPECIFIED)
        image_make_opaque(image);
    else if (reader->first_extra_sample_type == EXTRASAMPLE_ASSOCALPHA)
        image_unpremultiply(image);
    if (image->is_hdr)
        image_clamp_floats(image);
    return true;
}

// Requests the file's own orientation, so that libtiff does not reorder the pixels.
static bool read_rgba_pixels(TiffReader *reader) {
    Image *image = reader->decoder->image;
    char message[MESSAGE_SIZE];
    if (!reader->api.TIFFRGBAImageOK(reader->tiff, message))
        return decoder_set_unsupported_error(
            reader->decoder, "photometric interpretation %d with %d samples of %d bits in format %d",
            reader->photometric_interpretation, reader->samples_per_pixel, reader->bits_per_sample,
            reader->sample_format);
    memset(image->pixels, 0, image_get_byte_count(image));
    if (!reader->api.TIFFReadRGBAImageOriented(reader->tiff, reader->width, reader->height, image->pixels,
                                               reader->orientation, true))
        return set_library_error(reader);
    if (reader->first_extra_sample_type == EXTRASAMPLE_ASSOCALPHA)
        image_unpremultiply(image);
    return true;
}

static bool read_image(TiffReader *reader) {
    read_tags(reader);
    const bool has_convertible_samples = can_convert_samples(reader);
    const Orientation orientation = get_orientation(reader);
    reader->decoder->image->is_hdr = has_convertible_samples && reader->sample_format == SAMPLEFORMAT_IEEEFP;
    return decoder_allocate_oriented_pixels(reader->decoder, reader->width, reader->height, orientation) &&
           check_layout(reader) &&
           (has_convertible_samples ? read_samples(reader) : read_rgba_pixels(reader)) &&
           decoder_apply_orientation(reader->decoder, orientation);
}

bool decode_tiff(const Decoder *decoder) {
    TiffReader reader = {.decoder = decoder, .photometric_interpretation = PHOTOMETRIC_MINISBLACK};
    const bool has_succeeded =
        shared_library_load(&TIFF_LIBRARY, &reader.api, decoder->location, decoder->error) &&
        open_file(&reader) && read_image(&reader);
    if (reader.tiff)
        reader.api.TIFFClose(reader.tiff);
    return has_succeeded;
}
