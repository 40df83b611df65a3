// Refraction of the scene color by pbr's transmission and by the glass plugin.
#include "scene_fixture.h"

#define LINEAR_VIEW "[render]\nwidth = 128\nheight = 128\nsamples = 1\nbackground = #000000\n" FRONT_CAMERA
// Without reflection, only the transmitted light remains.
#define TRANSMISSIVE_MATERIAL \
    "shader = pbr\ncolor = #ffffff\nroughness = 0\ntransmission = 1\nspecular_weight = 0\n"
#define TRANSMISSIVE_QUAD SQUARE "[material m]\n" TRANSMISSIVE_MATERIAL "tone_mapping = none\n"
#define UNLIT_MATERIAL "shader = pbr\nunlit = true\n"
#define BACKDROP                                                                                  \
    "[node backdrop]\nmesh = plane\nrotation = 90 0 0\nposition = 0 0 -3\nscale = 4\nmaterial = " \
    "backdrop\n[material backdrop]\n" UNLIT_MATERIAL
// A square of the material `quad` at `z`.
#define UNIT_QUAD(z) \
    "[node quad]\nmesh = plane\nrotation = 90 0 0\nposition = 0 0 " z "\nmaterial = quad\n[material quad]\n"
// White for x > 0, and black elsewhere.
#define EDGE_BACKDROP                                                                                 \
    BACKDROP                                                                                          \
    "color = #000000\n[node half]\nmesh = plane\nrotation = 90 0 0\nposition = 4 0 -2.9\nscale = 4\n" \
    "material = half\n[material half]\n" UNLIT_MATERIAL "color = #ffffff\n"

static const uint8_t *get_center_pixel(TestImage image) {
    return image.pixels[get_pixel_index(0, 0)];
}

static void assert_center_color(TestImage image, const double linear_color[3]) {
    for (int channel = 0; channel < 3; channel++)
        assert_near(get_center_pixel(image)[channel], 255 * convert_linear_to_srgb(linear_color[channel]),
                    1.5);
}

// The x at which `channel` of the center row first exceeds half its range.
static double find_edge_x(TestImage image, int channel) {
    int column = 0;
    while (column < FRONT_SIZE - 1 && get_pixel(image, column, FRONT_SIZE / 2)[channel] < 128)
        column++;
    return convert_column_to_x(column) - 0.5 / PIXELS_PER_UNIT;
}

static int count_gray_pixels(TestImage image) {
    int gray_pixel_count = 0;
    for (int column = 0; column < FRONT_SIZE; column++) {
        const int red_level = get_pixel(image, column, FRONT_SIZE / 2)[0];
        gray_pixel_count += red_level > 10 && red_level < 245;
    }
    return gray_pixel_count;
}

static void test_transmissive_quad_preserves_scene_under_tone_mapping(void **) {
    static const char *const colors[] = {"#102030", "#c04020", "#e0e0e0", "#f1f2f4"};
    for (size_t i = 0; i < 2 * COUNT_OF(colors); i++) {
        const TestImage image = render_ini(
            format_string(LINEAR_VIEW SQUARE "[material m]\n" TRANSMISSIVE_MATERIAL BACKDROP "color = %s\n",
                          colors[i / 2]),
            OVERRIDES(i % 2 ? "render.colorspace=display" : "render.supersample=2"));
        for (int channel = 0; channel < 3; channel++)
            assert_near(get_center_pixel(image)[channel], image.pixels[0][channel], 1);
    }
}

static void test_transmittance_is_tint_times_fresnel_complement(void **) {
    const TestImage image =
        render_ini(LINEAR_VIEW TRANSMISSIVE_QUAD BACKDROP
                   "color = #ffffff\n[environment]\nambient = 0\n[light off]\nintensity = 0\n",
                   OVERRIDES("material:m:color=#ff9900", "material:m:specular_weight=1", "material:m:ior=3"));
    assert_center_color(image, (double[]){0.75, 0.75 * convert_srgb_to_linear(0.6), 0});
}

static void test_attenuation_follows_beer_lambert_law_with_node_scale(void **) {
    const char *ini = LINEAR_VIEW TRANSMISSIVE_QUAD "volume_thickness = 0.5\nattenuation_color = #ffcc66\n"
                                                    "attenuation_distance = 2\n" BACKDROP "color = #ffffff\n";
    for (int scale = 1; scale <= 6; scale += 5) {
        const double exponent = 0.5 * scale / 2;
        assert_center_color(render_ini(ini, OVERRIDES(format_string("node:square:scale=%d", scale))),
                            (double[]){1, pow(convert_srgb_to_linear(0.8), exponent),
                                       pow(convert_srgb_to_linear(0.4), exponent)});
    }
}

// The quad is rotated by 30 degrees, so the ray refracts toward -x and the edge appears at a positive x.
static void test_refraction_and_dispersion_follow_snell_law(void **) {
    const TestImage image =
        render_ini(LINEAR_VIEW TRANSMISSIVE_QUAD "volume_thickness = 2.5\ndispersion = 20\n" EDGE_BACKDROP,
                   OVERRIDES("node:square:rotation=90 30 0"));
    for (int channel = 0; channel < 3; channel++) {
        const double ior = 1.5 + 0.5 * 0.025 * 20 * (channel - 1);
        assert_near(find_edge_x(image, channel), 2.5 * sin(M_PI / 6 - asin(0.5 / ior)),
                    1.0 / PIXELS_PER_UNIT);
    }
}

static void test_blur_increases_with_roughness_and_ior(void **) {
    const char *ini = LINEAR_VIEW TRANSMISSIVE_QUAD EDGE_BACKDROP;
    const TestImage rough_image = render_ini(ini, OVERRIDES("material:m:roughness=0.5"));
    assert_int_equal(count_gray_pixels(render_ini(ini, nullptr)), 0);
    assert_int_equal(
        count_gray_pixels(render_ini(ini, OVERRIDES("material:m:roughness=1", "material:m:ior=1"))), 0);
    assert_true(count_gray_pixels(rough_image) > 4);
    assert_near(find_edge_x(rough_image, 0), 0, 0.1);
    assert_true(count_gray_pixels(render_ini(ini, OVERRIDES("material:m:roughness=0.8"))) >
                count_gray_pixels(rough_image));
    assert_true(
        count_gray_pixels(render_ini(ini, OVERRIDES("material:m:roughness=0.5", "material:m:ior=2"))) >
        count_gray_pixels(rough_image));
}

static void test_translucent_surface_is_blended_once_on_either_side(void **) {
    const char *ini = LINEAR_VIEW TRANSMISSIVE_QUAD BACKDROP "color = #0000ff\n" UNIT_QUAD("-1")
        UNLIT_MATERIAL "color = #ff0000\nopacity = 0.4\n";
    assert_center_color(render_ini(ini, nullptr), (double[]){0.4, 0, 0.6});
    assert_center_color(render_ini(ini, OVERRIDES("node:quad:position=0 0 1", "render.samples=4")),
                        (double[]){0.4, 0, 0.6});
    assert_center_color(render_ini(ini, OVERRIDES("material:quad:alpha=mask")), (double[]){0, 0, 1});
    assert_center_color(render_ini(ini, OVERRIDES("material:quad:alpha=mask", "material:quad:opacity=0.6")),
                        (double[]){1, 0, 0});
}

static void test_glass_behind_glass_is_visible(void **) {
    const TestImage image = render_ini(
        LINEAR_VIEW TRANSMISSIVE_QUAD UNIT_QUAD("-1") TRANSMISSIVE_MATERIAL "tone_mapping = none\n",
        OVERRIDES("render.background=#ffffff", "material:m:color=#ffff99", "material:quad:color=#99ffff"));
    assert_center_color(image, (double[]){convert_srgb_to_linear(0.6), 1, convert_srgb_to_linear(0.6)});
}

static void test_alpha_is_complement_of_transmittance(void **) {
    const TestImage gray_image = render_ini(
        LINEAR_VIEW TRANSMISSIVE_QUAD, OVERRIDES("render.background=transparent", "material.color=#999999"));
    assert_near(get_center_pixel(gray_image)[3], 255 * (1 - convert_srgb_to_linear(0.6)), 1);
    assert_near(get_center_pixel(gray_image)[0], 0, 1);
    assert_near(gray_image.depth[get_pixel_index(0, 0)], CAMERA_Z, 1e-4);

    // The quad ends at x = 0, and its refracted image ends at x = 0.35. The unrefracted quad must not be
    // visible.
    const TestImage refracted_image =
        render_ini(LINEAR_VIEW TRANSMISSIVE_QUAD "volume_thickness = 2\n" UNIT_QUAD("-3") UNLIT_MATERIAL
                   "color = #ff0000\n",
                   OVERRIDES("render.background=transparent", "node:square:rotation=90 30 0",
                             "node:quad:position=1 0 -3"));
    assert_true(refracted_image.pixels[get_pixel_index(0.15, 0)][3] < 10);
    assert_memory_equal(refracted_image.pixels[get_pixel_index(0.6, 0)], "\xff\x00\x00\xff", 4);
    assert_near(refracted_image.depth[get_pixel_index(0.15, 0)], CAMERA_Z, 0.2);
}

static void test_glass_casts_uniform_partial_shadow(void **) {
    const char *ini =
        LINEAR_VIEW "[node backdrop]\nmesh = plane\nrotation = 90 0 0\nposition = 0 0 -2\nscale = 2\n"
                    "material = backdrop\n[material backdrop]\nshader = pbr\ncolor = #ffffff\n"
                    "tone_mapping = none\nspecular_weight = 0\n"
                    "[environment]\nambient = 0\n[light sun]\ndirection = 1 0 -1\n" TRANSMISSIVE_QUAD;
    for (int is_half_transmissive = 0; is_half_transmissive < 2; is_half_transmissive++) {
        const TestImage image =
            render_ini(ini, OVERRIDES("render.shadows=true", "node:square:position=-1.2 0 0",
                                      is_half_transmissive ? "material:m:transmission=0.5"
                                                           : "material:m:transmission=1"));
        const double unshadowed_radiance =
            convert_srgb_to_linear(image.pixels[get_pixel_index(0.8, 1.7)][0] / 255.0);
        for (int i = 0; i < 16; i++)
            assert_near(convert_srgb_to_linear(image.pixels[get_pixel_index(0.5, 0.3) + i][0] / 255.0) /
                            unshadowed_radiance,
                        is_half_transmissive ? 0.35 : 0.7, 0.06);
    }
}

static void test_glass_plugin_refracts_and_has_visible_silhouette(void **) {
    static const char *const shaders[] = {"glass", "blend, glass"};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        const char *ini =
            format_string(LINEAR_VIEW SPHERE "[material m]\nshader = %s\ncolor = #ffffff\n", shaders[i]);
        const TestImage image = render_ini(ini, OVERRIDES("render.background=#f1f2f4"));
        assert_near(get_center_pixel(image)[1], 0xf2, 12);
        assert_true(image.pixels[get_pixel_index(-0.3, -0.88)][1] < 0xf2 - 25);

        // A sphere magnifies: the quad's edge at x = 0.3 appears farther from the center.
        const TestImage magnified_image = render_ini(
            format_string("%srelative_thickness = 1\n" UNIT_QUAD("-3") UNLIT_MATERIAL "color = #ff0000\n",
                          ini),
            OVERRIDES("node:quad:position=-0.7 0 -3"));
        const uint8_t *pixel = magnified_image.pixels[get_pixel_index(0.4, -0.1)];
        assert_true(pixel[0] > 200 && pixel[1] < 100);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_transmissive_quad_preserves_scene_under_tone_mapping),
        cmocka_unit_test(test_transmittance_is_tint_times_fresnel_complement),
        cmocka_unit_test(test_attenuation_follows_beer_lambert_law_with_node_scale),
        cmocka_unit_test(test_refraction_and_dispersion_follow_snell_law),
        cmocka_unit_test(test_blur_increases_with_roughness_and_ior),
        cmocka_unit_test(test_translucent_surface_is_blended_once_on_either_side),
        cmocka_unit_test(test_glass_behind_glass_is_visible),
        cmocka_unit_test(test_alpha_is_complement_of_transmittance),
        cmocka_unit_test(test_glass_casts_uniform_partial_shadow),
        cmocka_unit_test(test_glass_plugin_refracts_and_has_visible_silhouette),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
