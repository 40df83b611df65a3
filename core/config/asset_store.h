// Reference-counted images, meshes and models. Each asset is loaded once, for any number of referencing keys.
#pragma once

#include "config/model.h"

// Exactly one of `image`, `mesh` and `model` is set.
typedef struct Asset {
    const Image *image;
    Mesh *mesh;
    Model *model;
    const char *source; // the name in a scene file: an absolute path, a primitive, or the caller's name

    size_t reference_count;
    StringMap *asset_map; // the map that contains `key`
    const void *key;
    size_t key_size;
    bool is_queued;
    struct Asset *next_queued, *previous, *next;
} Asset;

typedef struct AssetStore {
    Scene *scene;
    StringMap assets_by_identity, meshes_by_name, textures_by_name;
    Asset *head, *tail;
    Asset *collection_queue; // assets whose reference count has been zero since the last collection
} AssetStore;

void asset_store_initialize(AssetStore *store, Scene *scene);
// Destroys every asset of `store`, regardless of its reference count.
void asset_store_release(AssetStore *store);

// Adds a copy of `asset_template` under its key, with no references. Takes ownership of its image, mesh or
// model, also on failure.
Asset *asset_store_add(AssetStore *store, const Asset *asset_template, TinctError *error);

// `asset` may be nullptr. asset_release only queues the asset for collection, and frees no memory.
void asset_retain(Asset *asset);
void asset_release(AssetStore *store, Asset *asset);

// Returns the next asset of `store` without references, for the caller to destroy, or nullptr.
Asset *asset_store_pop_unreferenced(AssetStore *store);
void asset_destroy(AssetStore *store, Asset *asset);
