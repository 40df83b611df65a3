// Image decoding.
#pragma once

#include "base/file.h"
#include "image/image_view.h"

typedef struct EncodedImage EncodedImage;

typedef struct Image {
    int width, height;
    bool is_hdr;      // pixels are linear floats; otherwise bytes in the file's color space
    bool has_alpha;   // at least one pixel is not opaque; for a deferred image, the file has an alpha channel
    void *pixels;     // RGBA with straight alpha, top row first
    int mipmap_count; // the file's own mip levels, which follow level 0 in `pixels`
    EncodedImage *encoded_image; // nullptr unless decoding is deferred: see deferred_image.h
} Image;

// Decodes PNG, JPEG, WebP, KTX2, TIFF, OpenEXR, Radiance HDR, TGA, BMP or GIF, detected by content. `name` is
// used in messages. `bytes` needs no padding. Thread-safe.
Image *image_decode(Bytes bytes, const char *name, TinctError *error);
Image *image_load(const char *path, TinctError *error);
void image_destroy(Image *image);

// Reads `width` and `height` from the header in `bytes`, without decoding the pixels.
bool image_read_size(Bytes bytes, const char *name, int *width, int *height, TinctError *error);

// Fails if `width` or `height` is less than 1 or exceeds the texture limits.
bool image_check_size(int64_t width, int64_t height, SourceLocation location, TinctError *error);

// `level_index` is 0 to `mipmap_count`. The encoding is TEXEL_UNORM8 or TEXEL_FLOAT32.
ImageView image_get_level(const Image *image, int level_index);

// Both counts include the mip levels.
size_t image_get_pixel_count(const Image *image);
size_t image_get_byte_count(const Image *image);
