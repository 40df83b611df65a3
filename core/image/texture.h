// Converts images to textures whose mip levels are all resident.
#pragma once

#include "image/texture/build.h"

// The size, the level count, the sampler and the format of the texture for `image`: TINCT_TEXEL_F32 for HDR,
// TINCT_TEXEL_U16 if TEXTURE_SRGB is in `flags`, and otherwise TINCT_TEXEL_U8.
TinctTexture texture_make_layout(const Image *image, TinctSampler sampler, unsigned flags);

// Sets `level_start` from `first_level_index` on, beginning at `first_texel_index`. Returns the end texel
// index.
size_t texture_assign_level_starts(TinctTexture *texture, int first_level_index, size_t first_texel_index);

// The caller frees the result of each function below with free. `flags` are TextureFlags.
TinctTexture *texture_create_from_image(const Image *image, TinctSampler sampler, unsigned flags,
                                        ThreadPool *pool, TinctError *error);
// A texture in linear light, whose level 0 is the smallest mip level of `image` that has at least
// `min_height` rows.
TinctTexture *texture_create_reduced(const Image *image, TinctSampler sampler, int min_height,
                                     ThreadPool *pool, TinctError *error);
TinctTexture *texture_create_from_floats(const float *rgba_pixels, int width, int height,
                                         TinctTexelFormat format, TinctSampler sampler, TinctError *error);
