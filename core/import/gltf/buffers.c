// Buffers and buffer views: URIs, the GLB binary chunk, and compressed views.
#include "import/gltf/gltf.h"

#include <resolv.h>
#include <string.h>
#include <strings.h>

// Returns a copy of the `text` of a data URI with its percent escapes decoded, and capacity for padding.
static char *copy_unescaped_text(GltfValue object, const char *text, size_t *decoded_size) {
    char *decoded_text = gltf_allocate_scratch(object, strlen(text) + SIMD_PADDING, 1);
    if (decoded_text)
        *decoded_size = decode_percent_bytes(memcpy(decoded_text, text, strlen(text) + 1));
    return decoded_text;
}

// Converts `text` from the URL-safe to the standard base64 alphabet, and adds missing padding.
static void normalize_base64(char *text, size_t text_length) {
    size_t digit_count = 0;
    for (size_t i = 0; i < text_length; i++)
        if (!strchr(" \t\r\n=", text[i]))
            text[digit_count++] = text[i] == '-' ? '+' : text[i] == '_' ? '/' : text[i];
    while (digit_count % 4 != 0)
        text[digit_count++] = '=';
    text[digit_count] = '\0';
}

static bool decode_base64(GltfValue object, const char *text, Bytes *bytes) {
    const size_t capacity = strlen(text) / 4 * 3 + 3;
    uint8_t *decoded_bytes = gltf_allocate_scratch(object, capacity + SIMD_PADDING, 1);
    if (!decoded_bytes)
        return false;
    int decoded_size = b64_pton(text, decoded_bytes, capacity);
    size_t text_size = 0;
    char *normalized_text = decoded_size < 0 ? copy_unescaped_text(object, text, &text_size) : nullptr;
    if (normalized_text) {
        normalize_base64(normalized_text, text_size);
        decoded_size = b64_pton(normalized_text, decoded_bytes, capacity);
    }
    *bytes = (Bytes){decoded_bytes, (size_t)decoded_size};
    return decoded_size >= 0 || gltf_set_input_error(object, "the data URI is truncated or not valid base64");
}

// RFC 2397: data:[MEDIA_TYPE][;base64],DATA
static bool decode_data_uri(GltfValue object, const char *uri, Bytes *bytes) {
    static const char base64_suffix[] = ";base64";
    const char *comma = strchr(uri, ',');
    if (!comma)
        return gltf_set_input_error(object, "the data URI has no comma before its data");
    if ((size_t)(comma - uri) > strlen(base64_suffix) &&
        strncasecmp(comma - strlen(base64_suffix), base64_suffix, strlen(base64_suffix)) == 0)
        return decode_base64(object, comma + 1, bytes);
    bytes->data = (const uint8_t *)copy_unescaped_text(object, comma + 1, &bytes->size);
    return bytes->data != nullptr;
}

// Returns a copy of `uri` with its percent escapes decoded.
static const char *decode_path(GltfValue object, const char *uri) {
    char *path = gltf_allocate_scratch(object, strlen(uri) + 1, 1);
    if (path && !decode_percent_escapes(memcpy(path, uri, strlen(uri) + 1)))
        gltf_report_invalid_input(object, "the URI contains %%00, which is invalid in a file name");
    return object.gltf->has_failed ? nullptr : path;
}

bool gltf_read_uri(GltfValue object, bool is_image, Bytes *bytes) {
    GltfReader *gltf = object.gltf;
    const char *uri = gltf_get_string(object, "uri", nullptr);
    if (!uri)
        return gltf_set_input_error(object, "uri is missing");
    if (strncasecmp(uri, "data:", strlen("data:")) == 0)
        return decode_data_uri(object, uri, bytes);
    const char *path = decode_path(object, uri);
    if (!path || !gltf_check_memory(gltf, array_reserve(&gltf->heap_blocks, gltf->heap_blocks.count + 1)))
        return false;
    const SourceLocation location = import_get_location(gltf->import);
    *bytes = (Bytes){};
    if (!gltf_check_result(gltf, is_image ? import_read_image_file(gltf->import, path, location, bytes)
                                          : import_read_reference(gltf->import, path, location, bytes)))
        return false;
    gltf->heap_blocks.items[gltf->heap_blocks.count++] = bytes->data;
    gltf->input_bytes += bytes->size;
    return gltf_charge_memory(object, bytes->size, 1);
}

static void *load_buffer(GltfValue object) {
    const size_t byte_length = gltf_require_size(object, "byteLength");
    Bytes *bytes = gltf_allocate_scratch(object, 1, sizeof *bytes);
    if (!bytes)
        return nullptr;
    if (object.index == 0 && object.gltf->binary_chunk.data && !gltf_get_string(object, "uri", nullptr))
        *bytes = object.gltf->binary_chunk;
    else if (!gltf_read_uri(object, false, bytes))
        return nullptr;
    if (bytes->size < byte_length)
        gltf_report_invalid_input(object, "the data is truncated: it has %zu of its %zu bytes", bytes->size,
                                  byte_length);
    bytes->size = byte_length;
    return bytes;
}

// Sets `*range` to the buffer range that a buffer view or its compression extension references.
static bool find_buffer_range(GltfValue object, Bytes *range) {
    const size_t offset = gltf_get_size(object, "byteOffset", 0);
    const size_t byte_length = gltf_require_size(object, "byteLength");
    const Bytes *buffer = gltf_load_cached(object.gltf, GLTF_BUFFERS,
                                           gltf_require_index(object, "buffer", GLTF_BUFFERS), load_buffer);
    if (!buffer)
        return false;
    if (offset + byte_length > buffer->size)
        return gltf_set_input_error(object, "the view ends at byte %zu of a buffer that has %zu",
                                    offset + byte_length, buffer->size);
    *range = (Bytes){buffer->data + offset, byte_length};
    return true;
}

static bool decompress_view(GltfValue compression, Bytes *bytes) {
    Bytes stream = {};
    return find_buffer_range(compression, &stream) && gltf_decompress_meshopt(compression, stream, bytes);
}

static bool has_fallback_data(GltfValue view) {
    const size_t buffer_index = gltf_get_index(view, "buffer", GLTF_BUFFERS);
    return gltf_get_string(gltf_get_list_element(view.gltf, GLTF_BUFFERS, buffer_index), "uri", nullptr) !=
           nullptr;
}

// Returns the extension object, unless `view` is read from its own buffer.
static GltfValue find_compression_extension(GltfValue view) {
    static const char extension_name[] = "KHR_meshopt_compression";
    const GltfValue compression = gltf_get_extension(view, extension_name);
    return compression.json &&
                   (gltf_is_extension_required(view.gltf, extension_name) || !has_fallback_data(view))
               ? compression
               : gltf_get_extension(view, "EXT_meshopt_compression");
}

static void *load_view(GltfValue object) {
    const GltfValue compression = find_compression_extension(object);
    BufferView *view = gltf_allocate_scratch(object, 1, sizeof *view);
    if (!view || !(compression.json ? decompress_view(compression, &view->bytes)
                                    : find_buffer_range(object, &view->bytes)))
        return nullptr;
    view->stride = gltf_get_size(object, "byteStride", 0);
    if (view->stride > 256)
        gltf_report_invalid_input(object, "byteStride is %zu, but the maximum is 256", view->stride);
    return view;
}

const BufferView *gltf_load_buffer_view(GltfReader *gltf, size_t view_index) {
    return gltf_load_cached(gltf, GLTF_VIEWS, view_index, load_view);
}
