// Builds local transforms with one node per SIMD lane, in double precision.
#include "scene/pose_kernel.h"

#include <string.h>

constexpr size_t LANE_COUNT = TINCT_LANES / 2;
constexpr size_t BATCH_SIZE = 32;

typedef double vdouble __attribute__((vector_size(LANE_COUNT * sizeof(double))));

// One component of each node of a batch.
typedef union ComponentColumn {
    vdouble vectors[BATCH_SIZE / LANE_COUNT];
    double scalars[BATCH_SIZE];
} ComponentColumn;

typedef struct NodeBatch {
    ComponentColumn angles_in_degrees[3], orientation[4];
    ComponentColumn rotation[3][3];
} NodeBatch;

// After range reduction, the quarter angle is at most pi / 4, where the Taylor series is accurate to double
// precision.
static inline void compute_half_angle_sincos(vdouble angle_degrees, vdouble *sine, vdouble *cosine) {
    const double rounding_bias = 0x1.8p52; // addend that rounds to an integer
    const vdouble quarter_angle =
        (angle_degrees - ((angle_degrees * (1.0 / 360) + rounding_bias) - rounding_bias) * 360) *
        convert_degrees_to_radians(0.25);
    vdouble sine_series = {};
    vdouble cosine_series = {};
    double factorial = 20922789888000; // 16!
#pragma GCC unroll 8
    for (int power = 16; power > 0; power -= 2) {
        cosine_series = 1 / factorial - cosine_series * (quarter_angle * quarter_angle);
        sine_series = power / factorial - sine_series * (quarter_angle * quarter_angle);
        factorial /= power * (power - 1);
    }
    *sine = 2 * sine_series * quarter_angle * (1 - cosine_series * (quarter_angle * quarter_angle));
    *cosine = 1 - 2 * (sine_series * quarter_angle) * (sine_series * quarter_angle);
}

// Premultiplies each orientation by its rotation about `axis`.
static inline void rotate_about_axis(NodeBatch *batch, int axis, size_t vector_index) {
    vdouble sine;
    vdouble cosine;
    compute_half_angle_sincos(batch->angles_in_degrees[axis].vectors[vector_index], &sine, &cosine);
    const int component_pairs[2][2] = {{3, axis}, {(axis + 1) % 3, (axis + 2) % 3}};
    for (int k = 0; k < 2; k++) {
        vdouble *first_component = &batch->orientation[component_pairs[k][0]].vectors[vector_index];
        vdouble *second_component = &batch->orientation[component_pairs[k][1]].vectors[vector_index];
        const vdouble rotated_component = cosine * *first_component - sine * *second_component;
        *second_component = cosine * *second_component + sine * *first_component;
        *first_component = rotated_component;
    }
}

static inline void compute_rotation_matrix(NodeBatch *batch, size_t vector_index) {
    const vdouble scalar_component = batch->orientation[3].vectors[vector_index];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const int next_axis = (axis + 1) % 3;
        const vdouble axis_component = batch->orientation[axis].vectors[vector_index];
        const vdouble next_component = batch->orientation[next_axis].vectors[vector_index];
        const vdouble previous_component = batch->orientation[(axis + 2) % 3].vectors[vector_index];
        batch->rotation[axis][axis].vectors[vector_index] =
            1 - 2 * (next_component * next_component + previous_component * previous_component);
        batch->rotation[axis][next_axis].vectors[vector_index] =
            2 * (axis_component * next_component - previous_component * scalar_component);
        batch->rotation[next_axis][axis].vectors[vector_index] =
            2 * (axis_component * next_component + previous_component * scalar_component);
    }
}

static void load_batch(NodeBatch *batch, Node *const *nodes, size_t node_count, double time) {
    for (size_t i = 0; i < node_count || i % LANE_COUNT != 0; i++) {
        const Node *node = nodes[MIN(i, node_count - 1)];
        batch->angles_in_degrees[0].scalars[i] = node->rotation.x + node->spin.x * time;
        batch->angles_in_degrees[1].scalars[i] = node->rotation.y + node->spin.y * time;
        batch->angles_in_degrees[2].scalars[i] = node->rotation.z + node->spin.z * time;
        batch->orientation[0].scalars[i] = node->orientation.x;
        batch->orientation[1].scalars[i] = node->orientation.y;
        batch->orientation[2].scalars[i] = node->orientation.z;
        batch->orientation[3].scalars[i] = node->orientation.w;
    }
}

static bool has_nonzero_angle(const ComponentColumn *angle_degrees, size_t node_count) {
    for (size_t i = 0; i < node_count; i++)
        if (angle_degrees->scalars[i] != 0)
            return true;
    return false;
}

static void write_world_transform(Node *node, const NodeBatch *batch, size_t node_index) {
    typedef double MatrixRow __attribute__((vector_size(4 * sizeof(double))));
    static const Affine identity_transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const double position[] = {node->position.x, node->position.y, node->position.z};
    const MatrixRow scale = {node->scale.x, node->scale.y, node->scale.z, 1};
    MatrixRow local_rows[3];
#pragma GCC unroll 3
    for (int row_index = 0; row_index < 3; row_index++) {
        const ComponentColumn *columns = batch->rotation[row_index];
        local_rows[row_index] = (MatrixRow){columns[0].scalars[node_index], columns[1].scalars[node_index],
                                            columns[2].scalars[node_index], position[row_index]} *
                                scale;
    }
    const Affine *world_from_parent = node->parent ? &node->parent->world_from_node : &identity_transform;
#pragma GCC unroll 3
    for (int row_index = 0; row_index < 3; row_index++) {
        const double *parent_row = world_from_parent->m[row_index];
        const MatrixRow world_row = parent_row[0] * local_rows[0] + parent_row[1] * local_rows[1] +
                                    parent_row[2] * local_rows[2] + parent_row[3] * (MatrixRow){0, 0, 0, 1};
        memcpy(node->world_from_node.m[row_index], &world_row, sizeof world_row);
    }
    if (node->matrix)
        node->world_from_node = affine_multiply(&node->world_from_node, node->matrix);
}

static inline void prefetch_object(const void *object, size_t object_size) {
#pragma GCC unroll 8
    for (size_t offset = 0; offset < object_size; offset += 64)
        __builtin_prefetch((const char *)object + offset, 1);
}

void TINCT_ISA_NAME(compute_world_transforms)(Node *const *nodes, size_t node_count, double time) {
    NodeBatch batch;
    for (size_t first_index = 0; first_index < node_count; first_index += BATCH_SIZE) {
        const size_t batch_size = MIN(BATCH_SIZE, node_count - first_index);
        const size_t vector_count = (batch_size + LANE_COUNT - 1) / LANE_COUNT;
        load_batch(&batch, nodes + first_index, batch_size, time);
        for (int axis = 0; axis < 3; axis++)
            if (has_nonzero_angle(&batch.angles_in_degrees[axis], batch_size))
                for (size_t i = 0; i < vector_count; i++)
                    rotate_about_axis(&batch, axis, i);
        for (size_t i = 0; i < vector_count; i++)
            compute_rotation_matrix(&batch, i);
        for (size_t i = 0; i < batch_size; i++) {
            if (first_index + BATCH_SIZE + i < node_count)
                prefetch_object(nodes[first_index + BATCH_SIZE + i], sizeof(Node));
            write_world_transform(nodes[first_index + i], &batch, i);
        }
    }
}
