// Converts an assimp scene to GLB. assimp's own glTF exporter fails on many valid scenes, and merges all
// skins.
//
// The helper process exits after one model or on allocation failure, so the exporter neither frees nor checks
// its allocations.
#pragma once

#include "base/memory.h"
#include "base/string_map.h"
#include "import/assimp/conventions.h"
#include "import/helper/runtime.h"

#include <assimp/scene.h>
#include <jansson.h>

typedef struct Exporter {
    const struct aiScene *scene;
    SourceConventions conventions;
    json_t *document;
    ARRAY(uint8_t) buffer;
    ARRAY(const struct aiNode *) nodes; // the assimp node of glTF node i, for i < nodes.count
    StringMap nodes_by_name;            // the glTF node index, as a JSON integer
    StringMap images_by_path;           // the glTF image index, as a JSON integer
    json_t **materials;                 // glTF index per source material; JSON null for a placeholder
    json_t **primitives;                // per source mesh; nullptr until the mesh is exported
} Exporter;

// ---- glb_writer.c ----

static inline void require_memory(bool succeeded) {
    if (!succeeded)
        helper_exit_out_of_memory();
}

// Appends `element` to the top-level array `array_name`, and returns its index as a JSON integer.
json_t *exporter_add_element(Exporter *exporter, const char *array_name, json_t *element);
// exporter_add_buffer_view, exporter_add_float_accessor and exporter_add_integer_accessor return a JSON
// index. `component_count` is 1 to 4, or 16.
json_t *exporter_add_buffer_view(Exporter *exporter, const void *bytes, size_t byte_count);
json_t *exporter_add_float_accessor(Exporter *exporter, const void *values, size_t element_count,
                                    size_t component_count);
json_t *exporter_add_integer_accessor(Exporter *exporter, const uint32_t *values, size_t element_count,
                                      size_t component_count);
// Appends `element` to the array `key` of `object`. Creates the array if it is missing.
void append_to_member(json_t *object, const char *key, json_t *element);
// A `value` that is not finite becomes 0.
json_t *create_json_number(float value);
json_t *create_json_number_array(const float *values, size_t value_count);
// Replaces non-ASCII bytes if `name` is not UTF-8.
json_t *create_json_name(struct aiString name);
// Sends the document as MESSAGE_RESULT.
void exporter_send_glb(Exporter *exporter);

// ---- Scene objects ----

void export_nodes(Exporter *exporter);
// Returns nullptr if no node has `name`.
json_t *exporter_find_node_index(const Exporter *exporter, const struct aiString *name);
json_t *export_primitive(Exporter *exporter, unsigned mesh_index);
// Joint 0 is `mesh_node_index`, for the vertices that no bone influences.
json_t *export_skin(Exporter *exporter, const struct aiMesh *mesh, json_t *mesh_node_index);
// Returns a textureInfo for the first layer of `type`, or nullptr if `material` has no such layer.
json_t *export_texture(Exporter *exporter, const struct aiMaterial *material, enum aiTextureType type);
// Whether the opacity map of `material` is the image of the diffuse map, whose alpha channel then supplies
// the opacity.
bool has_diffuse_alpha(const struct aiMaterial *material);
void export_materials(Exporter *exporter);
void export_animations(Exporter *exporter);
