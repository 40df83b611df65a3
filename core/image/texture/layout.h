// The addresses of a texture's texels. A mip level is stored whole, or as a sparse set of tiles, or is not
// resident.
#pragma once

#include "base/memory.h"
#include "image/image_view.h"

#include <tinct/plugin.h>

// A tile contains the bilinear footprints whose top left texel is in a square of TEXTURE_TILE_SIZE texels per
// side. The tile grid includes the level's border, and therefore starts at texel -1. A tile also stores the
// next column and row, and an apron of one texel for alpha bleeding.
constexpr int TEXTURE_TILE_SIZE = 32;
constexpr int TEXTURE_TILE_PITCH = TEXTURE_TILE_SIZE + 3;
constexpr int TEXTURE_TILE_OFFSET = 2; // the stored texel i of tile t is texel TEXTURE_TILE_SIZE * t + i - 2

// The tiles of one level, in row-major order.
typedef struct TileGrid {
    int column_count, row_count;
    uint32_t *first_texel_indices; // each tile's index into the texels; 0 if the tile is not resident
} TileGrid;

static inline int get_mip_size(int base_size, int level_index) {
    return MAX(base_size >> level_index, 1);
}

// Includes the border of level `level_index`.
static inline size_t count_level_texels(const TinctTexture *texture, int level_index) {
    return (size_t)(get_mip_size(texture->width, level_index) + 2) *
           (size_t)(get_mip_size(texture->height, level_index) + 2);
}

static inline bool is_untiled_level(const TinctTexture *texture, int level_index) {
    return texture->level_start[level_index] >= 0;
}

static inline TexelEncoding get_texel_encoding(TinctTexelFormat format) {
    return format == TINCT_TEXEL_U16   ? TEXEL_UNORM16
           : format == TINCT_TEXEL_F32 ? TEXEL_FLOAT32
                                       : TEXEL_UNORM8;
}

// The view excludes the outermost texels of the stored rectangle, which starts at `first_texel_index`.
static inline ImageView get_inner_view(const TinctTexture *texture, size_t first_texel_index, int width,
                                       int height) {
    const TexelEncoding encoding = get_texel_encoding(texture->format);
    const size_t texel_size = get_texel_size(encoding);
    return (ImageView){(char *)texture->texels + (first_texel_index + (size_t)width + 3) * texel_size, width,
                       height, (width + 2) * (ptrdiff_t)texel_size, encoding};
}

// The fully resident level `level_index` without its border.
static inline ImageView get_level_view(const TinctTexture *texture, int level_index) {
    return get_inner_view(texture, (size_t)texture->level_start[level_index],
                          get_mip_size(texture->width, level_index),
                          get_mip_size(texture->height, level_index));
}

// The tile at `first_texel_index` without its apron.
static inline ImageView get_tile_view(const TinctTexture *texture, uint32_t first_texel_index) {
    return get_inner_view(texture, first_texel_index, TEXTURE_TILE_SIZE + 1, TEXTURE_TILE_SIZE + 1);
}

// Wraps a `coordinate` that is up to two texels outside [0, `level_size`). Mirroring and clamping have the
// same border.
static inline int wrap_texel_coordinate(int coordinate, int level_size, TinctWrap wrap) {
    return wrap == TINCT_WRAP_REPEAT ? (coordinate + 2 * level_size) % level_size
                                     : MIN(MAX(coordinate, 0), level_size - 1);
}
