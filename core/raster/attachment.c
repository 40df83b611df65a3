#include "raster/attachment.h"

#include "base/math.h"
#include "base/memory.h"

#include <string.h>

uint32_t convert_premultiplied_to_rgba8(const float color[4], bool is_linear) {
    uint8_t bytes[4] = {[3] = (uint8_t)(color[3] * 255 + 0.5F)};
    for (int channel = 0; channel < 3 && color[3] > 0; channel++) {
        const float channel_value = MIN(color[channel] / color[3], 1);
        bytes[channel] =
            (uint8_t)((is_linear ? convert_linear_to_srgb(channel_value) : channel_value) * 255 + 0.5);
    }
    uint32_t pixel = 0;
    memcpy(&pixel, bytes, sizeof pixel);
    return pixel;
}
