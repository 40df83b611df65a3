// Adding, removing, finding and transforming nodes.
#include "api/api.h"
#include "config/edit.h"
#include "config/node_lookup.h"
#include "scene/node_transform.h"

#include <string.h>

// The maximum cosine between two axes of a rotation matrix whose elements were rounded to three decimals.
constexpr double MAX_AXIS_COSINE = 5e-3;

uint32_t tinct_scene_add_node(TinctScene *scene, const TinctNodeOptions *options, TinctError *error) {
    if (!check_argument(scene, error))
        return 0;
    const Node *node = config_add_node(scene->config, options ? options : &(TinctNodeOptions){}, error);
    return node ? node->id : 0;
}

bool tinct_scene_remove_node(TinctScene *scene, uint32_t node_id, TinctError *error) {
    return check_argument(scene, error) && config_remove_node(scene->config, node_id, error);
}

uint32_t tinct_node_find(const TinctScene *scene, const char *name) {
    const Node *node = scene && name ? find_node_by_name(scene->config, name) : nullptr;
    return node ? node->id : 0;
}

const char *tinct_node_name(const TinctScene *scene, uint32_t node_id) {
    const Node *node = scene ? scene_get_node(scene->scene, node_id) : nullptr;
    return node ? node->name : nullptr;
}

uint32_t tinct_node_parent(const TinctScene *scene, uint32_t node_id) {
    const Node *node = scene ? scene_get_node(scene->scene, node_id) : nullptr;
    return node && node->parent ? node->parent->id : 0;
}

bool tinct_node_get_transform(const TinctScene *scene, uint32_t node_id, TinctTransform *transform,
                              TinctError *error) {
    return check_argument(scene, error) && check_argument(transform, error) &&
           config_get_transform(scene->config, node_id, transform, error);
}

bool tinct_node_set_transform(TinctScene *scene, uint32_t node_id, const TinctTransform *transform,
                              TinctError *error) {
    return check_argument(scene, error) && check_argument(transform, error) &&
           config_set_transform(scene->config, node_id, transform, error);
}

bool tinct_node_get_matrix(const TinctScene *scene, uint32_t node_id, double matrix[16], TinctError *error) {
    TinctTransform transform;
    if (!check_argument(matrix, error) || !tinct_node_get_transform(scene, node_id, &transform, error))
        return false;
    const Affine parent_from_node =
        affine_compose(vector_load_doubles(transform.position),
                       quaternion_create_from_euler_degrees(vector_load_doubles(transform.rotation)),
                       vector_load_doubles(transform.scale));
    memcpy(matrix, parent_from_node.m, sizeof parent_from_node.m);
    memcpy(matrix + 12, (const double[]){0, 0, 0, 1}, sizeof(double[4]));
    return true;
}

static bool has_shear(const Affine *matrix) {
    for (int i = 0; i < 3; i++)
        if (fabs(vector_dot(vector_normalize(affine_get_column(matrix, i)),
                            vector_normalize(affine_get_column(matrix, (i + 1) % 3)))) > MAX_AXIS_COSINE)
            return true;
    return false;
}

bool tinct_node_set_matrix(TinctScene *scene, uint32_t node_id, const double matrix[16], TinctError *error) {
    if (!check_argument(matrix, error))
        return false;
    Affine parent_from_node;
    memcpy(parent_from_node.m, matrix, sizeof parent_from_node.m);
    const double last_row_deviation =
        fabs(matrix[12]) + fabs(matrix[13]) + fabs(matrix[14]) + fabs(matrix[15] - 1);
    if (!(last_row_deviation < 1e-6))
        return set_error(error, TINCT_ERROR_INVALID_INPUT,
                         "matrix must have a last row of 0 0 0 1, not %g %g %g %g", matrix[12], matrix[13],
                         matrix[14], matrix[15]);
    if (has_shear(&parent_from_node))
        return set_error(error, TINCT_ERROR_INVALID_INPUT,
                         "matrix must have perpendicular axes, but the cosine between two of its first three "
                         "columns exceeds %g",
                         MAX_AXIS_COSINE);
    Node node = DEFAULT_NODE;
    node.matrix = &parent_from_node;
    node_decompose_transform(&node);
    const Vector euler_degrees = quaternion_compute_euler_degrees(node.orientation);
    const TinctTransform transform = {{node.position.x, node.position.y, node.position.z},
                                      {euler_degrees.x, euler_degrees.y, euler_degrees.z},
                                      {node.scale.x, node.scale.y, node.scale.z}};
    return tinct_node_set_transform(scene, node_id, &transform, error);
}
