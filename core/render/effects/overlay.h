// Composites the result of an overlay effect, a strip of premultiplied display colors, over the frame. A
// pixel whose overlay alpha is negligible remains unchanged.
#pragma once

#include "raster/attachment.h"
#include "raster/tiled_image.h"

// `rows` are the channels of FRAME_IMAGE_COLOR.
#define overlay_composite_hdr_strip TINCT_ISA_NAME(overlay_composite_hdr_strip)
void overlay_composite_hdr_strip(TinctRow *overlay, TinctRow *rows);

// `attachment` has PIXEL_FORMAT_RGBA8, and `bounds` is the strip's rectangle within `attachment`.
#define overlay_composite_rgba8_strip TINCT_ISA_NAME(overlay_composite_rgba8_strip)
void overlay_composite_rgba8_strip(TinctRow *overlay, const Attachment *attachment, PixelRectangle bounds);
