// Application-specific attributes, whose names begin with an underscore, become the named attributes of the
// mesh.
#include "import/gltf/gltf.h"

// Only plugins read these attributes, so an invalid attribute is omitted and does not fail the import.
static const Accessor *try_load_attribute(const DecodedPrimitive *primitive, const char *name) {
    GltfReader *gltf = primitive->object.gltf;
    const Accessor *accessor = gltf_load_attribute(primitive, name, 1, 4);
    if (gltf->has_failed && gltf->import->error && gltf->import->error->code == TINCT_ERROR_INVALID_INPUT)
        gltf->has_failed = false;
    return accessor && accessor->count == primitive->source_vertex_count ? accessor : nullptr;
}

// The first primitive that has the attribute determines its component count.
static void read_named_attribute(Mesh *mesh, const DecodedPrimitive *primitive, const char *name) {
    const TinctAttribute *existing_attribute = mesh_find_named_attribute(mesh, name);
    if (!existing_attribute && mesh->named_attributes.count == MAX_NAMED_ATTRIBUTES)
        return;
    const Accessor *accessor = try_load_attribute(primitive, name);
    if (!accessor || (existing_attribute && (size_t)existing_attribute->component_count != accessor->width))
        return;
    // Generating flat normals may duplicate a vertex for each corner.
    const size_t max_vertex_count =
        MAX(mesh->vertex_count, primitive->submesh.has_normals ? 0 : mesh->index_count);
    if (!existing_attribute &&
        !gltf_charge_memory(primitive->object, max_vertex_count, accessor->width * sizeof(float)))
        return;
    float *values = mesh_add_named_attribute(mesh, name, (int)accessor->width);
    if (gltf_check_memory(primitive->object.gltf, values != nullptr) && values)
        accessor_read_floats(accessor, primitive->source_indices, primitive->submesh.vertex_count,
                             values + primitive->submesh.first_vertex * accessor->width, accessor->width);
}

void gltf_read_named_attributes(Mesh *mesh, const DecodedPrimitive *primitive) {
    json_t *attributes = primitive->attributes.json;
    for (void *member = json_object_iter(attributes); member && !primitive->object.gltf->has_failed;
         member = json_object_iter_next(attributes, member))
        if (json_object_iter_key(member)[0] == '_')
            read_named_attribute(mesh, primitive, json_object_iter_key(member));
}
