// marble, wood and triplanar: their formulas without noise, and their filtering against supersampling.
#include "scene_fixture.h"

#define PATTERN_SCENE(pattern_name, keys) \
    FRONT_VIEW AMBIENT_LIGHT "[material m]\nshader = " pattern_name ", flat\n" keys "\n"

// SQUARE is in the model's xz plane, with z down the image, and has a bounding radius of sqrt(2).
static Vector get_square_position(int column, int row) {
    return (Vector){convert_column_to_x(column) / M_SQRT2, 0, -convert_row_to_y(row) / M_SQRT2};
}

static void test_marble_veins_are_planar_without_turbulence(void **) {
    const TestImage image = render_ini(
        PATTERN_SCENE("marble",
                      "turbulence = 0\nscale = 4\nvein_width = 0.06\nstone_color = #fff\nvein_color = #000")
            SQUARE,
        nullptr);
    // The mean brightness by the distance from the nearest vein plane, in tenths of the plane spacing.
    double brightness_sums[6] = {}, pixel_counts[6] = {};
    for (int row = 33; row < 95; row++) {
        for (int column = 33; column < 95; column++) {
            const double phase =
                4 * vector_dot(get_square_position(column, row), (Vector){0.7, 0.62, -0.354});
            const long bin_index = lround(10 * fabs(phase - round(phase)));
            brightness_sums[bin_index] += get_pixel(image, column, row)[0];
            pixel_counts[bin_index]++;
        }
    }
    assert_true(brightness_sums[0] / pixel_counts[0] < 0.6 * brightness_sums[5] / pixel_counts[5]);
    for (int bin_index = 0; bin_index < 3; bin_index++)
        assert_true(brightness_sums[bin_index] / pixel_counts[bin_index] <
                    brightness_sums[bin_index + 1] / pixel_counts[bin_index + 1]);
}

static void test_wood_rings_have_cubic_profile_around_axis(void **) {
    const TestImage image = render_ini(
        PATTERN_SCENE(
            "wood", "irregularity = 0\nfibers = 0\nrings = 2\nearly_color = #000\nlate_color = #fff") SQUARE,
        nullptr);
    for (int row = 33; row < 95; row++) {
        for (int column = 33; column < 95; column++) {
            const Vector position = get_square_position(column, row);
            const double phase = fmod(2 * hypot(position.x - 0.22, position.z + 0.38), 1);
            if (phase > 0.05 && phase < 0.95)
                assert_near(get_pixel(image, column, row)[0], 255 * (0.1 + 0.72 * pow(phase, 3)), 1);
        }
    }
}

// Red is u and green is v.
static void write_ramp_texture(void) {
    uint8_t texels[32][32][3] = {};
    for (int i = 0; i < 32 * 32; i++) {
        texels[i / 32][i % 32][0] = (uint8_t)(i % 32 * 8 + 4);
        texels[i / 32][i % 32][1] = (uint8_t)(i / 32 * 8 + 4);
    }
    write_temporary_texture("ramp.tga", 32, 32, texels[0][0]);
}

static void test_triplanar_blends_three_projections_by_normal(void **) {
    write_ramp_texture();
    const TestImage image =
        render_ini(PATTERN_SCENE("triplanar", "image = ramp.tga\nscale = 1\nsharpness = 3") SPHERE, nullptr);
    for (int row = 44; row < 61; row++) {
        for (int column = 67; column < 84; column++) {
            const double x = convert_column_to_x(column), y = convert_row_to_y(row),
                         z = sqrt(1 - x * x - y * y);
            const double max_component = fmax(x, fmax(y, z));
            const Vector weights = {fmax(pow(x / max_component, 3) - 0.01, 0),
                                    fmax(pow(y / max_component, 3) - 0.01, 0),
                                    fmax(pow(z / max_component, 3) - 0.01, 0)};
            const double scale = 256 / (weights.x + weights.y + weights.z);
            assert_near(get_pixel(image, column, row)[0], scale * vector_dot(weights, (Vector){1 - z, x, x}),
                        2);
            assert_near(get_pixel(image, column, row)[1],
                        scale * vector_dot(weights, (Vector){1 - y, z, 1 - y}), 2);
        }
    }
}

static void test_triplanar_normal_image_tilts_right_and_up(void **) {
    write_temporary_texture("tilt.tga", 1, 1, (const uint8_t[]){173, 189, 230}); // (0.36, 0.48, 0.8)
    const char *ini = FRONT_VIEW
        "[environment]\nambient = 0\n[light sun]\nshadow = false\n[node box]\nmesh = cube\nmaterial = m\n"
        "[material m]\nshader = triplanar, gouraud\nnormal_image = tilt.tga\ncolor = #fff\n";
    const int center_pixel_index = get_pixel_index(0, 0);
    assert_near(render_ini(ini, OVERRIDES("render.shadows=true", "light.direction=-1 0 0"))
                    .pixels[center_pixel_index][0],
                0.36 * 255, 2);
    assert_near(render_ini(ini, OVERRIDES("render.shadows=true", "light.direction=0 -1 0"))
                    .pixels[center_pixel_index][0],
                0.48 * 255, 2);
}

// Aliasing would make a minified pattern change when the camera moves by a third of a pixel.
static void test_minified_patterns_converge_to_their_mean(void **) {
    const char *const scene_inis[] = {PATTERN_SCENE("marble", "scale = 100") SQUARE,
                                      PATTERN_SCENE("wood", "rings = 300") SQUARE,
                                      PATTERN_SCENE("triplanar", "scale = 60") SQUARE};
    for (size_t i = 0; i < COUNT_OF(scene_inis); i++) {
        const TestImage image = render_ini(scene_inis[i], OVERRIDES("node.scale=2.1"));
        const TestImage shifted_image =
            render_ini(scene_inis[i], OVERRIDES("node.scale=2.1", "node.position=0.01 0.01 0"));
        const TestImage supersampled_image =
            render_ini(scene_inis[i], OVERRIDES("node.scale=2.1", "render.supersample=4"));
        assert_true(compute_mean_difference(image, shifted_image) < 0.5);
        assert_near(compute_channel_mean(image, 1), compute_channel_mean(supersampled_image, 1), 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_marble_veins_are_planar_without_turbulence),
        cmocka_unit_test(test_wood_rings_have_cubic_profile_around_axis),
        cmocka_unit_test(test_triplanar_blends_three_projections_by_normal),
        cmocka_unit_test(test_triplanar_normal_image_tilts_right_and_up),
        cmocka_unit_test(test_minified_patterns_converge_to_their_mean),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
