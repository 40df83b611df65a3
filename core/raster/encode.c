#include "raster/encode.h"

void encode_rgba8_strip(TinctRow *color, bool is_linear, const Attachment *attachment,
                        PixelRectangle bounds) {
    for (int row = 0; row < bounds.height; row++) {
        uint8_t *destination = attachment_get_pixel(attachment, bounds.x, bounds.y + row);
        for (int x = 0; x < bounds.width; x += LANES, destination += sizeof(vuint)) {
            const vuint pixels = encode_rgba8(load4(color, row * TILE_SIZE + x), is_linear);
            if (x + LANES <= bounds.width)
                memcpy(destination, &pixels, sizeof pixels);
            else
                memcpy(destination, &pixels, (size_t)(bounds.width - x) * sizeof(uint32_t));
        }
    }
}

void encode_rgba32f_strip(TinctRow *color, const Attachment *attachment, PixelRectangle bounds) {
    for (int row = 0; row < bounds.height; row++) {
        TinctQuad *destination = (TinctQuad *)attachment_get_pixel(attachment, bounds.x, bounds.y + row);
        for (int x = 0, i = row * TILE_SIZE; x < bounds.width; x++, i++)
            destination[x] = (TinctQuad){color[0][i], color[1][i], color[2][i], color[3][i]};
    }
}
