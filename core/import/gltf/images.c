// Opens the images of the queued textures in parallel. Images with equal content are opened once, and
// shared with other models.
#include "image/deferred_image.h"
#include "import/gltf/gltf.h"
#include "import/materials.h"

#include <stdio.h>
#include <string.h>

constexpr uint64_t MAX_TOTAL_PIXELS = MAX_UNCOMPRESSED_BYTES / 4;

typedef struct ImageSource {
    Bytes bytes; // empty if the file is missing
    char name[600];
    size_t block_index; // of `bytes` in the reader's blocks; GLTF_NONE unless `bytes` is a whole block
    Hash content_hash;
    const struct ImageSource *original_source; // an earlier source with equal content, or nullptr
    const Image *image;                        // owned by the scene
    Image *opened_image;                       // owned by the reader until add_opened_image
    TinctError error;
} ImageSource;

// Adds the image `object` to the metadata: by URI if it is external, otherwise by index.
static bool record_texture(GltfValue object) {
    const char *uri = json_string_value(json_object_get(object.json, "uri"));
    char name[GLTF_NAME_SIZE];
    snprintf(name, sizeof name, "images[%zu]", object.index);
    const bool is_external = uri && strncmp(uri, "data:", strlen("data:")) != 0;
    return !object.gltf->has_failed &&
           gltf_check_result(object.gltf,
                             import_record_texture(object.gltf->import, is_external ? uri : name));
}

static void *load_image_source(GltfValue object) {
    GltfReader *gltf = object.gltf;
    ImageSource *source = gltf_allocate_scratch(object, 1, sizeof *source);
    if (!record_texture(object) || gltf->import->options->skips_images)
        return source;
    const BufferView *view = gltf_load_buffer_view(gltf, gltf_get_index(object, "bufferView", GLTF_VIEWS));
    const size_t block_index = gltf->heap_blocks.count;
    if (!source || gltf->has_failed || !(view || gltf_read_uri(object, true, &source->bytes)))
        return nullptr;
    if (view)
        source->bytes = view->bytes;
    const bool is_whole_block =
        gltf->heap_blocks.count > block_index && gltf->heap_blocks.items[block_index] == source->bytes.data;
    source->block_index = is_whole_block ? block_index : GLTF_NONE;
    snprintf(source->name, sizeof source->name, "%.500s: images[%zu]", gltf->import->path, object.index);
    return source;
}

// Returns nullptr for an image that is unused, missing or a duplicate.
static ImageSource *get_unique_source(const GltfReader *gltf, size_t image_index) {
    ImageSource *source = gltf->object_cache[GLTF_IMAGES][image_index];
    return source && source->bytes.data && !source->original_source ? source : nullptr;
}

// Links each duplicate to the first source with its content, and looks up each unique source in the scene.
static bool deduplicate_sources(GltfReader *gltf) {
    StringMap sources_by_hash = {};
    for (size_t i = 0; i < gltf_get_list_length(gltf, GLTF_IMAGES) && gltf_check_not_cancelled(gltf); i++) {
        ImageSource *source = get_unique_source(gltf, i);
        if (!source)
            continue;
        source->content_hash = hash_bytes(source->bytes.data, source->bytes.size);
        ImageSource *first_source =
            string_map_find_bytes(&sources_by_hash, &source->content_hash, sizeof source->content_hash);
        if (first_source)
            source->original_source = first_source;
        else if (gltf_check_memory(gltf, string_map_insert_bytes(&sources_by_hash, &source->content_hash,
                                                                 sizeof source->content_hash, source)))
            gltf_check_result(gltf, scene_find_image(gltf->scene, source->content_hash, &source->image,
                                                     gltf->import->error));
    }
    string_map_release(&sources_by_hash);
    return !gltf->has_failed;
}

static bool discard_source(GltfReader *gltf, ImageSource *source) {
    source->bytes = (Bytes){};
    return gltf_check_result(gltf, import_warn_undecodable_image(gltf->import, source->name, &source->error));
}

// A uniform image compresses without bound, so pixels have a limit separate from the memory budget.
static bool check_total_pixels(GltfReader *gltf) {
    uint64_t pixel_count = 0;
    for (size_t i = 0; i < gltf_get_list_length(gltf, GLTF_IMAGES); i++) {
        ImageSource *source = get_unique_source(gltf, i);
        int width = 0;
        int height = 0;
        if (source && image_read_size(source->bytes, source->name, &width, &height, &source->error))
            pixel_count += (uint64_t)width * (uint64_t)height;
        else if (source && !discard_source(gltf, source))
            return false;
    }
    return pixel_count <= MAX_TOTAL_PIXELS ||
           gltf_set_limit_error((GltfValue){.gltf = gltf},
                                "the textures have %llu pixels in total; the limit is %llu",
                                (unsigned long long)pixel_count, (unsigned long long)MAX_TOTAL_PIXELS);
}

static bool is_in_input_file(const GltfReader *gltf, const ImageSource *source) {
    return source &&
           (uintptr_t)source->bytes.data - (uintptr_t)gltf->import->bytes.data < gltf->import->bytes.size;
}

// Copying the images out of a GLB file that is mostly images would nearly double the peak memory.
static bool share_input_if_mostly_images(GltfReader *gltf) {
    size_t image_byte_count = 0;
    for (size_t i = 0; i < gltf_get_list_length(gltf, GLTF_IMAGES); i++)
        if (is_in_input_file(gltf, get_unique_source(gltf, i)))
            image_byte_count += get_unique_source(gltf, i)->bytes.size;
    return image_byte_count <= gltf->import->bytes.size / 2 ||
           gltf_check_memory(gltf, (gltf->shared_input = shared_file_create(gltf->import->bytes.data)));
}

// The image takes ownership of a block that contains only `source`.
static Image *open_source(const GltfReader *gltf, ImageSource *source) {
    if (source->block_index == GLTF_NONE)
        return image_open_in_file(source->bytes,
                                  is_in_input_file(gltf, source) ? gltf->shared_input : nullptr, source->name,
                                  &source->error);
    gltf->heap_blocks.items[source->block_index] = nullptr;
    return image_open(source->bytes, source->name, &source->error);
}

static void open_images(void *context, size_t begin, size_t end, int) {
    const GltfReader *gltf = context;
    for (size_t i = begin; i < end; i++) {
        ImageSource *source = get_unique_source(gltf, i);
        if (source && !source->image &&
            check_not_cancelled(gltf->import->options->cancellation_flag, &source->error))
            source->opened_image = open_source(gltf, source);
    }
}

// Transfers `source->opened_image` to the scene, or frees it after an error.
static void add_opened_image(GltfReader *gltf, ImageSource *source) {
    TinctError *error = gltf->import->error;
    if (gltf->has_failed) {
        image_destroy(source->opened_image);
    } else if (source->opened_image) {
        source->image = source->opened_image;
        gltf_check_result(
            gltf, scene_add_shared_image(gltf->scene, source->opened_image, source->content_hash, error));
    } else if (!source->image) {
        discard_source(gltf, source);
    }
    if (!gltf->has_failed && source->image)
        gltf_check_result(gltf, import_count_image(gltf->import, source->image));
}

static bool bind_map(GltfReader *gltf, MapBinding *binding) {
    const ImageSource *source = gltf->object_cache[GLTF_IMAGES][binding->image_index];
    binding->map.image = source->original_source ? source->original_source->image : source->image;
    // The factor of an emissive map is usually 1, which without the map would make the whole surface
    // emissive.
    if (!binding->map.image && binding->parameter_name &&
        strcmp(binding->parameter_name, "emissive_map") == 0)
        return import_set_color(gltf->import, binding->material, "emissive", (double[3]){});
    if (binding->material && !binding->parameter_name)
        binding->material->texture = binding->map;
    return !binding->parameter_name ||
           import_set_map(gltf->import, binding->material, binding->parameter_name, binding->map);
}

bool gltf_load_textures(GltfReader *gltf) {
    for (size_t i = 0; i < gltf->map_bindings.count; i++)
        gltf_load_cached(gltf, GLTF_IMAGES, gltf->map_bindings.items[i].image_index, load_image_source);
    if (!deduplicate_sources(gltf) || !check_total_pixels(gltf) || !share_input_if_mostly_images(gltf))
        return false;
    const size_t image_count = gltf_get_list_length(gltf, GLTF_IMAGES);
    thread_pool_run(gltf->import->options->pool, image_count, 1, open_images, gltf);
    for (size_t i = 0; i < image_count; i++)
        if (get_unique_source(gltf, i))
            add_opened_image(gltf, get_unique_source(gltf, i));
    for (size_t i = 0; i < gltf->map_bindings.count && !gltf->has_failed; i++)
        gltf_check_result(gltf, bind_map(gltf, &gltf->map_bindings.items[i]));
    return !gltf->has_failed;
}
