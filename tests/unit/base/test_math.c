#include "support/support.h"

#include "base/math.h"

static void test_euler_rotation_order_is_x_y_z(void **) {
    const Affine transform = affine_compose(
        (Vector){1, 2, 3}, quaternion_create_from_euler_degrees((Vector){90, 90, 0}), (Vector){2, 2, 2});
    const Vector point = affine_transform_point(&transform, (Vector){0, 1, 0});
    assert_near(vector_compute_length(vector_subtract(point, (Vector){3, 2, 3})), 0, 1e-12);
    Affine inverse_transform;
    assert_true(affine_invert(&transform, &inverse_transform));
    assert_near(vector_compute_length(
                    vector_subtract(affine_transform_point(&inverse_transform, point), (Vector){0, 1, 0})),
                0, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_euler_rotation_order_is_x_y_z),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
