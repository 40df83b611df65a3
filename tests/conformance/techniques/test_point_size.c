// Fitted and explicit sizes of points and lines.
#include "scene_fixture.h"

#define PRIMITIVE_SCENE      \
    FRONT_VIEW AMBIENT_LIGHT \
        "[material m]\nshader = flat\ncolor = #ffffff\n[node a]\nmesh = a.obj\nmaterial = m\n"
#define LARGE_IMAGE_OVERRIDES "render.width=1440", "render.height=1440"

// Writes a square grid of `points_per_side` by `points_per_side` points, `spacing` apart, from the origin,
// and one isolated point at (-1.5, -1.5).
static void write_point_grid(int points_per_side, double spacing) {
    const char *obj_text = "v -1.5 -1.5 0\n";
    for (int i = 0; i < points_per_side * points_per_side; i++) {
        const int row = i / points_per_side;
        obj_text = format_string("%sv %g %g 0\n", obj_text, i % points_per_side * spacing, row * spacing);
    }
    write_temporary_text("a.obj", obj_text);
}

// Counts the covered pixels of the column at x = -1.5.
static int measure_primitive_height(const char *const *overrides) {
    const TestImage image = render_ini(PRIMITIVE_SCENE, overrides);
    int covered_pixel_count = 0;
    for (int y = 0; y < image.height; y++)
        covered_pixel_count += get_pixel(image, image.width / 8, y)[0] > 0;
    return covered_pixel_count;
}

// The image has 360 pixels per unit.
static void test_fitted_size_is_proportional_to_spacing_within_limits(void **) {
    const double cases[][2] = {{0.0001, 1.5}, {0.01, 2.2 * 3.6}, {0.1, 3 * 1440 / 256.0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_point_grid(12, cases[i][0]);
        assert_near(measure_primitive_height(OVERRIDES(LARGE_IMAGE_OVERRIDES)), cases[i][1], 1);
    }
    assert_near(measure_primitive_height(nullptr), 3, 1);
}

static void test_explicit_size_ignores_spacing(void **) {
    write_point_grid(12, 0.0001);
    assert_int_equal(measure_primitive_height(OVERRIDES("render.point_size=20")), 20);
    write_point_grid(12, 0.1);
    assert_int_equal(measure_primitive_height(OVERRIDES(LARGE_IMAGE_OVERRIDES, "render.point_size=2")), 2);
}

static void test_fitted_line_width_is_proportional_to_image_size(void **) {
    write_temporary_text("a.obj", "v -2 0.001 0\nv 2 0.001 0\nl 1 2\n");
    assert_int_equal(measure_primitive_height(OVERRIDES(LARGE_IMAGE_OVERRIDES, "render.line_width=fit")), 3);
    assert_int_equal(measure_primitive_height(OVERRIDES(LARGE_IMAGE_OVERRIDES, "render.line_width=1")), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fitted_size_is_proportional_to_spacing_within_limits),
        cmocka_unit_test(test_explicit_size_ignores_spacing),
        cmocka_unit_test(test_fitted_line_width_is_proportional_to_image_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
