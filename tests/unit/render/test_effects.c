// The host side of effects: their inputs, blur and downsampling, their order, and the [effect] section.
#include "api_fixture.h"

#include "base/math.h"

#include <string.h>

// Three by two tiles, with a partial last column and a partial last row.
constexpr int WIDTH = 150;
constexpr int HEIGHT = 90;
constexpr int PIXEL_COUNT = WIDTH * HEIGHT;

// The cube crosses the right and the bottom edge of the frame.
static const char SCENE_TEXT[] =
    "[render]\nwidth = 150\nheight = 90\nbackground = #304050\nsamples = 1\n"
    "[camera]\nposition = 1 2 9\ntarget = 1 0 0\n[material a]\nshader = pbr\nemissive = 0.5 0.2 0\n"
    "emissive_strength = 6\n[material b]\nshader = gouraud\n[node a]\nmesh = sphere\nscale = 0.5\nmaterial = "
    "a\n"
    "[node b]\nmesh = cube\nmaterial = b\nposition = 4.5 -2 0\nrotation = 0 30 0\n";

typedef struct LinearImage {
    float pixels[PIXEL_COUNT][4];
} LinearImage;

static LinearImage actual_image, source_image;

static void render_linear_color(TinctScene *scene, double time, LinearImage *image) {
    const TinctRenderOutput output = {TINCT_OUTPUT_LINEAR_COLOR, .data = image->pixels};
    TinctError error;
    assert_ok(tinct_render_outputs(scene, time, &output, 1, &error), error);
}

// Loads SCENE_TEXT, and renders it without effects into `source_image`.
static TinctScene *load_scene(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    render_linear_color(scene, 0, &source_image);
    return scene;
}

static void set_passthrough(TinctScene *scene, const char *section_body) {
    TinctError error;
    assert_ok(tinct_scene_add(scene, format_string("[effect passthrough]\n%s\n", section_body), &error),
              error);
}

static double get_source_red(int x, int y) {
    return source_image.pixels[MIN(MAX(y, 0), HEIGHT - 1) * WIDTH + MIN(MAX(x, 0), WIDTH - 1)][0];
}

static void test_offset_reads_cross_tiles_and_clamp_to_frame_edges(void **state) {
    TinctScene *scene = load_scene(state);
    const int offsets[][2] = {{0, 0}, {3, -2}, {-17, 9}, {70, 66}, {-256, 256}};
    for (size_t k = 0; k < COUNT_OF(offsets); k++) {
        set_passthrough(scene, format_string("offset = %d %d 0", offsets[k][0], offsets[k][1]));
        render_linear_color(scene, 0, &actual_image);
        for (int i = 0; i < PIXEL_COUNT; i++)
            assert_near(actual_image.pixels[i][0],
                        get_source_red(i % WIDTH + offsets[k][0], i / WIDTH + offsets[k][1]), 0);
    }
    tinct_scene_destroy(scene);
}

static void test_fractional_offset_is_bilinear(void **state) {
    TinctScene *scene = load_scene(state);
    set_passthrough(scene, "source = sampled\noffset = -1.25 0.5 0");
    render_linear_color(scene, 0, &actual_image);
    for (int i = 0; i < PIXEL_COUNT; i++) {
        const int x = i % WIDTH;
        const int y = i / WIDTH;
        assert_near(actual_image.pixels[i][0],
                    0.125 * (get_source_red(x - 2, y) + get_source_red(x - 2, y + 1)) +
                        0.375 * (get_source_red(x - 1, y) + get_source_red(x - 1, y + 1)),
                    1e-5);
    }
    tinct_scene_destroy(scene);
}

static double compute_gaussian_red(int x, int y, double sigma) {
    const int radius = (int)ceil(4 * sigma);
    double weighted_sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            weighted_sum +=
                get_source_red(x + dx, y + dy) * exp(-0.5 * (dx * dx + dy * dy) / (sigma * sigma));
    return weighted_sum / (2 * M_PI * sigma * sigma);
}

// The row passes through the sphere, whose red channel is about 3.
static void test_blur_matches_mean_of_gaussians(void **state) {
    TinctScene *scene = load_scene(state);
    const struct {
        double sigma;
        int octave_count;
    } cases[] = {{1, 1}, {2.2, 1}, {3, 1}, {7, 1}, {2.5, 3}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        set_passthrough(scene, format_string("source = filtered\nblur = %g\noctaves = %d", cases[k].sigma,
                                             cases[k].octave_count));
        render_linear_color(scene, 0, &actual_image);
        for (int x = 0; x < 100; x += 3) {
            double expected_red = 0;
            for (int octave = 0; octave < cases[k].octave_count; octave++)
                expected_red += compute_gaussian_red(x, HEIGHT / 2, ldexp(cases[k].sigma, octave));
            assert_near(actual_image.pixels[HEIGHT / 2 * WIDTH + x][0], expected_red / cases[k].octave_count,
                        0.06);
        }
    }
    set_passthrough(scene, "blur = 1e6\noctaves = 8");
    render_linear_color(scene, 0, &actual_image);
    assert_near(actual_image.pixels[0][0], actual_image.pixels[PIXEL_COUNT - 1][0], 1e-5);
    tinct_scene_destroy(scene);
}

static void test_downsampled_box_means_are_upsampled_bilinearly(void **state) {
    TinctScene *scene = load_scene(state);
    set_passthrough(scene, "source = filtered\ndownsample = 2");
    render_linear_color(scene, 0, &actual_image);
    const double weights[] = {0.375, 0.375, 0.125, 0.125}; // for the second pixel of a pair
    for (int y = 1; y < HEIGHT - 2; y += 2) {
        for (int x = 1; x < WIDTH - 2; x += 2) {
            double expected_red = 0;
            for (int k = 0; k < 16; k++)
                expected_red +=
                    weights[k % 4] * weights[k / 4] * get_source_red(x - 1 + k % 4, y - 1 + k / 4);
            assert_near(actual_image.pixels[y * WIDTH + x][0], expected_red, 1e-5);
        }
    }
    tinct_scene_destroy(scene);
}

static void test_geometry_inputs_match_render_outputs(void **state) {
    TinctScene *scene = load_scene(state);
    static float normals[PIXEL_COUNT][3];
    assert_true(tinct_render_outputs(scene, 0, &(TinctRenderOutput){TINCT_OUTPUT_NORMAL, .data = normals}, 1,
                                     nullptr));
    const TestImage expected_image = render_test_image(scene, 0);
    set_passthrough(scene, "source = depth");
    render_linear_color(scene, 0, &actual_image);
    for (int i = 0; i < PIXEL_COUNT; i++)
        assert_near(actual_image.pixels[i][0], fmin(expected_image.depth[i], 1000), 1e-4);
    set_passthrough(scene, "source = id");
    render_linear_color(scene, 0, &actual_image);
    for (int i = 0; i < PIXEL_COUNT; i++)
        assert_near(actual_image.pixels[i][0], expected_image.node_ids[i], 0);
    set_passthrough(scene, "source = normal");
    render_linear_color(scene, 0, &actual_image);
    for (int i = 0; i < PIXEL_COUNT; i++)
        assert_near(vector_dot(vector_load_floats(actual_image.pixels[i]), vector_load_floats(normals[i])),
                    expected_image.node_ids[i] != 0, 0.01);
    tinct_scene_destroy(scene);
}

static void test_coverage_equals_alpha_of_antialiased_frame(void **state) {
    TinctScene *scene = load_scene(state);
    set_key(scene, "render.background=transparent");
    set_key(scene, "render.samples=4");
    set_passthrough(scene, "source = depth");
    for (int supersample_factor = 1; supersample_factor <= 3; supersample_factor += 2) {
        set_key(scene, format_string("render.supersample=%d", supersample_factor));
        render_linear_color(scene, 0, &actual_image);
        int partially_covered_pixel_count = 0;
        for (int i = 0; i < PIXEL_COUNT; i++) {
            assert_near(actual_image.pixels[i][1], actual_image.pixels[i][3], 1e-5);
            partially_covered_pixel_count +=
                actual_image.pixels[i][1] > 0.1F && actual_image.pixels[i][1] < 0.9F;
        }
        assert_true(partially_covered_pixel_count > 30);
    }
    tinct_scene_destroy(scene);
}

static void test_effect_after_tone_mapping_reads_display_values(void **state) {
    TinctScene *scene = load_scene(state);
    const TestImage baseline_image = render_test_image(scene, 0);
    set_passthrough(scene, "gain = 0.5\nruns_after_tone_mapping = true");
    const TestImage attenuated_image = render_test_image(scene, 0);
    for (int i = 0; i < PIXEL_COUNT; i++)
        assert_near(
            attenuated_image.pixels[i][0],
            255 * convert_linear_to_srgb(0.5 * convert_srgb_to_linear(baseline_image.pixels[i][0] / 255.0)),
            1.01);
    render_linear_color(scene, 0, &actual_image);
    assert_memory_equal(&actual_image, &source_image, sizeof actual_image);
    tinct_scene_destroy(scene);
}

static void test_effects_run_in_listed_order(void **state) {
    TinctScene *scene = load_scene(state);
    set_passthrough(scene, "gain = 2");
    assert_true(
        tinct_scene_add(scene, "[effect grade]\ncontrast = 2\nsaturation = 1\nvignette = 0\n", nullptr));
    const double background_red = source_image.pixels[0][0];
    const struct {
        const char *effects;
        double expected_red;
    } cases[] = {{"all", 4 * background_red * background_red / 0.18},
                 {"grade, PassThrough", 2 * background_red * background_red / 0.18},
                 {"passthrough passthrough passthrough", 8 * background_red},
                 {"none", background_red}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        set_key(scene, format_string("render.effects=%s", cases[k].effects));
        render_linear_color(scene, 0, &actual_image);
        assert_near(actual_image.pixels[0][0], cases[k].expected_red, 1e-5);
    }
    assert_int_equal(get_pass_status(scene, "effect_plans"), TINCT_PASS_SKIPPED);
    tinct_scene_destroy(scene);
}

static void test_keyframed_parameter_round_trips_through_ini(void **state) {
    TinctScene *scene = load_scene(state);
    set_passthrough(scene, "gain@0 = 1\ngain@2 = 3");
    set_key(scene, "effect.offset=0 1 0");
    char *ini_text = tinct_scene_to_ini(scene, nullptr);
    assert_non_null(ini_text);
    TinctScene *reloaded_scene = load_text(*state, "printed.ini", ini_text, nullptr);
    free(ini_text);
    render_linear_color(reloaded_scene, 1, &actual_image);
    for (int i = 0; i < PIXEL_COUNT; i++)
        assert_near(actual_image.pixels[i][0], 2 * get_source_red(i % WIDTH, i / WIDTH + 1), 1e-6);
    TinctValue gain_value;
    assert_true(tinct_scene_get_property(
        reloaded_scene, &(TinctPropertyPath){"effect", "passthrough", .key = "gain"}, &gain_value, nullptr));
    assert_near(gain_value.numbers[0], 2, 0);
    tinct_scene_destroy(reloaded_scene);
    tinct_scene_destroy(scene);
}

static void test_invalid_edit_is_rejected_without_side_effects(void **state) {
    TinctScene *scene = load_scene(state);
    const char *const cases[][2] = {
        {"render.effects=bloom,blom", "did you mean 'bloom'"},
        {"render.effects=gouraud", "'gouraud' is a surface, not an effect"},
        {"render.effects=,", "effects names no plugin"},
        {"render.effects=grade grade grade grade grade grade grade grade grade grade grade grade grade grade "
         "grade "
         "grade grade",
         "more than 16 effects"},
        {"material.shader=bloom", "'bloom' is an effect, not a shader"},
        {"effect:bloom:intensty=1", "bloom has no parameter 'intensty'; did you mean 'intensity'"},
        {"effect:bloom:radius=7", "radius"},
        {"effect.intensity=1", "no effect of the scene has a parameter 'intensity'"}};
    TinctError error;
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        assert_false(tinct_scene_set(scene, cases[k][0], &error));
        assert_contains(error.message, cases[k][1]);
    }
    assert_false(tinct_scene_add(scene, "[effect]\n", &error));
    assert_contains(error.message, "[effect] needs the name of its plugin");
    render_linear_color(scene, 0, &actual_image);
    assert_int_equal(get_pass_status(scene, "effect_plans"), TINCT_PASS_SKIPPED);
    assert_memory_equal(&actual_image, &source_image, sizeof actual_image);
    tinct_scene_destroy(scene);
}

static void test_invalid_plan_is_reported_with_its_section(void **state) {
    const char *const cases[][2] = {
        {"offset = 257 0 0", "scene.ini:1: passthrough: invalid plan: radius must be from 0 to 256, not 257"},
        {"source = filtered\ndownsample = 3", "downsample must be 0 or a power of two"},
        {"is_overlay = true", "is_overlay excludes TINCT_EFFECT_IN_COLOR"},
        {"blur = 2", "need TINCT_EFFECT_IN_FILTERED"}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        TinctScene *scene =
            load_text(*state, "scene.ini",
                      format_string("[effect passthrough]\n%s\n%s", cases[k][0], SCENE_TEXT), nullptr);
        TinctError error;
        assert_false(
            tinct_render(scene, 0, &(TinctTarget){.pixels = (uint8_t *)actual_image.pixels}, &error));
        assert_int_equal(error.code, TINCT_ERROR_PLUGIN);
        assert_contains(error.message, cases[k][1]);
        tinct_scene_destroy(scene);
    }
}

static void test_effects_do_not_depend_on_thread_count_or_earlier_frames(void **state) {
    const TinctLoadOptions options = {
        .overrides = OVERRIDES("render.effects=outline,depth_of_field,bloom,grade", "render.supersample=2",
                               "effect.blur=0.04", "node.spin=0 90 0")};
    EngineFixture serial_fixture = {tinct_engine_create(&(TinctEngineOptions){.threads = 1}, nullptr),
                                    .warning_count = 0};
    TinctScene *scenes[] = {load_text(&serial_fixture, "scene.ini", SCENE_TEXT, &options),
                            load_text(*state, "scene.ini", SCENE_TEXT, &options)};
    render_linear_color(scenes[0], 0, &source_image);
    render_linear_color(scenes[1], 0.5, &actual_image);
    render_linear_color(scenes[1], 0, &actual_image);
    assert_memory_equal(&actual_image, &source_image, sizeof actual_image);
    tinct_scene_destroy(scenes[0]);
    tinct_scene_destroy(scenes[1]);
    tinct_engine_destroy(serial_fixture.engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_offset_reads_cross_tiles_and_clamp_to_frame_edges),
        cmocka_unit_test(test_fractional_offset_is_bilinear),
        cmocka_unit_test(test_blur_matches_mean_of_gaussians),
        cmocka_unit_test(test_downsampled_box_means_are_upsampled_bilinearly),
        cmocka_unit_test(test_geometry_inputs_match_render_outputs),
        cmocka_unit_test(test_coverage_equals_alpha_of_antialiased_frame),
        cmocka_unit_test(test_effect_after_tone_mapping_reads_display_values),
        cmocka_unit_test(test_effects_run_in_listed_order),
        cmocka_unit_test(test_keyframed_parameter_round_trips_through_ini),
        cmocka_unit_test(test_invalid_edit_is_rejected_without_side_effects),
        cmocka_unit_test(test_invalid_plan_is_reported_with_its_section),
        cmocka_unit_test(test_effects_do_not_depend_on_thread_count_or_earlier_frames),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
