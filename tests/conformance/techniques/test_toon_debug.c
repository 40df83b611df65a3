#include "scene_fixture.h"

#define TOON_SCENE FRONT_VIEW HEAD_LIGHT SPHERE "[material m]\nshader = toon\ncolor = #f0f0f0\nsoftness = 0\n"
#define DEBUG_SCENE FRONT_VIEW "[material m]\nshader = debug\n"

static double compute_sphere_z(int column) {
    return sqrt(1 - pow(convert_column_to_x(column), 2) - pow(convert_row_to_y(64), 2));
}

static void test_toon_rounds_light_up_to_band(void **) {
    const TestImage image = render_ini(TOON_SCENE "bands = 4\nrim = 0\noutline = 0\n", nullptr);
    for (int column = 64; column < 96; column++)
        assert_near(image.pixels[64 * FRONT_SIZE + column][0], 0xf0 * ceil(4 * compute_sphere_z(column)) / 4,
                    0.6);
}

static void test_toon_rim_is_at_silhouette(void **) {
    const TestImage image = render_ini(TOON_SCENE "bands = 1\nrim = 0.5\nrim_width = 0.6\noutline = 0\n",
                                       OVERRIDES("material.color=#000000"));
    for (int column = 64; column < 96; column++)
        assert_near(image.pixels[64 * FRONT_SIZE + column][0],
                    compute_sphere_z(column) < 0.6 ? 255 * 0.25 : 0, 0.6);
}

static void test_toon_outline_surrounds_mesh_without_occluding_it(void **) {
    const TestImage image = render_ini(TOON_SCENE "outline = 0.25\noutline_color = #0000ff\n", nullptr);
    for (int column = 64; column < FRONT_SIZE; column++) {
        const uint8_t *pixel = image.pixels[64 * FRONT_SIZE + column];
        assert_int_equal(pixel[0] == 0 && pixel[2] == 255,
                         convert_column_to_x(column) > 1 && convert_column_to_x(column) < 1.25);
    }
}

static void test_toon_outline_preserves_line_color(void **) {
    write_temporary_text("line.obj", "v -1 0 0\nv 1 0 0\nl 1 2\n");
    const TestImage image =
        render_ini(TOON_SCENE, OVERRIDES("node.mesh=line.obj", "node.divisions=0", "render.line_width=4"));
    assert_int_equal(image.pixels[get_pixel_index(0, 0)][0], 0xf0);
}

static void test_debug_shows_world_normals_in_both_color_spaces(void **) {
    for (int is_linear = 0; is_linear < 2; is_linear++) {
        const TestImage image = render_ini(
            DEBUG_SCENE SPHERE, OVERRIDES("camera.position=10 0 0", is_linear ? "render.colorspace=linear"
                                                                              : "render.colorspace=display"));
        for (int column = 40; column < 88; column++) {
            assert_near(image.pixels[64 * FRONT_SIZE + column][0], 127.5 + 127.5 * compute_sphere_z(column),
                        1);
            assert_near(image.pixels[64 * FRONT_SIZE + column][2],
                        127.5 - 127.5 * convert_column_to_x(column), 1);
        }
    }
}

static void test_debug_shows_uvs(void **) {
    const TestImage image = render_ini(DEBUG_SCENE "show = uvs\n" SQUARE, nullptr);
    assert_near(image.pixels[50 * FRONT_SIZE + 80][0], 127.5 + 127.5 * convert_column_to_x(80), 0.6);
    assert_near(image.pixels[50 * FRONT_SIZE + 80][1], 127.5 - 127.5 * convert_row_to_y(50), 0.6);
}

static void test_debug_depth_is_linear(void **) {
    const TestImage image =
        render_ini(DEBUG_SCENE "show = depth\n" SQUARE, OVERRIDES("node.rotation=45 0 0"));
    const int far_value = image.pixels[44 * FRONT_SIZE + 64][0];
    const int near_value = image.pixels[84 * FRONT_SIZE + 64][0];
    assert_true(near_value > far_value + 80);
    assert_near(image.pixels[54 * FRONT_SIZE + 64][0], 0.75 * far_value + 0.25 * near_value, 1);
}

static void test_debug_wireframe_distinguishes_edges_from_diagonals(void **) {
    const TestImage image = render_ini(DEBUG_SCENE "show = wireframe\nwire_width = 4\n" SQUARE, nullptr);
    const int face_value = image.pixels[get_pixel_index(0.5, 0)][0];
    assert_true(face_value > 200);
    assert_int_equal(image.pixels[get_pixel_index(0.99, 0)][0], 0);
    assert_near(image.pixels[get_pixel_index(0, 0)][0], 0.75 * face_value, 1);
}

static void test_debug_facing_is_blue_for_front_and_red_for_back(void **) {
    const char *ini = DEBUG_SCENE "show = facing\ncull = back\n" SQUARE;
    assert_true(render_ini(ini, nullptr).pixels[get_pixel_index(0, 0)][2] > 200);
    assert_true(render_ini(ini, OVERRIDES("node.rotation=-90 0 0")).pixels[get_pixel_index(0, 0)][0] > 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_toon_rounds_light_up_to_band),
        cmocka_unit_test(test_toon_rim_is_at_silhouette),
        cmocka_unit_test(test_toon_outline_surrounds_mesh_without_occluding_it),
        cmocka_unit_test(test_toon_outline_preserves_line_color),
        cmocka_unit_test(test_debug_shows_world_normals_in_both_color_spaces),
        cmocka_unit_test(test_debug_shows_uvs),
        cmocka_unit_test(test_debug_depth_is_linear),
        cmocka_unit_test(test_debug_wireframe_distinguishes_edges_from_diagonals),
        cmocka_unit_test(test_debug_facing_is_blue_for_front_and_red_for_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
