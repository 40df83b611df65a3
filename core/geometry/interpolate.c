#include "geometry/interpolate.h"

#include "geometry/topology.h"

static bool is_source_vertex(const TinctVertexSource *vertex_source) {
    return vertex_source->weights[0] == 1;
}

// The products are exact in double precision, so a point on an edge does not depend on the order of the
// edge's endpoints.
static void interpolate_values(const float *source_values, size_t component_count,
                               const TinctVertexSource *vertex_source, float *target_values) {
    const double weight_sum =
        (double)vertex_source->weights[0] + vertex_source->weights[1] + vertex_source->weights[2];
    for (size_t component_index = 0; component_index < component_count; component_index++) {
        double weighted_sum = 0;
        for (int k = 0; k < 3; k++)
            weighted_sum += (double)vertex_source->weights[k] *
                            source_values[vertex_source->file_indices[k] * component_count + component_index];
        target_values[component_index] = (float)(weighted_sum / weight_sum);
    }
}

static void interpolate_array(const Mesh *target_mesh, const float *source_values, size_t component_count,
                              float *target_values) {
    for (size_t i = 0; i < target_mesh->vertex_count; i++)
        interpolate_values(source_values, component_count, &target_mesh->vertex_sources[i],
                           target_values + i * component_count);
}

// Leaves `*target_values` unchanged if `source_values` is nullptr.
static bool create_interpolated_array(const Mesh *target_mesh, const float *source_values,
                                      size_t component_count, float **target_values) {
    if (!source_values)
        return true;
    *target_values = allocate_zeroed(target_mesh->vertex_count, component_count * sizeof(float));
    if (*target_values)
        interpolate_array(target_mesh, source_values, component_count, *target_values);
    return *target_values != nullptr;
}

// If `component_count` is 4, the last component is the sign of a bitangent.
static bool create_interpolated_directions(const Mesh *target_mesh, const float *source_values,
                                           size_t component_count, float **target_values) {
    if (!create_interpolated_array(target_mesh, source_values, component_count, target_values))
        return false;
    for (size_t i = 0; source_values && i < target_mesh->vertex_count; i++) {
        float *direction = *target_values + i * component_count;
        if (is_source_vertex(&target_mesh->vertex_sources[i]))
            continue;
        vector_store_floats(normalize_or_unit_z(vector_load_floats(direction)), direction);
        if (component_count == 4)
            direction[3] = copysignf(1, direction[3]);
    }
    return true;
}

static bool create_morph_targets(Mesh *target_mesh, const Mesh *source_mesh) {
    for (size_t i = 0; i < source_mesh->morph_targets.count; i++) {
        const MorphTarget *source_morph_target = &source_mesh->morph_targets.items[i];
        if (!array_push(&target_mesh->morph_targets, (MorphTarget){}) ||
            !create_interpolated_array(target_mesh, source_morph_target->positions, 3,
                                       &target_mesh->morph_targets.items[i].positions) ||
            !create_interpolated_array(target_mesh, source_morph_target->normals, 3,
                                       &target_mesh->morph_targets.items[i].normals))
            return false;
    }
    return true;
}

static bool create_named_attributes(Mesh *target_mesh, const Mesh *source_mesh) {
    for (size_t i = 0; i < source_mesh->named_attributes.count; i++) {
        const TinctAttribute *attribute = &source_mesh->named_attributes.items[i];
        float *target_values =
            mesh_add_named_attribute(target_mesh, attribute->name, attribute->component_count);
        if (!target_values)
            return false;
        interpolate_array(target_mesh, attribute->values, (size_t)attribute->component_count, target_values);
    }
    return true;
}

// Writes the union of the influences of `vertex_source` to `joints` and `weights`, and returns the influence
// count.
static size_t merge_influences(const Mesh *source_mesh, const TinctVertexSource *vertex_source,
                               uint16_t *joints, float *weights) {
    const size_t stride = (size_t)source_mesh->influence_count;
    size_t merged_influence_count = 0;
    for (size_t k = 0; k < 3 * stride; k++) {
        const size_t influence_index = vertex_source->file_indices[k / stride] * stride + k % stride;
        const float weight = vertex_source->weights[k / stride] * source_mesh->weights[influence_index];
        if (weight == 0)
            continue;
        size_t slot_index = 0;
        while (slot_index < merged_influence_count &&
               joints[slot_index] != source_mesh->joints[influence_index])
            slot_index++;
        joints[slot_index] = source_mesh->joints[influence_index];
        weights[slot_index] = slot_index < merged_influence_count ? weights[slot_index] + weight : weight;
        merged_influence_count = MAX(merged_influence_count, slot_index + 1);
    }
    return merged_influence_count;
}

static bool allocate_influences(Mesh *target_mesh, size_t vertex_count, size_t influence_count) {
    free(target_mesh->joints);
    free(target_mesh->weights);
    target_mesh->influence_count = (int)influence_count;
    target_mesh->joints = allocate_zeroed(vertex_count, influence_count * sizeof *target_mesh->joints);
    target_mesh->weights = allocate_zeroed(vertex_count, influence_count * sizeof *target_mesh->weights);
    return target_mesh->joints && target_mesh->weights;
}

// The influence count grows as required, since omitting a weight would distort the skinned surface.
static bool create_influences(Mesh *target_mesh, const Mesh *source_mesh) {
    if (!allocate_influences(target_mesh, 1, 3 * (size_t)source_mesh->influence_count))
        return false;
    size_t max_influence_count = 1;
    for (size_t i = 0; i < target_mesh->vertex_count; i++) {
        const size_t merged_influence_count = merge_influences(source_mesh, &target_mesh->vertex_sources[i],
                                                               target_mesh->joints, target_mesh->weights);
        max_influence_count = MAX(max_influence_count, merged_influence_count);
    }
    if (!allocate_influences(target_mesh, target_mesh->vertex_count, max_influence_count))
        return false;
    for (size_t i = 0; i < target_mesh->vertex_count; i++)
        merge_influences(source_mesh, &target_mesh->vertex_sources[i],
                         target_mesh->joints + i * max_influence_count,
                         target_mesh->weights + i * max_influence_count);
    return true;
}

// A new vertex inherits the file index of the corner with the greatest weight.
static bool create_file_indices(Mesh *target_mesh, const Mesh *source_mesh) {
    target_mesh->file_indices = allocate_zeroed(target_mesh->vertex_count, sizeof *target_mesh->file_indices);
    if (!target_mesh->file_indices)
        return false;
    bool has_new_vertices = false;
    for (size_t i = 0; i < target_mesh->vertex_count; i++) {
        TinctVertexSource *vertex_source = &target_mesh->vertex_sources[i];
        int max_weight_corner = 0;
        for (int k = 0; k < 3; k++) {
            if (source_mesh->file_indices)
                vertex_source->file_indices[k] = source_mesh->file_indices[vertex_source->file_indices[k]];
            max_weight_corner =
                vertex_source->weights[k] > vertex_source->weights[max_weight_corner] ? k : max_weight_corner;
        }
        target_mesh->file_indices[i] = vertex_source->file_indices[max_weight_corner];
        has_new_vertices |= !is_source_vertex(vertex_source);
    }
    if (!has_new_vertices) {
        free(target_mesh->vertex_sources);
        target_mesh->vertex_sources = nullptr;
    }
    return true;
}

bool mesh_interpolate_vertices(Mesh *target_mesh, const Mesh *source_mesh) {
    return create_interpolated_array(target_mesh, source_mesh->positions, 3, &target_mesh->positions) &&
           create_interpolated_array(target_mesh, source_mesh->uvs[0], 2, &target_mesh->uvs[0]) &&
           create_interpolated_array(target_mesh, source_mesh->uvs[1], 2, &target_mesh->uvs[1]) &&
           create_interpolated_array(target_mesh, source_mesh->colors, 4, &target_mesh->colors) &&
           create_interpolated_directions(target_mesh, source_mesh->normals, 3, &target_mesh->normals) &&
           create_interpolated_directions(target_mesh, source_mesh->smooth_normals, 3,
                                          &target_mesh->smooth_normals) &&
           create_interpolated_directions(target_mesh, source_mesh->tangents, 4, &target_mesh->tangents) &&
           create_morph_targets(target_mesh, source_mesh) &&
           create_named_attributes(target_mesh, source_mesh) &&
           (!source_mesh->joints || create_influences(target_mesh, source_mesh)) &&
           create_file_indices(target_mesh, source_mesh);
}
