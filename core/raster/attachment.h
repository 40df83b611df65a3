// Render targets and their pixel formats.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum PixelFormat {
    PIXEL_FORMAT_RGBA8, // sRGB-encoded color with straight alpha
    PIXEL_FORMAT_R32F,
    PIXEL_FORMAT_R32UI,
    PIXEL_FORMAT_RGB32F,
    PIXEL_FORMAT_RGBA32F,
} PixelFormat;

constexpr size_t MAX_PIXEL_SIZE = sizeof(float[4]);

// A view of memory that the caller owns, top row first. An attachment with `data == nullptr` is unbound.
typedef struct Attachment {
    void *data;
    size_t stride; // in bytes
    int width, height;
    PixelFormat format;
} Attachment;

// Returns the size of one pixel of `format`, in bytes.
static inline size_t get_pixel_size(PixelFormat format) {
    static constexpr uint8_t pixel_sizes[] = {[PIXEL_FORMAT_RGBA8] = sizeof(uint8_t[4]),
                                              [PIXEL_FORMAT_R32F] = sizeof(float),
                                              [PIXEL_FORMAT_R32UI] = sizeof(uint32_t),
                                              [PIXEL_FORMAT_RGB32F] = sizeof(float[3]),
                                              [PIXEL_FORMAT_RGBA32F] = sizeof(float[4])};
    return pixel_sizes[format];
}

// `stride` 0 selects tightly packed rows. `data` may be nullptr.
static inline Attachment attachment_wrap_memory(void *data, PixelFormat format, int width, int height,
                                                size_t stride) {
    return (Attachment){data, stride ? stride : get_pixel_size(format) * (size_t)width, width, height,
                        format};
}

static inline uint8_t *attachment_get_pixel(const Attachment *attachment, int x, int y) {
    return (uint8_t *)attachment->data + (size_t)y * attachment->stride +
           (size_t)x * get_pixel_size(attachment->format);
}

// Encodes one PIXEL_FORMAT_RGBA8 pixel. `color` is in linear light if `is_linear`, else in display values.
uint32_t convert_premultiplied_to_rgba8(const float color[4], bool is_linear);
