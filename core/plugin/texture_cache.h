// Reference-counted textures of a scene's images. Large textures are virtual textures, which are loaded on
// request.
#pragma once

#include "base/string_map.h"
#include "base/thread_pool.h"
#include "scene/image_cache.h"
#include "scene/material.h"

// Initialize with {.pool = pool}. The cache owns no memory once every texture is released.
typedef struct TextureCache {
    ThreadPool *pool;
    const ImageCache *images; // the scene's image cache; may be nullptr
    StringMap textures;       // TextureKey to CachedTexture
    atomic_bool has_requests; // a sample has returned a placeholder since the last load
} TextureCache;

// The interpretation of an image's values, which determines the color space conversion.
typedef enum TextureContent {
    TEXTURE_CONTENT_DATA,
    TEXTURE_CONTENT_LINEAR_COLOR,
    TEXTURE_CONTENT_SRGB_COLOR
} TextureContent;

static inline TextureContent get_color_texture_content(bool is_linear) {
    return is_linear ? TEXTURE_CONTENT_LINEAR_COLOR : TEXTURE_CONTENT_SRGB_COLOR;
}

typedef struct TextureUsage {
    TextureContent content;
    bool is_alpha_coverage; // the image's alpha is rendered as opacity
    bool can_be_virtual;    // see TinctPlugin.supports_virtual_textures
} TextureUsage;

// Compared as bytes, so the struct has no padding.
typedef struct TextureKey {
    const Image *image;
    uint8_t flags; // TextureFlags
    bool is_virtual, is_nearest, has_mipmaps;
    uint16_t wrap[2];
} TextureKey;

typedef struct CachedTexture {
    TextureKey key;
    const TinctTexture *texture;
    struct VirtualTexture *virtual_texture; // if not nullptr, the owner of `texture`
    size_t reference_count;
} CachedTexture;

// Returns a new reference to the texture of `image_map`, whose image must not be nullptr. If decoding fails,
// the image is marked as corrupt.
CachedTexture *texture_cache_acquire(TextureCache *cache, const ImageMap *image_map, TextureUsage usage,
                                     TinctError *error);
// Releases one reference to `cached_texture`, and frees the texture when the reference count reaches 0.
void texture_cache_release(TextureCache *cache, CachedTexture *cached_texture);

// Loads the virtual textures that have requests, and clears `has_requests`, also on failure. An image that
// fails to decode is marked as corrupt, which is not a failure.
[[nodiscard]] bool texture_cache_load_requested_tiles(TextureCache *cache, const atomic_bool *is_cancelled,
                                                      TinctError *error);

// The number of pixels that texture_cache_load_requested_tiles would decode.
size_t texture_cache_count_requested_pixels(const TextureCache *cache);

// Returns an image that is marked as corrupt and still has a texture, or nullptr.
const Image *texture_cache_find_corrupt_image(const TextureCache *cache);
