// Deforms vertices in batches: morph targets and skinning as glTF defines them, then the deformer plugins.
#include "render/deform/kernels.h"
#include "render/deform/vertex_io.h"

constexpr int JOINT_STRIDE = sizeof(JointMatrices) / sizeof(float);
constexpr int JOINT_FLOAT_COUNT = offsetof(JointMatrices, padding) / sizeof(float);
constexpr int SKINNING_GROUP_SIZE = 64;

// The step of finite differences is the sum of these fractions of the bounding radius and of the center's
// distance from the origin, which determines the rounding error of a position.
constexpr float STEP_PER_RADIUS = 1e-3F;
constexpr float STEP_PER_DISTANCE = 1e-4F;

// Fills `rows` with the morphed normals if `is_normal`, else the morphed positions. Sums the morph targets
// while they are interleaved, so that only the result is transposed.
static void load_morphed_attribute(TinctRow *rows, const Deformation *deformation, bool is_normal,
                                   size_t first_vertex, int vertex_count) {
    const Node *node = deformation->node;
    const Mesh *mesh = deformation->mesh;
    alignas(64) float weighted_sum[3 * TINCT_BATCH + MAX_LANE_COUNT];
    const float *base_values = (is_normal ? mesh->normals : mesh->positions) + 3 * first_vertex;
    for (size_t k = 0; node->morph_weights && k < mesh->morph_targets.count; k++) {
        const MorphTarget *target = &mesh->morph_targets.items[k];
        const float *offsets = is_normal ? target->normals : target->positions;
        const float weight = (float)node->morph_weights[k];
        if (!offsets || weight == 0)
            continue;
        for (int i = 0; i <= 3 * vertex_count; i += TINCT_LANES)
            store(weighted_sum, i,
                  vmad(load_floats(offsets + 3 * first_vertex + i), weight, load_floats(base_values + i)));
        base_values = weighted_sum;
    }
    load_rows(rows, base_values, 3, 0, vertex_count);
}

static void blend_joints(const Deformation *deformation, size_t first_vertex, int vertex_count,
                         float *skin_matrices) {
    const Mesh *mesh = deformation->mesh;
    const size_t last_joint = deformation->skin->joint_count - 1;
    const size_t influence_count = (size_t)mesh->influence_count;
    for (size_t vertex = 0; vertex < (size_t)vertex_count; vertex++) {
        vfloat weighted_sum[JOINT_STRIDE / TINCT_LANES] = {};
        for (size_t k = (first_vertex + vertex) * influence_count;
             k < (first_vertex + vertex + 1) * influence_count; k++) {
            const float *joint_matrices =
                (const float *)&deformation->joints[MIN(mesh->joints[k], last_joint)];
#pragma GCC unroll 8
            for (int i = 0; i < JOINT_FLOAT_COUNT; i += TINCT_LANES)
                weighted_sum[i / TINCT_LANES] =
                    vmad(load_floats(joint_matrices + i), mesh->weights[k], weighted_sum[i / TINCT_LANES]);
        }
#pragma GCC unroll 8
        for (int i = 0; i < JOINT_FLOAT_COUNT; i += TINCT_LANES)
            store(skin_matrices + vertex * JOINT_STRIDE, i, weighted_sum[i / TINCT_LANES]);
    }
}

TINCT_INLINE vec3 apply_linear_part(const vec4 rows[3], vec3 vector) {
    return make3(dot3(xyz(rows[0]), vector), dot3(xyz(rows[1]), vector), dot3(xyz(rows[2]), vector));
}

// Skins up to SKINNING_GROUP_SIZE vertices from index `group_start`, whose matrices fit the L1 cache.
static void apply_skinning_to_group(TinctBatch *batch, const float *skin_matrices, uint32_t inputs,
                                    int group_start, int vertex_count) {
    for (int i = 0; i < vertex_count || i % MAX_LANE_COUNT != 0; i += TINCT_LANES) {
        vec4 rows[6];
        for (size_t row = 0; row < COUNT_OF(rows); row++)
            rows[row] = load_records(skin_matrices + 4 * row, JOINT_STRIDE, i, vertex_count);
        const int index = group_start + i;
        store3(batch->position, index,
               add3(apply_linear_part(rows, load3(batch->position, index)),
                    make3(rows[0].w, rows[1].w, rows[2].w)));
        store3(batch->normal, index, apply_linear_part(rows + 3, load3(batch->normal, index)));
        if (inputs & TINCT_IN_SMOOTH_NORMAL)
            store3(batch->smooth_normal, index,
                   normalize3(apply_linear_part(rows + 3, load3(batch->smooth_normal, index))));
        if (inputs & TINCT_IN_TANGENT)
            store3(batch->tangent, index, apply_linear_part(rows, load3(batch->tangent, index)));
    }
}

static void apply_skinning_to_batch(TinctBatch *batch, const Deformation *deformation, uint32_t inputs,
                                    size_t first_vertex, int vertex_count) {
    alignas(64) float skin_matrices[SKINNING_GROUP_SIZE * JOINT_STRIDE];
    for (int group_start = 0; group_start < vertex_count; group_start += SKINNING_GROUP_SIZE) {
        const int group_size = MIN(SKINNING_GROUP_SIZE, vertex_count - group_start);
        if (deformation->skin)
            blend_joints(deformation, first_vertex + (size_t)group_start, group_size, skin_matrices);
        for (size_t i = 0; !deformation->skin && group_start == 0 && i < (size_t)group_size; i++)
            memcpy(skin_matrices + i * JOINT_STRIDE, deformation->joints, sizeof(JointMatrices));
        apply_skinning_to_group(batch, skin_matrices, inputs, group_start, group_size);
    }
}

static void orthonormalize_tangent_frames(TinctBatch *batch, uint32_t inputs) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 normal = normalize3(load3(batch->normal, i));
        store3(batch->normal, i, normal);
        if (inputs & TINCT_IN_TANGENT)
            store3(batch->tangent, i, orthonormalize_vector(load3(batch->tangent, i), normal));
    }
}

// Loads `vertex_count` vertices from index `first_vertex` into `batch`, with morph targets applied.
static void load_morphed_vertices(TinctBatch *batch, const Deformation *deformation, uint32_t inputs,
                                  size_t first_vertex, int vertex_count) {
    const Mesh *mesh = deformation->mesh;
    const VertexStreams rest_pose = {.smooth_normals = mesh->smooth_normals, .tangents = mesh->tangents};
    load_vertices(batch, mesh, &rest_pose, inputs & ~(uint32_t)(TINCT_IN_POSITION | TINCT_IN_NORMAL),
                  first_vertex, vertex_count);
    load_morphed_attribute(batch->position, deformation, false, first_vertex, vertex_count);
    if (inputs & TINCT_IN_NORMAL || deformation->is_posed)
        load_morphed_attribute(batch->normal, deformation, true, first_vertex, vertex_count);
}

// Applies the skin and the deformers to the morphed vertices in `batch`.
static void deform_batch(TinctBatch *batch, const VertexSpan *span, uint32_t inputs, size_t first_vertex,
                         int vertex_count) {
    const Deformation *deformation = span->deformation;
    if (deformation->is_posed)
        apply_skinning_to_batch(batch, deformation, inputs, first_vertex, vertex_count);
    if (inputs & TINCT_IN_NORMAL || deformation->is_posed)
        orthonormalize_tangent_frames(batch, inputs);
    const ShaderChain *chain = get_item_chain(span->item);
    const size_t first_submesh_vertex = first_vertex - span->item->submesh->first_vertex;
    load_vertex_indices(batch, inputs, first_submesh_vertex, vertex_count);
    for (int k = 0; k < chain->deformer_count; k++) {
        const ChainStage *deformer = &chain->deformers[k];
        load_attributes(batch, deformer->plugin, span->attributes[k], first_submesh_vertex, vertex_count);
        deformer->plugin->deform(deformer->state, batch);
    }
}

// A vertex whose deformed position is not finite is reset to its rest position.
static void store_positions(TinctBatch *batch, VertexSpan *span, size_t first_vertex, int vertex_count,
                            LaneBoxes *boxes) {
    const Deformation *deformation = span->deformation;
    for (int i = 0; i < vertex_count; i += TINCT_LANES) {
        vec3 position = load3(batch->position, i);
        const vint is_active = lane_index() + i < vertex_count;
        const vint is_finite =
            is_active & (vabs(position.x) + vabs(position.y) + vabs(position.z) < INFINITY);
        if (!all(is_finite)) {
            const vec3 rest_position =
                xyz(load_records(deformation->mesh->positions + 3 * first_vertex, 3, i, vertex_count));
            position = select3(is_finite, position, rest_position);
            span->has_non_finite_position |= any(is_active & ~is_finite);
        }
        store_records(deformation->positions + 3 * first_vertex, 3, i, vertex_count, make4(position, 0.0F));
        const vfloat not_a_number = splat(NAN);
        lane_boxes_add_point(boxes,
                             select3(is_active, position, make3(not_a_number, not_a_number, not_a_number)));
    }
}

static void store_directions(TinctBatch *batch, const Deformation *deformation, size_t first_vertex,
                             int vertex_count) {
    for (int i = 0; i < vertex_count; i += TINCT_LANES) {
        store_records(deformation->normals + 3 * first_vertex, 3, i, vertex_count,
                      make4(load3(batch->normal, i), 0.0F));
        if (deformation->tangents)
            store_records(deformation->tangents + 4 * first_vertex, 4, i, vertex_count,
                          load4(batch->tangent, i));
    }
}

// The forward differences of the deformed positions along each axis of the rest pose. On entry, `batch`
// contains the deformed positions.
static void compute_jacobian(TinctBatch *batch, const VertexSpan *span, uint32_t inputs, size_t first_vertex,
                             int vertex_count, TinctRow columns[3][3]) {
    const TinctMesh *mesh = span->item->plugin_mesh;
    const float step =
        STEP_PER_RADIUS * mesh->radius +
        STEP_PER_DISTANCE * (fabsf(mesh->center[0]) + fabsf(mesh->center[1]) + fabsf(mesh->center[2]));
    TinctRow deformed_positions[3];
    memcpy(deformed_positions, batch->position, sizeof deformed_positions);
    for (int axis = 0; axis < 3; axis++) {
        load_morphed_vertices(batch, span->deformation, inputs | TINCT_IN_REST_POSITION, first_vertex,
                              vertex_count);
        TINCT_FOR_LANES(i, batch) {
            store(batch->position[axis], i, load(batch->position[axis], i) + step);
            store(batch->rest_position[axis], i, load(batch->rest_position[axis], i) + step);
        }
        deform_batch(batch, span, inputs, first_vertex, vertex_count);
        TINCT_FOR_LANES(i, batch) {
            store3(columns[axis], i,
                   scale3(sub3(load3(batch->position, i), load3(deformed_positions, i)), 1 / step));
        }
    }
}

// Multiplies `normal` by the cofactor matrix of `columns`, which is defined even for a singular Jacobian
// matrix.
TINCT_INLINE vec3 transform_normal(const vec3 columns[3], vec3 normal) {
    const vec3 transformed_normal = mad3(
        cross3(columns[1], columns[2]), normal.x,
        mad3(cross3(columns[2], columns[0]), normal.y, scale3(cross3(columns[0], columns[1]), normal.z)));
    return normalize_direction(transformed_normal, normal);
}

TINCT_INLINE vec3 transform_tangent(const vec3 columns[3], vec3 tangent) {
    return normalize_direction(
        mad3(columns[0], tangent.x, mad3(columns[1], tangent.y, scale3(columns[2], tangent.z))), tangent);
}

// Stores the normals, smooth normals and tangents of the rest pose, transformed by the Jacobian matrix.
static void transform_directions(TinctBatch *batch, const VertexSpan *span, uint32_t inputs,
                                 size_t first_vertex, int vertex_count) {
    const Deformation *deformation = span->deformation;
    TinctRow jacobian[3][3];
    compute_jacobian(batch, span, inputs, first_vertex, vertex_count, jacobian);
    const uint32_t direction_inputs = TINCT_IN_NORMAL | (deformation->tangents ? TINCT_IN_TANGENT : 0) |
                                      (deformation->smooth_normals ? TINCT_IN_SMOOTH_NORMAL : 0);
    load_morphed_vertices(batch, deformation, direction_inputs, first_vertex, vertex_count);
    for (int i = 0; i < vertex_count; i += TINCT_LANES) {
        const vec3 columns[] = {load3(jacobian[0], i), load3(jacobian[1], i), load3(jacobian[2], i)};
        const vec3 normal = transform_normal(columns, load3(batch->normal, i));
        store3(batch->normal, i, normal);
        if (deformation->tangents)
            store3(batch->tangent, i,
                   orthonormalize_vector(transform_tangent(columns, load3(batch->tangent, i)), normal));
        if (deformation->smooth_normals)
            store_records(deformation->smooth_normals + 3 * first_vertex, 3, i, vertex_count,
                          make4(transform_normal(columns, load3(batch->smooth_normal, i)), 0.0F));
    }
    store_directions(batch, deformation, first_vertex, vertex_count);
}

static uint32_t get_required_inputs(const VertexSpan *span) {
    const ShaderChain *chain = get_item_chain(span->item);
    uint32_t inputs = 0;
    for (int k = 0; k < chain->deformer_count; k++)
        inputs |= chain->deformers[k].plan.vertex_inputs;
    if (chain->deformer_count == 0)
        inputs = TINCT_IN_NORMAL | (span->deformation->tangents ? TINCT_IN_TANGENT : 0);
    return inputs & TINCT_IN_TANGENT ? inputs | TINCT_IN_NORMAL : inputs;
}

void TINCT_ISA_NAME(deform_vertices)(VertexSpan *span, const TinctFrame *frame, TinctBatch *batch) {
    const Deformation *deformation = span->deformation;
    const ShaderChain *chain = get_item_chain(span->item);
    const uint32_t inputs = get_required_inputs(span);
    TinctNodeInfo node_info = deformation->node_info;
    node_info.mesh = span->item->plugin_mesh;
    batch->layer_index = 0;
    batch->frame = frame;
    batch->view = nullptr;
    batch->node = &node_info;

    span->has_non_finite_position = false;
    LaneBoxes boxes = make_empty_lane_boxes();
    for (uint32_t offset = 0; offset < span->vertex_count; offset += TINCT_BATCH) {
        const size_t first_vertex = span->first_vertex + offset;
        const int vertex_count = (int)MIN(TINCT_BATCH, span->vertex_count - offset);
        load_morphed_vertices(batch, deformation, inputs, first_vertex, vertex_count);
        deform_batch(batch, span, inputs, first_vertex, vertex_count);
        store_positions(batch, span, first_vertex, vertex_count, &boxes);
        if (deformation->uses_jacobian)
            transform_directions(batch, span, inputs, first_vertex, vertex_count);
        else if (chain->deformer_count == 0)
            store_directions(batch, deformation, first_vertex, vertex_count);
    }
    batch->node = nullptr;
    span->bounds = lane_boxes_reduce(&boxes);
}
