// Converts a primitive of any mode to a point, line or triangle list.
#include "import/gltf/gltf.h"
#include "import/materials.h"
#include "import/polygons.h"

static constexpr size_t INDICES_PER_TASK = 1 << 15;

typedef enum PrimitiveMode {
    MODE_POINTS,
    MODE_LINES,
    MODE_LINE_LOOP,
    MODE_LINE_STRIP,
    MODE_TRIANGLES,
    MODE_TRIANGLE_STRIP,
    MODE_TRIANGLE_FAN,
} PrimitiveMode;

// The index count of the list for `input_count` vertices in `mode`.
static size_t get_list_index_count(PrimitiveMode mode, size_t input_count) {
    switch (mode) {
    case MODE_LINE_LOOP:
        return input_count < 2 ? 0 : 2 * input_count;
    case MODE_LINE_STRIP:
        return input_count < 2 ? 0 : 2 * (input_count - 1);
    case MODE_TRIANGLE_STRIP:
    case MODE_TRIANGLE_FAN:
        return input_count < 3 ? 0 : 3 * (input_count - 2);
    default:
        return input_count;
    }
}

// The index of the input element that becomes element `list_index` of the index list for `mode`.
static size_t get_input_index(PrimitiveMode mode, size_t input_count, size_t list_index) {
    const size_t triangle_index = list_index / 3;
    const size_t corner_index = list_index % 3;
    switch (mode) {
    case MODE_LINE_LOOP:
    case MODE_LINE_STRIP:
        return (list_index + 1) / 2 % input_count;
    case MODE_TRIANGLE_STRIP:
        return triangle_index +
               (triangle_index % 2 == 1 && corner_index > 0 ? 3 - corner_index : corner_index);
    case MODE_TRIANGLE_FAN:
        return corner_index == 2 ? 0 : triangle_index + corner_index + 1;
    default:
        return list_index;
    }
}

typedef struct IndexDecoder {
    const Accessor *accessor; // nullptr for a primitive without indices
    PrimitiveMode mode;
    size_t input_count, vertex_count;
    uint32_t *indices;
    atomic_bool has_invalid_index;
} IndexDecoder;

static void decode_indices(void *context, size_t begin, size_t end, int) {
    IndexDecoder *decoder = context;
    uint32_t max_vertex_index = 0;
    for (size_t i = begin; i < end; i++) {
        const size_t input_index = get_input_index(decoder->mode, decoder->input_count, i);
        const uint32_t vertex_index = decoder->accessor
                                          ? accessor_get_integer(decoder->accessor, input_index, 0)
                                          : (uint32_t)input_index;
        decoder->indices[i] = vertex_index;
        max_vertex_index = MAX(max_vertex_index, vertex_index);
    }
    if (max_vertex_index >= decoder->vertex_count)
        decoder->has_invalid_index = true;
}

static uint32_t *read_index_list(DecodedPrimitive *decoded_primitive, PrimitiveMode mode) {
    const GltfValue object = decoded_primitive->object;
    const Accessor draco_indices = decoded_primitive->draco ? gltf_get_draco_indices(decoded_primitive->draco)
                                                            : (Accessor){.type = COMPONENT_U32};
    const Accessor *index_accessor = gltf_load_integer_accessor(object, "indices", 1);
    if (decoded_primitive->draco && mode >= MODE_TRIANGLES) {
        index_accessor = &draco_indices;
        mode = MODE_TRIANGLES;
    }
    const size_t input_count =
        index_accessor ? index_accessor->count : decoded_primitive->source_vertex_count;
    const size_t index_count = get_list_index_count(mode, input_count);
    if (index_count % decoded_primitive->submesh.primitive != 0)
        gltf_report_invalid_input(object, "a primitive has %zu indices, which is not a multiple of %d",
                                  index_count, decoded_primitive->submesh.primitive);
    if (!object.gltf->has_failed)
        gltf_check_result(
            object.gltf,
            import_count_triangles(object.gltf->import, index_count / decoded_primitive->submesh.primitive));
    uint32_t *indices = gltf_allocate_scratch(object, index_count, sizeof *indices);
    IndexDecoder decoder = {index_accessor, mode, input_count, decoded_primitive->source_vertex_count,
                            .indices = indices};
    thread_pool_run(object.gltf->import->options->pool, indices ? index_count : 0, INDICES_PER_TASK,
                    decode_indices, &decoder);
    for (size_t i = 0; indices && decoder.has_invalid_index && i < index_count; i++) {
        if (indices[i] >= decoded_primitive->source_vertex_count) {
            gltf_report_invalid_input(object, "a primitive refers to vertex %u, but has only %zu", indices[i],
                                      decoded_primitive->source_vertex_count);
            return nullptr;
        }
    }
    decoded_primitive->submesh.index_count = (uint32_t)index_count;
    return indices;
}

static bool reserve_vertex_remap(GltfValue object, size_t vertex_count) {
    GltfReader *gltf = object.gltf;
    if (vertex_count <= gltf->vertex_remap.count)
        return true;
    free(gltf->vertex_remap.items);
    gltf->vertex_remap.items = gltf_allocate_on_heap(object, vertex_count, sizeof(uint32_t));
    gltf->vertex_remap.count = gltf->vertex_remap.items ? vertex_count : 0;
    return gltf->vertex_remap.items != nullptr;
}

// Linear in the index count, because many primitives may each reference a small range of one large accessor.
static bool compact_vertices(DecodedPrimitive *decoded_primitive, uint32_t *indices) {
    Submesh *submesh = &decoded_primitive->submesh;
    uint32_t *source_indices = gltf_allocate_scratch(
        decoded_primitive->object, MIN(decoded_primitive->source_vertex_count, submesh->index_count),
        sizeof *source_indices);
    if (!source_indices ||
        !reserve_vertex_remap(decoded_primitive->object, decoded_primitive->source_vertex_count))
        return false;
    uint32_t *remap =
        decoded_primitive->object.gltf->vertex_remap.items; // the new index of each source vertex, plus one
    for (size_t i = 0; i < submesh->index_count; i++) {
        if (remap[indices[i]] == 0) {
            source_indices[submesh->vertex_count++] = indices[i];
            remap[indices[i]] = submesh->vertex_count;
        }
    }
    decoded_primitive->source_indices =
        submesh->vertex_count < decoded_primitive->source_vertex_count ? source_indices : nullptr;
    for (size_t i = 0; decoded_primitive->source_indices && i < submesh->index_count; i++)
        indices[i] = remap[indices[i]] - 1;
    for (size_t i = 0; i < submesh->vertex_count; i++)
        remap[source_indices[i]] = 0;
    decoded_primitive->indices = indices;
    return true;
}

static bool unweld_vertices(DecodedPrimitive *decoded_primitive, const uint32_t *indices) {
    uint32_t *sequential_indices = gltf_allocate_scratch(
        decoded_primitive->object, decoded_primitive->submesh.index_count, sizeof *sequential_indices);
    for (uint32_t i = 0; sequential_indices && i < decoded_primitive->submesh.index_count; i++)
        sequential_indices[i] = i;
    decoded_primitive->submesh.vertex_count = decoded_primitive->submesh.index_count;
    decoded_primitive->source_indices = indices;
    decoded_primitive->indices = sequential_indices;
    return sequential_indices != nullptr;
}

Accessor *gltf_load_attribute(const DecodedPrimitive *decoded_primitive, const char *key, size_t min_width,
                              size_t max_width) {
    Accessor *declared_accessor =
        gltf_load_accessor(decoded_primitive->attributes, key, min_width, max_width);
    Accessor *draco_accessor = declared_accessor && decoded_primitive->draco
                                   ? gltf_load_draco_attribute(decoded_primitive, key, declared_accessor)
                                   : nullptr;
    return decoded_primitive->object.gltf->has_failed ? nullptr
           : draco_accessor                           ? draco_accessor
                                                      : declared_accessor;
}

// Points and lines without normals are unlit, unless they use the scene's default material.
static Material *load_submesh_material(GltfValue primitive, const Submesh *submesh) {
    GltfReader *gltf = primitive.gltf;
    const size_t material_index = gltf_get_material_index(primitive);
    if (material_index == GLTF_NONE && !submesh->has_colors)
        return nullptr;
    if (submesh->primitive != PRIMITIVE_TRIANGLES && !submesh->has_normals && !gltf->import->is_converted)
        return gltf_load_unlit_material(gltf, material_index);
    if (material_index != GLTF_NONE || gltf->has_failed)
        return gltf_load_material(gltf, material_index);
    Material *material = import_get_vertex_color_material(gltf->import);
    if (gltf_check_result(gltf, material != nullptr))
        material->alpha_mode = ALPHA_OPAQUE; // as in glTF's default material
    return material;
}

bool gltf_decode_primitive(GltfValue primitive, DecodedPrimitive *decoded_primitive) {
    GltfReader *gltf = primitive.gltf;
    *decoded_primitive =
        (DecodedPrimitive){primitive, .attributes = gltf_get_object(primitive, "attributes")};
    gltf_warn_about_primitive(primitive);
    decoded_primitive->draco = gltf_load_draco_geometry(primitive);
    const Accessor *positions = gltf_load_attribute(decoded_primitive, "POSITION", 3, 3);
    const size_t mode = gltf_get_size(primitive, "mode", MODE_TRIANGLES);
    if (mode > MODE_TRIANGLE_FAN)
        return gltf_set_input_error(primitive,
                                    "a primitive has mode %zu, which glTF does not define; use 0 to %d", mode,
                                    MODE_TRIANGLE_FAN);
    if (!positions)
        return !gltf->has_failed;
    decoded_primitive->source_vertex_count = positions->count;
    decoded_primitive->submesh = (Submesh){
        .primitive = mode >= MODE_TRIANGLES ? PRIMITIVE_TRIANGLES
                     : mode >= MODE_LINES   ? PRIMITIVE_LINES
                                            : PRIMITIVE_POINTS,
        .has_normals = gltf_load_accessor(decoded_primitive->attributes, "NORMAL", 3, 3) != nullptr,
        .has_colors = gltf_load_accessor(decoded_primitive->attributes, "COLOR_0", 3, 4) != nullptr};
    decoded_primitive->submesh.material = load_submesh_material(primitive, &decoded_primitive->submesh);
    decoded_primitive->has_flat_morph_targets =
        decoded_primitive->submesh.primitive == PRIMITIVE_TRIANGLES &&
        !decoded_primitive->submesh.has_normals &&
        gltf_get_array_length(gltf_get_array(primitive, "targets")) > 0;
    uint32_t *indices = read_index_list(decoded_primitive, (PrimitiveMode)mode);
    if (!indices ||
        !(decoded_primitive->has_flat_morph_targets ? unweld_vertices(decoded_primitive, indices)
                                                    : compact_vertices(decoded_primitive, indices)))
        return false;
    gltf->vertex_count += decoded_primitive->submesh.vertex_count;
    return gltf->vertex_count <= MAX_VERTICES ||
           gltf_set_limit_error(primitive, "the model has more than %d vertices, which is the limit",
                                MAX_VERTICES);
}
