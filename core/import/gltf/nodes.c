// The node hierarchy. Every node is created, since any node may be a joint, but only the nodes of the default
// scene are assigned meshes, cameras and lights.
#include "import/gltf/gltf.h"

static Node *get_node(const GltfReader *gltf, size_t node_index) {
    return node_index == GLTF_NONE ? nullptr : gltf->object_cache[GLTF_NODES][node_index];
}

static Vector make_vector(const double numbers[3]) {
    return (Vector){numbers[0], numbers[1], numbers[2]};
}

static Quaternion make_quaternion(const double components[4]) {
    const double length = sqrt(components[0] * components[0] + components[1] * components[1] +
                               components[2] * components[2] + components[3] * components[3]);
    return length > 0 ? (Quaternion){components[0] / length, components[1] / length, components[2] / length,
                                     components[3] / length}
                      : QUATERNION_IDENTITY;
}

static Affine convert_columns_to_affine(const double columns[16]) {
    Affine transform;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            transform.m[row][column] = columns[4 * column + row];
    return transform;
}

static void read_transform(GltfValue object, Node *node) {
    double numbers[16];
    if (gltf_read_numbers(object, "matrix", numbers, 16)) {
        Affine *matrix = gltf_allocate_in_scene(object, 1, sizeof *matrix);
        if (matrix)
            *matrix = convert_columns_to_affine(numbers);
        node->matrix = matrix;
        return;
    }
    if (gltf_read_numbers(object, "translation", numbers, 3))
        node->position = make_vector(numbers);
    if (gltf_read_numbers(object, "rotation", numbers, 4))
        node->orientation = make_quaternion(numbers);
    if (gltf_read_numbers(object, "scale", numbers, 3))
        node->scale = make_vector(numbers);
}

static bool check_node_limit(GltfValue object, size_t added_node_count) {
    if (object.gltf->scene->nodes.count + added_node_count > MAX_NODES)
        return gltf_set_limit_error(
            object, "the scene has more than %d nodes and instances, which is the limit", MAX_NODES);
    return gltf_charge_memory(object, added_node_count, sizeof(Node));
}

static Node *add_node(GltfReader *gltf, const char *name, Node *parent) {
    Node *node = gltf->has_failed ? nullptr : scene_add_node(gltf->scene, name, parent, gltf->import->error);
    gltf_check_result(gltf, node != nullptr);
    return node;
}

static Node *load_node(GltfValue object) {
    Node *node = add_node(object.gltf, gltf_get_string(object, "name", nullptr), object.gltf->import->root);
    if (!node)
        return nullptr;
    read_transform(object, node);
    const GltfValue visibility = gltf_get_extension(object, "KHR_node_visibility");
    node->visibility =
        !json_object_get(visibility.json, "visible") || gltf_get_boolean(visibility, "visible");
    return node;
}

static void link_children(GltfValue object) {
    GltfReader *gltf = object.gltf;
    const GltfValue children = gltf_get_array(object, "children");
    for (size_t i = 0; i < gltf_get_array_length(children); i++) {
        const size_t child_index = gltf_get_index(gltf_get_array_element(children, i), nullptr, GLTF_NODES);
        Node *child = get_node(gltf, child_index);
        if (child && child->parent != gltf->import->root)
            gltf_report_invalid_input(object, "the child nodes[%zu] already has a parent", child_index);
        else if (child)
            child->parent = get_node(gltf, object.index);
    }
}

// ---- Skins and instances ----

static void *load_skin(GltfValue object) {
    const GltfValue joints = gltf_get_array(object, "joints");
    const size_t joint_count = gltf_get_array_length(joints);
    Accessor *inverse_bind_matrices = gltf_load_accessor(object, "inverseBindMatrices", 16, 16);
    if (inverse_bind_matrices && inverse_bind_matrices->count < joint_count)
        gltf_report_invalid_input(object, "the skin has %zu joints, but only %zu inverse bind matrices",
                                  joint_count, inverse_bind_matrices->count);
    const double *numbers =
        inverse_bind_matrices ? gltf_read_accessor_numbers(object, inverse_bind_matrices) : nullptr;
    Skin *skin = gltf_allocate_in_scene(object, 1, sizeof *skin);
    if (!skin)
        return nullptr;
    *skin = (Skin){joint_count, gltf_allocate_in_scene(object, joint_count, sizeof(Node *)),
                   gltf_allocate_in_scene(object, joint_count, sizeof(Affine))};
    for (size_t i = 0; i < joint_count && !object.gltf->has_failed; i++) {
        skin->joints[i] =
            get_node(object.gltf, gltf_get_index(gltf_get_array_element(joints, i), nullptr, GLTF_NODES));
        skin->joint_from_model[i] = numbers ? convert_columns_to_affine(numbers + 16 * i) : AFFINE_IDENTITY;
    }
    return skin;
}

// Returns nullptr if the attribute `key` is missing. The first attribute found sets `*instance_count`.
static const double *read_instance_attribute(GltfValue attributes, const char *key, size_t width,
                                             size_t *instance_count) {
    Accessor *accessor = gltf_load_accessor(attributes, key, width, width);
    if (!accessor)
        return nullptr;
    if (*instance_count == GLTF_NONE)
        check_node_limit(attributes, *instance_count = accessor->count);
    if (accessor->count != *instance_count)
        gltf_report_invalid_input(attributes, "the node has %zu instances, but %zu values of %s",
                                  *instance_count, accessor->count, key);
    return attributes.gltf->has_failed ? nullptr : gltf_read_accessor_numbers(attributes, accessor);
}

// Charges for per-node morph weights and joint arrays, which a copy of the model duplicates.
static bool charge_instance_memory(GltfValue object, const Node *node, size_t instance_count) {
    const size_t joint_count = node->skin ? node->skin->joint_count : 0;
    return gltf_charge_memory(object, instance_count,
                              node->mesh->morph_targets.count * sizeof(double) +
                                  joint_count * sizeof(Node *));
}

// Each instance becomes a child node, and the mesh of `node` moves to the child nodes.
static void add_instances(GltfValue attributes, Node *node) {
    size_t instance_count = GLTF_NONE;
    const double *positions = read_instance_attribute(attributes, "TRANSLATION", 3, &instance_count);
    const double *rotations = read_instance_attribute(attributes, "ROTATION", 4, &instance_count);
    const double *scales = read_instance_attribute(attributes, "SCALE", 3, &instance_count);
    if (!charge_instance_memory(attributes, node, instance_count == GLTF_NONE ? 1 : instance_count) ||
        instance_count == GLTF_NONE)
        return;
    for (size_t i = 0; i < instance_count; i++) {
        Node *instance = add_node(attributes.gltf, nullptr, node);
        if (!instance)
            return;
        instance->mesh = node->mesh;
        instance->skin = node->skin;
        instance->morph_weights = node->morph_weights;
        instance->position = positions ? make_vector(positions + 3 * i) : instance->position;
        instance->orientation = rotations ? make_quaternion(rotations + 4 * i) : instance->orientation;
        instance->scale = scales ? make_vector(scales + 3 * i) : instance->scale;
    }
    node->mesh = nullptr;
}

static void read_morph_weights(GltfValue object, GltfValue mesh_object, Node *node) {
    const size_t target_count = node->mesh->morph_targets.count;
    node->morph_weights =
        target_count > 0 ? gltf_allocate_in_scene(object, target_count, sizeof(double)) : nullptr;
    if (node->morph_weights && !gltf_read_numbers(object, "weights", node->morph_weights, target_count))
        gltf_read_numbers(mesh_object, "weights", node->morph_weights, target_count);
}

static void add_mesh(GltfValue object, Node *node) {
    GltfReader *gltf = object.gltf;
    const size_t mesh_index = gltf_get_index(object, "mesh", GLTF_MESHES);
    const LoadedMesh *loaded_mesh = gltf_load_mesh(gltf, mesh_index);
    if (!loaded_mesh || !loaded_mesh->mesh)
        return;
    node->mesh = loaded_mesh->mesh;
    read_morph_weights(object, gltf_get_list_element(gltf, GLTF_MESHES, mesh_index), node);
    if (loaded_mesh->required_joint_count > 0)
        node->skin =
            gltf_load_cached(gltf, GLTF_SKINS, gltf_get_index(object, "skin", GLTF_SKINS), load_skin);
    if (node->skin && node->skin->joint_count < loaded_mesh->required_joint_count)
        gltf_report_invalid_input(object, "the mesh refers to joint %zu, but the skin has only %zu",
                                  loaded_mesh->required_joint_count - 1, node->skin->joint_count);
    add_instances(gltf_get_object(gltf_get_extension(object, "EXT_mesh_gpu_instancing"), "attributes"), node);
}

// ---- The default scene ----

typedef struct NodeState {
    bool is_in_scene;
    size_t depth; // 0 until visited
} NodeState;

// Without scenes, all nodes are drawn.
static void mark_scene_roots(GltfValue root, NodeState *states) {
    GltfReader *gltf = root.gltf;
    const size_t scene_index =
        gltf->selected_scene_index == GLTF_NONE && gltf_get_list_length(gltf, GLTF_SCENES) > 0
            ? gltf_get_index(root, "scene", GLTF_SCENES)
            : gltf->selected_scene_index;
    const GltfValue scene =
        gltf_get_list_element(gltf, GLTF_SCENES, scene_index == GLTF_NONE ? 0 : scene_index);
    gltf_warn_about_extensions(scene);
    const GltfValue nodes = gltf_get_array(scene, "nodes");
    for (size_t i = 0; i < gltf_get_array_length(nodes); i++) {
        const size_t node_index = gltf_get_index(gltf_get_array_element(nodes, i), nullptr, GLTF_NODES);
        if (node_index != GLTF_NONE)
            states[node_index].is_in_scene = true;
    }
    for (size_t i = 0;
         gltf_get_list_length(gltf, GLTF_SCENES) == 0 && i < gltf_get_list_length(gltf, GLTF_NODES); i++)
        states[i].is_in_scene = true;
}

// Breadth-first traversal from the roots. Each node has one parent, so an unvisited node implies a cycle.
static void traverse_hierarchy(GltfReader *gltf, NodeState *states, size_t *queue) {
    const size_t node_count = gltf_get_list_length(gltf, GLTF_NODES);
    size_t queue_length = 0;
    for (size_t i = 0; i < node_count; i++)
        if (get_node(gltf, i)->parent == gltf->import->root)
            states[queue[queue_length++] = i].depth = 1;
    for (size_t queue_index = 0; queue_index < queue_length; queue_index++) {
        const NodeState parent_state = states[queue[queue_index]];
        const GltfValue children =
            gltf_get_array(gltf_get_list_element(gltf, GLTF_NODES, queue[queue_index]), "children");
        if (parent_state.depth >= MAX_NESTING_DEPTH)
            gltf_report_error(children, TINCT_ERROR_LIMIT_EXCEEDED,
                              "nodes are nested too deep; the limit is %d", MAX_NESTING_DEPTH);
        for (size_t i = 0; i < gltf_get_array_length(children) && !gltf->has_failed; i++) {
            const size_t child_index = queue[queue_length++] =
                gltf_get_size(gltf_get_array_element(children, i), nullptr, 0);
            states[child_index] = (NodeState){states[child_index].is_in_scene || parent_state.is_in_scene,
                                              parent_state.depth + 1};
        }
    }
    for (size_t i = 0; i < node_count; i++)
        if (states[i].depth == 0)
            gltf_report_invalid_input(gltf_get_list_element(gltf, GLTF_NODES, i),
                                      "the node's ancestors form a cycle");
}

bool gltf_load_nodes(GltfValue root) {
    GltfReader *gltf = root.gltf;
    const size_t node_count = gltf_get_list_length(gltf, GLTF_NODES);
    check_node_limit(root, node_count);
    NodeState *states = gltf_allocate_scratch(root, node_count, sizeof *states);
    size_t *queue = gltf_allocate_scratch(root, node_count, sizeof *queue);
    for (size_t i = 0; i < node_count && gltf_check_not_cancelled(gltf); i++)
        gltf->object_cache[GLTF_NODES][i] = load_node(gltf_get_list_element(gltf, GLTF_NODES, i));
    for (size_t i = 0; i < node_count && !gltf->has_failed; i++)
        link_children(gltf_get_list_element(gltf, GLTF_NODES, i));
    if (!states || !queue || gltf->has_failed)
        return false;
    mark_scene_roots(root, states);
    traverse_hierarchy(gltf, states, queue);
    for (size_t i = 0; i < node_count && !gltf->has_failed; i++) {
        if (!states[i].is_in_scene)
            continue;
        const GltfValue object = gltf_get_list_element(gltf, GLTF_NODES, i);
        gltf_warn_about_extensions(object);
        add_mesh(object, get_node(gltf, i));
        gltf_add_camera(object, get_node(gltf, i));
        gltf_add_light(object, get_node(gltf, i));
    }
    return !gltf->has_failed;
}
