// Composites shaded fragments into the samples of an HDR strip, without clamping radiance.
//
// While every packet of a block covers whole pixels, the samples of each pixel are equal, and only sample 0
// is stored. Any other packet makes the block multisampled.
#pragma once

#include "raster/packet_assembly.h"

// Returns one bit per multisampled block of the strip of `tile`. Curves write every sample.
TINCT_INLINE uint64_t get_multisampled_blocks(const TileState *tile) {
    return tile->has_curves ? ALL_BLOCKS : tile->strip.multisampled_blocks;
}

// Adds `tile->fragment_batch` to `tile->strip.hdr_samples`, and updates the transmittance unless
// `is_additive`.
#define hdr_composite_batch TINCT_ISA_NAME(hdr_composite_batch)
void hdr_composite_batch(TileState *tile, ShadingVariant variant, bool is_additive);
