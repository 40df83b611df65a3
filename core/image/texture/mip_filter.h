// A streaming box filter: receives the rows of an image from top to bottom, and writes the rows of its mip
// levels. The filter retains two rows of each level.
#pragma once

#include "image/row_sink.h"
#include "image/texture/build.h"

// A horizontal band of an image. Bands may be filtered concurrently. Level indices refer to the image.
typedef struct MipBand {
    int last_level_index;
    RowRange rows;            // of the last level
    Texel *last_level_texels; // if not nullptr, receives `rows` unquantized, for mip_filter_finish_levels
} MipBand;

// Decodes the rows that `band` covers, and writes its texels in all levels up to `band.last_level_index`.
[[nodiscard]] bool mip_filter_run_band(const TextureBuild *build, MipBand band,
                                       const atomic_bool *is_cancelled, TinctError *error);

// Writes the levels after `level_index`, whose unquantized texels are `texels`.
[[nodiscard]] bool mip_filter_finish_levels(const TextureBuild *build, int level_index, const Texel *texels,
                                            TinctError *error);

static inline int get_last_level_index(const TextureBuild *build) {
    return build->skipped_level_count + build->texture->level_count - 1;
}
