// A non-owning view of RGBA texels, and texel access that inlines to vector code for a constant encoding.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TEXEL_INLINE static inline __attribute__((always_inline))

typedef enum TexelEncoding {
    TEXEL_UNORM8,
    TEXEL_UNORM16,
    TEXEL_FLOAT32,
} TexelEncoding;

typedef struct ImageView {
    void *pixels; // the top left texel; aligned to the texel size for TEXEL_UNORM16 and TEXEL_FLOAT32
    int width, height;
    ptrdiff_t stride; // bytes per row
    TexelEncoding encoding;
} ImageView;

// The stored channel values, not normalized or decoded: 0 to 255, 0 to 65535, or any float.
typedef float Texel __attribute__((vector_size(16)));
typedef int32_t Int32Texel __attribute__((vector_size(16)));
typedef uint16_t Uint16Texel __attribute__((vector_size(8)));
typedef uint8_t Uint8Texel __attribute__((vector_size(4), aligned(1)));

TEXEL_INLINE size_t get_texel_size(TexelEncoding encoding) {
    return encoding == TEXEL_FLOAT32 ? 16 : encoding == TEXEL_UNORM16 ? 8 : 4;
}

TEXEL_INLINE void *get_texel_address(ImageView view, int x, int y) {
    return (char *)view.pixels + y * view.stride + x * (ptrdiff_t)get_texel_size(view.encoding);
}

TEXEL_INLINE Texel read_texel(ImageView view, int x, int y) {
    const void *address = get_texel_address(view, x, y);
    if (view.encoding == TEXEL_FLOAT32)
        return *(const Texel *)address;
    // Compilers vectorize the conversion only if the lanes are widened one step at a time.
    const Uint16Texel uint16_texel = view.encoding == TEXEL_UNORM16
                                         ? *(const Uint16Texel *)address
                                         : __builtin_convertvector(*(const Uint8Texel *)address, Uint16Texel);
    return __builtin_convertvector(__builtin_convertvector(uint16_texel, Int32Texel), Texel);
}

// Writes the first `channel_count` channels of `texel` at (`x`, `y`), rounded to nearest for integer
// encodings.
TEXEL_INLINE void write_texel(ImageView view, int x, int y, Texel texel, size_t channel_count) {
    void *address = get_texel_address(view, x, y);
    if (view.encoding == TEXEL_FLOAT32) {
        memcpy(address, &texel, channel_count * sizeof(float));
        return;
    }
    const Uint16Texel uint16_texel =
        __builtin_convertvector(__builtin_convertvector(texel + 0.5F, Int32Texel), Uint16Texel);
    const Uint8Texel bytes = __builtin_convertvector(uint16_texel, Uint8Texel);
    if (view.encoding == TEXEL_UNORM16)
        memcpy(address, &uint16_texel, channel_count * sizeof(uint16_t));
    else
        memcpy(address, &bytes, channel_count);
}
