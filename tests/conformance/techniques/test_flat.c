#include "scene_fixture.h"

#define CUBES_SCENE_PATH SOURCE_DIR "/configs/cubes.ini"
#define FLAT_MATERIAL "[material m]\nshader = flat\ncolor = #ffffff\n"

static void test_flat_matches_lambert_in_linear_light(void **) {
    const TestImage image =
        render_ini(FRONT_VIEW SQUARE FLAT_MATERIAL "[environment]\nambient = 0.1\n"
                                                   "[light a]\ndirection = 0 -3 -4\nintensity = 0.7\n"
                                                   "[light behind]\ndirection = 0 0 1\n",
                   OVERRIDES("render.colorspace=linear", "material.color=#cc9966"));
    const double color[3] = {0xcc, 0x99, 0x66};
    for (int channel = 0; channel < 3; channel++)
        assert_near(
            image.pixels[get_pixel_index(0, 0)][channel],
            255 * convert_linear_to_srgb(convert_srgb_to_linear(color[channel] / 255) * (0.1 + 0.7 * 0.8)),
            0.6);
}

static void test_cubes_scene_matches_gray_ramp(void **) {
    for (int angle_degrees = 20; angle_degrees <= 40; angle_degrees += 10) {
        const TestImage image = render_file(
            CUBES_SCENE_PATH, OVERRIDES(format_string("node:group:rotation=%d 0 0", angle_degrees)), 0);
        // The center pixel shows the central cube's front face over its back face.
        const double expected_front_value = 192 + 63 * cos(convert_degrees_to_radians(angle_degrees));
        const double expected_back_value = 192 - 63 * cos(convert_degrees_to_radians(angle_degrees));
        assert_near(image.pixels[150 * 400 + 200][0],
                    0.6 * expected_front_value + 0.4 * 0.6 * expected_back_value, 0.7);
    }
}

static void test_cubes_scene_loops_in_360_frames(void **) {
    const TestImage first_image = render_file(CUBES_SCENE_PATH, nullptr, 7 / 30.0);
    assert_near(compute_mean_difference(first_image, render_file(CUBES_SCENE_PATH, nullptr, 367 / 30.0)), 0,
                0.01);
    assert_true(compute_mean_difference(first_image, render_file(CUBES_SCENE_PATH, nullptr, 8 / 30.0)) > 0.2);
}

static void test_flat_quad_is_uniform_under_point_light(void **) {
    const TestImage image = render_ini(FRONT_VIEW SQUARE FLAT_MATERIAL
                                       "[environment]\nambient = 0\n[light point]\nposition = 1 2 2\n",
                                       nullptr);
    for (int corner_index = 0; corner_index < 4; corner_index++)
        assert_near(
            image.pixels[get_pixel_index(corner_index & 1 ? 0.9 : -0.9, corner_index & 2 ? 0.9 : -0.9)][0],
            255 * 2 / 3.0, 0.6);
}

static void test_flat_bits_matches_fixed_point_formula(void **) {
    const int channel_levels[3] = {31, 16, 4};
    for (int angle_degrees = 3; angle_degrees < 80; angle_degrees += 7) {
        const TestImage image = render_ini(
            FRONT_VIEW HEAD_LIGHT SQUARE FLAT_MATERIAL "bits = 5\n",
            OVERRIDES("material.color=#ff8421", format_string("node.rotation=%d 0 0", 90 - angle_degrees)));
        for (int channel = 0; channel < 3; channel++)
            assert_near(
                image.pixels[get_pixel_index(0, 0)][channel],
                floor((channel_levels[channel] + 1) * cos(convert_degrees_to_radians(angle_degrees))) * 255 /
                    31,
                0.51);
    }
}

static void test_flat_five_bits_yields_32_levels_in_both_color_spaces(void **) {
    for (int is_linear = 0; is_linear < 2; is_linear++) {
        const TestImage image =
            render_file(SOURCE_DIR "/configs/retro.ini",
                        OVERRIDES("node.mesh=sphere", "material.color=#ffffff", "material.outline=0.5",
                                  is_linear ? "render.colorspace=linear" : "render.colorspace=display"),
                        0);
        bool is_level_present[256] = {};
        int level_count = 0;
        for (int pixel_index = 0; pixel_index < image.width * image.height; pixel_index++) {
            level_count += !is_level_present[image.pixels[pixel_index][0]];
            is_level_present[image.pixels[pixel_index][0]] = true;
        }
        assert_in_range(level_count, 20, 32);
    }
}

// Returns the outline width in pixels, measured across the edge between two of four quads, which is offset
// from the pixel grid.
static double measure_outline_width(double outline_width, int supersample_factor) {
    const TestImage image =
        render_ini(FRONT_VIEW AMBIENT_LIGHT FLAT_MATERIAL SQUARE "divisions = 2\nposition = 0.01 0 0\n",
                   OVERRIDES(format_string("material.outline=%g", outline_width),
                             format_string("render.supersample=%d", supersample_factor)));
    // The center of a quad is on both of its diagonals.
    assert_int_equal(image.pixels[get_pixel_index(0.51, 0.5)][0], 255);
    double coverage_sum = 0;
    for (int column_offset = -8; column_offset <= 8; column_offset++)
        coverage_sum += 1 - image.pixels[get_pixel_index(0, 0.5) + column_offset][0] / 255.0;
    return coverage_sum;
}

static void test_flat_outline_has_width_and_skips_diagonals(void **) {
    assert_near(measure_outline_width(0.5, 1), 0.5, 0.03);
    assert_near(measure_outline_width(1, 1), 1, 0.03);
    assert_near(measure_outline_width(3.4, 1), 3.4, 0.03);
    assert_near(measure_outline_width(3.4, 2), 3.4, 0.03);
}

// A regular polygon of radius 1. Its triangles are slivers along the boundary, or touch it only at a vertex.
static const char *write_disc_model(void) {
    constexpr int VERTEX_COUNT = 48;
    const char *vertex_lines = "";
    const char *face_line = "f";
    for (int i = 0; i < VERTEX_COUNT; i++) {
        const double angle = 2 * M_PI * i / VERTEX_COUNT;
        vertex_lines = format_string("%sv %f %f 0\n", vertex_lines, cos(angle), sin(angle));
        face_line = format_string("%s %d", face_line, i + 1);
    }
    write_temporary_text("disc.obj", format_string("%s%s\n", vertex_lines, face_line));
    return "disc.obj";
}

// The second disc is behind the first, and its edges must remain hidden.
static void test_flat_outline_is_continuous_across_thin_triangles(void **) {
    const char *model_file_name = write_disc_model();
    const TestImage image =
        render_ini(format_string(FRONT_VIEW AMBIENT_LIGHT FLAT_MATERIAL
                                 "outline = 6\n[node front]\nmesh = %s\nmaterial = m\n"
                                 "[node back]\nmesh = %s\nmaterial = m\nscale = 0.8\nposition = 0 0 -0.02\n",
                                 model_file_name, model_file_name),
                   nullptr);
    for (int i = 0; i < image.width * image.height; i++) {
        const int row = i / image.width;
        const double edge_distance =
            PIXELS_PER_UNIT * (1 - hypot(convert_column_to_x(i % image.width), convert_row_to_y(row)));
        if (edge_distance > 1)
            assert_near(image.pixels[i][0] / 255.0, fmin(fmax(edge_distance - 2.5, 0), 1), 0.1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flat_matches_lambert_in_linear_light),
        cmocka_unit_test(test_cubes_scene_matches_gray_ramp),
        cmocka_unit_test(test_cubes_scene_loops_in_360_frames),
        cmocka_unit_test(test_flat_quad_is_uniform_under_point_light),
        cmocka_unit_test(test_flat_bits_matches_fixed_point_formula),
        cmocka_unit_test(test_flat_five_bits_yields_32_levels_in_both_color_spaces),
        cmocka_unit_test(test_flat_outline_has_width_and_skips_diagonals),
        cmocka_unit_test(test_flat_outline_is_continuous_across_thin_triangles),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
