#include "image/texture/virtual_texture.h"

#include "image/texture.h"
#include "image/texture/tile_table.h"

#include <stddef.h>

// A sampler reads 16 bytes at a texel's address, and at the next texel's address.
constexpr size_t PLACEHOLDER_TEXEL_COUNT = 4;

// The start of the texel storage.
typedef struct StorageHeader {
    VirtualTexture *owner;
    TinctTexelLocator locator;
    Texel placeholder[PLACEHOLDER_TEXEL_COUNT]; // `texels` points here
} StorageHeader;

static_assert(offsetof(StorageHeader, locator) + sizeof(TinctTexelLocator) ==
                  offsetof(StorageHeader, placeholder),
              "the locator must immediately precede the texels");

struct VirtualTexture {
    TinctTexture plugin_view;
    const Image *image;
    unsigned flags;
    TileTable table;
    StorageHeader *storage; // nullptr if no texel is resident
    StorageHeader empty_storage;
    atomic_bool has_requests;
    atomic_bool *has_any_requests;
};

// Reading before writing avoids invalidating the cache line in other threads.
static void set_flag(atomic_bool *flag) {
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        atomic_store_explicit(flag, true, memory_order_relaxed);
}

static void locate_texels(const void *texels, int32_t lane_count, const int32_t *restrict coordinates,
                          uint32_t *restrict upper_indices, uint32_t *restrict lower_indices) {
    VirtualTexture *texture =
        ((const StorageHeader *)((const char *)texels - offsetof(StorageHeader, placeholder)))->owner;
    const TileTable *table = &texture->table;
    bool has_missing_tile = false;
    for (ptrdiff_t lane = 0; lane < lane_count; lane++) {
        const int level_index = coordinates[2 * (ptrdiff_t)lane_count + lane];
        if (is_untiled_level(&texture->plugin_view, level_index))
            continue;
        const TileGrid *grid = &table->grids[level_index];
        const uint32_t x = (uint32_t)coordinates[lane];
        const uint32_t y = (uint32_t)coordinates[lane_count + lane];
        const uint32_t tile_index =
            y / TEXTURE_TILE_SIZE * (uint32_t)grid->column_count + x / TEXTURE_TILE_SIZE;
        const uint32_t first_texel_index = grid->first_texel_indices[tile_index];
        if (first_texel_index) {
            upper_indices[lane] = first_texel_index + (y % TEXTURE_TILE_SIZE + 1) * TEXTURE_TILE_PITCH +
                                  x % TEXTURE_TILE_SIZE + 1;
            lower_indices[lane] = upper_indices[lane] + TEXTURE_TILE_PITCH;
            continue;
        }
        upper_indices[lane] = lower_indices[lane] = 0;
        atomic_uchar *flags = &table->flags[level_index][tile_index];
        if (!(atomic_load_explicit(flags, memory_order_relaxed) & TILE_REQUESTED))
            atomic_fetch_or_explicit(flags, TILE_REQUESTED, memory_order_relaxed);
        has_missing_tile = true;
    }
    if (has_missing_tile) {
        set_flag(&texture->has_requests);
        set_flag(texture->has_any_requests);
    }
}

// A placeholder for coverage is transparent, so that occluded surfaces record their requests in the same
// frame.
static void initialize_empty_storage(VirtualTexture *texture) {
    StorageHeader *storage = &texture->empty_storage;
    *storage = (StorageHeader){texture, .locator = {locate_texels}};
    const ImageView texel_view = {storage->placeholder,
                                  .encoding = get_texel_encoding(texture->plugin_view.format)};
    const float gray_level = texel_view.encoding == TEXEL_FLOAT32 ? 0.5F : 128;
    const Texel placeholder = {gray_level, gray_level, gray_level,
                               texture->flags & TEXTURE_ALPHA_IS_COVERAGE ? 0 : gray_level};
    for (int i = 0; i < (int)PLACEHOLDER_TEXEL_COUNT; i++)
        write_texel(texel_view, i, 0, placeholder, 4);
}

VirtualTexture *virtual_texture_create(const Image *image, TinctSampler sampler, unsigned flags,
                                       atomic_bool *has_any_requests, TinctError *error) {
    TinctTexture layout = texture_make_layout(image, sampler, flags);
    layout.format = layout.format == TINCT_TEXEL_U16 ? TINCT_TEXEL_GAMMA8 : layout.format;
    VirtualTexture *texture = allocate_zeroed(1, sizeof *texture);
    if (!texture || !tile_table_initialize(&texture->table, &layout)) {
        free(texture);
        set_memory_error(error);
        return nullptr;
    }
    texture->plugin_view = layout;
    texture->image = image;
    texture->flags = flags;
    texture->has_any_requests = has_any_requests;
    initialize_empty_storage(texture);
    virtual_texture_unload(texture);
    return texture;
}

void virtual_texture_destroy(VirtualTexture *texture) {
    if (!texture)
        return;
    tile_table_release(&texture->table);
    free(texture->storage);
    free(texture);
}

const TinctTexture *virtual_texture_get_plugin_view(const VirtualTexture *texture) {
    return &texture->plugin_view;
}

bool virtual_texture_has_requests(const VirtualTexture *texture) {
    return texture->has_requests;
}

bool virtual_texture_begin_load(VirtualTexture *texture, TextureBuild *build, TinctError *error) {
    TinctTexture *plugin_view = &texture->plugin_view;
    virtual_texture_unload(texture);
    tile_table_select_requested_tiles(&texture->table, plugin_view);
    const size_t texel_size = get_texel_size(get_texel_encoding(plugin_view->format));
    const size_t texel_count = tile_table_assign_texel_indices(
        &texture->table, plugin_view, sizeof texture->empty_storage.placeholder / texel_size);
    texture->storage = allocate_zeroed(1, offsetof(StorageHeader, placeholder) + texel_count * texel_size);
    if (!texture->storage) {
        virtual_texture_unload(texture);
        return set_memory_error(error);
    }
    *texture->storage = texture->empty_storage;
    plugin_view->texels = texture->storage->placeholder;
    *build = (TextureBuild){texture->image, texture->flags, plugin_view, .tile_grids = texture->table.grids};
    return true;
}

void virtual_texture_unload(VirtualTexture *texture) {
    free(texture->storage);
    texture->storage = nullptr;
    texture->plugin_view.texels = texture->empty_storage.placeholder;
    texture->has_requests = false;
    tile_table_clear_texel_indices(&texture->table, &texture->plugin_view);
}

bool virtual_texture_load_all_levels(VirtualTexture *texture, ThreadPool *pool, TinctError *error) {
    texture->table.first_untiled_level_index = 0;
    TextureBuild build;
    if (!virtual_texture_begin_load(texture, &build, error))
        return false;
    texture_run_builds(&build, 1, pool, nullptr);
    if (build.error.code == TINCT_ERROR_NONE)
        return true;
    virtual_texture_unload(texture);
    return set_error(error, build.error.code, "%s", build.error.message);
}
