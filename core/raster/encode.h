// Converts float color to the pixel formats of the color attachments.
#pragma once

#include "raster/attachment.h"
#include "raster/simd.h"
#include "raster/tiled_image.h"

#include <string.h>

// Returns 255 * sRGB(`linear_value`) + 0.5, within 0.04. Above its linear segment the transfer function is a
// polynomial in the square root, whose even and odd terms are evaluated independently of that root.
TINCT_INLINE vfloat encode_srgb_scaled(vfloat linear_value) {
    const vfloat square_root = vsqrt(linear_value);
    const vfloat even_terms =
        vmad(vmad(vmad(linear_value, -241.47403F, -1275.1665F), linear_value, -484.2748F), linear_value,
             -10.768786F + 0.5F);
    const vfloat odd_terms = vmad(vmad(linear_value, 871.21042F, 993.75201F), linear_value, 401.6838F);
    return select_lanes(compare_greater(linear_value, splat(0.0031308F)),
                        vmad(odd_terms, square_root, even_terms), vmad(linear_value, 12.92F * 255, 0.5F));
}

// `channel_value` is from 0 to 1.
TINCT_INLINE vuint quantize_channel(vfloat channel_value, bool is_linear) {
    return (vuint)to_int(is_linear ? encode_srgb_scaled(channel_value) : vmad(channel_value, 255.0F, 0.5F));
}

TINCT_INLINE vuint pack_rgba8(vec3 color, vuint alpha_byte, bool is_linear) {
    return quantize_channel(color.x, is_linear) | quantize_channel(color.y, is_linear) << 8 |
           quantize_channel(color.z, is_linear) << 16 | alpha_byte << 24;
}

// Clamps and encodes the premultiplied `color`, which is in linear light if `is_linear`.
TINCT_INLINE vuint encode_rgba8(vec4 color, bool is_linear) {
    if (all(color.w >= 1.0F))
        return pack_rgba8(clamp3(xyz(color), 0.0F, 1.0F), (vuint)splat_int(255), is_linear);
    const vfloat alpha = vsaturate(color.w);
    return pack_rgba8(clamp3(scale3(xyz(color), 1.0F / vmax(alpha, 1e-6F)), 0.0F, 1.0F),
                      quantize_channel(alpha, false), is_linear);
}

// The functions below write the part of `color`, a strip of premultiplied RGBA, that `bounds` covers.

// Encodes to PIXEL_FORMAT_RGBA8. `color` is clamped, and is in linear light if `is_linear`, else in display
// values.
#define encode_rgba8_strip TINCT_ISA_NAME(encode_rgba8_strip)
void encode_rgba8_strip(TinctRow *color, bool is_linear, const Attachment *attachment, PixelRectangle bounds);

// Encodes to PIXEL_FORMAT_RGBA32F.
#define encode_rgba32f_strip TINCT_ISA_NAME(encode_rgba32f_strip)
void encode_rgba32f_strip(TinctRow *color, const Attachment *attachment, PixelRectangle bounds);

// Fills `bounds` with `fill_pattern`, which contains a whole number of pixels, or is zero. A no-op if
// `attachment` is unbound.
static inline void fill_rectangle(const Attachment *attachment, PixelRectangle bounds, vint fill_pattern) {
    if (!attachment->data)
        return;
    const size_t row_size = get_pixel_size(attachment->format) * (size_t)bounds.width;
    const size_t stride = attachment->stride;
    uint8_t *origin = attachment_get_pixel(attachment, bounds.x, bounds.y);
    for (int row = 0; row < bounds.height; row++) {
        uint8_t *destination = origin + (size_t)row * stride;
        size_t offset = 0;
        for (; offset + sizeof fill_pattern <= row_size; offset += sizeof fill_pattern)
            memcpy(destination + offset, &fill_pattern, sizeof fill_pattern);
        if (offset < row_size)
            memcpy(destination + offset, &fill_pattern, row_size - offset);
    }
}

static inline int count_strips(PixelRectangle tile_bounds) {
    return (tile_bounds.height + STRIP_HEIGHT - 1) / STRIP_HEIGHT;
}

static inline PixelRectangle get_strip_bounds(PixelRectangle tile_bounds, int strip_index) {
    const int top = strip_index * STRIP_HEIGHT;
    return (PixelRectangle){tile_bounds.x, tile_bounds.y + top, tile_bounds.width,
                            MIN(tile_bounds.height - top, STRIP_HEIGHT)};
}
