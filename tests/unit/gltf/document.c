#include "document.h"

#include <string.h>

static struct {
    uint8_t buffer_bytes[256 << 10], glb_bytes[320 << 10];
    size_t buffer_size;
    const char *views_json, *accessors_json, *warnings;
    int view_count, accessor_count;
    Scene *scene;
} document;

void begin_document(void) {
    document.buffer_size = 0;
    document.view_count = document.accessor_count = 0;
    document.views_json = document.accessors_json = "";
    ADD_ACCESSOR(float, FLOAT_COMPONENTS ",'type':'VEC3','count':3", 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0);
    document_add_accessor_json("'bufferView':0," FLOAT_COMPONENTS ",'type':'VEC3','count':4");
}

int document_add_view(const void *bytes, size_t byte_count, const char *fields) {
    assert_true(document.buffer_size + byte_count <= sizeof document.buffer_bytes);
    memcpy(document.buffer_bytes + document.buffer_size, bytes, byte_count);
    document.views_json =
        format_string("%s,{'buffer':0,'byteOffset':%zu,'byteLength':%zu%s%s}", document.views_json,
                      document.buffer_size, byte_count, *fields ? "," : "", fields);
    document.buffer_size += (byte_count + 3) / 4 * 4;
    return document.view_count++;
}

int document_add_accessor_json(const char *fields) {
    document.accessors_json = format_string("%s,{%s}", document.accessors_json, fields);
    return document.accessor_count++;
}

int document_add_accessor(const void *bytes, size_t byte_count, const char *fields) {
    return document_add_accessor_json(
        format_string("'bufferView':%d,%s", document_add_view(bytes, byte_count, ""), fields));
}

const char *document_format_json(const char *single_quoted_text) {
    char *json = (char *)format_string("%s", single_quoted_text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return json;
}

Bytes document_build_glb(const char *members) {
    const char *json = document_format_json(
        format_string("{'asset':{'version':'2.0'},'buffers':[{'byteLength':%zu}],'bufferViews':[%s]"
                      ",'accessors':[%s],%s}   ",
                      document.buffer_size, document.views_json + 1, document.accessors_json + 1, members));
    const uint32_t json_size = (uint32_t)strlen(json) / 4 * 4;
    const uint32_t header[] = {0x46546c67, 2, 28 + json_size + (uint32_t)document.buffer_size, json_size,
                               0x4e4f534a};
    const uint32_t binary_header[] = {(uint32_t)document.buffer_size, 0x004e4942};
    assert_true(header[2] <= sizeof document.glb_bytes);
    uint8_t *json_end = mempcpy(mempcpy(document.glb_bytes, header, sizeof header), json, json_size);
    memcpy(mempcpy(json_end, binary_header, sizeof binary_header), document.buffer_bytes,
           document.buffer_size);
    return (Bytes){document.glb_bytes, header[2]};
}

static void record_warning(void *, const char *message) {
    document.warnings = format_string("%s%s\n", document.warnings, message);
}

Scene *document_import_file(const char *path, TinctError *error) {
    scene_destroy(document.scene);
    document.scene = scene_create(error);
    document.warnings = "";
    const ImportOptions options = {.reporter = {.on_warning = record_warning}};
    return import_file(document.scene, nullptr, path, &options, error) ? document.scene : nullptr;
}

static Scene *import_glb(const char *members, TinctError *error) {
    const Bytes glb_bytes = document_build_glb(members);
    begin_document();
    return document_import_file(write_temporary_file("model.glb", glb_bytes.data, glb_bytes.size), error);
}

Scene *load_document(const char *members) {
    TinctError error;
    Scene *scene = import_glb(members, &error);
    assert_ok(scene, error);
    return scene;
}

const char *document_get_error(const char *members) {
    TinctError error;
    assert_null(import_glb(members, &error));
    assert_contains(error.message, "model.glb: ");
    return format_string("%s", error.message);
}

const char *document_get_warnings(void) {
    return document.warnings;
}

const Value *find_imported_parameter(const Material *material, const char *name) {
    for (size_t i = 0; i < material->parameters.count; i++)
        if (material->parameters.items[i].is_imported &&
            strcmp(material->parameters.items[i].name, name) == 0)
            return &material->parameters.items[i].value;
    return nullptr;
}
