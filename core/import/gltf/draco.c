// KHR_draco_mesh_compression. Helper processes decode all compressed buffer views of a model in parallel.
#include "import/draco/decoder.h"
#include "import/gltf/gltf.h"
#include "import/helper/client.h"

static const char EXTENSION_NAME[] = "KHR_draco_mesh_compression";

// The compressed size whose decoding time is about the start-up time of a helper.
static constexpr size_t MIN_BYTES_PER_HELPER = 64 << 10;
static constexpr size_t MAX_HELPER_COUNT = 16;

typedef struct CompressedView {
    size_t view_index;
    Bytes bytes;
} CompressedView;

typedef ARRAY(CompressedView) CompressedViews;

// The helper's reply, validated.
struct DracoGeometry {
    const uint8_t *data;
    const DracoHeader *header;
    const DracoAttribute *attributes;
    bool is_collected; // by collect_compressed_views
};

// Returns the extension object, unless `primitive` has uncompressed fallback data.
static GltfValue find_compression_extension(GltfValue primitive) {
    GltfValue compression = gltf_get_extension(primitive, EXTENSION_NAME);
    if (!compression.json || gltf_is_extension_required(primitive.gltf, EXTENSION_NAME))
        return compression;
    const size_t accessor_index =
        gltf_get_index(gltf_get_object(primitive, "attributes"), "POSITION", GLTF_ACCESSORS);
    const GltfValue positions = gltf_get_list_element(primitive.gltf, GLTF_ACCESSORS, accessor_index);
    if (gltf_get_size(positions, "bufferView", GLTF_NONE) != GLTF_NONE)
        compression.json = nullptr;
    return compression;
}

// Loads every compressed view first, because the helpers' limits depend on the size of the input files.
static bool collect_compressed_views(GltfReader *gltf, CompressedViews *views) {
    for (size_t i = 0; i < gltf_get_list_length(gltf, GLTF_MESHES); i++) {
        const GltfValue primitives =
            gltf_get_array(gltf_get_list_element(gltf, GLTF_MESHES, i), "primitives");
        for (size_t k = 0; k < gltf_get_array_length(primitives); k++) {
            const size_t view_index = gltf_get_index(
                find_compression_extension(gltf_get_array_element(primitives, k)), "bufferView", GLTF_VIEWS);
            const BufferView *view = gltf_load_buffer_view(gltf, view_index);
            if (!view || gltf->draco_geometries[view_index].is_collected)
                continue;
            gltf->draco_geometries[view_index].is_collected = true;
            if (!gltf_check_memory(gltf, array_push(views, (CompressedView){view_index, view->bytes})))
                return false;
        }
    }
    return !gltf->has_failed;
}

static bool is_array_in_bounds(Bytes reply, uint64_t offset, uint64_t element_count, uint64_t element_size) {
    return element_size > 0 && offset <= reply.size && element_count <= (reply.size - offset) / element_size;
}

// Corrupt input may have corrupted the helper, so `reply` is not trusted.
static bool is_valid_reply(Bytes reply) {
    const DracoHeader *header = (const DracoHeader *)reply.data;
    const DracoAttribute *attributes = (const DracoAttribute *)(header + 1);
    if (reply.size < sizeof *header ||
        !is_array_in_bounds(reply, sizeof *header, header->attribute_count, sizeof *attributes) ||
        !is_array_in_bounds(reply, header->index_offset, header->index_count, sizeof(uint32_t)))
        return false;
    for (size_t i = 0; i < header->attribute_count; i++)
        if (!is_array_in_bounds(reply, attributes[i].offset, header->vertex_count,
                                attributes[i].component_count *
                                    gltf_get_component_size(attributes[i].component_type)))
            return false;
    return true;
}

static bool receive_geometry(GltfReader *gltf, HelperClient *helper, size_t view_index) {
    const GltfValue view_object = gltf_get_list_element(gltf, GLTF_VIEWS, view_index);
    if (!gltf_check_memory(gltf, array_reserve(&gltf->heap_blocks, gltf->heap_blocks.count + 1)))
        return false;
    MessageKind kind = MESSAGE_FAILURE;
    Bytes reply = {};
    const bool is_received = helper_receive_message(helper, &kind, &reply);
    gltf->heap_blocks.items[gltf->heap_blocks.count++] = reply.data;
    if (!gltf_check_result(gltf, is_received))
        return false;
    if (kind != MESSAGE_RESULT || !is_valid_reply(reply))
        return gltf_set_input_error(view_object, "the Draco data is truncated or corrupt: %.200s",
                                    kind == MESSAGE_FAILURE ? (const char *)reply.data
                                                            : "its arrays are inconsistent");
    const DracoHeader *header = (const DracoHeader *)reply.data;
    gltf->draco_geometries[view_index] =
        (DracoGeometry){reply.data, header, (const DracoAttribute *)(header + 1), true};
    return gltf_charge_memory(view_object, reply.size, 1);
}

static size_t choose_helper_count(const GltfReader *gltf, const CompressedViews *views) {
    size_t byte_count = 0;
    for (size_t i = 0; i < views->count; i++)
        byte_count += views->items[i].bytes.size;
    const size_t thread_count = (size_t)thread_pool_get_thread_count(gltf->import->options->pool);
    return MIN(MIN(thread_count, MAX_HELPER_COUNT), MIN(views->count, byte_count / MIN_BYTES_PER_HELPER + 1));
}

// The views are assigned to the helpers round-robin, and the replies are received in order, so the first
// error is deterministic.
static void decode_views(GltfReader *gltf, const CompressedViews *views) {
    HelperClient helpers[MAX_HELPER_COUNT] = {};
    const size_t helper_count = choose_helper_count(gltf, views);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < helper_count; i++)
        succeeded = gltf_check_result(
            gltf, helper_start(&helpers[i], gltf->import, "draco", gltf->input_bytes, nullptr));
    for (size_t i = 0; succeeded && helper_count > 0 && i < views->count + helper_count; i++) {
        HelperClient *helper = &helpers[i % helper_count];
        succeeded =
            (i < helper_count || receive_geometry(gltf, helper, views->items[i - helper_count].view_index)) &&
            (i >= views->count || gltf_check_result(gltf, helper_send_file(helper, views->items[i].bytes)));
    }
    for (size_t i = 0; i < helper_count; i++)
        helper_stop(&helpers[i]);
}

static void decode_all_views(GltfValue primitive) {
    GltfReader *gltf = primitive.gltf;
    gltf->draco_geometries =
        gltf_allocate_scratch(primitive, gltf_get_list_length(gltf, GLTF_VIEWS), sizeof(DracoGeometry));
    CompressedViews views = {};
    if (gltf->draco_geometries && collect_compressed_views(gltf, &views))
        decode_views(gltf, &views);
    free(views.items);
}

const DracoGeometry *gltf_load_draco_geometry(GltfValue primitive) {
    GltfReader *gltf = primitive.gltf;
    const GltfValue compression = find_compression_extension(primitive);
    if (!compression.json)
        return nullptr;
    const size_t view_index = gltf_require_index(compression, "bufferView", GLTF_VIEWS);
    if (!gltf->has_failed && !gltf->draco_geometries)
        decode_all_views(primitive);
    return gltf->has_failed ? nullptr : &gltf->draco_geometries[view_index];
}

Accessor gltf_get_draco_indices(const DracoGeometry *geometry) {
    return (Accessor){geometry->data + geometry->header->index_offset, sizeof(uint32_t),
                      geometry->header->index_count, .width = 1, .type = COMPONENT_U32};
}

static const DracoAttribute *find_attribute(const DracoGeometry *geometry, size_t unique_id) {
    for (size_t i = 0; i < geometry->header->attribute_count; i++)
        if (geometry->attributes[i].unique_id == unique_id)
            return &geometry->attributes[i];
    return nullptr;
}

// The element count and the component type come from the decoded data, because exporters often declare those
// of the uncompressed data.
Accessor *gltf_load_draco_attribute(const DecodedPrimitive *decoded_primitive, const char *key,
                                    const Accessor *declared_accessor) {
    const GltfValue attribute_ids =
        gltf_get_object(gltf_get_extension(decoded_primitive->object, EXTENSION_NAME), "attributes");
    const size_t unique_id = gltf_get_size(attribute_ids, key, GLTF_NONE);
    if (unique_id == GLTF_NONE)
        return nullptr;
    const DracoAttribute *attribute = find_attribute(decoded_primitive->draco, unique_id);
    if (!attribute || attribute->component_count != declared_accessor->width) {
        gltf_report_invalid_input(attribute_ids,
                                  "the Draco data has no attribute with id %zu and %zu components for %s",
                                  unique_id, declared_accessor->width, key);
        return nullptr;
    }
    Accessor *accessor = gltf_allocate_scratch(attribute_ids, 1, sizeof *accessor);
    if (accessor)
        *accessor = (Accessor){
            .data = decoded_primitive->draco->data + attribute->offset,
            .stride = declared_accessor->width * gltf_get_component_size(attribute->component_type),
            .count = decoded_primitive->draco->header->vertex_count,
            .width = declared_accessor->width,
            .type = (ComponentType)attribute->component_type,
            .is_normalized = declared_accessor->type == COMPONENT_F32 ? attribute->is_normalized
                                                                      : declared_accessor->is_normalized};
    return accessor;
}
