// The GIF encoder.
#pragma once

#include "output/destination.h"

#include <tinct/output.h>

// A delay is a 16-bit count of centiseconds, and browsers replace a delay below 2 with 10.
constexpr double MIN_GIF_FPS = 0.002;
constexpr double MAX_GIF_FPS = 50;

typedef struct GifEncoder GifEncoder;

GifEncoder *gif_encoder_create(const TinctWriterOptions *options, TinctError *error);
void gif_encoder_destroy(GifEncoder *encoder);

// Also writes the file header before frame 0, and the trailer after frame `frame_count` - 1. If `frame_count`
// exceeds 1, the frame rate must be from MIN_GIF_FPS to MAX_GIF_FPS.
[[nodiscard]] bool gif_encode_frame(GifEncoder *encoder, const uint8_t *pixels, int frame_index,
                                    int frame_count, const Destination *destination, TinctError *error);
