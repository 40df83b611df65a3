// Vertex remapping: gathers every vertex attribute into a new order.
#include "geometry/topology.h"

#include <string.h>

constexpr size_t VERTICES_PER_TASK = 1 << 14;

typedef struct VertexRemap {
    const uint32_t *source_vertices;
    size_t vertex_count;
    ThreadPool *pool;
} VertexRemap;

typedef struct ArrayGather {
    const uint32_t *source_vertices;
    const char *source_elements;
    char *target_elements;
    size_t element_size;
} ArrayGather;

static inline void copy_elements(ArrayGather gather, size_t element_size, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        memcpy(gather.target_elements + i * element_size,
               gather.source_elements + gather.source_vertices[i] * element_size, element_size);
}

// With a constant `element_size`, memcpy is inlined.
static void gather_range(void *context, size_t begin, size_t end, int) {
    const ArrayGather gather = *(const ArrayGather *)context;
    if (gather.element_size == sizeof(float[3]))
        copy_elements(gather, sizeof(float[3]), begin, end);
    else if (gather.element_size == sizeof(float[2]))
        copy_elements(gather, sizeof(float[2]), begin, end);
    else if (gather.element_size == sizeof(uint32_t))
        copy_elements(gather, sizeof(uint32_t), begin, end);
    else
        copy_elements(gather, gather.element_size, begin, end);
}

// `array_address` is the address of a pointer, possibly nullptr, to elements of `element_size` bytes.
static bool gather_array(void *array_address, size_t element_size, VertexRemap remap) {
    char *source_elements = nullptr;
    memcpy(&source_elements, array_address, sizeof source_elements);
    if (!source_elements)
        return true;
    char *target_elements = allocate_zeroed(remap.vertex_count, element_size);
    if (!target_elements)
        return false;
    thread_pool_run(remap.pool, remap.vertex_count, VERTICES_PER_TASK, gather_range,
                    &(ArrayGather){remap.source_vertices, source_elements, target_elements, element_size});
    free(source_elements);
    memcpy(array_address, &target_elements, sizeof target_elements);
    return true;
}

static bool is_identity_remap(const Mesh *mesh, VertexRemap remap) {
    size_t vertex_index = 0;
    while (remap.vertex_count == mesh->vertex_count && vertex_index < remap.vertex_count &&
           remap.source_vertices[vertex_index] == vertex_index)
        vertex_index++;
    return remap.vertex_count == mesh->vertex_count && vertex_index == remap.vertex_count;
}

static bool gather_attributes(Mesh *mesh, VertexRemap remap) {
    for (size_t i = 0; i < mesh->morph_targets.count; i++) {
        MorphTarget *morph_target = &mesh->morph_targets.items[i];
        if (!gather_array(&morph_target->positions, sizeof(float[3]), remap) ||
            !gather_array(&morph_target->normals, sizeof(float[3]), remap))
            return false;
    }
    for (size_t i = 0; i < mesh->named_attributes.count; i++) {
        TinctAttribute *attribute = &mesh->named_attributes.items[i];
        if (!gather_array(&attribute->values, (size_t)attribute->component_count * sizeof(float), remap))
            return false;
    }
    const size_t influence_count = (size_t)mesh->influence_count;
    return gather_array(&mesh->positions, sizeof(float[3]), remap) &&
           gather_array(&mesh->normals, sizeof(float[3]), remap) &&
           gather_array(&mesh->uvs[0], sizeof(float[2]), remap) &&
           gather_array(&mesh->uvs[1], sizeof(float[2]), remap) &&
           gather_array(&mesh->colors, sizeof(float[4]), remap) &&
           gather_array(&mesh->tangents, sizeof(float[4]), remap) &&
           gather_array(&mesh->joints, influence_count * sizeof(uint16_t), remap) &&
           gather_array(&mesh->weights, influence_count * sizeof(float), remap) &&
           gather_array(&mesh->file_indices, sizeof(uint32_t), remap);
}

bool mesh_gather_vertices(Mesh *mesh, uint32_t *source_vertices, uint32_t vertex_count, ThreadPool *pool) {
    const VertexRemap remap = {source_vertices, vertex_count, pool};
    const bool is_identity = is_identity_remap(mesh, remap);
    const bool has_succeeded = is_identity || gather_attributes(mesh, remap);
    mesh->vertex_count = vertex_count;
    if (is_identity || mesh->file_indices)
        free(source_vertices);
    else
        mesh->file_indices = source_vertices;
    return has_succeeded;
}
