// The node hierarchy, with its meshes, skins and cameras.
#include "import/assimp/exporter.h"

#include <assimp/cimport.h>
#include <math.h>

json_t *exporter_find_node_index(const Exporter *exporter, const struct aiString *name) {
    return string_map_find(&exporter->nodes_by_name, name->data);
}

static json_t *get_node(const Exporter *exporter, size_t node_index) {
    return json_array_get(json_object_get(exporter->document, "nodes"), node_index);
}

static json_t *convert_matrix_to_json(struct aiMatrix4x4 matrix) {
    aiTransposeMatrix4(&matrix);
    return create_json_number_array((const float *)&matrix, 16);
}

static void add_child(Exporter *exporter, json_t *parent, json_t *child) {
    append_to_member(parent, "children", exporter_add_element(exporter, "nodes", child));
}

static json_t *add_source_node(Exporter *exporter, const struct aiNode *source_node) {
    require_memory(array_push(&exporter->nodes, source_node));
    json_t *node_index =
        exporter_add_element(exporter, "nodes",
                             json_pack("{so so}", "name", create_json_name(source_node->mName), "matrix",
                                       convert_matrix_to_json(source_node->mTransformation)));
    if (!exporter_find_node_index(exporter, &source_node->mName))
        require_memory(string_map_insert(&exporter->nodes_by_name, source_node->mName.data, node_index));
    return node_index;
}

// Nodes with the same list of unskinned meshes share one glTF mesh.
static void attach_unskinned_meshes(Exporter *exporter, const struct aiNode *source_node, json_t *node,
                                    StringMap *meshes_by_list) {
    const size_t list_byte_count = source_node->mNumMeshes * sizeof *source_node->mMeshes;
    json_t *mesh_index = string_map_find_bytes(meshes_by_list, source_node->mMeshes, list_byte_count);
    if (!mesh_index) {
        json_t *mesh = json_object();
        for (unsigned i = 0; i < source_node->mNumMeshes; i++)
            if (exporter->scene->mMeshes[source_node->mMeshes[i]]->mNumBones == 0)
                append_to_member(mesh, "primitives", export_primitive(exporter, source_node->mMeshes[i]));
        mesh_index = exporter_add_element(exporter, "meshes", mesh);
        require_memory(
            string_map_insert_bytes(meshes_by_list, source_node->mMeshes, list_byte_count, mesh_index));
    }
    json_object_set(node, "mesh", mesh_index);
}

// Each skinned mesh has its own bind matrices, and so its own child node.
static void attach_skinned_meshes(Exporter *exporter, size_t node_index) {
    const struct aiNode *source_node = exporter->nodes.items[node_index];
    for (unsigned i = 0; i < source_node->mNumMeshes; i++) {
        const struct aiMesh *mesh = exporter->scene->mMeshes[source_node->mMeshes[i]];
        if (mesh->mNumBones == 0)
            continue;
        json_t *mesh_index = exporter_add_element(
            exporter, "meshes",
            json_pack("{s[O]}", "primitives", export_primitive(exporter, source_node->mMeshes[i])));
        json_t *skin_index = export_skin(exporter, mesh, json_integer((json_int_t)node_index));
        add_child(exporter, get_node(exporter, node_index),
                  json_pack("{so so}", "mesh", mesh_index, "skin", skin_index));
    }
}

// A glTF camera has the view direction -z and the up vector +y in the space of its node.
static struct aiMatrix4x4 compute_node_from_camera(const struct aiCamera *camera) {
    struct aiVector3D z_axis = {-camera->mLookAt.x, -camera->mLookAt.y, -camera->mLookAt.z};
    struct aiVector3D x_axis;
    struct aiVector3D y_axis;
    aiVector3NormalizeSafe(&z_axis);
    aiVector3CrossProduct(&x_axis, &camera->mUp, &z_axis);
    aiVector3NormalizeSafe(&x_axis);
    aiVector3CrossProduct(&y_axis, &z_axis, &x_axis);
    const struct aiVector3D origin = camera->mPosition;
    return (struct aiMatrix4x4){x_axis.x, y_axis.x, z_axis.x, origin.x, x_axis.y, y_axis.y,
                                z_axis.y, origin.y, x_axis.z, y_axis.z, z_axis.z, origin.z,
                                0,        0,        0,        1};
}

static void attach_camera(Exporter *exporter, const struct aiCamera *camera) {
    const json_t *node_index = exporter_find_node_index(exporter, &camera->mName);
    if (!node_index)
        return;
    const float aspect_ratio = camera->mAspect > 0 ? camera->mAspect : 1;
    const float vertical_fov = 2 * atanf(tanf(camera->mHorizontalFOV / 2) / aspect_ratio);
    json_t *projection = json_pack("{so so so}", "yfov", create_json_number(vertical_fov), "znear",
                                   create_json_number(camera->mClipPlaneNear), "zfar",
                                   create_json_number(camera->mClipPlaneFar));
    json_t *camera_index =
        exporter_add_element(exporter, "cameras",
                             json_pack("{so ss so}", "name", create_json_name(camera->mName), "type",
                                       "perspective", "perspective", projection));
    add_child(exporter, get_node(exporter, (size_t)json_integer_value(node_index)),
              json_pack("{so so}", "camera", camera_index, "matrix",
                        convert_matrix_to_json(compute_node_from_camera(camera))));
}

void export_nodes(Exporter *exporter) {
    json_t *root_index = add_source_node(exporter, exporter->scene->mRootNode);
    for (size_t i = 0; i < exporter->nodes.count; i++)
        for (unsigned k = 0; k < exporter->nodes.items[i]->mNumChildren; k++)
            append_to_member(get_node(exporter, i), "children",
                             add_source_node(exporter, exporter->nodes.items[i]->mChildren[k]));
    StringMap meshes_by_list = {};
    for (size_t i = 0; i < exporter->nodes.count; i++) {
        if (exporter->nodes.items[i]->mNumMeshes > 0)
            attach_unskinned_meshes(exporter, exporter->nodes.items[i], get_node(exporter, i),
                                    &meshes_by_list);
        attach_skinned_meshes(exporter, i);
    }
    string_map_release(&meshes_by_list);
    for (unsigned i = 0; i < exporter->scene->mNumCameras; i++)
        attach_camera(exporter, exporter->scene->mCameras[i]);
    exporter_add_element(exporter, "nodes",
                         json_pack("{so s[o]}", "matrix",
                                   convert_matrix_to_json(exporter->conventions.y_up_from_source), "children",
                                   root_index));
}
