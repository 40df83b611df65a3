#include "image/texture/padding.h"

constexpr size_t TEXELS_PER_TASK = 1 << 15;

// Reads only alpha, because another thread may be writing the color.
TEXEL_INLINE bool is_texel_transparent(ImageView view, int x, int y) {
    const void *address = get_texel_address(view, x, y);
    return view.encoding == TEXEL_UNORM8 ? ((const uint8_t *)address)[3] == 0
                                         : ((const uint16_t *)address)[3] == 0;
}

TEXEL_INLINE void fill_texel_from_neighbors(ImageView view, int x, int y) {
    Texel color_sum = {};
    float alpha_sum = 0;
    for (int neighbor_y = y - 1; neighbor_y <= y + 1; neighbor_y++) {
        for (int neighbor_x = x - 1; neighbor_x <= x + 1; neighbor_x++) {
            if (!is_texel_transparent(view, neighbor_x, neighbor_y)) {
                const Texel texel = read_texel(view, neighbor_x, neighbor_y);
                color_sum += texel * texel[3];
                alpha_sum += texel[3];
            }
        }
    }
    if (alpha_sum > 0)
        write_texel(view, x, y, color_sum / alpha_sum, 3);
}

// Alpha bleeding: bilinear filtering would otherwise mix the color of transparent texels, often black, into
// adjacent visible texels.
static void apply_alpha_bleeding_to_rows(void *image_view, size_t begin_row, size_t end_row, int) {
    const ImageView view = *(const ImageView *)image_view;
    for (int y = (int)begin_row; y < (int)end_row; y++)
        for (int x = 0; x < view.width; x++)
            if (is_texel_transparent(view, x, y))
                fill_texel_from_neighbors(view, x, y);
}

// copy_column and copy_row include the border texels at both ends of the line.
static void copy_column(ImageView view, int source_x, int target_x) {
    for (int y = -1; y <= view.height; y++)
        memcpy(get_texel_address(view, target_x, y), get_texel_address(view, source_x, y),
               get_texel_size(view.encoding));
}

static void copy_row(ImageView view, int source_y, int target_y) {
    memcpy(get_texel_address(view, -1, target_y), get_texel_address(view, -1, source_y), (size_t)view.stride);
}

static void fill_border(ImageView level, TinctSampler sampler) {
    copy_column(level, wrap_texel_coordinate(-1, level.width, sampler.wrap[0]), -1);
    copy_column(level, wrap_texel_coordinate(level.width, level.width, sampler.wrap[0]), level.width);
    copy_row(level, wrap_texel_coordinate(-1, level.height, sampler.wrap[1]), -1);
    copy_row(level, wrap_texel_coordinate(level.height, level.height, sampler.wrap[1]), level.height);
}

static void pad_untiled_level(const TextureBuild *build, int level_index, ThreadPool *pool) {
    ImageView level = get_level_view(build->texture, level_index);
    fill_border(level, build->texture->sampler);
    if (!is_alpha_coverage(build))
        return;
    thread_pool_run(pool, (size_t)level.height, TEXELS_PER_TASK / (size_t)level.width,
                    apply_alpha_bleeding_to_rows, &level);
    fill_border(level, build->texture->sampler);
}

// ---- Tiles, which already contain their part of the border ----

typedef struct TiledLevel {
    const TinctTexture *texture;
    const TileGrid *grid;
    int dimensions[2];
} TiledLevel;

// A border that does not repeat is a copy of the edge after bleeding, as in a fully resident level.
static void restore_clamped_border(const TiledLevel *level, ImageView tile, int axis, int tile_coordinate) {
    if (level->texture->sampler.wrap[axis] == TINCT_WRAP_REPEAT)
        return;
    auto const copy_line = axis == 0 ? copy_column : copy_row;
    const int edge_index = level->dimensions[axis] - TEXTURE_TILE_SIZE * tile_coordinate;
    if (tile_coordinate == 0)
        copy_line(tile, 1, 0);
    if (edge_index < TEXTURE_TILE_SIZE)
        copy_line(tile, edge_index, edge_index + 1);
}

static void apply_alpha_bleeding_to_tiles(void *tiled_level, size_t begin_tile_index, size_t end_tile_index,
                                          int) {
    const TiledLevel *level = tiled_level;
    for (size_t i = begin_tile_index; i < end_tile_index; i++) {
        if (!level->grid->first_texel_indices[i])
            continue;
        ImageView tile = get_tile_view(level->texture, level->grid->first_texel_indices[i]);
        apply_alpha_bleeding_to_rows(&tile, 0, (size_t)tile.height, 0);
        restore_clamped_border(level, tile, 0, (int)i % level->grid->column_count);
        restore_clamped_border(level, tile, 1, (int)i / level->grid->column_count);
    }
}

void texture_pad_texels(const TextureBuild *build, ThreadPool *pool) {
    const TinctTexture *texture = build->texture;
    for (int i = 0; i < texture->level_count; i++) {
        if (is_untiled_level(texture, i)) {
            pad_untiled_level(build, i, pool);
        } else if (is_alpha_coverage(build)) {
            const TileGrid *grid = &build->tile_grids[i];
            TiledLevel level = {
                texture, grid, {get_mip_size(texture->width, i), get_mip_size(texture->height, i)}};
            thread_pool_run(pool, (size_t)grid->column_count * (size_t)grid->row_count,
                            (size_t)grid->column_count, apply_alpha_bleeding_to_tiles, &level);
        }
    }
}
