// Bakes MTL's separate scalar maps, and their options, into the channels of one texture.
#pragma once

#include "import/reader.h"

// The first four enumerators are byte offsets in a pixel.
typedef enum ImageChannel {
    CHANNEL_RED,
    CHANNEL_GREEN,
    CHANNEL_BLUE,
    CHANNEL_ALPHA,
    CHANNEL_LUMINANCE
} ImageChannel;

// Maps a texel value from 0 to 1 to base + gain * value.
typedef struct ValueRange {
    double base, gain;
} ValueRange;

typedef struct ScalarMap {
    ImageMap map;
    ImageChannel channel;
    ValueRange range;
} ScalarMap;

// Replaces `channel` of `*packed_map`, which is white if it has no image, with `source`. The result has the
// higher of the two resolutions. Sets `*is_approximate` if the result is valid only for texture coordinates
// from 0 to 1, or has less resolution. Has no effect if `source` has no image or either image is HDR.
[[nodiscard]] bool mtl_pack_channel(Import *import, const ScalarMap *source, ImageChannel channel,
                                    ImageMap *packed_map, bool *is_approximate);

// Applies `range` to the red, green and blue of `map`, whose image must not be HDR.
[[nodiscard]] bool mtl_remap_colors(Import *import, ValueRange range, ImageMap *map);
