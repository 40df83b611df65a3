#include "image/texture/row_writer.h"

#include <math.h>

TEXEL_INLINE Texel encode_texel(Texel texel, TinctTexelFormat format) {
    if (format == TINCT_TEXEL_GAMMA8) {
        texel *= (Texel){1, 1, 1, texel[3]};
        for (int k = 0; k < 4; k++)
            texel[k] = sqrtf(texel[k]);
    }
    return texel * (format == TINCT_TEXEL_U16 ? (float)UINT16_MAX : (float)UINT8_MAX);
}

void row_writer_initialize(RowWriter *writer, const TextureBuild *build, const float *linear_from_byte) {
    writer->build = build;
    for (int i = 0; !build->image->is_hdr && i <= UINT8_MAX; i++)
        writer->color_from_byte[i] =
            (uint16_t)(encode_texel((Texel){linear_from_byte[i]}, build->texture->format)[0] + 0.5F);
}

TEXEL_INLINE Texel unpremultiply_texel(Texel texel, bool is_premultiplied) {
    return is_premultiplied ? texel / (Texel){texel[3], texel[3], texel[3], 1} : texel;
}

// Narrowing four texels together needs far fewer shuffles.
TEXEL_INLINE void encode_texels(const Texel *texels, int texel_count, bool is_premultiplied,
                                TinctTexelFormat format, void *destination) {
    const ImageView view = {destination, .encoding = get_texel_encoding(format)};
    int x = 0;
    for (; format != TINCT_TEXEL_U16 && x + 4 <= texel_count; x += 4) {
        union {
            Int32Texel texels[4];
            int32_t channels[16];
        } block;
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            block.texels[k] = __builtin_convertvector(
                encode_texel(unpremultiply_texel(texels[x + k], is_premultiplied), format) + 0.5F,
                Int32Texel);
        uint8_t *bytes = get_texel_address(view, x, 0);
        for (int k = 0; k < 16; k++)
            bytes[k] = (uint8_t)block.channels[k];
    }
    for (; x < texel_count; x++)
        write_texel(view, x, 0, encode_texel(unpremultiply_texel(texels[x], is_premultiplied), format), 4);
}

static void encode_bytes(const RowWriter *writer, const uint8_t *restrict bytes, size_t texel_count,
                         void *restrict destination) {
    const TinctTexelFormat format = writer->build->texture->format;
    const uint16_t *color_from_byte = writer->color_from_byte;
    if (format != TINCT_TEXEL_U16)
        memcpy(destination, bytes, 4 * texel_count);
    for (size_t i = 0; format == TINCT_TEXEL_GAMMA8 && i < 4 * texel_count; i += 4)
#pragma GCC unroll 3
        for (size_t k = i; k < i + 3; k++)
            ((uint8_t *)destination)[k] = (uint8_t)color_from_byte[bytes[k]];
    for (size_t i = 0; format == TINCT_TEXEL_U16 && i < 4 * texel_count; i += 4)
        *(Uint16Texel *)((uint16_t *)destination + i) =
            (Uint16Texel){color_from_byte[bytes[i]], color_from_byte[bytes[i + 1]],
                          color_from_byte[bytes[i + 2]], (uint16_t)(bytes[i + 3] * 257)};
}

static void encode_span(const RowWriter *writer, TexelRow row, int first_x, int texel_count,
                        void *destination) {
    const TinctTexelFormat format = writer->build->texture->format;
    const bool is_premultiplied = is_alpha_coverage(writer->build);
    if (row.bytes)
        encode_bytes(writer, row.bytes + 4 * (size_t)first_x, (size_t)texel_count, destination);
    else if (format == TINCT_TEXEL_F32)
        memcpy(destination, row.texels + first_x, (size_t)texel_count * sizeof(Texel));
    else if (format == TINCT_TEXEL_U16)
        encode_texels(row.texels + first_x, texel_count, is_premultiplied, TINCT_TEXEL_U16, destination);
    else if (format == TINCT_TEXEL_GAMMA8)
        encode_texels(row.texels + first_x, texel_count, is_premultiplied, TINCT_TEXEL_GAMMA8, destination);
    else
        encode_texels(row.texels + first_x, texel_count, is_premultiplied, TINCT_TEXEL_U8, destination);
}

// ---- Tiles ----

// `tile_row` is one stored row of the tile in column `tile_x`, with the apron.
static void store_tile_row(const RowWriter *writer, TexelRow row, int level_width, int tile_x,
                           ImageView tile_row) {
    const int first_x = TEXTURE_TILE_SIZE * tile_x - TEXTURE_TILE_OFFSET;
    const int end_x = MIN(first_x + TEXTURE_TILE_PITCH, level_width + TEXTURE_TILE_OFFSET);
    for (int x = first_x; x < end_x;) {
        const int texel_count = x < 0 || x >= level_width ? 1 : MIN(end_x, level_width) - x;
        encode_span(writer, row,
                    wrap_texel_coordinate(x, level_width, writer->build->texture->sampler.wrap[0]),
                    texel_count, get_texel_address(tile_row, x - first_x, 0));
        x += texel_count;
    }
}

// Stores `row` at `y`, which may be outside the level, in the one or two rows of tiles that contain `y`.
static void store_row_in_tiles(const RowWriter *writer, int level_index, int y, TexelRow row) {
    const TinctTexture *texture = writer->build->texture;
    const TileGrid *grid = &writer->build->tile_grids[level_index];
    const int grid_y = y + TEXTURE_TILE_OFFSET;
    for (int tile_y = MIN(grid_y / TEXTURE_TILE_SIZE, grid->row_count - 1);
         tile_y >= 0 && grid_y - TEXTURE_TILE_SIZE * tile_y < TEXTURE_TILE_PITCH; tile_y--) {
        const uint32_t *first_texel_indices =
            grid->first_texel_indices + (size_t)tile_y * (size_t)grid->column_count;
        for (int tile_x = 0; tile_x < grid->column_count; tile_x++) {
            if (!first_texel_indices[tile_x])
                continue;
            ImageView view = get_tile_view(texture, first_texel_indices[tile_x]);
            view.pixels = get_texel_address(view, -1, grid_y - TEXTURE_TILE_SIZE * tile_y - 1);
            store_tile_row(writer, row, get_mip_size(texture->width, level_index), tile_x, view);
        }
    }
}

void row_writer_store_row(const RowWriter *writer, int level_index, int y, TexelRow row) {
    const TinctTexture *texture = writer->build->texture;
    level_index -= writer->build->skipped_level_count;
    if (level_index < 0)
        return;
    if (is_untiled_level(texture, level_index)) {
        const ImageView level = get_level_view(texture, level_index);
        encode_span(writer, row, 0, level.width, get_texel_address(level, 0, y));
        return;
    }
    store_row_in_tiles(writer, level_index, y, row);
    const int height = get_mip_size(texture->height, level_index);
    const int out_of_bounds_rows[] = {-2, -1, height, height + 1};
    for (size_t i = 0; i < COUNT_OF(out_of_bounds_rows); i++)
        if (wrap_texel_coordinate(out_of_bounds_rows[i], height, texture->sampler.wrap[1]) == y)
            store_row_in_tiles(writer, level_index, out_of_bounds_rows[i], row);
}
