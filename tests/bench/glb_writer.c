#include "bench/glb_writer.h"

#include "base/math.h"

#include <jansson.h>
#include <string.h>

constexpr int GLTF_UNSIGNED_INT = 5125;
constexpr int GLTF_FLOAT = 5126;

typedef struct GlbDocument {
    json_t *root;
    ARRAY(Bytes) buffer_views;
    size_t buffer_size;
} GlbDocument;

static size_t align_to_four_bytes(size_t size) {
    return (size + 3) / 4 * 4;
}

// Appends `element` to the top-level array `key`, and returns its index.
static int append_element(GlbDocument *document, const char *key, json_t *element) {
    if (!json_object_get(document->root, key))
        json_object_set_new(document->root, key, json_array());
    json_t *array = json_object_get(document->root, key);
    if (json_array_append_new(array, element) != 0)
        exit_with_error("out of memory for the glTF array '%s'", key);
    return (int)json_array_size(array) - 1;
}

static int append_buffer_view(GlbDocument *document, Bytes content) {
    json_t *view = json_pack("{s:i, s:I, s:I}", "buffer", 0, "byteOffset", (json_int_t)document->buffer_size,
                             "byteLength", (json_int_t)content.size);
    push_or_exit(&document->buffer_views, content);
    document->buffer_size += align_to_four_bytes(content.size);
    return append_element(document, "bufferViews", view);
}

static int append_accessor(GlbDocument *document, const void *elements, uint32_t element_count,
                           size_t component_count) {
    static const char *const TYPE_NAMES[] = {[1] = "SCALAR", [2] = "VEC2", [3] = "VEC3"};
    const int view_index =
        append_buffer_view(document, (Bytes){elements, 4 * component_count * element_count});
    return append_element(document, "accessors",
                          json_pack("{s:i, s:i, s:I, s:s}", "bufferView", view_index, "componentType",
                                    component_count == 1 ? GLTF_UNSIGNED_INT : GLTF_FLOAT, "count",
                                    (json_int_t)element_count, "type", TYPE_NAMES[component_count]));
}

static json_t *create_texture_info(GlbDocument *document, Bytes image, const char *mime_type) {
    const int view_index = append_buffer_view(document, image);
    const int image_index = append_element(
        document, "images", json_pack("{s:i, s:s}", "bufferView", view_index, "mimeType", mime_type));
    return json_pack("{s:i}", "index",
                     append_element(document, "textures", json_pack("{s:i}", "source", image_index)));
}

static int append_material(GlbDocument *document, GlbTextures textures, int material_index) {
    json_t *texture_infos[5] = {};
    for (int i = 0; i < textures.textures_per_material; i++)
        texture_infos[i] = create_texture_info(
            document, textures.images[material_index * textures.textures_per_material + i],
            textures.mime_type);
    return append_element(document, "materials",
                          json_pack("{s:{s:o*, s:o*}, s:o*, s:o*, s:o*, s:o*}", "pbrMetallicRoughness",
                                    "baseColorTexture", texture_infos[0], "metallicRoughnessTexture",
                                    texture_infos[1], "normalTexture", texture_infos[2], "occlusionTexture",
                                    texture_infos[3], "emissiveTexture", texture_infos[4], "emissiveFactor",
                                    texture_infos[4] ? json_pack("[f, f, f]", 0.1, 0.1, 0.1) : nullptr));
}

// Returns area-weighted vertex normals, for the caller to free.
static float *compute_normals(const GeneratedMesh *model) {
    float *normals = allocate_or_exit(model->vertex_count, 3 * sizeof *normals);
    for (const uint32_t *triangle = model->indices;
         triangle < model->indices + 3 * (size_t)model->triangle_count; triangle += 3) {
        Vector corners[3];
        for (int k = 0; k < 3; k++)
            corners[k] = vector_load_floats(model->positions + 3 * (size_t)triangle[k]);
        const Vector face_normal =
            vector_cross(vector_subtract(corners[1], corners[0]), vector_subtract(corners[2], corners[0]));
        for (int k = 0; k < 3; k++) {
            float *normal = normals + 3 * (size_t)triangle[k];
            vector_store_floats(vector_add(vector_load_floats(normal), face_normal), normal);
        }
    }
    for (float *normal = normals; normal < normals + 3 * (size_t)model->vertex_count; normal += 3)
        vector_store_floats(vector_normalize(vector_load_floats(normal)), normal);
    return normals;
}

// `normals` may be nullptr.
static void append_mesh(GlbDocument *document, const GeneratedMesh *model, const float *normals,
                        GlbTextures textures) {
    json_t *attributes =
        json_pack("{s:i}", "POSITION", append_accessor(document, model->positions, model->vertex_count, 3));
    if (textures.images)
        json_object_set_new(attributes, "TEXCOORD_0",
                            json_integer(append_accessor(document, model->uvs, model->vertex_count, 2)));
    if (normals)
        json_object_set_new(attributes, "NORMAL",
                            json_integer(append_accessor(document, normals, model->vertex_count, 3)));
    json_t *primitives = json_array();
    for (int i = 0; i < textures.material_count; i++) {
        const size_t first_triangle = (size_t)model->triangle_count * i / textures.material_count;
        const size_t end_triangle = (size_t)model->triangle_count * (i + 1) / textures.material_count;
        const int index_accessor = append_accessor(document, model->indices + 3 * first_triangle,
                                                   3 * (end_triangle - first_triangle), 1);
        json_t *material = textures.images ? json_integer(append_material(document, textures, i)) : nullptr;
        json_array_append_new(primitives, json_pack("{s:O, s:i, s:o*}", "attributes", attributes, "indices",
                                                    index_accessor, "material", material));
    }
    json_decref(attributes);
    append_element(document, "meshes", json_pack("{s:o}", "primitives", primitives));
}

static void write_aligned_bytes(FILE *file, Bytes content, const char padding[3]) {
    write_or_exit(file, content.data, content.size);
    write_or_exit(file, padding, align_to_four_bytes(content.size) - content.size);
}

static void write_chunks(FILE *file, const GlbDocument *document, Bytes json) {
    const uint32_t json_size = align_to_four_bytes(json.size);
    fputs("glTF", file);
    write_or_exit(file, (uint32_t[]){2, 28 + json_size + document->buffer_size, json_size}, 12);
    fputs("JSON", file);
    write_aligned_bytes(file, json, "   ");
    write_or_exit(file, &(uint32_t){document->buffer_size}, 4);
    write_or_exit(file, "BIN", 4);
    for (size_t i = 0; i < document->buffer_views.count; i++)
        write_aligned_bytes(file, document->buffer_views.items[i], (char[3]){});
}

void write_glb_file(FILE *file, const GeneratedMesh *model, GlbTextures textures) {
    GlbDocument document = {.root = json_pack("{s:{s:s}, s:i, s:[{s:[i]}], s:[{s:i}]}", "asset", "version",
                                              "2.0", "scene", 0, "scenes", "nodes", 0, "nodes", "mesh", 0)};
    // f3d crashes on a normal map without vertex normals.
    float *normals = textures.images ? compute_normals(model) : nullptr;
    append_mesh(&document, model, normals, textures);
    append_element(&document, "buffers", json_pack("{s:I}", "byteLength", (json_int_t)document.buffer_size));
    char *json = json_dumps(document.root, JSON_COMPACT);
    if (!json)
        exit_with_error("out of memory for the JSON chunk of a GLB file");
    write_chunks(file, &document, (Bytes){(const uint8_t *)json, strlen(json)});
    free(json);
    free(normals);
    free(document.buffer_views.items);
    json_decref(document.root);
}
