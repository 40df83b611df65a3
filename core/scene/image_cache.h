// Reference-counted images, keyed by content hash and shared by all models and keys of a scene.
#pragma once

#include "base/hash.h"
#include "base/string_map.h"
#include "image/image.h"

// A zero-initialized cache is empty. A cache owns no memory once every reference has been released.
typedef struct ImageCache {
    StringMap records_by_key, records_by_address;
    size_t image_count;
    size_t deferred_pixel_count; // of the images whose decoding is deferred
} ImageCache;

// Returns nullptr if no image has `key`. Acquires no reference.
Image *image_cache_find(const ImageCache *cache, Hash key);
// Takes ownership of `image`, also on failure, and gives the caller one reference. `key` may be nullptr, for
// an image that is not shared.
[[nodiscard]] bool image_cache_insert(ImageCache *cache, Image *image, const Hash *key, TinctError *error);
// Returns a new reference to the image that `bytes` encode, or nullptr. Calls image_open on a cache miss.
// Takes ownership of `bytes`.
Image *image_cache_decode(ImageCache *cache, Bytes bytes, const char *name, TinctError *error);

void image_cache_retain(ImageCache *cache, const Image *image);
// Releases one reference to `image`. With the last reference, the image leaves the cache and is returned for
// the caller to destroy; otherwise the result is nullptr.
[[nodiscard]] Image *image_cache_release(ImageCache *cache, const Image *image);

// Returns the key of the cached `image`, which is zero if `image` was inserted without one.
Hash image_cache_get_key(const ImageCache *cache, const Image *image);

// Decodes each deferred image once, without storing its pixels, and reports the corrupt images.
[[nodiscard]] bool image_cache_validate(const ImageCache *cache, ThreadPool *pool,
                                        const atomic_bool *cancellation_flag, const Reporter *reporter,
                                        TinctError *error);
