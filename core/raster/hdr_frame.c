#include "raster/hdr_frame.h"

#include <string.h>

bool hdr_frame_reset(HdrFrame *frame, int width, int height, const float background[4]) {
    static constexpr float zeros[MAX_CHANNEL_COUNT] = {};
    memcpy(frame->background, background, sizeof(float[4]));
    for (int i = 0; i < FRAME_IMAGE_COUNT; i++)
        if (hdr_frame_has_image(frame, i) &&
            !tiled_image_reset(&frame->images[i], width, height, FRAME_IMAGE_CHANNEL_COUNTS[i],
                               i == FRAME_IMAGE_COLOR ? frame->background : zeros))
            return false;
    return true;
}

void hdr_frame_release(HdrFrame *frame) {
    for (int i = 0; i < FRAME_IMAGE_COUNT; i++)
        tiled_image_release(&frame->images[i]);
}
