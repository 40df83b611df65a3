// Fills the resident texels of textures from their images, in one pass over each image's rows.
//
// Each mip level is the box filter of the preceding level in floating point, so a texel's value depends
// neither on which other texels are resident nor on the thread count.
#pragma once

#include "base/thread_pool.h"
#include "image/image.h"
#include "image/texture/layout.h"

typedef enum TextureFlags : unsigned {
    // Converts color between sRGB and linear before filtering: an 8-bit image is decoded, and an HDR image is
    // encoded.
    TEXTURE_SRGB = 1,
    TEXTURE_ALPHA_IS_COVERAGE =
        2, // alpha is opacity: the color of transparent texels is excluded from filtering
} TextureFlags;

typedef struct TextureBuild {
    const Image *image;
    unsigned flags;
    const TinctTexture *texture;
    const TileGrid *tile_grids; // by level; may be nullptr if all levels are fully resident
    int skipped_level_count;    // the texture's level 0 is this level of the image
    TinctError error;           // the result; its code is TINCT_ERROR_NONE on success
} TextureBuild;

static inline bool is_alpha_coverage(const TextureBuild *build) {
    return build->flags & TEXTURE_ALPHA_IS_COVERAGE && build->image->has_alpha && !build->image->is_hdr;
}

// Runs `builds` concurrently, within a limit on the memory of their decoders. `is_cancelled` may be nullptr.
void texture_run_builds(TextureBuild *builds, size_t build_count, ThreadPool *pool,
                        const atomic_bool *is_cancelled);
