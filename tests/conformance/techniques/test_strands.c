#include "scene_fixture.h"

#include <string.h>
#include <tinct/frame.h>

#define STRANDS_MATERIAL "[material m]\nshader = strands\n"
#define STRANDS_SPHERE "[node ball]\nmesh = sphere\ndivisions = 32\nmaterial = m\n"
#define STRAIGHT_HAIR "gravity = 0\ntousle = 0\ntufts = 0\nfrizz = 0\n"
#define UNSHADED_HAIR "root_darkness = 0\nvariation = 0\nsheen = 0\nspecular = 0\n"
#define WHITE_SPHERE \
    FRONT_VIEW AMBIENT_LIGHT STRANDS_SPHERE STRANDS_MATERIAL "color = #ffffff\n" STRAIGHT_HAIR UNSHADED_HAIR
#define LONG_HAIR "length = 0.6\ndensity = 12\n"

// The moments of the red channel, outside the unit disk.
typedef struct HairMoments {
    double area, centroid[2], max_radius;
} HairMoments;

static HairMoments measure_hair_moments(TestImage image) {
    HairMoments moments = {};
    for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++) {
        const double x = convert_column_to_x(pixel_index % FRONT_SIZE);
        const double y = convert_row_to_y(pixel_index / FRONT_SIZE);
        const double area = image.pixels[pixel_index][0] / (255.0 * PIXELS_PER_UNIT * PIXELS_PER_UNIT);
        if (area > 0 && hypot(x, y) > 1)
            moments = (HairMoments){moments.area + area,
                                    {moments.centroid[0] + area * x, moments.centroid[1] + area * y},
                                    fmax(moments.max_radius, hypot(x, y))};
    }
    for (int axis = 0; axis < 2 && moments.area > 0; axis++)
        moments.centroid[axis] /= moments.area;
    return moments;
}

static void test_longest_hairs_have_full_length(void **) {
    assert_near(measure_hair_moments(render_ini(WHITE_SPHERE LONG_HAIR, nullptr)).max_radius, 1.6, 0.04);
    assert_near(measure_hair_moments(render_ini(WHITE_SPHERE "length = 0\n", nullptr)).area, 0, 0);
}

// The square is edge-on. Its hairs rarely overlap, so the total area is the sum of their areas.
static void test_hair_area_matches_density_length_and_thickness(void **) {
    const TestImage image =
        render_ini(FRONT_VIEW AMBIENT_LIGHT "[node floor]\nmesh = plane\nmaterial = m\n" STRANDS_MATERIAL
                                            "color = #ffffff\n" STRAIGHT_HAIR UNSHADED_HAIR
                                            "length = 1\ndensity = 8\nthickness = 0.01\nsegments = 16\n",
                   nullptr);
    const double spacing = M_SQRT2 / 8;
    const double mean_length = M_SQRT2 * (0.93 * 0.78 + 0.07);
    const double mean_taper = 1 - 0.35 / 2 - 0.57 / 3;
    const double expected_area = 4 / (spacing * spacing) * mean_length * 0.01 * spacing * mean_taper;
    assert_near(compute_channel_mean(image, 0) / 255 * 16, expected_area, 0.08 * expected_area);
}

static void test_unshaded_hairs_have_texture_color(void **) {
    write_temporary_texture("halves.tga", 8, 1,
                            (uint8_t[24]){200, 40, 0, 200, 40, 0, 200, 40, 0, 200, 40, 0, [14] = 255,
                                          [17] = 255, [20] = 255, [23] = 255});
    const TestImage image =
        render_ini(FRONT_VIEW AMBIENT_LIGHT SQUARE STRANDS_MATERIAL
                   "color = #ffffff\ntexture = halves.tga\n" UNSHADED_HAIR,
                   OVERRIDES("render.background=transparent", "material.gravity=10", "material.length=0.2"));
    // Below the square there is only hair.
    const uint8_t *left_pixel = image.pixels[get_pixel_index(-0.5, -1.05)];
    const uint8_t *right_pixel = image.pixels[get_pixel_index(0.5, -1.05)];
    assert_true(left_pixel[3] > 20 && right_pixel[3] > 20);
    for (int channel = 0; channel < 3; channel++) {
        assert_near(left_pixel[channel], ((int[]){200, 40, 0})[channel], 2);
        assert_near(right_pixel[channel], channel == 2 ? 255 : 0, 2);
    }
}

static void test_mask_scales_hair_length(void **) {
    for (int mask_value = 0; mask_value <= 255; mask_value += 85) {
        write_temporary_texture("mask.tga", 1, 1, (uint8_t[]){(uint8_t)mask_value, 0, 0});
        const HairMoments moments =
            measure_hair_moments(render_ini(WHITE_SPHERE LONG_HAIR "mask = mask.tga\n", nullptr));
        assert_near(fmax(moments.max_radius, 1), 1 + 0.6 * mask_value / 255, 0.04);
    }
}

static void test_gravity_and_wind_act_in_world_space(void **) {
    const HairMoments gravity_moments = measure_hair_moments(
        render_ini(WHITE_SPHERE LONG_HAIR, OVERRIDES("material.gravity=1", "node.rotation=20 50 90")));
    assert_true(gravity_moments.centroid[1] < -0.12 && fabs(gravity_moments.centroid[0]) < 0.05);
    const char *ini = WHITE_SPHERE LONG_HAIR "wind = 1 0 0\nwind_speed = 0.5\n";
    const TestImage wind_image = render_ini_at_time(ini, OVERRIDES("node.rotation=20 50 90"), 0);
    assert_true(measure_hair_moments(wind_image).centroid[0] > 0.12 &&
                fabs(measure_hair_moments(wind_image).centroid[1]) < 0.05);
    assert_true(compute_max_difference(render_ini_at_time(ini, OVERRIDES("node.rotation=20 50 90"), 1),
                                       wind_image) > 50);
    assert_int_equal(
        compute_max_difference(render_ini_at_time(ini, OVERRIDES("node.rotation=20 50 90"), 2), wind_image),
        0);
}

// At 32 pixels per radius and a minimum spacing of 2 pixels, at most 16 hairs per radius are drawn.
static void test_dense_hair_is_thinned_to_minimum_spacing(void **) {
    const double expected_area =
        measure_hair_moments(render_ini(WHITE_SPHERE "length = 0.4\ndensity = 16\n", nullptr)).area;
    for (int density = 20; density <= 160; density *= 2) {
        const TestImage image =
            render_ini(format_string(WHITE_SPHERE "length = 0.4\ndensity = %d\n", density), nullptr);
        assert_near(measure_hair_moments(image).area, expected_area, 0.05 * expected_area);
    }
}

// The zoom crosses the scale at which every second hair is culled. Each step moves a tip by 0.02 pixels.
static void test_thinning_is_continuous_in_scale(void **) {
    TestImage previous_image = {};
    for (int step = -8; step <= 8; step++) {
        const TestImage image = render_ini(WHITE_SPHERE "length = 0.4\ndensity = 22.627\n",
                                           OVERRIDES(format_string("camera.height=%.4f", 4 + 0.0018 * step)));
        // With one sample, the edge of the base surface is aliased.
        for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++)
            if (hypot(convert_column_to_x(pixel_index % FRONT_SIZE),
                      convert_row_to_y(pixel_index / FRONT_SIZE)) < 1.05)
                memset(image.pixels[pixel_index], 0, sizeof image.pixels[pixel_index]);
        if (previous_image.pixels)
            assert_in_range(compute_max_difference(image, previous_image), 1, 16);
        previous_image = image;
    }
}

static void test_camera_fit_includes_hair(void **) {
    const TestImage image =
        render_ini(FRONT_RENDER "[camera]\nmargin = 0.02\n" AMBIENT_LIGHT STRANDS_SPHERE STRANDS_MATERIAL
                                "color = #ffffff\n" STRAIGHT_HAIR LONG_HAIR,
                   nullptr);
    int min_border_distance = FRONT_SIZE;
    for (int y = 0; y < FRONT_SIZE; y++)
        for (int x = 0; x < FRONT_SIZE; x++)
            if (get_pixel(image, x, y)[0] > 0)
                min_border_distance = MIN(min_border_distance, MIN(MIN(x, y), FRONT_SIZE - 1 - MAX(x, y)));
    assert_in_range(min_border_distance, 1, 6);
}

#define SHADOW_SCENE                                                             \
    FRONT_RENDER "shadows = true\n" FRONT_CAMERA                                 \
                 "[environment]\nambient = 0\n[light sun]\ndirection = 1 0 -1\n" \
                 "[material plain]\nshader = pbr\ncolor = #ffffff\n"

static double compute_neighborhood_red_mean(TestImage image, double x, double y) {
    double red_sum = 0;
    for (int row_offset = -2; row_offset <= 2; row_offset++)
        for (int column_offset = -2; column_offset <= 2; column_offset++)
            red_sum += image.pixels[get_pixel_index(x, y) + row_offset * FRONT_SIZE + column_offset][0];
    return red_sum / 25;
}

// The shadow of the base surface ends at y = 0.4, and the shadow of the hair at y = 0.8.
static void test_hair_casts_shadows(void **) {
    const char *ini = SHADOW_SCENE
        "[node wall]\nmesh = plane\nrotation = 90 0 0\nscale = 2\nmaterial = plain\n" STRANDS_SPHERE
        "scale = 0.4\nposition = -1 0 2\n" STRANDS_MATERIAL STRAIGHT_HAIR "density = 20\nthickness = 1\n";
    const double unshadowed_mean =
        compute_neighborhood_red_mean(render_ini(ini, OVERRIDES("material:m:length=0")), 1, 0.55);
    assert_true(unshadowed_mean > 100);
    assert_true(compute_neighborhood_red_mean(render_ini(ini, OVERRIDES("material:m:length=1")), 1, 0.55) <
                0.6 * unshadowed_mean);
}

// The hair beyond the silhouette of the base surface is in the cube's shadow.
static void test_hair_receives_shadows(void **) {
    const char *ini =
        SHADOW_SCENE "[node blocker]\nmesh = cube\nscale = 2\nposition = -6 0 6\nmaterial = "
                     "plain\n" STRANDS_SPHERE STRANDS_MATERIAL "color = #ffffff\n" STRAIGHT_HAIR LONG_HAIR;
    assert_true(measure_hair_moments(render_ini(ini, OVERRIDES("render.shadows=false"))).area > 0.2);
    assert_true(measure_hair_moments(render_ini(ini, nullptr)).area < 0.01);
}

static void test_deformers_displace_hair_roots(void **) {
    const TestImage image =
        render_ini(WHITE_SPHERE LONG_HAIR,
                   OVERRIDES("material.shader=blend, strands", "material.amount=1", "material.radius=0.5"));
    assert_near(measure_hair_moments(image).max_radius, 0.5 + 0.6, 0.04);
}

static void render_float_outputs(const char *const *overrides, float colors[][4], float normals[][3]) {
    TinctError error;
    TinctEngine *engine =
        tinct_engine_create(&(TinctEngineOptions){.plugin_dirs = OVERRIDES(BUILD_DIR "/plugins")}, &error);
    assert_ok(engine, error);
    TinctScene *scene = tinct_scene_load(engine, get_temporary_path("scene.ini"),
                                         &(TinctLoadOptions){.overrides = overrides}, &error);
    const TinctRenderOutput outputs[] = {{TINCT_OUTPUT_LINEAR_COLOR, .data = colors},
                                         {TINCT_OUTPUT_NORMAL, .data = normals}};
    assert_ok(scene && tinct_render_outputs(scene, 0, outputs, COUNT_OF(outputs), &error), error);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
}

// Beyond the base surface, a straight hair has the normal of its root, whose projection points along the
// hair.
static void test_hair_appears_in_linear_color_and_normal_outputs(void **) {
    static float colors[FRONT_SIZE * FRONT_SIZE][4];
    static float normals[FRONT_SIZE * FRONT_SIZE][3];
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        const char *const *overrides =
            OVERRIDES("render.colorspace=linear", format_string("render.samples=%d", sample_count));
        const TestImage expected_image = render_ini(
            FRONT_VIEW HEAD_LIGHT STRANDS_SPHERE STRANDS_MATERIAL STRAIGHT_HAIR LONG_HAIR, overrides);
        render_float_outputs(overrides, colors, normals);
        int hair_pixel_count = 0;
        for (int pixel_index = 0; pixel_index < FRONT_SIZE * FRONT_SIZE; pixel_index++) {
            assert_near(255 * convert_linear_to_srgb(colors[pixel_index][0]),
                        expected_image.pixels[pixel_index][0], 1);
            const Vector position = {convert_column_to_x(pixel_index % FRONT_SIZE),
                                     convert_row_to_y(pixel_index / FRONT_SIZE), 0};
            const Vector normal = {normals[pixel_index][0], normals[pixel_index][1], 0};
            if (vector_compute_length(position) > 1.05 && vector_compute_length(normal) > 0) {
                assert_true(vector_dot(vector_normalize(position), vector_normalize(normal)) > 0.99);
                hair_pixel_count++;
            }
        }
        assert_true(hair_pixel_count > 500);
    }
}

static void test_pixels_are_independent_of_thread_count(void **) {
    write_temporary_text("coat.ini",
                         SHADOW_SCENE STRANDS_SPHERE STRANDS_MATERIAL "length = 0.4\nopacity = 0.8\n");
    for (int thread_count = 1; thread_count <= 5; thread_count += 4)
        assert_int_equal(run_command("tinct render coat.ini --size 300x200 --set render.samples=4 --threads "
                                     "%d --format rgba -o coat%d.rgba",
                                     thread_count, thread_count)
                             .exit_status,
                         0);
    assert_int_equal(run_command("cmp coat1.rgba coat5.rgba").exit_status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_longest_hairs_have_full_length),
        cmocka_unit_test(test_hair_area_matches_density_length_and_thickness),
        cmocka_unit_test(test_unshaded_hairs_have_texture_color),
        cmocka_unit_test(test_mask_scales_hair_length),
        cmocka_unit_test(test_gravity_and_wind_act_in_world_space),
        cmocka_unit_test(test_dense_hair_is_thinned_to_minimum_spacing),
        cmocka_unit_test(test_thinning_is_continuous_in_scale),
        cmocka_unit_test(test_camera_fit_includes_hair),
        cmocka_unit_test(test_hair_casts_shadows),
        cmocka_unit_test(test_hair_receives_shadows),
        cmocka_unit_test(test_deformers_displace_hair_roots),
        cmocka_unit_test(test_hair_appears_in_linear_color_and_normal_outputs),
        cmocka_unit_test(test_pixels_are_independent_of_thread_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
