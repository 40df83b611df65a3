// Fur and strands, combined with ambient occlusion, glass and effects.
#include "scene_fixture.h"

static const char *const HAIR_SHADER_OVERRIDES[] = {"material:m:shader=fur", "material:m:shader=strands"};

#define HAIR_SPHERE                                              \
    "[node ball]\nmesh = sphere\ndivisions = 16\nmaterial = m\n" \
    "[material m]\nshader = fur\ncolor = #c08040\nlength = 0.4\ndensity = 16\n"

// The mean green channel of the 17 by 17 pixels at the center, in linear light.
static double compute_center_green_mean(TestImage image) {
    double green_sum = 0;
    for (int y = -8; y <= 8; y++)
        for (int x = -8; x <= 8; x++)
            green_sum +=
                convert_srgb_to_linear(image.pixels[get_pixel_index(0, 0) + y * FRONT_SIZE + x][1] / 255.0);
    return green_sum / (17 * 17);
}

// The sphere is in a slot between two walls.
#define SLOT_SCENE                                                                          \
    FRONT_VIEW AMBIENT_LIGHT                                                                \
        "[material wall]\nshader = gouraud\n"                                               \
        "[node left]\nmesh = cube\nmaterial = wall\nscale = 0.1 4 4\nposition = -1.6 0 0\n" \
        "[node right]\nmesh = cube\nmaterial = wall\nscale = 0.1 4 4\nposition = 1.6 0 0\n" HAIR_SPHERE

static double measure_occlusion_ratio(const char *shader_override, const char *length_override) {
    return compute_center_green_mean(
               render_ini(SLOT_SCENE, OVERRIDES(shader_override, length_override, "render.colorspace=linear",
                                                "render.occlusion=true"))) /
           compute_center_green_mean(render_ini(
               SLOT_SCENE, OVERRIDES(shader_override, length_override, "render.colorspace=linear")));
}

static void test_hair_has_ambient_occlusion_of_base_surface(void **) {
    const double base_surface_ratio =
        measure_occlusion_ratio(HAIR_SHADER_OVERRIDES[1], "material:m:length=0");
    assert_true(base_surface_ratio < 0.85);
    for (size_t i = 0; i < COUNT_OF(HAIR_SHADER_OVERRIDES); i++)
        assert_near(measure_occlusion_ratio(HAIR_SHADER_OVERRIDES[i], "material:m:length=0.4"),
                    base_surface_ratio, 0.04);
}

// The scene color blends partial coverage before tone mapping, which changes dark hair tips slightly.
static void test_hair_is_unchanged_behind_glass_of_ior_1(void **) {
    const char *ini = FRONT_VIEW HEAD_LIGHT HAIR_SPHERE
        "[material clear]\nshader = glass\ncolor = #ffffff\nior = 1\nrelative_thickness = 0\n"
        "[node pane]\nmesh = plane\nrotation = 90 0 0\nscale = 3\nposition = 0 0 3\nmaterial = clear\n";
    for (size_t i = 0; i < COUNT_OF(HAIR_SHADER_OVERRIDES); i++) {
        const TestImage expected_image = render_ini(
            ini, OVERRIDES(HAIR_SHADER_OVERRIDES[i], "render.colorspace=linear", "node:pane:visible=false"));
        assert_true(compute_center_green_mean(expected_image) > 0.05);
        assert_true(
            compute_psnr(render_ini(ini, OVERRIDES(HAIR_SHADER_OVERRIDES[i], "render.colorspace=linear")),
                         expected_image) > 40);
    }
}

static void test_hair_is_unchanged_by_neutral_effect(void **) {
    for (size_t i = 0; i < COUNT_OF(HAIR_SHADER_OVERRIDES); i++) {
        const char *const *overrides =
            OVERRIDES(HAIR_SHADER_OVERRIDES[i], "render.samples=4", "render.colorspace=linear");
        const TestImage expected_image = render_ini(FRONT_VIEW HEAD_LIGHT HAIR_SPHERE, overrides);
        assert_true(compute_center_green_mean(expected_image) > 0.05);
        assert_in_range(
            compute_max_difference(
                render_ini(FRONT_VIEW HEAD_LIGHT HAIR_SPHERE "[effect bloom]\nintensity = 0\n", overrides),
                expected_image),
            0, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_hair_has_ambient_occlusion_of_base_surface),
        cmocka_unit_test(test_hair_is_unchanged_behind_glass_of_ior_1),
        cmocka_unit_test(test_hair_is_unchanged_by_neutral_effect),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
