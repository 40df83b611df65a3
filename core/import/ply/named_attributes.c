#include "import/ply/named_attributes.h"

bool ply_declare_named_attribute(PlyReader *reader, Token name, PlyRole *role) {
    if (reader->named_attribute_count == MAX_NAMED_ATTRIBUTES)
        return true;
    const char *name_copy = token_copy_text(name, &reader->import->arena);
    *role = (PlyRole)(ROLE_FIRST_NAMED + reader->named_attribute_count);
    reader->attribute_names[reader->named_attribute_count++] = name_copy;
    return name_copy || set_memory_error(reader->import->error);
}

void ply_store_named_values(const PlyReader *reader, const double *values, size_t vertex_index) {
    for (size_t attribute_index = 0; attribute_index < reader->named_attribute_count; attribute_index++) {
        const double named_value = values[ROLE_FIRST_NAMED + attribute_index];
        reader->named_values.items[vertex_index * reader->named_attribute_count + attribute_index] =
            fabs(named_value) <= MAX_COORDINATE ? (float)named_value : 0;
    }
}

bool ply_copy_named_attributes(const PlyReader *reader, Mesh *mesh) {
    const size_t stride = reader->named_attribute_count;
    for (size_t attribute_index = 0; attribute_index < stride; attribute_index++) {
        float *values = mesh_add_named_attribute(mesh, reader->attribute_names[attribute_index], 1);
        if (!values)
            return set_memory_error(reader->import->error);
        for (size_t i = 0; i < mesh->vertex_count; i++)
            values[i] = reader->named_values.items[mesh->file_indices[i] * stride + attribute_index];
    }
    return true;
}
