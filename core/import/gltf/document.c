// The GLB container, JSON parsing, and the order of the loading stages.
#include "image/deferred_image.h"
#include "import/gltf/gltf.h"

#include <string.h>

constexpr size_t GLB_HEADER_SIZE = 12;
constexpr size_t CHUNK_HEADER_SIZE = 8;

static size_t read_uint32(const uint8_t *bytes) {
    uint32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

// Finds the JSON and the binary chunk of a GLB file.
static bool find_glb_chunks(GltfValue root, Bytes *json_chunk) {
    const Bytes bytes = root.gltf->import->bytes;
    const size_t declared_size = MAX(read_uint32(bytes.data + 8), GLB_HEADER_SIZE + CHUNK_HEADER_SIZE);
    if (declared_size > bytes.size)
        return gltf_set_input_error(root, "the file is truncated: it has %zu of its %zu bytes", bytes.size,
                                    declared_size);
    if (read_uint32(bytes.data + 4) != 2)
        return gltf_set_unsupported_error(root, "this is GLB version %zu; export it as glTF 2.0",
                                          read_uint32(bytes.data + 4));
    if (memcmp(bytes.data + GLB_HEADER_SIZE + 4, "JSON", 4) != 0)
        return gltf_set_input_error(root, "the first chunk of a GLB file must be of type JSON");
    for (size_t offset = GLB_HEADER_SIZE; offset + CHUNK_HEADER_SIZE <= declared_size;) {
        const Bytes chunk = {bytes.data + offset + CHUNK_HEADER_SIZE, read_uint32(bytes.data + offset)};
        if (chunk.size > declared_size - offset - CHUNK_HEADER_SIZE)
            return gltf_set_input_error(
                root, "the chunk at byte %zu extends past the end of the file (chunkLength=%zu, length=%zu)",
                offset, chunk.size, declared_size);
        if (offset == GLB_HEADER_SIZE)
            *json_chunk = chunk;
        else if (memcmp(bytes.data + offset + 4, "BIN", 4) == 0 && !root.gltf->binary_chunk.data)
            root.gltf->binary_chunk = chunk;
        offset += CHUNK_HEADER_SIZE + chunk.size;
    }
    return true;
}

typedef struct JsonInput {
    const Import *import;
    Bytes unread_bytes;
} JsonInput;

// Supplies the text to jansson in blocks, so that cancellation interrupts parsing.
static size_t read_json_block(void *buffer, size_t capacity, void *context) {
    JsonInput *input = context;
    if (import_is_cancelled(input->import))
        return SIZE_MAX;
    const size_t block_size = MIN(capacity, input->unread_bytes.size);
    memcpy(buffer, input->unread_bytes.data, block_size);
    input->unread_bytes =
        (Bytes){input->unread_bytes.data + block_size, input->unread_bytes.size - block_size};
    return block_size;
}

static json_t *parse_json(GltfValue root) {
    const Import *import = root.gltf->import;
    Bytes text = import->bytes;
    const bool is_binary = memcmp(text.data, "glTF", 4) == 0;
    if (is_binary && !find_glb_chunks(root, &text))
        return nullptr;
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
        text = (Bytes){text.data + 3, text.size - 3};
    // A chunk should be padded with spaces, but some writers use zeros.
    while (text.size > 0 && text.data[text.size - 1] == 0)
        text.size--;
    json_error_t parse_error;
    json_t *json = json_load_callback(read_json_block, &(JsonInput){import, text},
                                      JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &parse_error);
    if (!json && !import_check_not_cancelled(import))
        return nullptr;
    if (!json && (json_error_code(&parse_error) == json_error_out_of_memory || !parse_error.text[0]))
        set_memory_error(import->error);
    else if (!json)
        set_input_error(import->error, ((SourceLocation){import->path, is_binary ? 0 : parse_error.line}),
                        "the JSON is %s: %s",
                        json_error_code(&parse_error) == json_error_premature_end_of_input ? "truncated"
                                                                                           : "not valid",
                        parse_error.text);
    return json;
}

static bool check_version(GltfValue root) {
    const GltfValue asset = gltf_get_object(root, "asset");
    const char *version = gltf_get_string(asset, "version", nullptr);
    if (!version)
        return gltf_set_input_error(root, "this is not glTF: it has no asset.version");
    const char *min_version = gltf_get_string(asset, "minVersion", "2.0");
    if (version[0] != '2' || strcmp(min_version, "2.0") != 0)
        return gltf_set_unsupported_error(root, "this is glTF %.20s; export it as glTF 2.0",
                                          version[0] != '2' ? version : min_version);
    return !root.gltf->has_failed;
}

static bool check_required_extensions(GltfValue root) {
    const GltfValue required_names = gltf_get_array(root, "extensionsRequired");
    for (size_t i = 0; i < gltf_get_array_length(required_names); i++) {
        const char *name = gltf_get_string(gltf_get_array_element(required_names, i), nullptr, "");
        if (!gltf_is_extension_supported(name))
            return gltf_set_unsupported_error(
                root,
                "the model requires the extension %.100s, which is not supported; "
                "export it without that extension",
                name);
        if (!gltf_is_extension_required(root.gltf, name))
            gltf_check_memory(root.gltf, string_map_insert(&root.gltf->required_extensions, name, root.gltf));
    }
    return !root.gltf->has_failed;
}

static bool load_scene(GltfValue root) {
    GltfReader *gltf = root.gltf;
    const size_t first_light_index = gltf->scene->lights.count;
    const size_t first_node_index = gltf->scene->nodes.count;
    gltf_warn_about_extensions(root);
    return gltf_load_nodes(root) && gltf_load_textures(gltf) && gltf_convert_specular_glossiness(gltf) &&
           gltf_load_animations(gltf) && gltf_limit_light_exposure(gltf, first_light_index, first_node_index);
}

bool read_gltf(Import *import) {
    GltfReader gltf = {import, import->scene, .input_bytes = import->bytes.size};
    GltfValue root = {.gltf = &gltf};
    root.json = parse_json(root);
    const bool succeeded = root.json && check_version(root) && check_required_extensions(root) &&
                           gltf_initialize_lists(root) && gltf_read_metadata(root) && load_scene(root);
    string_map_release(&gltf.required_extensions);
    json_decref(root.json);
    for (size_t i = 0; i < gltf.heap_blocks.count; i++)
        free((void *)gltf.heap_blocks.items[i]);
    free(gltf.heap_blocks.items);
    if (gltf.shared_input)
        import->bytes = (Bytes){};
    shared_file_release(gltf.shared_input);
    free(gltf.map_bindings.items);
    free(gltf.specular_glossiness_materials.items);
    free(gltf.vertex_remap.items);
    arena_free(&gltf.arena);
    return succeeded;
}
