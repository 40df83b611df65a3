#include "plugin/texture_cache.h"

#include "image/deferred_image.h"
#include "image/texture.h"
#include "image/texture/virtual_texture.h"

static_assert(sizeof(TextureKey) == sizeof(Image *) + 8, "TextureKey must have no padding");

// A texture up to this size is never virtual, so it retains every 8-bit color exactly.
constexpr int MAX_NON_VIRTUAL_PIXEL_COUNT = 512 * 512;
// Up to these pixel counts (of one decoded image, and of all deferred images of a scene), converting all
// texels is faster than rendering a frame to collect the tile requests.
constexpr int MAX_PRELOADED_DECODED_PIXEL_COUNT = 2048 * 2048;
constexpr int MAX_PRELOADED_DEFERRED_PIXEL_COUNT = 2 * 1024 * 1024;

static TextureKey make_texture_key(const ImageMap *image_map, TextureUsage usage) {
    const Image *image = image_map->image;
    const TinctSampler sampler = image_map->sampler;
    // 8-bit images are stored in sRGB, and HDR images in linear light.
    const bool needs_conversion =
        usage.content == (image->is_hdr ? TEXTURE_CONTENT_SRGB_COLOR : TEXTURE_CONTENT_LINEAR_COLOR);
    const unsigned flags = (needs_conversion ? TEXTURE_SRGB : 0U) |
                           (usage.is_alpha_coverage && image->has_alpha ? TEXTURE_ALPHA_IS_COVERAGE : 0U);
    return (TextureKey){.image = image,
                        .flags = (uint8_t)flags,
                        .is_virtual = usage.can_be_virtual &&
                                      image->width * image->height > MAX_NON_VIRTUAL_PIXEL_COUNT,
                        .is_nearest = sampler.nearest,
                        .has_mipmaps = !sampler.no_mipmaps,
                        .wrap = {(uint16_t)sampler.wrap[0], (uint16_t)sampler.wrap[1]}};
}

static void destroy_cached_texture(CachedTexture *cached_texture) {
    if (cached_texture->virtual_texture)
        virtual_texture_destroy(cached_texture->virtual_texture);
    else
        free((void *)cached_texture->texture);
    free(cached_texture);
}

static bool should_preload_image(const TextureCache *cache, const Image *image) {
    return image->encoded_image
               ? cache->images && cache->images->deferred_pixel_count <= MAX_PRELOADED_DEFERRED_PIXEL_COUNT
               : image->width * image->height <= MAX_PRELOADED_DECODED_PIXEL_COUNT;
}

static bool create_texture(TextureCache *cache, CachedTexture *cached_texture, TinctSampler sampler,
                           TinctError *error) {
    const TextureKey key = cached_texture->key;
    if (!key.is_virtual)
        return (cached_texture->texture =
                    texture_create_from_image(key.image, sampler, key.flags, cache->pool, error));
    VirtualTexture *texture =
        virtual_texture_create(key.image, sampler, key.flags, &cache->has_requests, error);
    if (!texture)
        return false;
    cached_texture->virtual_texture = texture;
    cached_texture->texture = virtual_texture_get_plugin_view(texture);
    return !should_preload_image(cache, key.image) ||
           virtual_texture_load_all_levels(texture, cache->pool, error);
}

static CachedTexture *insert_texture(TextureCache *cache, TextureKey key, TinctSampler sampler,
                                     TinctError *error) {
    CachedTexture *cached_texture = malloc(sizeof *cached_texture);
    if (!cached_texture) {
        set_memory_error(error);
        return nullptr;
    }
    *cached_texture = (CachedTexture){.key = key};
    TinctError cause = {};
    if (create_texture(cache, cached_texture, sampler, &cause) &&
        (string_map_insert_bytes(&cache->textures, &key, sizeof key, cached_texture) ||
         set_memory_error(&cause)))
        return cached_texture;
    destroy_cached_texture(cached_texture);
    if (image_record_decode_error(key.image, &cause, error))
        set_error(error, cause.code, "%s", cause.message);
    return nullptr;
}

CachedTexture *texture_cache_acquire(TextureCache *cache, const ImageMap *image_map, TextureUsage usage,
                                     TinctError *error) {
    const TextureKey key = make_texture_key(image_map, usage);
    CachedTexture *cached_texture = string_map_find_bytes(&cache->textures, &key, sizeof key);
    if (!cached_texture)
        cached_texture = insert_texture(cache, key, image_map->sampler, error);
    if (cached_texture)
        cached_texture->reference_count++;
    return cached_texture;
}

void texture_cache_release(TextureCache *cache, CachedTexture *cached_texture) {
    if (--cached_texture->reference_count > 0)
        return;
    string_map_remove_bytes(&cache->textures, &cached_texture->key, sizeof cached_texture->key);
    destroy_cached_texture(cached_texture);
}

// ---- Loading ----

// The two arrays are parallel.
typedef struct LoadQueue {
    ARRAY(VirtualTexture *) textures;
    ARRAY(TextureBuild) builds;
    bool is_out_of_memory;
} LoadQueue;

static void enqueue_requested_texture(void *load_queue, const char *, void *cached_texture) {
    LoadQueue *queue = load_queue;
    VirtualTexture *texture = ((CachedTexture *)cached_texture)->virtual_texture;
    if (!texture || !virtual_texture_has_requests(texture))
        return;
    if (array_reserve(&queue->textures, queue->textures.count + 1) &&
        array_reserve(&queue->builds, queue->builds.count + 1) &&
        virtual_texture_begin_load(texture, &queue->builds.items[queue->builds.count], nullptr)) {
        queue->textures.items[queue->textures.count++] = texture;
        queue->builds.count++;
    } else {
        queue->is_out_of_memory = true;
    }
}

bool texture_cache_load_requested_tiles(TextureCache *cache, const atomic_bool *is_cancelled,
                                        TinctError *error) {
    LoadQueue queue = {};
    cache->has_requests = false;
    string_map_for_each(&cache->textures, enqueue_requested_texture, &queue);
    texture_run_builds(queue.builds.items, queue.builds.count, cache->pool, is_cancelled);
    bool has_succeeded = !queue.is_out_of_memory || set_memory_error(error);
    for (size_t i = 0; i < queue.builds.count; i++) {
        const TextureBuild *build = &queue.builds.items[i];
        if (build->error.code == TINCT_ERROR_NONE)
            continue;
        virtual_texture_unload(queue.textures.items[i]);
        has_succeeded &= image_record_decode_error(build->image, &build->error, error);
    }
    free(queue.textures.items);
    free(queue.builds.items);
    return has_succeeded;
}

static void add_requested_pixels(void *pixel_count, const char *, void *cache_entry) {
    const CachedTexture *cached_texture = cache_entry;
    if (cached_texture->virtual_texture && virtual_texture_has_requests(cached_texture->virtual_texture))
        *(size_t *)pixel_count += image_get_pixel_count(cached_texture->key.image);
}

size_t texture_cache_count_requested_pixels(const TextureCache *cache) {
    size_t pixel_count = 0;
    string_map_for_each(&cache->textures, add_requested_pixels, &pixel_count);
    return pixel_count;
}

static void record_corrupt_image(void *corrupt_image, const char *, void *cached_texture) {
    const Image *image = ((const CachedTexture *)cached_texture)->key.image;
    if (image_is_corrupt(image))
        *(const Image **)corrupt_image = image;
}

const Image *texture_cache_find_corrupt_image(const TextureCache *cache) {
    const Image *corrupt_image = nullptr;
    string_map_for_each(&cache->textures, record_corrupt_image, &corrupt_image);
    return corrupt_image;
}
