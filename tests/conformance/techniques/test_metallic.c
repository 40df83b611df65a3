#include "scene_fixture.h"

#include <malloc.h>
#include <string.h>

#define METALLIC_MATERIAL "[material m]\nshader = metallic\ncolor = #c08040\nspecular = 0\n"

static double apply_hard_light(double base_value, double map_value) {
    return map_value < 128 ? base_value * map_value / 128
                           : 255 - (255 - base_value) * (255 - map_value) / 127;
}

// Red increases with x, green increases with y, and blue is 128.
static void write_ramp_map(void) {
    static uint8_t texels[256][256][3];
    for (int y = 0; y < 256; y++)
        for (int x = 0; x < 256; x++)
            memcpy(texels[y][x], (uint8_t[]){(uint8_t)x, (uint8_t)y, 128}, 3);
    write_temporary_texture("ramp.tga", 256, 256, (uint8_t *)texels);
}

static void check_ramp_reflection(const char *const *overrides, double tolerance) {
    const TestImage image =
        render_ini(FRONT_VIEW HEAD_LIGHT SPHERE METALLIC_MATERIAL "map = ramp.tga\n", overrides);
    for (int row = 44; row < 84; row += 3) {
        for (int column = 44; column < 84; column += 3) {
            const double x = convert_column_to_x(column);
            const double y = convert_row_to_y(row);
            const double z = sqrt(1 - x * x - y * y);
            const uint8_t *pixel = image.pixels[row * FRONT_SIZE + column];
            assert_near(pixel[0], apply_hard_light(0xc0 * z, 127.5 + 128 * x), tolerance);
            assert_near(pixel[1], apply_hard_light(0x80 * z, 127.5 - 128 * y), tolerance);
            assert_near(pixel[2], 0x40 * z, 1);
        }
    }
}

// Roughness selects mip levels, which change a linear ramp only by their rounding to 8 bits.
static void test_metallic_blends_sphere_map_with_hard_light(void **) {
    write_ramp_map();
    check_ramp_reflection(nullptr, 1);
    check_ramp_reflection(OVERRIDES("material.roughness=0.25"), 2);
}

static void test_metallic_with_mid_gray_map_equals_gouraud(void **) {
    write_temporary_texture("gray.tga", 1, 1, (uint8_t[]){128, 128, 128});
    for (int is_linear = 0; is_linear < 2; is_linear++) {
        const char *color_space_override =
            is_linear ? "render.colorspace=linear" : "render.colorspace=display";
        const TestImage metallic_image = render_ini(FRONT_VIEW SPHERE METALLIC_MATERIAL "map = gray.tga\n",
                                                    OVERRIDES(color_space_override));
        const TestImage gouraud_image =
            render_ini(FRONT_VIEW SPHERE "[material m]\nshader = gouraud\ncolor = #c08040\n",
                       OVERRIDES(color_space_override));
        assert_near(compute_max_difference(metallic_image, gouraud_image), 0, 1);
        assert_near(
            compute_max_difference(render_ini(FRONT_VIEW SPHERE METALLIC_MATERIAL,
                                              OVERRIDES(color_space_override, "material.reflectivity=0")),
                                   gouraud_image),
            0, 1);
        assert_true(compute_max_difference(
                        render_ini(FRONT_VIEW SPHERE METALLIC_MATERIAL, OVERRIDES(color_space_override)),
                        gouraud_image) > 100);
    }
}

// The sphere is coarse, so that unnormalized interpolated normals would attenuate the highlight.
static void test_metallic_highlight_table_matches_pow(void **) {
    for (int shininess = 2; shininess <= 200; shininess *= 10) {
        const TestImage image =
            render_ini(FRONT_VIEW HEAD_LIGHT SPHERE METALLIC_MATERIAL "reflectivity = 0\n",
                       OVERRIDES("material.color=#000000", "material.specular=1", "node.divisions=32",
                                 format_string("material.shininess=%d", shininess)));
        for (int column = 40; column < 88; column++) {
            const double z = sqrt(1 - pow(convert_column_to_x(column), 2) - pow(convert_row_to_y(64), 2));
            assert_near(image.pixels[64 * FRONT_SIZE + column][0], 255 * pow(z, shininess), 2);
        }
    }
}

static void test_metallic_distant_point_light_equals_directional_light(void **) {
    const char *ini = FRONT_VIEW SPHERE METALLIC_MATERIAL "shininess = 20\n[light sun]\n";
    const TestImage directional_image =
        render_ini(ini, OVERRIDES("light.direction=-1 -2 -3", "material.specular=1"));
    const TestImage point_image =
        render_ini(ini, OVERRIDES("light.position=1e4 2e4 3e4", "material.specular=1"));
    assert_near(compute_max_difference(point_image, directional_image), 0, 1);
    assert_true(compute_max_difference(render_ini(ini, OVERRIDES("light.direction=-1 -2 -3")),
                                       directional_image) > 50);
}

// The environment's upper hemisphere is red, and its lower hemisphere blue.
static TestImage render_mirror(const char *const *overrides) {
    static uint8_t texels[32][64][3];
    for (int y = 0; y < 32; y++)
        for (int x = 0; x < 64; x++)
            texels[y][x][y < 16 ? 0 : 2] = 255;
    write_temporary_texture("sky.tga", 64, 32, (uint8_t *)texels);
    return render_ini(
        FRONT_RENDER
        "[camera]\nposition = 0 0 2\ntarget = 0 0 0\nfov = 90\n"
        "[environment]\nmap = sky.tga\n" SQUARE
        "[material m]\nshader = metallic\nreflection = environment\ncolor = #ffffff\nspecular = 0\n",
        overrides);
}

// A planar mirror has one normal, so only a view-dependent reflection shows the horizon.
static void test_metallic_environment_reflection_depends_on_view_and_roughness(void **) {
    const int upper_pixel_index = get_pixel_index(0, 0.5);
    const int lower_pixel_index = get_pixel_index(0, -0.5);
    const TestImage mirror_image = render_mirror(nullptr);
    assert_near(mirror_image.pixels[upper_pixel_index][0], 255, 2);
    assert_near(mirror_image.pixels[upper_pixel_index][2], 0, 2);
    assert_near(mirror_image.pixels[lower_pixel_index][0], 0, 2);
    assert_near(mirror_image.pixels[lower_pixel_index][2], 255, 2);
    const TestImage rough_image = render_mirror(OVERRIDES("material.roughness=0.8"));
    assert_in_range(rough_image.pixels[upper_pixel_index][2], 100,
                    rough_image.pixels[upper_pixel_index][0] - 10);
}

static size_t get_heap_byte_count(void) {
    const struct mallinfo2 heap_usage = mallinfo2();
    return heap_usage.uordblks + heap_usage.hblkhd;
}

// The generated sphere map occupies 350 KB.
static void test_metallic_materials_share_generated_sphere_map(void **) {
    constexpr int MATERIAL_COUNT = 100;
    const char *ini = FRONT_VIEW;
    for (int i = 0; i < MATERIAL_COUNT; i++)
        ini = format_string("%s[material m%d]\nshader = metallic\nroughness = 0.%02d\n[node n%d]\nmesh = "
                            "cube\nmaterial = m%d\n",
                            ini, i, i, i, i);
    TinctError error;
    TinctEngine *engine = tinct_engine_create(&(TinctEngineOptions){.threads = 1}, &error);
    assert_ok(engine, error);
    const size_t initial_heap_byte_count = get_heap_byte_count();
    TinctScene *scene = tinct_scene_load(engine, write_temporary_text("materials.ini", ini), nullptr, &error);
    assert_ok(scene, error);
    render_test_image(scene, 0);
    assert_in_range(get_heap_byte_count() - initial_heap_byte_count, 0, MATERIAL_COUNT * 200'000);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_metallic_materials_share_generated_sphere_map),
        cmocka_unit_test(test_metallic_blends_sphere_map_with_hard_light),
        cmocka_unit_test(test_metallic_with_mid_gray_map_equals_gouraud),
        cmocka_unit_test(test_metallic_highlight_table_matches_pow),
        cmocka_unit_test(test_metallic_distant_point_light_equals_directional_light),
        cmocka_unit_test(test_metallic_environment_reflection_depends_on_view_and_roughness),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
