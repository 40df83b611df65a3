// The JSON document, the binary buffer and the GLB container.
#include "import/assimp/exporter.h"

#include <math.h>
#include <string.h>

constexpr int GL_UNSIGNED_INT = 5125;
constexpr int GL_FLOAT = 5126;
constexpr int FLOAT_DIGIT_COUNT = 9;

void append_to_member(json_t *object, const char *key, json_t *element) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append(json_object_get(object, key), element);
}

json_t *exporter_add_element(Exporter *exporter, const char *array_name, json_t *element) {
    append_to_member(exporter->document, array_name, element);
    return json_integer((json_int_t)json_array_size(json_object_get(exporter->document, array_name)) - 1);
}

static size_t round_up_to_word(size_t byte_count) {
    return (byte_count + 3) / 4 * 4;
}

json_t *exporter_add_buffer_view(Exporter *exporter, const void *bytes, size_t byte_count) {
    const size_t offset = exporter->buffer.count;
    exporter->buffer.count += round_up_to_word(byte_count);
    require_memory(array_reserve(&exporter->buffer, exporter->buffer.count + 1));
    memset(mempcpy(exporter->buffer.items + offset, bytes, byte_count), 0,
           round_up_to_word(byte_count) - byte_count);
    return exporter_add_element(exporter, "bufferViews",
                                json_pack("{si sI sI}", "buffer", 0, "byteOffset", (json_int_t)offset,
                                          "byteLength", (json_int_t)byte_count));
}

static json_t *add_accessor(Exporter *exporter, const void *values, size_t element_count,
                            size_t component_count, int component_type) {
    static const char *const type_names[] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    json_t *view_index =
        exporter_add_buffer_view(exporter, values, element_count * component_count * sizeof(uint32_t));
    return exporter_add_element(exporter, "accessors",
                                json_pack("{sO si sI ss}", "bufferView", view_index, "componentType",
                                          component_type, "count", (json_int_t)element_count, "type",
                                          type_names[component_count]));
}

json_t *exporter_add_float_accessor(Exporter *exporter, const void *values, size_t element_count,
                                    size_t component_count) {
    return add_accessor(exporter, values, element_count, component_count, GL_FLOAT);
}

json_t *exporter_add_integer_accessor(Exporter *exporter, const uint32_t *values, size_t element_count,
                                      size_t component_count) {
    return add_accessor(exporter, values, element_count, component_count, GL_UNSIGNED_INT);
}

json_t *create_json_number(float value) {
    return json_real(isfinite(value) ? value : 0);
}

json_t *create_json_number_array(const float *values, size_t value_count) {
    json_t *array = json_array();
    for (size_t i = 0; i < value_count; i++)
        json_array_append_new(array, create_json_number(values[i]));
    return array;
}

json_t *create_json_name(struct aiString name) {
    json_t *string = json_string(name.data);
    for (char *character = name.data; !string && *character; character++)
        if ((unsigned char)*character >= 0x80)
            *character = '_';
    return string ? string : json_string(name.data);
}

void exporter_send_glb(Exporter *exporter) {
    const size_t binary_size = exporter->buffer.count;
    json_object_set_new(exporter->document, "asset", json_pack("{ss}", "version", "2.0"));
    exporter_add_element(exporter, "buffers", json_pack("{sI}", "byteLength", (json_int_t)binary_size));
    const char *json_text =
        json_dumps(exporter->document, JSON_COMPACT | JSON_REAL_PRECISION(FLOAT_DIGIT_COUNT));
    const size_t json_size = round_up_to_word(strlen(json_text));
    const uint32_t binary_header[] = {(uint32_t)binary_size, 0x004e4942};    // "BIN"
    uint32_t header[] = {0x46546c67, 2, 0, (uint32_t)json_size, 0x4e4f534a}; // "glTF" and "JSON"
    const size_t file_size = sizeof header + json_size + sizeof binary_header + binary_size;
    require_memory(file_size <= UINT32_MAX);
    header[2] = (uint32_t)file_size;
    char *file_bytes = helper_allocate(file_size, 1);
    char *json_chunk = memset(mempcpy(file_bytes, header, sizeof header), ' ', json_size);
    memcpy(json_chunk, json_text, strnlen(json_text, json_size));
    char *binary_chunk = mempcpy(json_chunk + json_size, binary_header, sizeof binary_header);
    if (binary_size > 0)
        memcpy(binary_chunk, exporter->buffer.items, binary_size);
    helper_send_message(MESSAGE_RESULT, file_bytes, file_size);
    free(file_bytes);
}
