// Vertex attributes, indices and skins.
#include "base/math.h"
#include "import/assimp/exporter.h"

#include <assimp/cimport.h>
#include <stdio.h>

constexpr size_t UV_SET_COUNT = 2;
constexpr size_t JOINTS_PER_SET = 4;
constexpr size_t MAX_JOINT_SETS = 8;

static json_t *export_uvs(Exporter *exporter, const struct aiVector3D *source_uvs, size_t vertex_count) {
    float *uvs = helper_allocate(vertex_count, sizeof(float[2]));
    for (size_t i = 0; i < vertex_count; i++) {
        uvs[2 * i] = source_uvs[i].x;
        uvs[2 * i + 1] = 1 - source_uvs[i].y;
    }
    json_t *accessor = exporter_add_float_accessor(exporter, uvs, vertex_count, 2);
    free(uvs);
    return accessor;
}

// Importers fill the colors of uncolored vertices with zeros or NaN.
static bool is_color_set(struct aiColor4D color) {
    return color.r > 0 || color.g > 0 || color.b > 0 || color.a > 0;
}

// Returns nullptr if no vertex has a color.
static json_t *export_colors(Exporter *exporter, const struct aiColor4D *source_colors, size_t vertex_count) {
    float *colors = helper_allocate(vertex_count, sizeof(float[3]));
    bool has_colors = false;
    for (size_t i = 0; i < vertex_count; i++) {
        const float components[] = {source_colors[i].r, source_colors[i].g, source_colors[i].b};
        has_colors |= is_color_set(source_colors[i]);
        for (size_t k = 0; k < 3; k++) {
            const float component = is_color_set(source_colors[i]) ? fminf(fmaxf(components[k], 0), 1) : 1;
            colors[3 * i + k] = exporter->conventions.has_linear_vertex_colors
                                    ? component
                                    : (float)convert_srgb_to_linear(component);
        }
    }
    json_t *accessor = has_colors ? exporter_add_float_accessor(exporter, colors, vertex_count, 3) : nullptr;
    free(colors);
    return accessor;
}

typedef struct Influences {
    size_t vertex_count, set_count;
    uint32_t *joints; // indexed by set, vertex and slot
    float *weights;
} Influences;

static size_t count_joint_sets(const struct aiMesh *mesh) {
    unsigned *influence_counts = helper_allocate(mesh->mNumVertices, sizeof *influence_counts);
    size_t max_influence_count = 1;
    for (unsigned i = 0; i < mesh->mNumBones; i++) {
        for (unsigned k = 0; k < mesh->mBones[i]->mNumWeights; k++) {
            const struct aiVertexWeight weight = mesh->mBones[i]->mWeights[k];
            if (weight.mVertexId < mesh->mNumVertices && weight.mWeight > 0) {
                influence_counts[weight.mVertexId]++;
                max_influence_count = MAX(max_influence_count, influence_counts[weight.mVertexId]);
            }
        }
    }
    free(influence_counts);
    return MIN((max_influence_count + JOINTS_PER_SET - 1) / JOINTS_PER_SET, MAX_JOINT_SETS);
}

// Replaces the smallest weight of vertex `weight.mVertexId`, if `weight.mWeight` exceeds it.
static void insert_influence(Influences *influences, uint32_t joint, struct aiVertexWeight weight) {
    size_t min_weight_index = weight.mVertexId * JOINTS_PER_SET;
    for (size_t slot = 1; slot < influences->set_count * JOINTS_PER_SET; slot++) {
        const size_t set_index = slot / JOINTS_PER_SET;
        const size_t influence_index =
            (set_index * influences->vertex_count + weight.mVertexId) * JOINTS_PER_SET +
            slot % JOINTS_PER_SET;
        min_weight_index = influences->weights[influence_index] < influences->weights[min_weight_index]
                               ? influence_index
                               : min_weight_index;
    }
    if (weight.mWeight > influences->weights[min_weight_index]) {
        influences->joints[min_weight_index] = joint;
        influences->weights[min_weight_index] = weight.mWeight;
    }
}

static void set_indexed_attribute(json_t *attributes, const char *prefix, size_t set_index,
                                  json_t *accessor) {
    char name[32];
    snprintf(name, sizeof name, "%s_%zu", prefix, set_index);
    json_object_set_new(attributes, name, accessor);
}

static void export_influences(Exporter *exporter, const struct aiMesh *mesh, json_t *attributes) {
    const size_t vertex_count = mesh->mNumVertices;
    const size_t influences_per_set = vertex_count * JOINTS_PER_SET;
    Influences influences = {vertex_count, .set_count = count_joint_sets(mesh)};
    influences.joints = helper_allocate(influences.set_count * influences_per_set, sizeof *influences.joints);
    influences.weights =
        helper_allocate(influences.set_count * influences_per_set, sizeof *influences.weights);
    for (unsigned i = 0; i < mesh->mNumBones; i++)
        for (unsigned k = 0; k < mesh->mBones[i]->mNumWeights; k++)
            if (mesh->mBones[i]->mWeights[k].mVertexId < vertex_count)
                insert_influence(&influences, i + 1, mesh->mBones[i]->mWeights[k]);
    for (size_t set_index = 0; set_index < influences.set_count; set_index++) {
        set_indexed_attribute(
            attributes, "JOINTS", set_index,
            exporter_add_integer_accessor(exporter, influences.joints + set_index * influences_per_set,
                                          vertex_count, JOINTS_PER_SET));
        set_indexed_attribute(attributes, "WEIGHTS", set_index,
                              exporter_add_float_accessor(exporter,
                                                          influences.weights + set_index * influences_per_set,
                                                          vertex_count, JOINTS_PER_SET));
    }
    free(influences.joints);
    free(influences.weights);
}

static json_t *export_attributes(Exporter *exporter, const struct aiMesh *mesh) {
    const size_t vertex_count = mesh->mNumVertices;
    json_t *attributes = json_pack("{so}", "POSITION",
                                   exporter_add_float_accessor(exporter, mesh->mVertices, vertex_count, 3));
    if (mesh->mNormals && !exporter->conventions.has_unreliable_normals)
        json_object_set_new(attributes, "NORMAL",
                            exporter_add_float_accessor(exporter, mesh->mNormals, vertex_count, 3));
    for (size_t set_index = 0; set_index < UV_SET_COUNT && mesh->mTextureCoords[set_index]; set_index++)
        set_indexed_attribute(attributes, "TEXCOORD", set_index,
                              export_uvs(exporter, mesh->mTextureCoords[set_index], vertex_count));
    json_t *colors = mesh->mColors[0] ? export_colors(exporter, mesh->mColors[0], vertex_count) : nullptr;
    if (colors)
        json_object_set_new(attributes, "COLOR_0", colors);
    if (mesh->mNumBones > 0)
        export_influences(exporter, mesh, attributes);
    return attributes;
}

// All faces of a mesh have `corner_count` corners, after aiProcess_Triangulate and aiProcess_SortByPType.
static json_t *export_indices(Exporter *exporter, const struct aiMesh *mesh, unsigned corner_count) {
    uint32_t *indices = helper_allocate(mesh->mNumFaces, corner_count * sizeof *indices);
    size_t index_count = 0;
    for (unsigned i = 0; i < mesh->mNumFaces; i++)
        for (unsigned k = 0; mesh->mFaces[i].mNumIndices == corner_count && k < corner_count; k++)
            indices[index_count++] = mesh->mFaces[i].mIndices[k];
    json_t *accessor = exporter_add_integer_accessor(exporter, indices, index_count, 1);
    free(indices);
    return accessor;
}

json_t *export_primitive(Exporter *exporter, unsigned mesh_index) {
    static constexpr int modes_by_corner_count[] = {[1] = 0, [2] = 1, [3] = 4};
    const struct aiMesh *mesh = exporter->scene->mMeshes[mesh_index];
    const unsigned corner_count = mesh->mNumFaces > 0 ? MIN(MAX(mesh->mFaces[0].mNumIndices, 1), 3) : 3;
    json_t **primitive = &exporter->primitives[mesh_index];
    if (!*primitive)
        *primitive = json_pack("{so so si sO}", "attributes", export_attributes(exporter, mesh), "indices",
                               export_indices(exporter, mesh, corner_count), "mode",
                               modes_by_corner_count[corner_count], "material",
                               exporter->materials[mesh->mMaterialIndex]);
    return *primitive;
}

// A bone without a node does not move its vertices.
json_t *export_skin(Exporter *exporter, const struct aiMesh *mesh, json_t *mesh_node_index) {
    const size_t joint_count = (size_t)mesh->mNumBones + 1;
    struct aiMatrix4x4 *inverse_bind_matrices = helper_allocate(joint_count, sizeof *inverse_bind_matrices);
    json_t *skin = json_object();
    for (size_t i = 0; i < joint_count; i++) {
        json_t *bone_node_index =
            i > 0 ? exporter_find_node_index(exporter, &mesh->mBones[i - 1]->mName) : nullptr;
        append_to_member(skin, "joints", bone_node_index ? bone_node_index : mesh_node_index);
        aiIdentityMatrix4(&inverse_bind_matrices[i]);
        if (bone_node_index)
            inverse_bind_matrices[i] = mesh->mBones[i - 1]->mOffsetMatrix;
        aiTransposeMatrix4(&inverse_bind_matrices[i]);
    }
    json_object_set_new(skin, "inverseBindMatrices",
                        exporter_add_float_accessor(exporter, inverse_bind_matrices, joint_count, 16));
    free(inverse_bind_matrices);
    return exporter_add_element(exporter, "skins", skin);
}
