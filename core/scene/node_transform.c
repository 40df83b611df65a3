#include "scene/node_transform.h"

// Shoemake, "Animating Rotation with Quaternion Curves", with the largest component as the pivot.
static Quaternion convert_axes_to_quaternion(Vector x_axis, Vector y_axis, Vector z_axis) {
    const Quaternion candidates[] = {
        {1 + x_axis.x - y_axis.y - z_axis.z, x_axis.y + y_axis.x, x_axis.z + z_axis.x, y_axis.z - z_axis.y},
        {x_axis.y + y_axis.x, 1 - x_axis.x + y_axis.y - z_axis.z, y_axis.z + z_axis.y, z_axis.x - x_axis.z},
        {x_axis.z + z_axis.x, y_axis.z + z_axis.y, 1 - x_axis.x - y_axis.y + z_axis.z, x_axis.y - y_axis.x},
        {y_axis.z - z_axis.y, z_axis.x - x_axis.z, x_axis.y - y_axis.x, 1 + x_axis.x + y_axis.y + z_axis.z},
    };
    const double pivots[] = {candidates[0].x, candidates[1].y, candidates[2].z, candidates[3].w};
    size_t largest_index = 0;
    for (size_t i = 1; i < COUNT_OF(pivots); i++)
        largest_index = pivots[i] > pivots[largest_index] ? i : largest_index;
    const Quaternion quaternion = candidates[largest_index];
    const double length = sqrt(quaternion.x * quaternion.x + quaternion.y * quaternion.y +
                               quaternion.z * quaternion.z + quaternion.w * quaternion.w);
    return (Quaternion){quaternion.x / length, quaternion.y / length, quaternion.z / length,
                        quaternion.w / length};
}

static void decompose_matrix(const Affine *matrix, Node *node) {
    Vector axes[3];
    double scales[3];
    for (int i = 0; i < 3; i++) {
        const double sign = i == 0 && affine_compute_determinant(matrix) < 0 ? -1 : 1;
        scales[i] = sign * vector_compute_length(affine_get_column(matrix, i));
        axes[i] = vector_scale(vector_normalize(affine_get_column(matrix, i)), sign);
    }
    for (int i = 0; i < 3; i++)
        if (scales[i] == 0)
            axes[i] = vector_cross(axes[(i + 1) % 3], axes[(i + 2) % 3]);
    node->position = affine_get_column(matrix, 3);
    node->orientation = convert_axes_to_quaternion(axes[0], axes[1], axes[2]);
    node->scale = (Vector){scales[0], scales[1], scales[2]};
}

void node_decompose_transform(Node *node) {
    node->orientation =
        quaternion_multiply(quaternion_create_from_euler_degrees(node->rotation), node->orientation);
    node->rotation = (Vector){};
    if (!node->matrix)
        return;
    const Affine transform = affine_compose(node->position, node->orientation, node->scale);
    const Affine parent_from_node = affine_multiply(&transform, node->matrix);
    decompose_matrix(&parent_from_node, node);
    node->matrix = nullptr;
}

// Converts `angle_radians` to degrees in [-180, 180], and removes rounding error so that a right angle prints
// as 90.
static double convert_to_wrapped_degrees(double angle_radians) {
    constexpr double STEPS_PER_DEGREE = 1e11;
    return round(remainder(angle_radians * (180 / M_PI), 360) * STEPS_PER_DEGREE) / STEPS_PER_DEGREE + 0.0;
}

static double sum_magnitudes(Vector angles) {
    return fabs(angles.x) + fabs(angles.y) + fabs(angles.z);
}

Vector quaternion_compute_euler_degrees(Quaternion rotation) {
    const Affine matrix = affine_compose((Vector){}, rotation, (Vector){1, 1, 1});
    const double (*rows)[4] = matrix.m;
    const double cosine_y = hypot(rows[0][0], rows[1][0]);
    const bool has_gimbal_lock = cosine_y < 1e-8;
    const double x_radians = has_gimbal_lock ? atan2(-rows[1][2], rows[1][1]) : atan2(rows[2][1], rows[2][2]);
    const double y_radians = atan2(-rows[2][0], cosine_y);
    const double z_radians = has_gimbal_lock ? 0 : atan2(rows[1][0], rows[0][0]);
    const Vector principal_angles = {convert_to_wrapped_degrees(x_radians),
                                     convert_to_wrapped_degrees(y_radians),
                                     convert_to_wrapped_degrees(z_radians)};
    const Vector alternate_angles = {convert_to_wrapped_degrees(x_radians + M_PI),
                                     convert_to_wrapped_degrees(M_PI - y_radians),
                                     convert_to_wrapped_degrees(z_radians + M_PI)};
    return sum_magnitudes(alternate_angles) < sum_magnitudes(principal_angles) ? alternate_angles
                                                                               : principal_angles;
}
