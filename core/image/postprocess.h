// In-place conversions from a file's conventions to the conventions of Image.
#pragma once

#include "image/decoder.h"

// The transform that moves the top left pixel to index 0. Transposition is applied last.
typedef struct Orientation {
    bool flips_x, flips_y, swaps_axes;
} Orientation;

// Calls decoder_allocate_pixels with the stored `width` and `height`, or with the size after `orientation` if
// `is_size_only` is set.
bool decoder_allocate_oriented_pixels(const Decoder *decoder, int64_t width, int64_t height,
                                      Orientation orientation);

// Applies `orientation` to `decoder->image`. An image with mip levels cannot be transposed. Returns false if
// allocation fails.
bool decoder_apply_orientation(const Decoder *decoder, Orientation orientation);

// Whether level 0 of `image` has a pixel that is not opaque.
bool has_translucent_pixel(const Image *image);

// Divides the color of each pixel of `image` by its alpha.
void image_unpremultiply(Image *image);

void image_make_opaque(Image *image);

// For an 8-bit `image` whose header declares the fourth channel as unused. Many writers store a cutout mask
// in that channel, so the channel is retained if it has both transparent and opaque pixels.
void image_discard_unused_alpha(Image *image);

// For an HDR `image`: replaces NaN and negative values by 0 and infinity by the largest half-precision value,
// and clamps alpha to 1.
void image_clamp_floats(Image *image);
