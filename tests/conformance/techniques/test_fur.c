#include "scene_fixture.h"

#include <stdlib.h>
#include <string.h>

#define FUR_MATERIAL "[material m]\nshader = fur\ncolor = #ffffff\n"
#define STRAIGHT_HAIR "gravity = 0\ntousle = 0\ntufts = 0\nsheen = 0\n"
#define TRANSPARENT_BACKGROUND "render.background=transparent"

static void write_uniform_texture(const char *file_name, uint8_t texel_value) {
    write_temporary_texture(file_name, 1, 1, (uint8_t[]){texel_value, texel_value, texel_value});
}

// The distance from the center to the farthest pixel with nonzero alpha.
static double measure_outer_radius(TestImage image) {
    double max_radius = 0;
    for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++)
        if (image.pixels[pixel_index][3] > 0)
            max_radius = fmax(max_radius, hypot(convert_column_to_x(pixel_index % FRONT_SIZE),
                                                convert_row_to_y(pixel_index / FRONT_SIZE)));
    return max_radius;
}

// A uniform pattern makes the shells up to the pattern's value opaque, and the higher shells transparent.
static void test_fur_shells_are_evenly_spaced(void **) {
    for (int shell_index = 0; shell_index <= 5; shell_index++) {
        write_uniform_texture("level.tga", (uint8_t)(255 * shell_index / 5));
        const TestImage image =
            render_ini(FRONT_VIEW SPHERE "scale = 0.9\n" FUR_MATERIAL STRAIGHT_HAIR
                                         "shells = 5\nlength = 0.8\npattern = level.tga\n",
                       OVERRIDES(TRANSPARENT_BACKGROUND, "node.divisions=32"));
        assert_near(measure_outer_radius(image), 0.9 * (1 + 0.8 * shell_index / 5), 0.01);
    }
}

// A cube's faces share no vertices, so shells offset along face normals would crack at the edges.
static void test_fur_shells_do_not_crack_at_creases(void **) {
    write_uniform_texture("full.tga", 255);
    const TestImage image =
        render_ini(FRONT_VIEW "[node cube]\nmesh = cube\nmaterial = m\n" FUR_MATERIAL STRAIGHT_HAIR
                              "shells = 4\nlength = 0.5\npattern = full.tga\n",
                   OVERRIDES(TRANSPARENT_BACKGROUND));
    assert_true(image.pixels[get_pixel_index(1.35, 1.35)][3] > 0);
    assert_near(measure_outer_radius(image), 1.5 * sqrt(2), 0.12);
}

static double compute_ring_mean_alpha(TestImage image, double radius) {
    double alpha_sum = 0;
    for (int angle_degrees = 0; angle_degrees < 360; angle_degrees++)
        alpha_sum +=
            image.pixels[get_pixel_index(radius * cos(convert_degrees_to_radians(angle_degrees)),
                                         radius * sin(convert_degrees_to_radians(angle_degrees)))][3];
    return alpha_sum / 360;
}

#define SPARSE_FUR                                                                                        \
    FRONT_VIEW AMBIENT_LIGHT SPHERE FUR_MATERIAL STRAIGHT_HAIR "length = 0.6\ndensity = 10\nthickness = " \
                                                               "0.3\n"

static void test_fur_alpha_falloff_is_independent_of_shell_count(void **) {
    const TestImage coarse_image =
        render_ini(SPARSE_FUR "shells = 24\n", OVERRIDES(TRANSPARENT_BACKGROUND, "node.divisions=24"));
    const TestImage fine_image =
        render_ini(SPARSE_FUR "shells = 96\n", OVERRIDES(TRANSPARENT_BACKGROUND, "node.divisions=24"));
    for (int radius_index = 1; radius_index <= 4; radius_index++) {
        const double radius = 1 + 0.1 * radius_index;
        assert_true(compute_ring_mean_alpha(fine_image, radius) >
                    compute_ring_mean_alpha(fine_image, radius + 0.1));
        assert_near(compute_ring_mean_alpha(coarse_image, radius),
                    compute_ring_mean_alpha(fine_image, radius), 25);
    }
    assert_int_equal(compute_ring_mean_alpha(fine_image, 1.65), 0);
}

// The mean alpha difference across two pixels at the silhouette, in a direction at `offset_degrees` to the
// hairs.
static double measure_alpha_variation(TestImage image, double offset_degrees) {
    double alpha_difference_sum = 0;
    for (int angle_degrees = 0; angle_degrees < 360; angle_degrees++) {
        const double x = 1.22 * cos(convert_degrees_to_radians(angle_degrees));
        const double y = 1.22 * sin(convert_degrees_to_radians(angle_degrees));
        const double dx =
            2 * cos(convert_degrees_to_radians(angle_degrees + offset_degrees)) / PIXELS_PER_UNIT;
        const double dy =
            2 * sin(convert_degrees_to_radians(angle_degrees + offset_degrees)) / PIXELS_PER_UNIT;
        alpha_difference_sum +=
            abs(image.pixels[get_pixel_index(x, y)][3] - image.pixels[get_pixel_index(x + dx, y + dy)][3]);
    }
    return alpha_difference_sum / 360;
}

// Disconnected cross-sections vary most along the hairs, and continuous strands vary most across the hairs.
static void test_fur_silhouette_shows_strands(void **) {
    const TestImage image =
        render_ini(SPARSE_FUR "shells = 12\n", OVERRIDES(TRANSPARENT_BACKGROUND, "node.divisions=24"));
    assert_true(measure_alpha_variation(image, 90) > 1.3 * measure_alpha_variation(image, 0));
}

static void test_fur_subpixel_strands_do_not_alias(void **) {
    const char *ini = FRONT_VIEW SPHERE FUR_MATERIAL "gravity = 0\ntousle = 0\ndensity = 200\n";
    const TestImage unrotated_image = render_ini(ini, OVERRIDES("node.divisions=32"));
    assert_near(compute_mean_difference(
                    unrotated_image, render_ini(ini, OVERRIDES("node.divisions=32", "node.rotation=0 1 0"))),
                0, 0.1);
}

// Supersampling resolves the strands that the smaller image filters to their mean.
static void test_fur_minification_preserves_brightness(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT SPHERE FUR_MATERIAL "density = 45\nlength = 0.25\ntufts = 0\n";
    const double filtered_mean = compute_channel_mean(render_ini(ini, OVERRIDES("node.divisions=24")), 0);
    const double supersampled_mean =
        compute_channel_mean(render_ini(ini, OVERRIDES("node.divisions=24", "render.supersample=4")), 0);
    assert_near(filtered_mean / supersampled_mean, 1, 0.06);
}

static void test_fur_is_scale_invariant(void **) {
    const char *ini = FRONT_RENDER SPHERE FUR_MATERIAL "density = 20\nlength = 0.3\n";
    const TestImage unit_scale_image = render_ini(ini, OVERRIDES("node.divisions=16"));
    assert_near(compute_mean_difference(unit_scale_image,
                                        render_ini(ini, OVERRIDES("node.divisions=16", "node.scale=1e-5"))),
                0, 0.1);
    assert_near(compute_mean_difference(unit_scale_image,
                                        render_ini(ini, OVERRIDES("node.divisions=16", "node.scale=1e8"))),
                0, 0.1);
}

static Vector compute_centroid(TestImage image) {
    Vector weighted_position_sum = {};
    for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++)
        weighted_position_sum = vector_add(
            weighted_position_sum, vector_scale((Vector){convert_column_to_x(pixel_index % FRONT_SIZE),
                                                         convert_row_to_y(pixel_index / FRONT_SIZE), 1},
                                                image.pixels[pixel_index][3]));
    return vector_scale(weighted_position_sum, 1 / weighted_position_sum.z);
}

// Bent hairs extend past an edge of the square, which is rotated so that mesh space differs from world space.
static Vector measure_bent_fur_centroid(const char *force_override, double time) {
    return compute_centroid(
        render_ini_at_time(FRONT_VIEW SQUARE FUR_MATERIAL STRAIGHT_HAIR "length = 0.6\ndensity = 20\n",
                           OVERRIDES(TRANSPARENT_BACKGROUND, "node.rotation=90 0 90", force_override), time));
}

static void test_fur_forces_act_in_world_space(void **) {
    const Vector gravity_centroid = measure_bent_fur_centroid("material.gravity=2", 0);
    assert_true(gravity_centroid.y < -0.05 && fabs(gravity_centroid.x) < 0.02);
    const Vector wind_centroid = measure_bent_fur_centroid("material.wind=2 0 0", 0);
    assert_true(wind_centroid.x > 0.05 && fabs(wind_centroid.y) < 0.02);
    assert_true(fabs(measure_bent_fur_centroid("material.wind=2 0 0", 1).x - wind_centroid.x) > 0.001);
    assert_near(measure_bent_fur_centroid("material.wind=2 0 0", 2).x, wind_centroid.x, 1e-6);
}

#define FUR_SQUARE FRONT_VIEW SQUARE FUR_MATERIAL STRAIGHT_HAIR "density = 10\nlength = 0.3\n"

static void test_fur_mask_exposes_textured_base(void **) {
    uint8_t mask_texels[8][3] = {};
    memset(mask_texels[4], 255, sizeof mask_texels / 2);
    write_temporary_texture("halves.tga", 8, 1, (uint8_t *)mask_texels);
    write_temporary_texture("orange.tga", 1, 1, (uint8_t[]){200, 100, 0});
    const TestImage image =
        render_ini(FUR_SQUARE "mask = halves.tga\ntexture = orange.tga\n" AMBIENT_LIGHT, nullptr);
    int min_red = 255;
    for (int column_offset = -10; column_offset <= 10; column_offset++) {
        assert_memory_equal(image.pixels[get_pixel_index(-0.5, 0) + column_offset],
                            ((uint8_t[]){200, 100, 0}), 3);
        const uint8_t *fur_pixel = image.pixels[get_pixel_index(0.5, 0) + column_offset];
        assert_near(fur_pixel[1], fur_pixel[0] / 2.0, 1);
        min_red = MIN(min_red, fur_pixel[0]);
    }
    assert_true(min_red < 150);
}

static void test_fur_root_darkness_attenuates_base(void **) {
    const TestImage image =
        render_ini(FUR_SQUARE "root_darkness = 0.75\nthickness = 0\n" AMBIENT_LIGHT, nullptr);
    assert_near(image.pixels[get_pixel_index(0, 0)][0], 255 * 0.25, 0.6);
}

// Both lights have the same angle of incidence, so only the bump term distinguishes the images.
static void test_fur_bump_depends_on_light_direction(void **) {
    const char *ini = FUR_SQUARE HEAD_LIGHT;
    const char *left_light_override = "light.direction=2 0 -1";
    const char *right_light_override = "light.direction=-2 0 -1";
    assert_near(compute_max_difference(render_ini(ini, OVERRIDES(left_light_override)),
                                       render_ini(ini, OVERRIDES(right_light_override))),
                0, 1);
    const TestImage left_lit_image = render_ini(ini, OVERRIDES(left_light_override, "material.bump=1"));
    const TestImage right_lit_image = render_ini(ini, OVERRIDES(right_light_override, "material.bump=1"));
    // Hairs are brighter than the base, so the x gradient is positive on their left sides.
    double correlation = 0;
    const TestImage ambient_image = render_ini(FUR_SQUARE AMBIENT_LIGHT, nullptr);
    for (int pixel_index = 1; pixel_index < FRONT_SIZE * FRONT_SIZE - 1; pixel_index++)
        correlation += (ambient_image.pixels[pixel_index + 1][0] - ambient_image.pixels[pixel_index - 1][0]) *
                       (left_lit_image.pixels[pixel_index][0] - right_lit_image.pixels[pixel_index][0]);
    assert_true(correlation > 1e5);
}

#define NO_SHELL_MERGING "material.merge_shells=false"
#define LIT_SPHERE FRONT_VIEW HEAD_LIGHT "[node ball]\nmesh = sphere\ndivisions = 32\nmaterial = m\n"
// Hairs are 3 pixels apart, and shells 0.7 pixels.
#define RESOLVED_FUR LIT_SPHERE "scale = 1.2\n" FUR_MATERIAL "density = 12\nlength = 0.6\n"

// An identical image would mean that no shells merged.
static void check_merged_image(const char *ini, const char *scene_override, int min_psnr) {
    const TestImage expected_image = render_ini(ini, OVERRIDES(scene_override, NO_SHELL_MERGING));
    const TestImage merged_image = render_ini(ini, OVERRIDES(scene_override));
    assert_true(compute_max_difference(merged_image, expected_image) > 0);
    assert_in_range((int)compute_psnr(merged_image, expected_image), min_psnr, 60);
    assert_near(compute_channel_mean(merged_image, 0) / compute_channel_mean(expected_image, 0), 1, 0.015);
}

static void test_merged_shells_match_separate_shells(void **) {
    check_merged_image(RESOLVED_FUR, "camera.projection=orthographic", 36);
    check_merged_image(RESOLVED_FUR, "camera.projection=perspective", 35);
    check_merged_image(RESOLVED_FUR, "node.scale=1.2 1 -0.9", 36);
    check_merged_image(RESOLVED_FUR, "material.wind=1 0 0", 35);
}

static void test_merged_subpixel_shells_match_separate_shells(void **) {
    check_merged_image(LIT_SPHERE FUR_MATERIAL, "node.scale=1.7", 42);
}

static void test_fewer_than_16_shells_are_not_merged(void **) {
    assert_int_equal(
        compute_max_difference(render_ini(RESOLVED_FUR "shells = 15\n", nullptr),
                               render_ini(RESOLVED_FUR "shells = 15\n", OVERRIDES(NO_SHELL_MERGING))),
        0);
}

// Each frame moves a hair by less than 0.1 pixels, so a discontinuous choice of shells would dominate the
// frame difference.
static void test_merged_shells_are_continuous_under_rotation(void **) {
    TestImage previous_images[2] = {};
    for (int frame_index = 0; frame_index < 6; frame_index++) {
        const char *rotation_override = format_string("node.rotation=0 %g 0", 0.08 * frame_index);
        const TestImage images[] = {render_ini(RESOLVED_FUR, OVERRIDES(rotation_override)),
                                    render_ini(RESOLVED_FUR, OVERRIDES(rotation_override, NO_SHELL_MERGING))};
        if (frame_index > 0)
            assert_near(compute_psnr(images[0], previous_images[0]),
                        compute_psnr(images[1], previous_images[1]), 1);
        memcpy(previous_images, images, sizeof images);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fur_shells_are_evenly_spaced),
        cmocka_unit_test(test_fur_shells_do_not_crack_at_creases),
        cmocka_unit_test(test_fur_alpha_falloff_is_independent_of_shell_count),
        cmocka_unit_test(test_fur_silhouette_shows_strands),
        cmocka_unit_test(test_fur_subpixel_strands_do_not_alias),
        cmocka_unit_test(test_fur_minification_preserves_brightness),
        cmocka_unit_test(test_fur_is_scale_invariant),
        cmocka_unit_test(test_fur_forces_act_in_world_space),
        cmocka_unit_test(test_fur_mask_exposes_textured_base),
        cmocka_unit_test(test_fur_root_darkness_attenuates_base),
        cmocka_unit_test(test_fur_bump_depends_on_light_direction),
        cmocka_unit_test(test_merged_shells_match_separate_shells),
        cmocka_unit_test(test_merged_subpixel_shells_match_separate_shells),
        cmocka_unit_test(test_fewer_than_16_shells_are_not_merged),
        cmocka_unit_test(test_merged_shells_are_continuous_under_rotation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
