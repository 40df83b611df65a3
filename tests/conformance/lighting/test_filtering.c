// Compares anisotropic filtering and specular antialiasing with supersampled references.
#include "conformance/techniques/scene_fixture.h"

#include <string.h>

#define STRIPED_PLANE        \
    FRONT_VIEW AMBIENT_LIGHT \
        "[material m]\nshader = gouraud\ntexture = stripes.png\n[node n]\nmesh = plane\nmaterial = m\n"

static void write_stripe_texture(void) {
    static uint8_t texels[128][128][3];
    for (int i = 0; i < 128 * 128; i++)
        memset(texels[i / 128][i % 128], i % 16 < 8 ? 255 : 0, 3);
    write_temporary_texture("stripes.png", 128, 128, texels[0][0]);
}

static void test_anisotropic_filtering_sharpens_slanted_texture(void **) {
    write_stripe_texture();
    const char *ini = STRIPED_PLANE "rotation = 14.4775 0 0\n"; // 16 rows high
    const TestImage expected_image = render_ini(ini, OVERRIDES("render.supersample=8"));
    const double trilinear_error = compute_mean_difference(render_ini(ini, nullptr), expected_image);
    const TestImage filtered_image = render_ini(ini, OVERRIDES("render.anisotropic_filtering=true"));
    assert_true(compute_mean_difference(filtered_image, expected_image) < trilinear_error / 2);
}

static void test_anisotropic_filtering_preserves_camera_facing_texture(void **) {
    write_stripe_texture();
    const char *ini = STRIPED_PLANE "rotation = 90 0 0\n";
    assert_int_equal(compute_max_difference(render_ini(ini, OVERRIDES("render.anisotropic_filtering=true")),
                                            render_ini(ini, nullptr)),
                     0);
}

// Returns the ratio of the maximum to the minimum mean brightness of a highlight, as the sphere moves across
// one pixel.
static double measure_highlight_brightness_ratio(const char *antialiasing_override) {
    double min_brightness = INFINITY;
    double max_brightness = 0;
    for (int i = 0; i < 4; i++) {
        const double offset = i / 6.0 / PIXELS_PER_UNIT;
        const TestImage image = render_ini(
            FRONT_VIEW HEAD_LIGHT
            "intensity = 0.002\n[material m]\nmetallic = 1\nroughness = 0.1\ntone_mapping = none\n" SPHERE
            "scale = 0.4\n",
            OVERRIDES(antialiasing_override, format_string("node:ball:position=%g %g 0", offset, offset)));
        min_brightness = fmin(min_brightness, compute_channel_mean(image, 0));
        max_brightness = fmax(max_brightness, compute_channel_mean(image, 0));
    }
    return max_brightness / min_brightness;
}

static void test_specular_antialiasing_stabilizes_moving_highlight(void **) {
    assert_true(measure_highlight_brightness_ratio("render.specular_antialiasing=false") > 2);
    assert_true(measure_highlight_brightness_ratio("render.specular_antialiasing=true") < 1.25);
}

static void test_specular_antialiasing_preserves_planar_face(void **) {
    const char *ini = FRONT_VIEW "[material m]\nmetallic = 1\nroughness = 0.1\n[node n]\nmesh = "
                                 "cube\nrotation = 25 40 0\nmaterial = m\n";
    assert_in_range(compute_max_difference(render_ini(ini, OVERRIDES("render.specular_antialiasing=true")),
                                           render_ini(ini, nullptr)),
                    0, 1);
}

// The mip levels of the map average its grooves to a flat mirror, which reflects the light past the camera.
static void test_specular_antialiasing_spreads_highlight_of_minified_normal_map(void **) {
    static uint8_t texels[512][512][3];
    for (int i = 0; i < 512 * 512; i++)
        memcpy(texels[i / 512][i % 512], (uint8_t[]){i % 2 ? 191 : 64, 128, 238}, 3);
    write_temporary_texture("grooves.png", 512, 512, texels[0][0]);
    const char *ini = FRONT_VIEW HEAD_LIGHT
        "[material m]\nmetallic = 1\nroughness = 0.1\nnormal_map = grooves.png\n" SQUARE;
    const char *light_override = "light.direction=1 0 -1";
    const int center_pixel_index = get_pixel_index(0, 0);
    assert_in_range(render_ini(ini, OVERRIDES(light_override)).pixels[center_pixel_index][0], 0, 5);
    assert_in_range(render_ini(ini, OVERRIDES(light_override, "render.specular_antialiasing=true"))
                        .pixels[center_pixel_index][0],
                    100, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_specular_antialiasing_spreads_highlight_of_minified_normal_map),
        cmocka_unit_test(test_anisotropic_filtering_sharpens_slanted_texture),
        cmocka_unit_test(test_anisotropic_filtering_preserves_camera_facing_texture),
        cmocka_unit_test(test_specular_antialiasing_stabilizes_moving_highlight),
        cmocka_unit_test(test_specular_antialiasing_preserves_planar_face),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
