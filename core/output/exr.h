// The OpenEXR encoder.
#pragma once

#include "output/destination.h"
#include "output/frame_layout.h"

typedef struct ExrEncoder ExrEncoder;

ExrEncoder *exr_encoder_create(const TinctWriterOptions *options, const FrameLayout *layout,
                               TinctError *error);
void exr_encoder_destroy(ExrEncoder *encoder);

// Writes a whole file, with the placeholder of the output mark. `frame` has the encoder's layout.
[[nodiscard]] bool exr_encode_image(ExrEncoder *encoder, const uint8_t *frame, const Destination *destination,
                                    TinctError *error);
