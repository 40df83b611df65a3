// Vertex colors and named attributes. The load functions are for the vertex stages of a plan with
// TINCT_IN_VERTEX_INDEX; `prepare` reads the arrays of TinctMesh directly. lanes.h does not include this
// header.
#ifndef TINCT_LANES_MESH_H
#define TINCT_LANES_MESH_H

#include "maths.h"

#include <string.h>

// Returns NULL if `mesh` has no attribute called exactly `name`.
static inline const TinctAttribute *find_named_attribute(const TinctMesh *mesh, const char *name) {
    for (int32_t attribute_index = 0; attribute_index < mesh->named_attribute_count; attribute_index++)
        if (strcmp(mesh->named_attributes[attribute_index].name, name) == 0)
            return &mesh->named_attributes[attribute_index];
    return NULL;
}

TINCT_INLINE vint load_vertex_index(const TinctBatch *batch, int i) {
    return *(const vint *)(batch->vertex_index + i);
}

// An out-of-range index reads vertex 0, so the reads are in bounds even without TINCT_IN_VERTEX_INDEX.
TINCT_INLINE vec4 tinct_gather_vertices(const float *vertex_values, size_t component_count,
                                        const TinctBatch *batch, int i) {
    const vint vertex_index = load_vertex_index(batch, i);
    const vint is_valid = (vuint)vertex_index < batch->node->mesh->vertex_count;
    return gather4(vertex_values, vertex_index & is_valid, component_count * sizeof(float));
}

// Components that `attribute` lacks are 0, as are all four if `attribute` is NULL.
TINCT_INLINE vec4 load_named_attribute(const TinctAttribute *attribute, const TinctBatch *batch, int i) {
    if (!attribute)
        return make4(grey3(0.0F), 0.0F);
    const size_t component_count = (size_t)attribute->component_count;
    const vec4 components = tinct_gather_vertices(
        attribute->values + batch->node->mesh->first_vertex * component_count, component_count, batch, i);
    return make4(make3(components.x, component_count > 1 ? components.y : vzero(),
                       component_count > 2 ? components.z : vzero()),
                 component_count > 3 ? components.w : vzero());
}

// The vertex colors at `i`, in the frame's color space; opaque white if the mesh has no vertex colors.
TINCT_INLINE vec4 load_vertex_color(const TinctBatch *batch, int i) {
    const float *colors = batch->node->mesh->colors;
    if (!colors)
        return make4(grey3(1.0F), 1.0F);
    const vec4 color = tinct_gather_vertices(colors, 4, batch, i);
    return batch->frame->linear ? color : make4(srgb_encode3(xyz(color)), color.w);
}

#endif
