#include "scene/model_space.h"

// Above this count of instanced vertices, the remaining mesh nodes are measured by their bounding volumes.
constexpr size_t MAX_MEASURED_VERTEX_COUNT = 1 << 24;

typedef struct RestNode {
    Affine file_from_node;
    uint32_t depth;
    bool is_computed;
    bool descends_from_anchor;
} RestNode;

// The nodes of one model. Element i of `rest_nodes` belongs to nodes[i], and nodes[0] is the root.
typedef struct RestPose {
    Node **nodes;
    size_t node_count;
    RestNode *rest_nodes;
    ModelSpace *space;
    size_t measured_vertex_count;
} RestPose;

// Nesting beyond MAX_NESTING_DEPTH is truncated here, and is reported when the scene is evaluated.
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING_DEPTH deep
static RestNode *get_rest_node(const RestPose *pose, const Node *node, int recursion_depth) {
    RestNode *rest_node = &pose->rest_nodes[node->id - pose->nodes[0]->id];
    if (rest_node->is_computed)
        return rest_node;
    *rest_node = (RestNode){AFFINE_IDENTITY, .is_computed = true};
    if (node == pose->nodes[0] || !node->parent || recursion_depth >= MAX_NESTING_DEPTH)
        return rest_node;
    Affine transform = affine_compose(node->position, node->orientation, node->scale);
    if (node->matrix)
        transform = affine_multiply(&transform, node->matrix);
    const RestNode *parent_rest_node = get_rest_node(pose, node->parent, recursion_depth + 1);
    rest_node->file_from_node = affine_multiply(&parent_rest_node->file_from_node, &transform);
    rest_node->depth = parent_rest_node->depth + 1;
    return rest_node;
}

static const Skin *get_active_skin(const Node *node) {
    return node->mesh->joints && node->skin && node->skin->joint_count > 0 ? node->skin : nullptr;
}

// A skin replaces the transform of its node; in the bind pose, all joints of the skin yield the same
// transform.
static Affine compute_file_from_node(const RestPose *pose, const Node *node) {
    const Skin *skin = get_active_skin(node);
    return skin ? affine_multiply(&get_rest_node(pose, skin->joints[0], 0)->file_from_node,
                                  &skin->joint_from_model[0])
                : get_rest_node(pose, node, 0)->file_from_node;
}

// ---- The anchor ----

// Returns the lowest common ancestor of `anchor`, which may be nullptr, and `node`. The descends_from_anchor
// flags make a sequence of calls linear in the number of nodes.
static const Node *extend_anchor(const RestPose *pose, const Node *anchor, const Node *node) {
    anchor = anchor ? anchor : node;
    for (;;) {
        RestNode *anchor_rest_node = get_rest_node(pose, anchor, 0);
        RestNode *rest_node = get_rest_node(pose, node, 0);
        anchor_rest_node->descends_from_anchor = true;
        if (anchor_rest_node->depth > rest_node->depth) {
            anchor = anchor->parent;
        } else if (rest_node->descends_from_anchor || rest_node->depth == 0) {
            return anchor;
        } else {
            rest_node->descends_from_anchor = true;
            anchor = anchor_rest_node->depth == rest_node->depth ? anchor->parent : anchor;
            node = node->parent;
        }
    }
}

static const Node *find_rest_anchor(const RestPose *pose) {
    const Node *anchor = nullptr;
    const Skin *previous_skin = nullptr;
    for (size_t i = 0; i < pose->node_count; i++) {
        const Node *node = pose->nodes[i];
        const Skin *skin = node->mesh ? get_active_skin(node) : nullptr;
        if (node->mesh && !skin)
            anchor = extend_anchor(pose, anchor, node);
        for (size_t joint_index = 0; skin && skin != previous_skin && joint_index < skin->joint_count;
             joint_index++)
            anchor = extend_anchor(pose, anchor, skin->joints[joint_index]);
        previous_skin = skin ? skin : previous_skin;
    }
    return anchor ? anchor : pose->nodes[0];
}

// ---- Bounds ----

// Returns whether each output coordinate of `transform` depends on one input coordinate, so that boxes
// transform exactly.
static bool is_axis_aligned(const Affine *transform) {
    for (int row_index = 0; row_index < 3; row_index++) {
        const double *row = transform->m[row_index];
        if ((row[0] != 0) + (row[1] != 0) + (row[2] != 0) > 1)
            return false;
    }
    return true;
}

// Returns whether to measure the vertices of `mesh`. A model with one mesh node uses the mesh's bounding
// sphere.
static bool reserve_vertex_budget(RestPose *pose, const Mesh *mesh) {
    if (pose->space->mesh_node_count == 1 || pose->measured_vertex_count > MAX_MEASURED_VERTEX_COUNT)
        return false;
    pose->measured_vertex_count += mesh->vertex_count;
    return true;
}

static void extend_bounds(RestPose *pose, const Mesh *mesh, const Affine *file_from_mesh) {
    Box *bounds = &pose->space->bounds;
    const Box conservative_bounds = box_transform(file_from_mesh, &mesh->bounds);
    if (is_axis_aligned(file_from_mesh) || !reserve_vertex_budget(pose, mesh)) {
        box_add_box(bounds, &conservative_bounds);
        return;
    }
    for (size_t i = 0; i < mesh->vertex_count; i++)
        box_add_point(bounds,
                      affine_transform_point(file_from_mesh, vector_load_floats(mesh->positions + 3 * i)));
}

// The estimate is exact if `transform` has no shear.
static double estimate_max_scale(const Affine *transform) {
    double max_scale = 0;
    for (int axis = 0; axis < 3; axis++)
        max_scale = fmax(max_scale, vector_compute_length(affine_get_column(transform, axis)));
    return max_scale;
}

static void extend_radius(RestPose *pose, const Mesh *mesh, const Affine *file_from_mesh) {
    ModelSpace *space = pose->space;
    const Vector center = box_get_center(&space->bounds);
    const Vector mesh_center = affine_transform_point(file_from_mesh, box_get_center(&mesh->bounds));
    const double conservative_radius = vector_compute_length(vector_subtract(mesh_center, center)) +
                                       mesh->radius * estimate_max_scale(file_from_mesh);
    if (conservative_radius <= space->radius)
        return;
    if (!reserve_vertex_budget(pose, mesh)) {
        space->radius = fmin(conservative_radius, box_get_radius(&space->bounds));
        return;
    }
    double squared_radius = space->radius * space->radius;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const Vector offset = vector_subtract(
            affine_transform_point(file_from_mesh, vector_load_floats(mesh->positions + 3 * i)), center);
        squared_radius = MAX(squared_radius, vector_dot(offset, offset));
    }
    space->radius = sqrt(squared_radius);
}

static void measure_mesh_nodes(RestPose *pose,
                               void (*extend_measurement)(RestPose *, const Mesh *, const Affine *)) {
    for (size_t i = 0; i < pose->node_count; i++) {
        const Node *node = pose->nodes[i];
        if (!node->mesh || node->mesh->vertex_count == 0)
            continue;
        const Affine file_from_mesh =
            affine_pretranslate(&node->model_transform->file_from_node, node->mesh->origin);
        extend_measurement(pose, node->mesh, &file_from_mesh);
    }
}

// Returns the transform that maps the sphere of `center` and `radius` to the unit sphere.
static Affine compute_unit_sphere_transform(Vector center, double radius) {
    const double scale = radius > 1e-30 ? 1 / radius : 1;
    const Vector offset = vector_scale(center, -scale);
    return (Affine){{{scale, 0, 0, offset.x}, {0, scale, 0, offset.y}, {0, 0, scale, offset.z}}};
}

// ---- Assignment ----

static bool assign_transforms(const RestPose *pose, Arena *arena) {
    const RestNode *anchor = get_rest_node(pose, find_rest_anchor(pose), 0);
    affine_invert(&anchor->file_from_node, &pose->space->anchor_from_file);
    for (size_t i = 0; i < pose->node_count; i++) {
        Node *node = pose->nodes[i];
        if (!node->mesh)
            continue;
        ModelTransform *transform = arena_allocate(arena, 1, sizeof *transform);
        if (!transform)
            return false;
        const Skin *skin = get_active_skin(node);
        *transform =
            (ModelTransform){pose->space, compute_file_from_node(pose, node), pose->space->mesh_node_count++,
                             get_rest_node(pose, skin ? skin->joints[0] : node, 0)->depth - anchor->depth};
        node->model_transform = transform;
    }
    return true;
}

static void measure_model(RestPose *pose) {
    ModelSpace *space = pose->space;
    space->bounds = BOX_EMPTY;
    measure_mesh_nodes(pose, extend_bounds);
    measure_mesh_nodes(pose, extend_radius);
    space->model_from_file = compute_unit_sphere_transform(box_get_center(&space->bounds), space->radius);
    if (pose->nodes[0]->matrix)
        space->model_from_file = affine_multiply(pose->nodes[0]->matrix, &space->model_from_file);
}

bool model_space_assign(Scene *scene, const Node *root, TinctError *error) {
    const size_t node_count = scene->nodes.count - (root->id - 1);
    RestPose pose = {scene->nodes.items + root->id - 1, node_count,
                     allocate_zeroed(node_count, sizeof(RestNode)),
                     .space = arena_allocate(&scene->arena, 1, sizeof(ModelSpace))};
    const bool has_succeeded = pose.rest_nodes && pose.space && assign_transforms(&pose, &scene->arena);
    if (has_succeeded)
        measure_model(&pose);
    free(pose.rest_nodes);
    return has_succeeded || set_memory_error(error);
}

Affine model_space_get_transform(const Node *node) {
    const ModelTransform *transform = node->model_transform;
    const Mesh *mesh = node->mesh;
    return transform ? affine_multiply(&transform->space->model_from_file, &transform->file_from_node)
                     : compute_unit_sphere_transform(vector_add(mesh->origin, box_get_center(&mesh->bounds)),
                                                     mesh->radius);
}

const Node *model_space_find_anchor(const Node *node) {
    const ModelTransform *transform = node->model_transform;
    if (!transform || transform->space->mesh_node_count < 2 || !(transform->space->radius > 0) ||
        !(transform->space->radius < MAX_COORDINATE) ||
        !isnormal(affine_compute_determinant(&transform->file_from_node)))
        return nullptr;
    const Skin *skin = get_active_skin(node);
    const Node *anchor = skin ? skin->joints[0] : node;
    for (uint32_t i = 0; i < transform->anchor_distance && anchor->parent; i++)
        anchor = anchor->parent;
    return anchor;
}
