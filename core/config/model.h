// An imported model file. Its instances share its meshes and materials, and copy its nodes, lights, cameras
// and clips.
#pragma once

#include "import/import.h"

typedef enum RangeKind { RANGE_NODE, RANGE_MORPH_WEIGHTS, RANGE_SKIN, RANGE_LIGHT, RANGE_CAMERA } RangeKind;

// The address range of an object that each instance copies, for relocating pointers into an instance.
typedef struct AddressRange {
    const char *start;
    size_t byte_count;
    // The index of the light, camera or node. Shared morph weights and skins always resolve to the same node.
    size_t object_index;
    RangeKind kind;
} AddressRange;

// A slot in the scene for one of the model's materials.
typedef struct ModelMaterial {
    Material *material;
    const Material *imported_material;
    struct Section *section; // the section that `material` is bound to; may be nullptr
} ModelMaterial;

typedef struct Model {
    Scene *content; // as imported, except that its nodes point to `meshes` and `materials`
    ModelMetadata metadata;
    ARRAY(Mesh *) meshes;
    ARRAY(ModelMaterial) materials;
    StringMap nodes_by_name;
    ARRAY(AddressRange) address_ranges; // sorted
    struct ModelInstance *first_instance, *last_instance;
} Model;

typedef struct ModelSource {
    const char *path;
    Bytes bytes;           // the file's content, unless `data` is nullptr
    bool is_geometry_only; // for a plugin's mesh parameter: no materials are added to the scene
} ModelSource;

// Imports the model at `source`, and adds its meshes and materials to `scene`. On failure, `scene` is
// unchanged.
Model *model_load(Scene *scene, const ModelSource *source, const ImportOptions *options, TinctError *error);
// Removes the meshes and materials of `model` from `scene`. `model` must have no instances.
void model_destroy(Scene *scene, Model *model);

// Returns nullptr if `model` has no mesh.
const Mesh *model_get_first_mesh(const Model *model);
bool model_has_vertex_colors(const Model *model);

// Returns the scene's slot for `imported_material`, a material of the content of `model`, or nullptr if it
// has no slot.
Material *model_relocate_material(const Model *model, const Material *imported_material);
// Returns nullptr if no range of `model` contains `address`.
const AddressRange *model_find_address_range(const Model *model, const void *address);

// Returns the size in bytes, or 0 if `node` has no morph weights.
static inline size_t node_get_morph_weights_size(const Node *node) {
    return node->morph_weights && node->mesh ? node->mesh->morph_targets.count * sizeof(double) : 0;
}
