// JPEG and WebP still images.
#pragma once

#include "output/destination.h"

#include <tinct/output.h>

[[nodiscard]] bool jpeg_encode_image(const TinctWriterOptions *options, const uint8_t *pixels,
                                     const Destination *destination, TinctError *error);
[[nodiscard]] bool webp_encode_image(const TinctWriterOptions *options, const uint8_t *pixels,
                                     const Destination *destination, TinctError *error);
