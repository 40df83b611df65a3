#include "scene_fixture.h"

#define GOURAUD_MATERIAL "[material m]\nshader = gouraud\ncolor = #ffffff\n"

static void test_gouraud_sphere_matches_formula(void **) {
    const TestImage image =
        render_ini(FRONT_VIEW SPHERE GOURAUD_MATERIAL "[environment]\nambient = 0.1\n"
                                                      "[light sun]\ndirection = -3 0 -4\nintensity = 0.8\n"
                                                      "color = #ff8000\n",
                   nullptr);
    for (int column = 36; column < 92; column++) {
        const double x = convert_column_to_x(column);
        const double y = convert_row_to_y(60);
        const double cosine = fmax(0.6 * x + 0.8 * sqrt(1 - x * x - y * y), 0);
        const uint8_t *pixel = image.pixels[60 * FRONT_SIZE + column];
        assert_near(pixel[0], 25.5 + 255 * 0.8 * cosine, 1.5);
        assert_near(pixel[1], 25.5 + 128 * 0.8 * cosine, 1.5);
        assert_near(pixel[2], 25.5, 0.6);
    }
}

// A plane from z = 1 to -1, with a point light above the center of its near edge. Lighting is evaluated only
// at its corners.
static void test_gouraud_interpolation_is_perspective_correct(void **) {
    const TestImage image = render_ini(FRONT_RENDER GOURAUD_MATERIAL
                                       "[camera]\nposition = 0 1 2\ntarget = 0 1 0\nfov = 90\n"
                                       "[environment]\nambient = 0\n[light point]\nposition = 0 1 1\n"
                                       "[node floor]\nmesh = plane\nmaterial = m\n",
                                       nullptr);
    for (int row = 88; row < FRONT_SIZE; row++) {
        const double distance = 2 / -convert_row_to_y(row);
        const double irradiance = 1 / sqrt(2) + (1 / sqrt(6) - 1 / sqrt(2)) * (distance - 1) / 2;
        assert_near(image.pixels[row * FRONT_SIZE + 64][0], 255 * irradiance, 0.7);
    }
}

static void test_gouraud_specular_matches_blinn_phong(void **) {
    const TestImage image =
        render_ini(FRONT_VIEW HEAD_LIGHT SQUARE GOURAUD_MATERIAL "specular = 0.8\nshininess = 10\n",
                   OVERRIDES("material.color=#000000", "light.direction=0 -1 -1"));
    assert_near(image.pixels[get_pixel_index(0, 0)][0],
                255 * 0.8 * pow(cos(convert_degrees_to_radians(22.5)), 10), 0.6);
}

static void test_gouraud_multiplies_texture_and_vertex_colors(void **) {
    write_temporary_texture("orange.tga", 1, 1, (uint8_t[]){200, 100, 0});
    write_temporary_text("red.obj", "v -1 -1 0 1 0 0\nv 1 -1 0 1 0 0\nv 0 1 0 1 0 0\nf 1 2 3\n");
    const char *ini = FRONT_VIEW HEAD_LIGHT "intensity = 0.5\n" SQUARE GOURAUD_MATERIAL;
    const TestImage textured_image = render_ini(ini, OVERRIDES("material.texture=orange.tga"));
    assert_near(textured_image.pixels[get_pixel_index(0, 0)][0], 100, 0.6);
    assert_near(textured_image.pixels[get_pixel_index(0, 0)][1], 50, 0.6);
    const TestImage colored_image = render_ini(ini, OVERRIDES("node.mesh=red.obj", "node.rotation=0 0 0"));
    assert_near(colored_image.pixels[get_pixel_index(0, 0)][0], 127.5, 0.6);
    assert_int_equal(colored_image.pixels[get_pixel_index(0, 0)][1], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gouraud_sphere_matches_formula),
        cmocka_unit_test(test_gouraud_interpolation_is_perspective_correct),
        cmocka_unit_test(test_gouraud_specular_matches_blinn_phong),
        cmocka_unit_test(test_gouraud_multiplies_texture_and_vertex_colors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
