#include "config/asset_store.h"

#include "config/linked_list.h"

#include <string.h>

void asset_store_initialize(AssetStore *store, Scene *scene) {
    *store = (AssetStore){.scene = scene,
                          .meshes_by_name.is_case_insensitive = true,
                          .textures_by_name.is_case_insensitive = true};
}

void asset_store_release(AssetStore *store) {
    for (Asset *asset = store->tail, *previous_asset = nullptr; asset; asset = previous_asset) {
        previous_asset = asset->previous;
        asset_destroy(store, asset);
    }
}

static void release_content(AssetStore *store, const Asset *asset) {
    if (asset->image)
        scene_release_image(store->scene, asset->image);
    if (asset->mesh)
        scene_remove_mesh(store->scene, asset->mesh);
    if (asset->model)
        model_destroy(store->scene, asset->model);
}

static void enqueue_for_collection(AssetStore *store, Asset *asset) {
    if (asset->is_queued)
        return;
    asset->is_queued = true;
    asset->next_queued = store->collection_queue;
    store->collection_queue = asset;
}

Asset *asset_store_add(AssetStore *store, const Asset *asset_template, TinctError *error) {
    const size_t source_size = strlen(asset_template->source) + 1;
    // A null byte follows the key, which the case-insensitive maps compare as a string.
    Asset *asset = allocate_zeroed(1, sizeof *asset + source_size + asset_template->key_size + 1);
    if (!asset || !string_map_insert_bytes(asset_template->asset_map, asset_template->key,
                                           asset_template->key_size, asset)) {
        free(asset);
        release_content(store, asset_template);
        set_memory_error(error);
        return nullptr;
    }
    *asset = *asset_template;
    asset->source = memcpy(asset + 1, asset_template->source, source_size);
    asset->key = memcpy((char *)(asset + 1) + source_size, asset_template->key, asset_template->key_size);
    linked_list_append(store->head, store->tail, asset);
    enqueue_for_collection(store, asset);
    return asset;
}

void asset_retain(Asset *asset) {
    if (asset)
        asset->reference_count++;
}

void asset_release(AssetStore *store, Asset *asset) {
    if (asset && --asset->reference_count == 0)
        enqueue_for_collection(store, asset);
}

Asset *asset_store_pop_unreferenced(AssetStore *store) {
    while (store->collection_queue) {
        Asset *asset = store->collection_queue;
        store->collection_queue = asset->next_queued;
        asset->is_queued = false;
        if (asset->reference_count == 0)
            return asset;
    }
    return nullptr;
}

void asset_destroy(AssetStore *store, Asset *asset) {
    string_map_remove_bytes(asset->asset_map, asset->key, asset->key_size);
    linked_list_remove(store->head, store->tail, asset);
    release_content(store, asset);
    free(asset);
}
