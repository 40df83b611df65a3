#include "import/ply/vertices.h"

#include "import/ply/blocks.h"
#include "import/ply/named_attributes.h"

typedef struct VertexArrays {
    const PlyReader *reader;
    const PlyElement *element;
    const SplatChunks *splat_chunks;
    Vector *positions;
    float *attributes[ATTRIBUTE_COUNT]; // nullptr if not stored
} VertexArrays;

// Returns false for a compressed splat without a chunk.
static bool store_vertex(void *context, PlyRecord *record, size_t vertex_index) {
    const VertexArrays *arrays = context;
    double *values = record->values;
    float color[4];
    if (arrays->element->color_layout == COLORS_COMPRESSED_SPLAT &&
        !ply_decompress_splat(arrays->splat_chunks, vertex_index, values, color))
        return false;
    arrays->positions[vertex_index] = (Vector){values[ROLE_X], values[ROLE_Y], values[ROLE_Z]};
    for (size_t axis = 0; arrays->attributes[ATTRIBUTE_NORMAL] && axis < 3; axis++)
        arrays->attributes[ATTRIBUTE_NORMAL][3 * vertex_index + axis] = (float)values[ROLE_NX + axis];
    if (arrays->attributes[ATTRIBUTE_UV]) {
        arrays->attributes[ATTRIBUTE_UV][2 * vertex_index] = (float)values[ROLE_U];
        arrays->attributes[ATTRIBUTE_UV][2 * vertex_index + 1] = (float)(1 - values[ROLE_V]);
    }
    if (arrays->attributes[ATTRIBUTE_COLOR]) {
        ply_decode_color(arrays->element, values, color);
        memcpy(arrays->attributes[ATTRIBUTE_COLOR] + 4 * vertex_index, color, sizeof color);
    }
    if (arrays->reader->named_attribute_count > 0)
        ply_store_named_values(arrays->reader, values, vertex_index);
    return true;
}

// An attribute that earlier faces have set for their corners is retained.
static bool allocate_arrays(VertexArrays *arrays, PlyReader *reader, bool has_colors, Polygons *polygons) {
    const PlyElement *element = arrays->element;
    const bool has_attribute[ATTRIBUTE_COUNT] = {ply_has_roles(element, ROLE_U, ROLE_V),
                                                 ply_has_roles(element, ROLE_NX, ROLE_NZ), has_colors};
    for (Attribute i = 0; i < ATTRIBUTE_COUNT; i++) {
        auto components = &polygons->attributes[i].components;
        if (!has_attribute[i] || components->items)
            continue;
        if (!array_allocate(components, element->record_count * ATTRIBUTE_WIDTHS[i]))
            return false;
        arrays->attributes[i] = components->items;
    }
    if (!array_allocate(&polygons->positions, element->record_count))
        return false;
    arrays->positions = polygons->positions.items;
    return array_allocate(&reader->named_values, element->record_count * reader->named_attribute_count);
}

bool ply_read_vertices(PlyReader *reader, const PlyElement *element, const SplatChunks *splat_chunks,
                       bool has_colors, Polygons *polygons) {
    VertexArrays arrays = {reader, element, .splat_chunks = splat_chunks};
    if (!allocate_arrays(&arrays, reader, has_colors, polygons))
        return set_memory_error(reader->import->error);
    if (ply_read_blocks(reader, element, 0, store_vertex, &arrays))
        return true;
    for (size_t i = 0; i < element->record_count; i++) {
        if (!import_poll_cancellation(reader->import, i) || !ply_read_record(reader, element, i))
            return false;
        if (!store_vertex(&arrays, &reader->record, i))
            return set_parse_error(&reader->tokenizer, "the file is inconsistent: splat %zu has no chunk",
                                   i + 1);
    }
    return true;
}
