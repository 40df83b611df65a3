// OpenEXR's RGBA interface, for DWA compression and luminance-chroma images, which the core library of
// OpenEXR 3.1 cannot decode. Other images do not use this interface, which rounds to half precision.
#pragma once

#include "image/decoder.h"

// Fills the allocated HDR `decoder->image` from the data window whose top left pixel is (`min_x`, `min_y`).
[[nodiscard]] bool exr_read_half_pixels(const Decoder *decoder, int min_x, int min_y);
