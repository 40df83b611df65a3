// The glTF 2.0 and GLB reader. The reader loads only the objects that the default scene references, each
// once.
//
// The first error is recorded and sets `has_failed`. After an error, getters return their fallback values, so
// a caller reads all members of an object and then checks `has_failed` once.
#pragma once

#include "import/reader.h"

#include <jansson.h>

constexpr size_t GLTF_NONE = SIZE_MAX;
constexpr size_t GLTF_NAME_SIZE = 32;

typedef enum GltfList {
    GLTF_ACCESSORS,
    GLTF_ANIMATIONS,
    GLTF_BUFFERS,
    GLTF_VIEWS,
    GLTF_CAMERAS,
    GLTF_IMAGES,
    GLTF_MATERIALS,
    GLTF_MESHES,
    GLTF_NODES,
    GLTF_SAMPLERS,
    GLTF_SCENES,
    GLTF_SKINS,
    GLTF_TEXTURES,
    GLTF_LIGHTS,
    GLTF_LIST_COUNT,
} GltfList;

// A material's texture reference whose image is not decoded yet.
typedef struct MapBinding {
    Material *material;         // nullptr if the image is only decoded
    const char *parameter_name; // nullptr for the base color texture
    size_t image_index;
    ImageMap map;
} MapBinding;

typedef struct SpecularFactors {
    float diffuse[3], specular[3], glossiness;
} SpecularFactors;

// A material whose textures are converted to metallic-roughness once they are decoded.
typedef struct SpecularGlossiness {
    Material *material;
    size_t material_index; // in the file
    SpecularFactors factors;
    size_t map_binding_index; // of specularGlossinessTexture, or GLTF_NONE
} SpecularGlossiness;

// A Light or a Camera of the scene. The nodes that reference one element of the file form a list.
typedef struct ObjectInstance {
    void *object;
    const struct ObjectInstance *next;
} ObjectInstance;

typedef struct DracoGeometry DracoGeometry;

typedef struct GltfReader {
    Import *import;
    Scene *scene;
    bool has_failed;
    StringMap required_extensions;
    json_t *lists[GLTF_LIST_COUNT];
    void **object_cache[GLTF_LIST_COUNT]; // the loaded object of each element, or nullptr
    Bytes binary_chunk;
    size_t selected_scene_index, selected_variant_index; // by ImportOptions; GLTF_NONE for the default
    uint64_t input_bytes, charged_bytes;

    Arena arena;                     // freed with the reader
    ARRAY(const void *) heap_blocks; // heap blocks, freed with the reader
    struct SharedFile
        *shared_input; // if not nullptr, the owner of the import's bytes, which images reference
    ARRAY(MapBinding) map_bindings;
    ARRAY(uint32_t) vertex_remap; // all zero between primitives
    uint64_t vertex_count;
    bool has_visibility_tracks;

    ARRAY(SpecularGlossiness) specular_glossiness_materials;
    // The unlit variant of each material, followed by the unlit vertex color material; nullptr until first
    // use.
    Material **unlit_materials;
    DracoGeometry *draco_geometries; // one per buffer view; nullptr until the views are decoded
} GltfReader;

// A JSON value, with the top-level array element that contains it, for messages. `json` may be nullptr.
typedef struct GltfValue {
    GltfReader *gltf;
    json_t *json;
    const char *list_name;
    size_t index;
} GltfValue;

// ---- json_access.c ----

void gltf_report_error(GltfValue object, TinctErrorCode code, const char *format, ...) PRINTF_LIKE(3);
#define gltf_report_invalid_input(object, ...) \
    gltf_report_error(object, TINCT_ERROR_INVALID_INPUT, __VA_ARGS__)
#define gltf_set_input_error(object, ...) (gltf_report_invalid_input(object, __VA_ARGS__), return_false())
#define gltf_set_limit_error(object, ...) \
    (gltf_report_error(object, TINCT_ERROR_LIMIT_EXCEEDED, __VA_ARGS__), return_false())
#define gltf_set_unsupported_error(object, ...) \
    (gltf_report_error(object, TINCT_ERROR_UNSUPPORTED, __VA_ARGS__), return_false())
// Warns only at the first use of `feature` in the model.
void gltf_warn_once(GltfValue object, const char *feature, const char *format, ...) PRINTF_LIKE(3);
bool gltf_check_memory(GltfReader *gltf, bool succeeded);

// Records `succeeded`, the result of a call that sets the import's error on failure.
static inline bool gltf_check_result(GltfReader *gltf, bool succeeded) {
    gltf->has_failed |= !succeeded;
    return succeeded && !gltf->has_failed;
}

static inline bool gltf_check_not_cancelled(GltfReader *gltf) {
    return !gltf->has_failed && gltf_check_result(gltf, import_check_not_cancelled(gltf->import));
}

// Charges `element_count` * `element_size` bytes to the memory budget, since a few bytes of JSON can request
// an allocation of any size. Also polls for cancellation.
bool gltf_charge_memory(GltfValue object, uint64_t element_count, uint64_t element_size);
// Each allocator charges the memory budget. The caller owns the result of gltf_allocate_on_heap, the reader
// owns the result of gltf_allocate_scratch, and the scene owns the result of gltf_allocate_in_scene.
void *gltf_allocate_on_heap(GltfValue object, size_t element_count, size_t element_size);
void *gltf_allocate_scratch(GltfValue object, size_t element_count, size_t element_size);
void *gltf_allocate_in_scene(GltfValue object, size_t element_count, size_t element_size);

bool gltf_initialize_lists(GltfValue root);
GltfValue gltf_get_list_element(GltfReader *gltf, GltfList list, size_t index);
size_t gltf_get_list_length(const GltfReader *gltf, GltfList list);
// Calls `load_object` on the first request for element `index` of `list`, and caches the result. Returns
// nullptr for GLTF_NONE or after an error.
void *gltf_load_cached(GltfReader *gltf, GltfList list, size_t index, void *(*load_object)(GltfValue object));

// A missing member yields a null `json` or the fallback; a member of the wrong type is an error. If `key` is
// nullptr, the getters read `object` itself.
GltfValue gltf_get_object(GltfValue object, const char *key);
GltfValue gltf_get_array(GltfValue object, const char *key);
GltfValue gltf_get_extension(GltfValue object, const char *name);
const char *gltf_get_string(GltfValue object, const char *key, const char *fallback);
bool gltf_get_boolean(GltfValue object, const char *key);
double gltf_get_number(GltfValue object, const char *key, double fallback);
size_t gltf_get_size(GltfValue object, const char *key, size_t fallback);
size_t gltf_get_index(GltfValue object, const char *key, GltfList list);
// If the member `key` is missing, returns false and leaves `numbers` unchanged.
bool gltf_read_numbers(GltfValue object, const char *key, double *numbers, size_t number_count);
// The index of the string of member `key` in `names`, which ends with nullptr. A negative `fallback` makes
// the member required.
int gltf_get_enum(GltfValue object, const char *key, const char *const *names, int fallback);
// A missing member `key` is an error.
size_t gltf_require_size(GltfValue object, const char *key);
size_t gltf_require_index(GltfValue object, const char *key, GltfList list);

GltfValue gltf_get_array_element(GltfValue array, size_t index);
size_t gltf_get_array_length(GltfValue array);
// Returns the name of `object`, or else `prefix` and its index, formatted into `name_buffer`.
const char *gltf_get_name(GltfValue object, const char *prefix, char name_buffer[GLTF_NAME_SIZE]);

// ---- extensions.c ----

// Whether the reader accepts `name` in extensionsRequired.
bool gltf_is_extension_supported(const char *name);
bool gltf_is_extension_required(const GltfReader *gltf, const char *name);
// Warns about each extension of `owner` that affects the image and is ignored or approximated.
void gltf_warn_about_extensions(GltfValue owner);

// ---- variants.c ----

// Fills the import's metadata, `selected_scene_index` and `selected_variant_index`.
bool gltf_read_metadata(GltfValue root);
// The material of `primitive` in the selected variant, or GLTF_NONE.
size_t gltf_get_material_index(GltfValue primitive);

// ---- unsupported.c ----

void gltf_warn_about_primitive(GltfValue primitive);

// ---- buffers.c ----

typedef struct BufferView {
    Bytes bytes;
    size_t stride; // 0 if the elements are tightly packed
} BufferView;

const BufferView *gltf_load_buffer_view(GltfReader *gltf, size_t view_index);
// Reads the data URI or file in the member "uri" of `object`. If `is_image`, a missing file yields a warning
// and empty `bytes`.
bool gltf_read_uri(GltfValue object, bool is_image, Bytes *bytes);

// ---- meshopt.c ----

// Decodes `stream` as the extension object `compression` specifies.
bool gltf_decompress_meshopt(GltfValue compression, Bytes stream, Bytes *bytes);

// ---- accessors.c ----

typedef enum ComponentType {
    COMPONENT_I8 = 5120,
    COMPONENT_U8 = 5121,
    COMPONENT_I16 = 5122,
    COMPONENT_U16 = 5123,
    COMPONENT_U32 = 5125,
    COMPONENT_F32 = 5126,
} ComponentType;

// Dense, bounds-checked data: sparse values are already substituted.
typedef struct Accessor {
    const uint8_t *data;
    size_t stride, count;
    size_t width; // components per element
    ComponentType type;
    bool is_normalized;
    const double *numbers; // see gltf_read_accessor_numbers
} Accessor;

// Returns 0 if `type` is not a ComponentType.
size_t gltf_get_component_size(size_t type);
// Loads the accessor that member `key` references. The accessor's width must be from `min_width` to
// `max_width`.
Accessor *gltf_load_accessor(GltfValue object, const char *key, size_t min_width, size_t max_width);
// Like gltf_load_accessor, for an accessor of unsigned integers.
const Accessor *gltf_load_integer_accessor(GltfValue object, const char *key, size_t width);
// Writes `element_count` elements, `output_stride` floats apart. `source_indices` selects the elements;
// nullptr selects consecutive elements from index 0.
void accessor_read_floats(const Accessor *accessor, const uint32_t *source_indices, size_t element_count,
                          float *output, size_t output_stride);
uint32_t accessor_get_integer(const Accessor *accessor, size_t element_index, size_t component_index);
// Returns all components of `accessor` as doubles, owned by the scene. A non-finite value is an error.
const double *gltf_read_accessor_numbers(GltfValue object, Accessor *accessor);

// ---- primitives.c ----

constexpr size_t GLTF_MAX_JOINT_SETS = 8;

// A primitive converted to a point, line or triangle list, with only its referenced vertices.
typedef struct DecodedPrimitive {
    GltfValue object, attributes;
    const DracoGeometry *draco; // nullptr if the primitive is not compressed
    Submesh submesh;
    size_t source_vertex_count;     // the element count of the attribute accessors
    const uint32_t *source_indices; // the accessor index of each submesh vertex; nullptr for the identity
    const uint32_t *indices;        // relative to the submesh's first vertex
    bool has_flat_morph_targets;    // has morph targets but no normals, so faces share no vertices
} DecodedPrimitive;

// A `primitive` without POSITION yields no indices.
bool gltf_decode_primitive(GltfValue primitive, DecodedPrimitive *decoded_primitive);
// As gltf_load_accessor on the primitive's attributes, but returns the decompressed data of a Draco
// attribute.
Accessor *gltf_load_attribute(const DecodedPrimitive *decoded_primitive, const char *key, size_t min_width,
                              size_t max_width);

// ---- named_attributes.c ----

void gltf_read_named_attributes(Mesh *mesh, const DecodedPrimitive *primitive);

// ---- draco.c ----

// Returns nullptr after an error, and if `primitive` has uncompressed data.
const DracoGeometry *gltf_load_draco_geometry(GltfValue primitive);
// The accessor's `count` is 0 for a point cloud.
Accessor gltf_get_draco_indices(const DracoGeometry *geometry);
// Returns nullptr after an error, and if the attribute `key` is not compressed.
Accessor *gltf_load_draco_attribute(const DecodedPrimitive *decoded_primitive, const char *key,
                                    const Accessor *declared_accessor);

// ---- Scene objects ----

typedef struct LoadedMesh {
    Mesh *mesh;                  // nullptr if the glTF mesh has no drawable primitive
    size_t required_joint_count; // the highest joint index, plus one
} LoadedMesh;

const LoadedMesh *gltf_load_mesh(GltfReader *gltf, size_t mesh_index);
Material *gltf_load_material(GltfReader *gltf, size_t material_index);
// Loads the material for points and lines without normals. A `material_index` of GLTF_NONE selects a white
// material, for vertex colors.
Material *gltf_load_unlit_material(GltfReader *gltf, size_t material_index);
// Sets the parameter `name` of `material` to `number`, unless the import has failed.
void gltf_set_material_number(GltfReader *gltf, Material *material, const char *name, double number);
// Queues `material`, whose color and texture are diffuseFactor and diffuseTexture, for
// gltf_convert_specular_glossiness.
void gltf_read_specular_glossiness(GltfValue extension, Material *material);
// Converts the queued materials to metallic-roughness. Must follow gltf_load_textures.
bool gltf_convert_specular_glossiness(GltfReader *gltf);
// Reads the UV set and the transform of `texture_info` into `map`.
void gltf_read_uv_transform(GltfValue texture_info, ImageMap *map);
// Queues the textureInfo in member `key` for gltf_load_textures, and returns that member.
GltfValue gltf_queue_texture(GltfValue object, const char *key, Material *material,
                             const char *parameter_name);
bool gltf_load_textures(GltfReader *gltf);

// Fills object_cache[GLTF_NODES] with one Node per glTF node.
bool gltf_load_nodes(GltfValue root);
// Adds an ObjectInstance for `node` to object_cache[GLTF_CAMERAS].
void gltf_add_camera(GltfValue node_object, const Node *node);
// Adds an ObjectInstance for `node` to object_cache[GLTF_LIGHTS].
void gltf_add_light(GltfValue node_object, const Node *node);
// Scales down the intensities of the lights with index >= `first_light_index` if their sum would overexpose
// the image.
bool gltf_limit_light_exposure(GltfReader *gltf, size_t first_light_index, size_t first_node_index);
// Adds a clip for each animation. Must follow gltf_load_textures, which binds the materials' maps.
bool gltf_load_animations(GltfReader *gltf);
