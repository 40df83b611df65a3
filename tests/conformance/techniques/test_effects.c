// Compares bloom, outline, depth_of_field and grade with their formulas.
#include "scene_fixture.h"

#define WHITE_MATERIAL "[material m]\nshader = flat\ncolor = #ffffff\n"
#define LINEAR_COLOR_SPACE "render.colorspace=linear"
#define MSAA "render.samples=4"

constexpr int CENTER_COORDINATE = FRONT_SIZE / 2;
constexpr int PIXEL_COUNT = FRONT_SIZE * FRONT_SIZE;

static double get_linear_channel(TestImage image, int x, int y, int channel) {
    return convert_srgb_to_linear(get_pixel(image, x, y)[channel] / 255.0);
}

// ---- bloom ----

// The integral of a Gaussian within `half_width` of a point at `distance`.
static double integrate_gaussian(double distance, double half_width, double sigma) {
    return 0.5 * (erf((distance + half_width) / (sigma * M_SQRT2)) -
                  erf((distance - half_width) / (sigma * M_SQRT2)));
}

// A square of 16 by 16 pixels and brightness 5.
#define BRIGHT_SQUARE                                                                           \
    FRONT_VIEW "[environment]\nambient = 5\n[light off]\nintensity = 0\n" WHITE_MATERIAL SQUARE \
               "scale = 0.25\n"

static void test_bloom_is_mean_of_gaussians_of_excess_light(void **) {
    const TestImage image = render_ini(
        BRIGHT_SQUARE "[effect bloom]\nthreshold = 1\nintensity = 0.4\nradius = 0.125\nlimit = 20\n",
        OVERRIDES(LINEAR_COLOR_SPACE));
    const double excess_radiance = 5 - 1;
    const double bloom_radiance =
        0.4 * excess_radiance * excess_radiance / (excess_radiance + 0.25) * 20 / (excess_radiance + 20);
    for (int x = CENTER_COORDINATE + 8; x < FRONT_SIZE; x++) {
        double expected_radiance = 0;
        for (int sigma = 1; sigma <= 16; sigma *= 2)
            expected_radiance += bloom_radiance / 5 *
                                 integrate_gaussian(x + 0.5 - CENTER_COORDINATE, 8, sigma) *
                                 integrate_gaussian(0.5, 8, sigma);
        assert_near(get_linear_channel(image, x, CENTER_COORDINATE, 0), expected_radiance,
                    0.08 * expected_radiance + 0.002);
    }
}

static void test_bloom_ignores_background_and_surfaces_below_threshold(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT "[material m]\nshader = flat\ncolor = #c0c0c0\n" SPHERE;
    assert_in_range(compute_max_difference(
                        render_ini(ini, OVERRIDES("render.background=#ffffff", "render.effects=bloom")),
                        render_ini(ini, OVERRIDES("render.background=#ffffff"))),
                    0, 0);
}

static void test_bloom_on_transparent_background_matches_black_background(void **) {
    const TestImage opaque_image =
        render_ini(BRIGHT_SQUARE "[effect bloom]\n", OVERRIDES(LINEAR_COLOR_SPACE));
    const TestImage transparent_image = render_ini(
        BRIGHT_SQUARE "[effect bloom]\n", OVERRIDES(LINEAR_COLOR_SPACE, "render.background=transparent"));
    assert_in_range(get_pixel(transparent_image, CENTER_COORDINATE + 12, CENTER_COORDINATE)[3], 30, 220);
    for (int i = 0; i < PIXEL_COUNT; i++)
        assert_near(transparent_image.pixels[i][0] * transparent_image.pixels[i][3] / 255.0,
                    opaque_image.pixels[i][0], 1.01);
}

// ---- outline ----

#define OUTLINE_SCENE(node_sections) \
    FRONT_VIEW AMBIENT_LIGHT WHITE_MATERIAL node_sections "[effect outline]\ncolor = #000000\n"
#define WHITE_BACKGROUND_OVERRIDES LINEAR_COLOR_SPACE, MSAA, "render.background=#ffffff"

static void test_outline_of_circle_matches_analytic_ring(void **) {
    const double line_widths[] = {2, 5};
    for (size_t case_index = 0; case_index < COUNT_OF(line_widths); case_index++) {
        const TestImage image = render_ini(
            OUTLINE_SCENE(SPHERE),
            OVERRIDES(WHITE_BACKGROUND_OVERRIDES, format_string("effect.width=%g", line_widths[case_index])));
        double coverage_sum = 0;
        int partial_pixel_count = 0;
        for (int i = 0; i < PIXEL_COUNT; i++) {
            const int y = i / FRONT_SIZE;
            const double radius =
                PIXELS_PER_UNIT * hypot(convert_column_to_x(i % FRONT_SIZE), convert_row_to_y(y));
            const double coverage = 1 - get_linear_channel(image, i % FRONT_SIZE, y, 0);
            assert_near(coverage,
                        fmin(fmax(line_widths[case_index] / 2 + 0.5 - fabs(radius - PIXELS_PER_UNIT), 0), 1),
                        0.4);
            coverage_sum += coverage;
            partial_pixel_count += coverage > 0.1 && coverage < 0.9;
        }
        assert_near(coverage_sum / (2 * M_PI * PIXELS_PER_UNIT), line_widths[case_index], 0.25);
        assert_true(partial_pixel_count > 200);
    }
}

// The summed line coverage of the center row, from column `begin_column` to `end_column`.
static double measure_line_width(TestImage image, int begin_column, int end_column) {
    double coverage_sum = 0;
    for (int x = begin_column; x < end_column; x++)
        coverage_sum += 1 - get_linear_channel(image, x, CENTER_COORDINATE, 0);
    return coverage_sum;
}

static void test_outline_draws_creases_above_crease_angle(void **) {
    const char *ini = OUTLINE_SCENE("[node box]\nmesh = cube\nmaterial = m\nrotation = 0 40 0\n");
    assert_near(
        measure_line_width(render_ini(ini, OVERRIDES(WHITE_BACKGROUND_OVERRIDES, "effect.crease_angle=60")),
                           CENTER_COORDINATE - 20, CENTER_COORDINATE + 20),
        2, 0.05);
    assert_near(
        measure_line_width(render_ini(ini, OVERRIDES(WHITE_BACKGROUND_OVERRIDES, "effect.crease_angle=130")),
                           CENTER_COORDINATE - 20, CENTER_COORDINATE + 20),
        0, 0);
}

// The small square is 8 pixel widths in front of the large square, with the same normal.
static void test_outline_draws_depth_steps_but_not_slopes(void **) {
    const char *ini =
        OUTLINE_SCENE(SQUARE "[node front]\nmesh = plane\nrotation = 90 0 0\nmaterial = m\nscale = 0.4\n"
                             "position = 0 0 0.25\n");
    assert_near(measure_line_width(render_ini(ini, OVERRIDES(WHITE_BACKGROUND_OVERRIDES)), CENTER_COORDINATE,
                                   CENTER_COORDINATE + 25),
                2, 0.05);
    assert_near(
        measure_line_width(render_ini(ini, OVERRIDES(WHITE_BACKGROUND_OVERRIDES, "effect.depth_step=11")),
                           CENTER_COORDINATE, CENTER_COORDINATE + 25),
        0, 0);
    const TestImage slope_image =
        render_ini(OUTLINE_SCENE(SQUARE),
                   OVERRIDES(WHITE_BACKGROUND_OVERRIDES, "node.rotation=90 84 0", "node.scale=8"));
    assert_near(measure_line_width(slope_image, CENTER_COORDINATE - 20, CENTER_COORDINATE + 20), 0, 0);
}

static void test_outline_is_opaque_on_transparent_background(void **) {
    const TestImage image = render_ini(OUTLINE_SCENE(SQUARE),
                                       OVERRIDES(LINEAR_COLOR_SPACE, MSAA, "render.background=transparent"));
    assert_memory_equal(get_pixel(image, CENTER_COORDINATE + PIXELS_PER_UNIT, CENTER_COORDINATE),
                        ((uint8_t[]){0, 0, 0, 255}), 4);
    assert_int_equal(get_pixel(image, CENTER_COORDINATE + PIXELS_PER_UNIT + 1, CENTER_COORDINATE)[3], 0);
}

// Over a transparent background, the alpha of glass crosses 0.5 inside its silhouette.
static void test_outline_of_glass_follows_only_its_silhouette(void **) {
    const TestImage image =
        render_ini(FRONT_VIEW "[material m]\nshader = glass\n" SPHERE "[effect outline]\ncolor = #ff0000\n",
                   OVERRIDES(LINEAR_COLOR_SPACE, MSAA, "render.background=transparent"));
    for (int x = 0; x < PIXELS_PER_UNIT - 4; x++)
        assert_near(get_pixel(image, CENTER_COORDINATE + x, CENTER_COORDINATE)[0],
                    get_pixel(image, CENTER_COORDINATE + x, CENTER_COORDINATE)[1], 30);
    assert_near(get_pixel(image, CENTER_COORDINATE + PIXELS_PER_UNIT, CENTER_COORDINATE)[1], 0, 30);
}

// ---- depth_of_field ----

#define DEFOCUSED_SQUARE \
    FRONT_VIEW AMBIENT_LIGHT WHITE_MATERIAL SQUARE "[effect depth_of_field]\nblur = 0.046875\n"

static void test_depth_of_field_does_not_blur_focal_plane(void **) {
    const TestImage expected_image =
        render_ini(DEFOCUSED_SQUARE, OVERRIDES(LINEAR_COLOR_SPACE, "render.effects=none"));
    assert_in_range(
        compute_max_difference(render_ini(DEFOCUSED_SQUARE, OVERRIDES(LINEAR_COLOR_SPACE)), expected_image),
        0, 1);
    assert_in_range(
        compute_max_difference(render_ini(DEFOCUSED_SQUARE, OVERRIDES(LINEAR_COLOR_SPACE, "effect.focus=10")),
                               expected_image),
        0, 1);
}

// The fraction of a disc that is beyond a line at `distance` radii from its center.
static double compute_segment_fraction(double distance) {
    const double clamped_distance = fmin(fmax(distance, -1), 1);
    return (acos(clamped_distance) - clamped_distance * sqrt(1 - clamped_distance * clamped_distance)) / M_PI;
}

// The blur radius is at most 6 pixels, and the disc extends half a pixel further.
static void test_depth_of_field_convolves_edge_with_disc(void **) {
    const struct {
        const char *focus_override, *range_override;
        double radius;
    } cases[] = {{"effect.focus=5", "effect.range=2", 6.5},
                 {"effect.focus=8", "effect.range=4", 6 * 0.6 + 0.5}};
    for (size_t case_index = 0; case_index < COUNT_OF(cases); case_index++) {
        const TestImage image = render_ini(
            DEFOCUSED_SQUARE, OVERRIDES(LINEAR_COLOR_SPACE, "render.background=transparent",
                                        cases[case_index].focus_override, cases[case_index].range_override));
        for (int offset = -8; offset < 8; offset++) {
            const uint8_t *pixel =
                get_pixel(image, CENTER_COORDINATE + PIXELS_PER_UNIT + offset, CENTER_COORDINATE);
            assert_near(pixel[3] / 255.0, compute_segment_fraction((offset + 0.5) / cases[case_index].radius),
                        case_index == 0 ? 0.02 : 0.07);
            assert_true(pixel[3] == 0 || pixel[0] == 255);
        }
    }
}

// A surface of opacity below 0.5 has no depth, so the square is part of the background.
static void test_depth_of_field_blurs_background_far_from_surfaces(void **) {
    const TestImage image =
        render_ini(DEFOCUSED_SQUARE, OVERRIDES(LINEAR_COLOR_SPACE, "material.opacity=0.4"));
    for (int offset = -8; offset < 8; offset++) {
        const double expected_radiance = 0.4 * compute_segment_fraction((offset + 0.5) / 6.5);
        assert_near(
            get_linear_channel(image, CENTER_COORDINATE + PIXELS_PER_UNIT + offset, CENTER_COORDINATE, 0),
            expected_radiance, 0.01);
        assert_near(
            get_linear_channel(image, CENTER_COORDINATE, CENTER_COORDINATE + PIXELS_PER_UNIT + offset, 0),
            expected_radiance, 0.01);
    }
}

// ---- grade ----

static double apply_display_contrast(double channel_value, double contrast) {
    return channel_value <= 0.18 ? 0.18 * pow(channel_value / 0.18, contrast)
                                 : 1 - 0.82 * pow((1 - channel_value) / 0.82, contrast);
}

static void test_grade_matches_scalar_reference(void **) {
    const TestImage image = render_ini(
        FRONT_VIEW AMBIENT_LIGHT
        "[material m]\nshader = flat\ncolor = #4080c0\n" SQUARE
        "scale = 3\n[effect grade]\nexposure = 0.5\ncontrast = 1.4\nsaturation = 0.6\nvignette = 0.5\n",
        OVERRIDES(LINEAR_COLOR_SPACE));
    for (int i = 0; i < PIXEL_COUNT; i += 7) {
        const double squared_radius =
            (pow(convert_column_to_x(i % FRONT_SIZE), 2) + pow(convert_row_to_y(i / FRONT_SIZE), 2)) / 8;
        const double gain = M_SQRT2 * (1 - 0.5 * squared_radius * squared_radius * (3 - 2 * squared_radius));
        double color[3];
        for (int channel = 0; channel < 3; channel++)
            color[channel] =
                apply_display_contrast(convert_srgb_to_linear(64 * (channel + 1) / 255.0) * gain, 1.4);
        const double luminance = 0.2126 * color[0] + 0.7152 * color[1] + 0.0722 * color[2];
        for (int channel = 0; channel < 3; channel++)
            assert_near(image.pixels[i][channel],
                        255 * convert_linear_to_srgb(luminance + 0.6 * (color[channel] - luminance)), 0.6);
    }
}

#define PBR_SPHERE FRONT_VIEW "[material m]\nshader = pbr\ncolor = #e08040\nroughness = 0.2\n" SPHERE
#define NEUTRAL_GRADE "[effect grade]\ncontrast = 1\nsaturation = 1\nvignette = 0\n"

static void test_grade_exposure_precedes_tone_mapping(void **) {
    const TestImage expected_image =
        render_ini(PBR_SPHERE, OVERRIDES(LINEAR_COLOR_SPACE, "material.exposure=4"));
    assert_in_range(compute_max_difference(
                        render_ini(PBR_SPHERE NEUTRAL_GRADE "exposure = 2\n", OVERRIDES(LINEAR_COLOR_SPACE)),
                        expected_image),
                    0, 1);
}

static void test_neutral_grade_preserves_output_of_every_shader(void **) {
    const char *const shader_overrides[] = {"material.shader=pbr",  "material.shader=gouraud",
                                            "material.shader=flat", "material.shader=metallic",
                                            "material.shader=toon", "material.shader=fur"};
    for (size_t case_index = 0; case_index < COUNT_OF(shader_overrides); case_index++) {
        const TestImage expected_image =
            render_ini(PBR_SPHERE, OVERRIDES(LINEAR_COLOR_SPACE, "render.background=#f1f2f4",
                                             shader_overrides[case_index]));
        const TestImage actual_image =
            render_ini(PBR_SPHERE NEUTRAL_GRADE, OVERRIDES(LINEAR_COLOR_SPACE, "render.background=#f1f2f4",
                                                           shader_overrides[case_index]));
        assert_in_range(compute_max_difference(actual_image, expected_image), 0, 1);
    }
}

// ---- Combinations ----

// Glass in front of strands and an emitter, with ambient occlusion, through a camera with intrinsics.
#define MIXED_TECHNIQUE_SCENE                                                             \
    "[render]\nwidth = 160\nheight = 128\nocclusion = 1\nbackground = transparent\n"      \
    "[camera]\nposition = 0 0 12\ntarget = 0 0 0\nfx = 170\nfy = 150\ncx = 60\ncy = 50\n" \
    "[material glass]\nshader = glass\n[material hair]\nshader = strands\ndensity = 20\n" \
    "[material emitter]\nshader = pbr\nemissive = 1 0.5 0.2\nemissive_strength = 4\n"     \
    "[node lens]\nmesh = sphere\nmaterial = glass\nposition = 0 0 2\n"                    \
    "[node fur]\nmesh = sphere\nmaterial = hair\nposition = 1.2 0 0\n"                    \
    "[node light]\nmesh = cube\nmaterial = emitter\nscale = 0.5\nposition = -1.3 0.3 0\n"

// SHIFT_PIXEL_COUNT moves the scene relative to the tiles, and is a multiple of every texel size of bloom.
static void test_effects_follow_shift_of_principal_point(void **) {
    constexpr int SHIFT_PIXEL_COUNT = 16;
    const char *const effect_overrides[] = {"render.effects=outline",
                                            "render.effects=depth_of_field,bloom,outline"};
    const char *ini = MIXED_TECHNIQUE_SCENE "[effect depth_of_field]\nfocus = 9\nrange = 4\nblur = 0.03\n"
                                            "[effect bloom]\nradius = 0.03\n";
    for (size_t case_index = 0; case_index < COUNT_OF(effect_overrides); case_index++) {
        const TestImage image = render_ini(ini, OVERRIDES(effect_overrides[case_index]));
        const TestImage shifted_image =
            render_ini(ini, OVERRIDES(effect_overrides[case_index], "camera.cx=76", "camera.cy=66"));
        assert_true(compute_mean_difference(image, render_ini(ini, OVERRIDES("render.effects=none"))) > 0.5);
        for (int y = 0; y < image.height - SHIFT_PIXEL_COUNT; y++) {
            for (int x = 0; x < image.width - SHIFT_PIXEL_COUNT; x++) {
                const uint8_t *expected_pixel = get_pixel(image, x, y);
                const uint8_t *actual_pixel =
                    get_pixel(shifted_image, x + SHIFT_PIXEL_COUNT, y + SHIFT_PIXEL_COUNT);
                assert_near(actual_pixel[3], expected_pixel[3], 3);
                assert_near(actual_pixel[0] * actual_pixel[3] / 255.0,
                            expected_pixel[0] * expected_pixel[3] / 255.0, 3);
            }
        }
    }
}

// As the only effect, outline is composited into the 8-bit frame; after grade, into the HDR frame.
static void test_outline_is_equal_with_and_without_hdr_color(void **) {
    const char *const override_variants[] = {"render.background=transparent", "render.background=#f1f2f4",
                                             "render.supersample=2", "effect:outline:width=5"};
    const char *ini = MIXED_TECHNIQUE_SCENE NEUTRAL_GRADE "[effect outline]\n";
    for (size_t case_index = 0; case_index < COUNT_OF(override_variants); case_index++) {
        const TestImage image =
            render_ini(ini, OVERRIDES(override_variants[case_index], "render.effects=outline"));
        assert_true(compute_mean_difference(image, render_ini(ini, OVERRIDES(override_variants[case_index],
                                                                             "render.effects=none"))) > 0.5);
        assert_near(compute_mean_difference(image, render_ini(ini, OVERRIDES(override_variants[case_index]))),
                    0, 0.05);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bloom_is_mean_of_gaussians_of_excess_light),
        cmocka_unit_test(test_bloom_ignores_background_and_surfaces_below_threshold),
        cmocka_unit_test(test_bloom_on_transparent_background_matches_black_background),
        cmocka_unit_test(test_outline_of_circle_matches_analytic_ring),
        cmocka_unit_test(test_outline_draws_creases_above_crease_angle),
        cmocka_unit_test(test_outline_draws_depth_steps_but_not_slopes),
        cmocka_unit_test(test_outline_is_opaque_on_transparent_background),
        cmocka_unit_test(test_depth_of_field_does_not_blur_focal_plane),
        cmocka_unit_test(test_depth_of_field_convolves_edge_with_disc),
        cmocka_unit_test(test_grade_matches_scalar_reference),
        cmocka_unit_test(test_grade_exposure_precedes_tone_mapping),
        cmocka_unit_test(test_neutral_grade_preserves_output_of_every_shader),
        cmocka_unit_test(test_depth_of_field_blurs_background_far_from_surfaces),
        cmocka_unit_test(test_outline_of_glass_follows_only_its_silhouette),
        cmocka_unit_test(test_effects_follow_shift_of_principal_point),
        cmocka_unit_test(test_outline_is_equal_with_and_without_hdr_color),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
