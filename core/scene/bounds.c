#include "scene/bounds.h"

#include "scene/pose.h"

static Vector compute_morphed_position(const Node *node, size_t vertex_index) {
    const Mesh *mesh = node->mesh;
    Vector position = vector_add(mesh->origin, vector_load_floats(mesh->positions + 3 * vertex_index));
    for (size_t i = 0; node->morph_weights && i < mesh->morph_targets.count; i++) {
        const float *position_offsets = mesh->morph_targets.items[i].positions;
        if (position_offsets)
            position =
                vector_add(position, vector_scale(vector_load_floats(position_offsets + 3 * vertex_index),
                                                  node->morph_weights[i]));
    }
    return position;
}

Vector node_compute_world_position(const Node *node, size_t vertex_index) {
    const Mesh *mesh = node->mesh;
    const Vector position = compute_morphed_position(node, vertex_index);
    if (!node->skin || !mesh->joints)
        return affine_transform_point(&node->world_from_node, position);
    Vector skinned_position = {};
    const size_t influence_count = (size_t)mesh->influence_count;
    for (size_t i = vertex_index * influence_count; i < (vertex_index + 1) * influence_count; i++) {
        const size_t joint_index = mesh->joints[i];
        if (joint_index >= node->skin->joint_count)
            continue;
        const Vector joint_space_position =
            affine_transform_point(&node->skin->joint_from_model[joint_index], position);
        const Vector world_position =
            affine_transform_point(&node->skin->joints[joint_index]->world_from_node, joint_space_position);
        skinned_position = vector_add(skinned_position, vector_scale(world_position, mesh->weights[i]));
    }
    return skinned_position;
}

static bool is_in_subtree(const Node *node, const Node *root) {
    while (node && node != root)
        node = node->parent;
    return node == root;
}

bool scene_compute_bounds(Scene *scene, const Node *root, double time, ThreadPool *pool, Box *bounds,
                          TinctError *error) {
    Hierarchy hierarchy = {};
    const bool is_sorted = hierarchy_sort(&hierarchy, scene, error);
    if (is_sorted) {
        scene_animate(scene, time, pool);
        hierarchy_update_visibility(&hierarchy);
        scene_update_world_transforms(&hierarchy, time, pool, nullptr, nullptr);
        scene->revision++; // invalidates cached frames, because the pose was overwritten
    }
    hierarchy_release(&hierarchy);
    *bounds = BOX_EMPTY;
    for (size_t i = 0; is_sorted && i < scene->nodes.count; i++) {
        const Node *node = scene->nodes.items[i];
        const uint32_t index_count =
            node->mesh && !node->is_hidden && is_in_subtree(node, root) ? node->mesh->index_count : 0;
        for (uint32_t k = 0; k < index_count; k++)
            box_add_point(bounds, node_compute_world_position(node, node->mesh->indices[k]));
    }
    return is_sorted;
}
