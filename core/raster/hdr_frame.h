// The float images that a color pass writes for effects and linear output.
#pragma once

#include "raster/tiled_image.h"

// Every image but the node ID is antialiased, and contains the mean of a pixel's samples.
typedef enum FrameImage {
    // Premultiplied RGBA in linear light, and the tone weight: the part of alpha whose color is radiance that
    // is not yet tone mapped. The remainder is a display value already.
    FRAME_IMAGE_COLOR,
    FRAME_IMAGE_DEPTH,   // 1 / distance along the view axis, and coverage; both are 0 on the background
    FRAME_IMAGE_NORMAL,  // in view space; 0 on the background
    FRAME_IMAGE_NODE_ID, // the bits of a uint32_t
    FRAME_IMAGE_COUNT,
} FrameImage;

constexpr int TONE_WEIGHT_CHANNEL = 4;
constexpr int FRAME_IMAGE_CHANNEL_COUNTS[FRAME_IMAGE_COUNT] = {5, 2, 3, 1};

typedef struct HdrFrame {
    unsigned image_bits; // one bit for each FrameImage to write; color replaces the color attachment
    float background[MAX_CHANNEL_COUNT]; // of the color image, even if that image is not written
    TiledImage images[FRAME_IMAGE_COUNT];
} HdrFrame;

// `frame` may be nullptr.
static inline bool hdr_frame_has_image(const HdrFrame *frame, int image) {
    return frame && frame->image_bits >> image & 1;
}

// Resizes the images in `frame->image_bits` to `width` by `height` and clears them, the color image to
// `background`, which is premultiplied RGBA. Returns false if allocation fails.
[[nodiscard]] bool hdr_frame_reset(HdrFrame *frame, int width, int height, const float background[4]);
void hdr_frame_release(HdrFrame *frame);
