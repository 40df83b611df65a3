#include "image/formats/packed_pixels.h"

#include "image/image_view.h"

PackedFormat get_default_packed_format(unsigned bits_per_pixel) {
    if (bits_per_pixel <= 16)
        return (PackedFormat){2, {0x7C00, 0x03E0, 0x001F, 0}};
    return (PackedFormat){bits_per_pixel / 8,
                          {0xFF0000, 0x00FF00, 0x0000FF, bits_per_pixel == 32 ? 0xFF000000 : 0}};
}

typedef uint32_t PixelVector __attribute__((vector_size(16)));

// Reorders four pixels whose channels are whole bytes: gray for a `pixel_size` of 1, and otherwise BGR or
// BGRA.
TEXEL_INLINE PixelVector reorder_bytes(PixelVector pixels, size_t pixel_size, bool has_alpha) {
    const PixelVector low_bytes = pixels & 0xFF;
    const PixelVector rgba = pixel_size == 1
                                 ? low_bytes | low_bytes << 8 | low_bytes << 16
                                 : (pixels & 0xFF00FF00) | (pixels >> 16 & 0xFF) | low_bytes << 16;
    return rgba | (has_alpha ? 0 : 0xFF000000);
}

TEXEL_INLINE void unpack_bytes(const uint8_t *source, size_t pixel_size, bool has_alpha, size_t pixel_count,
                               uint8_t *target) {
    const uint8_t *source_end = source + pixel_count * pixel_size;
    // Each pixel of a vector is loaded as four bytes, which must end inside the source.
    for (; (size_t)(source_end - source) >= 3 * pixel_size + 4;
         source += 4 * pixel_size, target += sizeof(PixelVector)) {
        const PixelVector packed_values = {load_uint32(source), load_uint32(source + pixel_size),
                                           load_uint32(source + 2 * pixel_size),
                                           load_uint32(source + 3 * pixel_size)};
        const PixelVector pixels = reorder_bytes(packed_values, pixel_size, has_alpha);
        memcpy(target, &pixels, sizeof pixels);
    }
    for (; source < source_end; source += pixel_size, target += 4) {
        const PixelVector packed_values = {(uint32_t)load_little_endian(source, pixel_size)};
        memcpy(target, &(uint32_t){reorder_bytes(packed_values, pixel_size, has_alpha)[0]}, 4);
    }
}

static void unpack_channel(const PackedFormat *format, int channel, const uint8_t *source, size_t pixel_count,
                           uint8_t *target) {
    const uint32_t mask = format->masks[channel];
    // Fixed point with 48 fraction bits maps `mask` to 255, and rounds to nearest.
    const uint64_t scale = mask ? ((uint64_t)UINT8_MAX << 48) / mask : 0;
    const uint64_t bias = !mask && channel == 3 ? (uint64_t)UINT8_MAX << 48 : UINT64_C(1) << 47;
    for (size_t i = 0; i < pixel_count; i++, source += format->pixel_size) {
        const uint64_t pixel = format->pixel_size == 2   ? load_uint16(source)
                               : format->pixel_size == 3 ? load_little_endian(source, 3)
                                                         : load_uint32(source);
        target[4 * i + (size_t)channel] = (uint8_t)(((pixel & mask) * scale + bias) >> 48);
    }
}

void unpack_pixels(const PackedFormat *format, const uint8_t *source, size_t pixel_count, uint8_t *target) {
    const uint32_t *masks = format->masks;
    const bool is_bgr = masks[0] == 0xFF0000 && masks[1] == 0xFF00 && masks[2] == 0xFF;
    if (format->pixel_size == 1)
        unpack_bytes(source, 1, false, pixel_count, target);
    else if (is_bgr && format->pixel_size == 3 && masks[3] == 0)
        unpack_bytes(source, 3, false, pixel_count, target);
    else if (is_bgr && format->pixel_size == 4 && (masks[3] == 0 || masks[3] == 0xFF000000))
        unpack_bytes(source, 4, masks[3] != 0, pixel_count, target);
    else
        for (int channel = 0; channel < 4; channel++)
            unpack_channel(format, channel, source, pixel_count, target);
}
