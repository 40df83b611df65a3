// The normal and linear color outputs, center-sampled depth, the HDR frame and supersampling.
#include "api_fixture.h"

#include "base/math.h"

#include <string.h>

// Neither dimension is a multiple of the tile size.
constexpr int WIDTH = 100;
constexpr int HEIGHT = 70;
constexpr int PIXEL_COUNT = WIDTH * HEIGHT;
constexpr int CENTER_PIXEL_INDEX = HEIGHT / 2 * WIDTH + WIDTH / 2;

// A camera on the +x axis, with a focal length of HEIGHT / 2 pixels.
#define SIDE_VIEW "[render]\nwidth = 100\nheight = 70\n[camera]\nposition = 3 0 0\ntarget = 0 0 0\nfov = 90\n"
#define EMISSIVE_MATERIAL \
    "[material emitter]\nshader = pbr\ncolor = 0 0 0\nemissive = 1 1 1\n[environment]\nintensity = 0\n"

static const char MIXED_SHADER_SCENE[] =
    "[render]\nwidth = 100\nheight = 70\nshadows = true\nground = true\n[light sun]\ndirection = -1 -1 -1\n"
    "intensity = 1.5\n[material a]\nshader = pbr\ncolor = #d06030\n[material b]\nshader = gouraud\n"
    "[material c]\nshader = flat\nopacity = 0.5\n[node a]\nmesh = sphere\nmaterial = a\n"
    "[node b]\nmesh = cube\nmaterial = b\nposition = 2.5 0 0\n[node c]\nmesh = cube\nmaterial = c\nposition "
    "= 5.2 0 0.5\n";

typedef struct FloatOutputs {
    float color[PIXEL_COUNT][4], normal[PIXEL_COUNT][3], depth[PIXEL_COUNT];
} FloatOutputs;

static FloatOutputs actual_outputs, expected_outputs;

static void render_outputs(TinctScene *scene, const TinctRenderOutput *outputs, size_t output_count) {
    TinctError error;
    assert_ok(tinct_render_outputs(scene, 0, outputs, output_count, &error), error);
}

static void render_float_outputs(TinctScene *scene, FloatOutputs *float_outputs, bool has_color) {
    const TinctRenderOutput outputs[] = {{TINCT_OUTPUT_NORMAL, .data = float_outputs->normal},
                                         {TINCT_OUTPUT_DEPTH, .data = float_outputs->depth},
                                         {TINCT_OUTPUT_LINEAR_COLOR, .data = float_outputs->color}};
    render_outputs(scene, outputs, has_color ? 3 : 2);
}

// The linear color output makes the 8-bit color pass through the HDR frame too.
static TestImage render_through_hdr_frame(TinctScene *scene) {
    const TestImage image = create_test_image(WIDTH, HEIGHT);
    const TinctRenderOutput outputs[] = {{TINCT_OUTPUT_COLOR, .data = image.pixels},
                                         {TINCT_OUTPUT_LINEAR_COLOR, .data = actual_outputs.color}};
    render_outputs(scene, outputs, COUNT_OF(outputs));
    assert_int_equal(get_pass_status(scene, "post_process"), TINCT_PASS_EXECUTED);
    return image;
}

// The world-space ray of SIDE_VIEW through the center of pixel `pixel_index`, per unit of depth.
static Vector get_side_view_ray(int pixel_index) {
    const int row = pixel_index / WIDTH;
    return (Vector){-1, (HEIGHT - 1 - 2.0 * row) / HEIGHT,
                    (WIDTH - 1 - 2.0 * (pixel_index % WIDTH)) / HEIGHT};
}

static void test_sphere_normals_match_analytic_normals(void **state) {
    TinctScene *scene =
        load_text(*state, "scene.ini", SIDE_VIEW "[node]\nmesh = sphere\nscale = 2\n", nullptr);
    render_float_outputs(scene, &actual_outputs, false);
    int covered_pixel_count = 0;
    for (int i = 0; i < PIXEL_COUNT; i++) {
        const Vector normal = vector_load_floats(actual_outputs.normal[i]);
        assert_near(vector_compute_length(normal), isfinite(actual_outputs.depth[i]), 1e-5);
        if (isinf(actual_outputs.depth[i]))
            continue;
        const Vector ray = get_side_view_ray(i);
        const Vector position = vector_add((Vector){3, 0, 0}, vector_scale(ray, actual_outputs.depth[i]));
        assert_near(vector_dot(normal, position) / vector_compute_length(position), 1, 0.005);
        assert_true(vector_dot(normal, ray) < 1e-6);
        covered_pixel_count++;
    }
    assert_true(covered_pixel_count > 300);
    tinct_scene_destroy(scene);
}

static void test_tilted_plane_has_analytic_depth_and_faces_viewer(void **state) {
    TinctScene *scene =
        load_text(*state, "scene.ini", SIDE_VIEW "[node]\nmesh = plane\nscale = 100\n", nullptr);
    const char *const rotations[] = {"node.rotation=0 0 -60", "node.rotation=0 0 120"};
    const Vector plane_normal = {sqrt(0.75), 0.5, 0};
    for (size_t rotation_index = 0; rotation_index < COUNT_OF(rotations); rotation_index++) {
        set_key(scene, rotations[rotation_index]);
        render_float_outputs(scene, &actual_outputs, true);
        for (int i = 0; i < PIXEL_COUNT; i++) {
            assert_near(actual_outputs.depth[i],
                        -3 * plane_normal.x / vector_dot(plane_normal, get_side_view_ray(i)), 1e-3);
            assert_near(vector_dot(vector_load_floats(actual_outputs.normal[i]), plane_normal), 1, 1e-5);
        }
    }
    tinct_scene_destroy(scene);
}

static void test_normals_do_not_depend_on_antialiasing_or_color(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", MIXED_SHADER_SCENE, nullptr);
    render_float_outputs(scene, &expected_outputs, false);
    assert_int_equal(get_pass_status(scene, "color"), TINCT_PASS_SKIPPED);
    assert_int_equal(get_pass_status(scene, "environment"), TINCT_PASS_EXECUTED); // for the translucent cube
    const char *const assignments[] = {"render.samples=4", "render.samples=1", "render.supersample=3"};
    for (size_t i = 0; i < COUNT_OF(assignments); i++) {
        set_key(scene, assignments[i]);
        render_float_outputs(scene, &actual_outputs, true);
        assert_memory_equal(actual_outputs.depth, expected_outputs.depth, sizeof actual_outputs.depth);
        for (int k = 0; k < 3 * PIXEL_COUNT; k++)
            assert_near(actual_outputs.normal[k / 3][k % 3], expected_outputs.normal[k / 3][k % 3], 1e-5);
    }
    tinct_scene_destroy(scene);
}

static void test_hdr_frame_matches_8_bit_frame(void **state) {
    const char *const assignments[] = {"render.samples=1",          "render.samples=4",
                                       "render.supersample=3",      "render.background=transparent",
                                       "render.background=#ffffff", "render.colorspace=display"};
    for (size_t i = 0; i < COUNT_OF(assignments); i++) {
        TinctScene *scene = load_text(*state, "scene.ini", MIXED_SHADER_SCENE,
                                      &(TinctLoadOptions){.overrides = OVERRIDES(assignments[i])});
        const TestImage fused_image = render_test_image(scene, 0);
        assert_int_equal(get_pass_status(scene, "post_process"), TINCT_PASS_SKIPPED);
        const TestImage hdr_image = render_through_hdr_frame(scene);
        // Only pixels that mix samples differ, since the order of averaging and tone mapping changes.
        assert_in_range(compute_max_difference(hdr_image, fused_image), 0, i == 0 ? 1 : 12);
        assert_true(compute_mean_difference(hdr_image, fused_image) < 0.05);
        assert_memory_equal(get_pixel(hdr_image, 0, 0), get_pixel(fused_image, 0, 0), 4);
        tinct_scene_destroy(scene);
    }
}

static void test_translucent_emission_blends_in_linear_light(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini",
                                  SIDE_VIEW EMISSIVE_MATERIAL
                                  "[node]\nmesh = plane\nrotation = 0 0 -90\nmaterial = emitter\n",
                                  nullptr);
    set_key(scene, "material:emitter:opacity=0.25");
    set_key(scene, "render.background=0.2 0.2 0.2");
    const double emissive_strengths[] = {1, 4, 100};
    int previous_quantized_value = 0;
    for (size_t i = 0; i < COUNT_OF(emissive_strengths); i++) {
        set_key(scene, format_string("material:emitter:emissive_strength=%g", emissive_strengths[i]));
        const int quantized_value = render_through_hdr_frame(scene).pixels[CENTER_PIXEL_INDEX][0];
        assert_near(actual_outputs.color[CENTER_PIXEL_INDEX][0],
                    0.25 * emissive_strengths[i] + 0.75 * actual_outputs.color[0][0], 1e-4);
        assert_true(quantized_value > previous_quantized_value);
        previous_quantized_value = quantized_value;
    }
    tinct_scene_destroy(scene);
}

static void test_high_radiance_edges_are_antialiased(void **state) {
    TinctScene *scene =
        load_text(*state, "scene.ini",
                  SIDE_VIEW EMISSIVE_MATERIAL "[node]\nmesh = sphere\nmaterial = emitter\n", nullptr);
    set_key(scene, "render.background=#000000");
    set_key(scene, "material:emitter:emissive_strength=1000");
    const char *const assignments[] = {"render.supersample=1", "render.supersample=2", "render.samples=1"};
    for (size_t i = 0; i < COUNT_OF(assignments); i++) {
        set_key(scene, assignments[i]);
        assert_in_range(compute_max_difference(render_through_hdr_frame(scene), render_test_image(scene, 0)),
                        0, 1);
        // Pixels on the edges between the sphere's triangles have the full radiance.
        for (int k = -3; k <= 3; k++)
            assert_near(actual_outputs.color[CENTER_PIXEL_INDEX + k * (WIDTH + 1)][1], 1000, 0.01);
    }
    tinct_scene_destroy(scene);
}

static double compute_block_mean(int x, int y, int supersample_factor, int channel) {
    double channel_sum = 0;
    for (int k = 0; k < supersample_factor * supersample_factor; k++)
        channel_sum += actual_outputs.color[(y * supersample_factor + k / supersample_factor) * WIDTH +
                                            x * supersample_factor + k % supersample_factor][channel];
    return channel_sum / (supersample_factor * supersample_factor);
}

static void test_supersampling_is_box_filter_before_quantization(void **state) {
    TinctScene *scene =
        load_text(*state, "scene.ini",
                  SIDE_VIEW "[material]\nshader = gouraud\n"
                            "color = 0.02 0.2 0.5\n[node]\nmesh = torus\nscale = 3\nrotation = 0 0 -50\n",
                  nullptr);
    set_key(scene, "render.samples=1");
    set_key(scene, "render.background=#000000");
    render_float_outputs(scene, &actual_outputs, true);
    const int supersample_factors[] = {2, 5};
    for (size_t i = 0; i < COUNT_OF(supersample_factors); i++) {
        const int supersample_factor = supersample_factors[i];
        assert_true(
            tinct_scene_set_size(scene, WIDTH / supersample_factor, HEIGHT / supersample_factor, nullptr));
        set_key(scene, format_string("render.supersample=%d", supersample_factor));
        const TestImage image = render_test_image(scene, 0);
        for (int k = 0; k < 3 * image.width * image.height; k++) {
            const double block_mean =
                compute_block_mean(k / 3 % image.width, k / 3 / image.width, supersample_factor, k % 3);
            const int quantized_value = image.pixels[k / 3][k % 3];
            assert_near(quantized_value, 255 * convert_linear_to_srgb(block_mean), 0.55);
        }
    }
    tinct_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sphere_normals_match_analytic_normals),
        cmocka_unit_test(test_tilted_plane_has_analytic_depth_and_faces_viewer),
        cmocka_unit_test(test_normals_do_not_depend_on_antialiasing_or_color),
        cmocka_unit_test(test_hdr_frame_matches_8_bit_frame),
        cmocka_unit_test(test_translucent_emission_blends_in_linear_light),
        cmocka_unit_test(test_high_radiance_edges_are_antialiased),
        cmocka_unit_test(test_supersampling_is_box_filter_before_quantization),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
