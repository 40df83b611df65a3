#include "output/lossy.h"

#include <turbojpeg.h>
#include <webp/encode.h>

bool jpeg_encode_image(const TinctWriterOptions *options, const uint8_t *pixels,
                       const Destination *destination, TinctError *error) {
    tjhandle compressor = tjInitCompress();
    if (!compressor)
        return set_memory_error(error);
    unsigned char *bytes = nullptr;
    unsigned long byte_count = 0;
    // No chroma subsampling, because rendered edges are sharp.
    const int status = tjCompress2(compressor, pixels, options->width, 0, options->height, TJPF_RGBX, &bytes,
                                   &byte_count, TJSAMP_444, options->quality, TJFLAG_ACCURATEDCT);
    // The arguments are valid, so only an allocation can fail.
    const bool is_written =
        status == 0
            ? destination_write(destination, bytes, byte_count, error)
            : set_error_at(error, TINCT_ERROR_OUT_OF_MEMORY, (SourceLocation){.file = destination->name},
                           "JPEG encoding failed: %s", tjGetErrorStr2(compressor));
    tjFree(bytes);
    tjDestroy(compressor);
    return is_written;
}

static WebPEncodingError compress_webp(const TinctWriterOptions *options, const uint8_t *pixels,
                                       WebPMemoryWriter *buffer) {
    WebPConfig config;
    WebPPicture image;
    if (!WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, (float)options->quality) || !WebPPictureInit(&image))
        return VP8_ENC_ERROR_INVALID_CONFIGURATION;
    config.method = 2; // from 0 to 6; the slower methods reduce the size by only a few percent
    config.thread_level = options->threads > 1;
    image.width = options->width;
    image.height = options->height;
    image.writer = WebPMemoryWrite;
    image.custom_ptr = buffer;
    WebPEncodingError status = VP8_ENC_ERROR_OUT_OF_MEMORY;
    if (WebPPictureImportRGBA(&image, pixels, 4 * options->width))
        status = WebPEncode(&config, &image) ? VP8_ENC_OK : image.error_code;
    WebPPictureFree(&image);
    return status;
}

static bool set_webp_error(WebPEncodingError status, SourceLocation location, TinctError *error) {
    if (status == VP8_ENC_ERROR_OUT_OF_MEMORY || status == VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY ||
        status == VP8_ENC_ERROR_BAD_WRITE)
        return set_memory_error(error);
    return set_limit_error(error, location, "the image is too large for WebP (libwebp error %d); use PNG",
                           (int)status);
}

bool webp_encode_image(const TinctWriterOptions *options, const uint8_t *pixels,
                       const Destination *destination, TinctError *error) {
    const SourceLocation location = {.file = destination->name};
    if (options->width > WEBP_MAX_DIMENSION || options->height > WEBP_MAX_DIMENSION)
        return set_limit_error(error, location, "WebP width and height must be <= %d (size=%dx%d); use PNG",
                               WEBP_MAX_DIMENSION, options->width, options->height);
    WebPMemoryWriter buffer;
    WebPMemoryWriterInit(&buffer);
    const WebPEncodingError status = compress_webp(options, pixels, &buffer);
    const bool is_written = status == VP8_ENC_OK
                                ? destination_write(destination, buffer.mem, buffer.size, error)
                                : set_webp_error(status, location, error);
    WebPMemoryWriterClear(&buffer);
    return is_written;
}
