#include "image/image.h"

#include "base/limits.h"
#include "base/memory.h"
#include "image/deferred_image.h"
#include "image/postprocess.h"

#include <inttypes.h>
#include <string.h>

typedef struct ImageFormat {
    const char *name;
    size_t signature_offset;
    const char *signature;
    bool (*decode_image)(const Decoder *decoder); // nullptr if the format is not supported
} ImageFormat;

static const ImageFormat IMAGE_FORMATS[] = {
    {"PNG", 0, "\x89PNG", decode_png}, {"JPEG", 0, "\xff\xd8\xff", decode_jpeg},
    {"WebP", 8, "WEBP", decode_webp},  {"KTX2", 0, "\xabKTX 20\xbb", decode_ktx2},
    {"TIFF", 0, "II*", decode_tiff},   {"TIFF", 0, "II+", decode_tiff},
    {"TIFF", 0, "MM", decode_tiff},    {"EXR", 0, "v/1\x01", decode_exr},
    {"HDR", 0, "#?", decode_radiance}, {"BMP", 0, "BM", decode_bmp},
    {"GIF", 0, "GIF8", decode_gif},    {"KTX 1", 0, "\xabKTX 11\xbb", nullptr},
    {"DDS", 0, "DDS ", nullptr},       {"Photoshop", 0, "8BPS", nullptr},
    {"AVIF", 4, "ftypavi", nullptr},
};
static constexpr char SUPPORTED_FORMATS[] = "PNG, JPEG, WebP, KTX2, TIFF, EXR, HDR, TGA, BMP or GIF";

bool image_check_size(int64_t width, int64_t height, SourceLocation location, TinctError *error) {
    if (width < 1 || height < 1)
        return set_input_error(error, location,
                               "the image has no pixels (%" PRId64 "x%" PRId64
                               "); width and height must be >= 1",
                               width, height);
    if (width > MAX_TEXTURE_DIMENSION || height > MAX_TEXTURE_DIMENSION ||
        width * height > MAX_TEXTURE_PIXELS)
        return set_limit_error(error, location,
                               "the image is %" PRId64 "x%" PRId64
                               ", and the limit is %d pixels per side and %d in total; scale it down",
                               width, height, MAX_TEXTURE_DIMENSION, MAX_TEXTURE_PIXELS);
    return true;
}

static size_t count_pixels_before_level(const Image *image, int level_index) {
    size_t pixel_count = 0;
    for (int i = 0; i < level_index; i++)
        pixel_count += (size_t)MAX(image->width >> i, 1) * (size_t)MAX(image->height >> i, 1);
    return pixel_count;
}

static TexelEncoding get_encoding(const Image *image) {
    return image->is_hdr ? TEXEL_FLOAT32 : TEXEL_UNORM8;
}

ImageView image_get_level(const Image *image, int level_index) {
    const size_t texel_size = get_texel_size(get_encoding(image));
    const int width = MAX(image->width >> level_index, 1);
    return (ImageView){(char *)image->pixels + count_pixels_before_level(image, level_index) * texel_size,
                       width, MAX(image->height >> level_index, 1), width * (ptrdiff_t)texel_size,
                       get_encoding(image)};
}

size_t image_get_pixel_count(const Image *image) {
    return count_pixels_before_level(image, image->mipmap_count + 1);
}

size_t image_get_byte_count(const Image *image) {
    return image_get_pixel_count(image) * get_texel_size(get_encoding(image));
}

static const ImageFormat *detect_format(Bytes bytes) {
    static const ImageFormat tga_format = {.name = "TGA", .decode_image = decode_tga};
    for (const ImageFormat *format = IMAGE_FORMATS; format < IMAGE_FORMATS + COUNT_OF(IMAGE_FORMATS);
         format++) {
        const size_t signature_length = strlen(format->signature);
        if (bytes.size >= format->signature_offset + signature_length &&
            memcmp(bytes.data + format->signature_offset, format->signature, signature_length) == 0)
            return format;
    }
    return is_tga_header(bytes) ? &tga_format : nullptr;
}

bool decoder_run(Decoder decoder) {
    const ImageFormat *format = detect_format(decoder.bytes);
    if (!format)
        return set_input_error(decoder.error, decoder.location,
                               "this is not a complete %s image; convert it to one of these formats",
                               SUPPORTED_FORMATS);
    if (!format->decode_image)
        return set_error_at(decoder.error, TINCT_ERROR_UNSUPPORTED, decoder.location,
                            "%s images are not supported; convert it to %s", format->name, SUPPORTED_FORMATS);
    decoder.format_name = format->name;
    return format->decode_image(&decoder);
}

Image *image_decode(Bytes bytes, const char *name, TinctError *error) {
    const Decoder decoder = {
        bytes, {name, 0}, allocate_zeroed(1, sizeof(Image)), error, .is_size_only = false};
    if (!decoder.image) {
        decoder_set_memory_error(&decoder);
        return nullptr;
    }
    if (!decoder_run(decoder)) {
        image_destroy(decoder.image);
        return nullptr;
    }
    decoder.image->has_alpha = has_translucent_pixel(decoder.image);
    return decoder.image;
}

bool image_read_size(Bytes bytes, const char *name, int *width, int *height, TinctError *error) {
    Image image = {};
    decoder_run((Decoder){bytes, {name, 0}, &image, error, .is_size_only = true});
    *width = image.width;
    *height = image.height;
    return image.width > 0;
}

Image *image_load(const char *path, TinctError *error) {
    Bytes bytes;
    if (!file_read(path, &bytes, error))
        return nullptr;
    Image *image = image_decode(bytes, path, error);
    file_release(&bytes);
    return image;
}

void image_destroy(Image *image) {
    if (!image)
        return;
    free(image->pixels);
    encoded_image_destroy(image->encoded_image);
    free(image);
}
