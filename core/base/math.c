#include "base/math.h"

static Affine create_affine_from_rows(Vector x_row, Vector y_row, Vector z_row) {
    return (Affine){
        {{x_row.x, x_row.y, x_row.z, 0}, {y_row.x, y_row.y, y_row.z, 0}, {z_row.x, z_row.y, z_row.z, 0}}};
}

// Sets the translation of `transform` so that `point` maps to the origin.
static void translate_to_origin(Affine *transform, Vector point) {
    for (int row = 0; row < 3; row++)
        transform->m[row][3] = -vector_dot(affine_get_row(transform, row), point);
}

Affine affine_compose(Vector translation, Quaternion rotation, Vector scale) {
    const double x = rotation.x;
    const double y = rotation.y;
    const double z = rotation.z;
    const double w = rotation.w;
    return (Affine){{
        {(1 - 2 * (y * y + z * z)) * scale.x, 2 * (x * y - z * w) * scale.y, 2 * (x * z + y * w) * scale.z,
         translation.x},
        {2 * (x * y + z * w) * scale.x, (1 - 2 * (x * x + z * z)) * scale.y, 2 * (y * z - x * w) * scale.z,
         translation.y},
        {2 * (x * z - y * w) * scale.x, 2 * (y * z + x * w) * scale.y, (1 - 2 * (x * x + y * y)) * scale.z,
         translation.z},
    }};
}

Affine affine_compute_cofactors(const Affine *transform) {
    const Vector x_row = affine_get_row(transform, 0);
    const Vector y_row = affine_get_row(transform, 1);
    const Vector z_row = affine_get_row(transform, 2);
    return create_affine_from_rows(vector_cross(y_row, z_row), vector_cross(z_row, x_row),
                                   vector_cross(x_row, y_row));
}

bool affine_invert(const Affine *transform, Affine *inverse) {
    const double inverse_determinant = 1 / affine_compute_determinant(transform);
    if (!isfinite(inverse_determinant))
        return false;
    const Affine cofactors = affine_compute_cofactors(transform);
    const Vector translation = affine_get_column(transform, 3);
    *inverse = create_affine_from_rows(vector_scale(affine_get_column(&cofactors, 0), inverse_determinant),
                                       vector_scale(affine_get_column(&cofactors, 1), inverse_determinant),
                                       vector_scale(affine_get_column(&cofactors, 2), inverse_determinant));
    translate_to_origin(inverse, translation);
    return true;
}

Affine affine_invert_rigid(const Affine *transform) {
    Affine inverse = create_affine_from_rows(affine_get_column(transform, 0), affine_get_column(transform, 1),
                                             affine_get_column(transform, 2));
    translate_to_origin(&inverse, affine_get_column(transform, 3));
    return inverse;
}

void affine_store_floats(const Affine *transform, float rows[3][4]) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            rows[row][column] = (float)transform->m[row][column];
}

Affine affine_look_at(Vector eye, Vector target, Vector up) {
    const Vector backward_axis = vector_normalize(vector_subtract(eye, target));
    Vector right_axis = vector_cross(vector_normalize(up), backward_axis);
    if (vector_compute_length(right_axis) < 1e-9)
        right_axis =
            vector_cross(fabs(backward_axis.z) < 0.9 ? (Vector){0, 0, -backward_axis.y - backward_axis.x}
                                                     : (Vector){0, 1, 0},
                         backward_axis);
    right_axis = vector_normalize(right_axis);
    Affine view_from_world =
        create_affine_from_rows(right_axis, vector_cross(backward_axis, right_axis), backward_axis);
    translate_to_origin(&view_from_world, eye);
    return view_from_world;
}

Quaternion quaternion_multiply(Quaternion left, Quaternion right) {
    return (Quaternion){left.w * right.x + left.x * right.w + left.y * right.z - left.z * right.y,
                        left.w * right.y - left.x * right.z + left.y * right.w + left.z * right.x,
                        left.w * right.z + left.x * right.y - left.y * right.x + left.z * right.w,
                        left.w * right.w - left.x * right.x - left.y * right.y - left.z * right.z};
}

Quaternion quaternion_create_from_euler_degrees(Vector angle_degrees) {
    const Vector half_angles = vector_scale(angle_degrees, convert_degrees_to_radians(0.5));
    const Quaternion x_rotation = {sin(half_angles.x), 0, 0, cos(half_angles.x)};
    const Quaternion y_rotation = {0, sin(half_angles.y), 0, cos(half_angles.y)};
    const Quaternion z_rotation = {0, 0, sin(half_angles.z), cos(half_angles.z)};
    return quaternion_multiply(z_rotation, quaternion_multiply(y_rotation, x_rotation));
}

double convert_srgb_to_linear(double srgb_value) {
    return srgb_value <= 0.04045 ? srgb_value / 12.92 : pow((srgb_value + 0.055) / 1.055, 2.4);
}

double convert_linear_to_srgb(double linear_value) {
    return linear_value <= 0.0031308 ? linear_value * 12.92 : 1.055 * pow(linear_value, 1 / 2.4) - 0.055;
}
