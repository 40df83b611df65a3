#include "render/effects/overlay.h"

#include "raster/encode.h"
#include "raster/hdr_frame.h"

#include <tinct/lanes/tone_mapping.h>

constexpr float MIN_OVERLAY_ALPHA = 1.0F / 512;

TINCT_INLINE vec4 composite_overlay(vec4 overlay, vec4 display_color) {
    return mad4(display_color, 1 - vmin(overlay.w, 1.0F), overlay);
}

// The pixels of `rows` that `overlay` covers are tone mapped first, since a fraction of a bright pixel would
// still saturate.
void overlay_composite_hdr_strip(TinctRow *overlay, TinctRow *rows) {
    for (int i = 0; i < TINCT_BATCH; i += LANES) {
        const vint is_covered = load(overlay[3], i) > MIN_OVERLAY_ALPHA;
        if (!any(is_covered))
            continue;
        const vec4 color = load4(rows, i);
        const vfloat tone_weight = load(rows[TONE_WEIGHT_CHANNEL], i);
        const vec4 blended_color =
            composite_overlay(load4(overlay, i), tone_map_premultiplied(color, tone_weight));
        store4(rows, i, select4(is_covered, blended_color, color));
        store(rows[TONE_WEIGHT_CHANNEL], i, vselect(is_covered, 0.0F, tone_weight));
    }
}

TINCT_INLINE vfloat unpack_channel(vuint pixels, int channel) {
    return to_float((vint)(pixels >> 8 * channel & 0xff)) * (1.0F / 255);
}

TINCT_INLINE vec4 decode_rgba8(vuint pixels) {
    const vec3 encoded_color = {unpack_channel(pixels, 0), unpack_channel(pixels, 1),
                                unpack_channel(pixels, 2)};
    const vfloat alpha = unpack_channel(pixels, 3);
    return make4(scale3(srgb_decode3(encoded_color), alpha), alpha);
}

TINCT_INLINE void composite_rgba8_pixels(vec4 overlay, vint is_covered, uint8_t *destination,
                                         size_t byte_count) {
    vuint pixels = {};
    memcpy(&pixels, destination, byte_count);
    const vuint blended_pixels = encode_rgba8(composite_overlay(overlay, decode_rgba8(pixels)), true);
    pixels = (vuint)select_int(is_covered, (vint)blended_pixels, (vint)pixels);
    memcpy(destination, &pixels, byte_count);
}

void overlay_composite_rgba8_strip(TinctRow *overlay, const Attachment *attachment, PixelRectangle bounds) {
    for (int row = 0; row < bounds.height; row++) {
        for (int x = 0; x < bounds.width; x += LANES) {
            const vint is_covered = load(overlay[3], row * TILE_SIZE + x) > MIN_OVERLAY_ALPHA;
            if (!any(is_covered))
                continue;
            const vec4 color = load4(overlay, row * TILE_SIZE + x);
            uint8_t *destination = attachment_get_pixel(attachment, bounds.x + x, bounds.y + row);
            if (x + LANES <= bounds.width)
                composite_rgba8_pixels(color, is_covered, destination, sizeof(vuint));
            else
                composite_rgba8_pixels(color, is_covered, destination,
                                       (size_t)(bounds.width - x) * sizeof(uint32_t));
        }
    }
}
