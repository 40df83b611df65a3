// Compares the inputs of pattern plugins with formulas, and their outputs with equivalent materials.
#include "scene_fixture.h"

#include <stdlib.h>

#define MATERIAL(keys) "[material m]\n" keys "\n"
#define INSPECT_MATERIAL(mode) MATERIAL("shader = inspect, flat\nmode = " mode)
#define FLOOR_VIEW(position)                                                         \
    FRONT_RENDER "[camera]\nposition = " position "\ntarget = 0 0 0\n" AMBIENT_LIGHT \
                 "[node floor]\nmesh = plane\nmaterial = m\n"

static void assert_pixel_color(TestImage image, double x, double y, Vector expected_color) {
    const uint8_t *pixel = image.pixels[get_pixel_index(x, y)];
    assert_near(pixel[0], 255 * expected_color.x, 1.01);
    assert_near(pixel[1], 255 * expected_color.y, 1.01);
    assert_near(pixel[2], 255 * expected_color.z, 1.01);
}

// The center of the front view's pixel that contains `coordinate`.
static double snap_to_pixel_center(double coordinate) {
    return (floor(coordinate * PIXELS_PER_UNIT) + 0.5) / PIXELS_PER_UNIT;
}

static void test_model_position_ignores_node_transform(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL("model") SQUARE;
    const TestImage image = render_ini(ini, OVERRIDES("node.scale=0.5", "node.position=1 0 0"));
    const double x = snap_to_pixel_center(1.3), y = snap_to_pixel_center(0.2);
    assert_pixel_color(image, x, y, (Vector){0.5 + (x - 1) / M_SQRT2, 0.5, 0.5 - y / M_SQRT2});
    assert_pixel_color(render_ini(ini, OVERRIDES("material.mode=model_normal")), 0, 0, (Vector){0.5, 1, 0.5});
}

// The cube is deformed into a sphere, and its model positions remain on the cube.
static void test_model_position_ignores_deformers(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT MATERIAL(
        "shader = blend, inspect, flat") "[node box]\nmesh = cube\ndivisions = 8\nmaterial = m\n";
    const TestImage image = render_ini(ini, OVERRIDES("material.amount=1"));
    assert_true(compute_mean_difference(image, render_ini(ini, OVERRIDES("material.amount=0"))) > 2);
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
        if (image.node_ids[i])
            assert_near(fmax(fabs(image.pixels[i][0] - 127.5),
                             fmax(fabs(image.pixels[i][1] - 127.5), fabs(image.pixels[i][2] - 127.5))),
                        127.5 / sqrt(3), 1);
}

// Two instances of the triangle (0, 0), (1, 0), (0, 1), with x from -1.5 to 1.5. The clip translates the
// second instance by 1 along y.
static const char TWO_INSTANCE_GLTF[] =
    "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0,1]}],"
    "\"nodes\":[{\"mesh\":0,\"translation\":[-1.5,0,0]},{\"mesh\":0,\"translation\":[0.5,0,0]}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],"
    "\"animations\":[{\"channels\":[{\"sampler\":0,\"target\":{\"node\":1,\"path\":\"translation\"}}],"
    "\"samplers\":[{\"input\":1,\"output\":2}]}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"},"
    "{\"bufferView\":0,\"componentType\":5126,\"count\":1,\"type\":\"SCALAR\"},"
    "{\"bufferView\":0,\"byteOffset\":24,\"componentType\":5126,\"count\":1,\"type\":\"VEC3\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":36}],\"buffers\":[{\"byteLength\":36,\"uri\":\"triangle."
    "bin\"}]}";

static void test_model_space_spans_all_instances_in_rest_pose(void **) {
    write_temporary_file("triangle.bin", (const float[]){0, 0, 0, 1, 0, 0, 0, 1, 0}, sizeof(float[9]));
    write_temporary_text("instances.gltf", TWO_INSTANCE_GLTF);
    const char *ini =
        FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL("model") "[node n]\nmesh = instances.gltf\nmaterial = m\n";
    const double color_scale = 0.5 / hypot(1.5, 0.5);
    const double x = snap_to_pixel_center(0.7), y = snap_to_pixel_center(0.3);
    const Vector expected_color = {0.5 + x * color_scale, 0.5 + (y - 0.5) * color_scale, 0.5};
    const TestImage image = render_ini(ini, OVERRIDES("node.clip=none"));
    assert_pixel_color(image, x, y, expected_color);
    assert_pixel_color(image, x - 2, y, (Vector){expected_color.x - 2 * color_scale, expected_color.y, 0.5});
    assert_pixel_color(render_ini(ini, OVERRIDES("node.clip=first")), x - 0.5, y + 1, expected_color);
}

static void test_world_and_camera_positions_match_scene(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL("world") SQUARE "position = 0.5 0 1\n";
    const double x = snap_to_pixel_center(1.2), y = snap_to_pixel_center(-0.4);
    assert_pixel_color(render_ini(ini, nullptr), x, y, (Vector){0.5 + x / 4, 0.5 + y / 4, 0.75});
    const char *floor_ini = FLOOR_VIEW("2 4 6") INSPECT_MATERIAL("camera");
    assert_pixel_color(render_ini(floor_ini, nullptr), 0, 0, (Vector){0.2, 0.4, 0.6});
    const TestImage floor_image = render_ini(floor_ini, OVERRIDES("material.mode=world"));
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
        if (floor_image.node_ids[i])
            assert_near(floor_image.pixels[i][1], 127.5, 0.51);
}

static void check_gradients(const char *const *overrides) {
    const TestImage image = render_ini(FLOOR_VIEW("0 2 2") INSPECT_MATERIAL("gradients"), overrides);
    int checked_pixel_count = 0;
    for (int i = FRONT_SIZE; i < FRONT_SIZE * (FRONT_SIZE - 1); i++) {
        if (!image.node_ids[i - FRONT_SIZE] || !image.node_ids[i + FRONT_SIZE])
            continue;
        const double depth_gradient = (image.depth[i - FRONT_SIZE] - image.depth[i + FRONT_SIZE]) / 2;
        assert_in_range(image.pixels[i][0], 0, 20); // 8e-5, from the snapping of the vertices
        assert_near(image.pixels[i][1], 2550 * depth_gradient, 1);
        // On the center line, the floor's slope of 45 degrees cancels its radius of sqrt(2).
        if (i % FRONT_SIZE == FRONT_SIZE / 2)
            assert_near(image.pixels[i][2], 2550 * depth_gradient, 1);
        checked_pixel_count++;
    }
    assert_true(checked_pixel_count > 2000);
}

static void test_gradients_match_finite_differences(void **) {
    check_gradients(nullptr);
    check_gradients(OVERRIDES("node.divisions=40"));
    check_gradients(OVERRIDES("camera.projection=orthographic", "camera.height=2"));
    check_gradients(OVERRIDES("material.shader=second, inspect, gouraud"));
}

static void test_filtered_checker_is_uniform_where_unresolved(void **) {
    const char *ini = FLOOR_VIEW("0.3 1.5 2") INSPECT_MATERIAL("checker");
    const TestImage distant_image = render_ini(ini, nullptr);
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
        if (distant_image.node_ids[i])
            assert_near(distant_image.pixels[i][0], 127.5, 0.51);
    // A square measures 0.5 units in this view.
    const TestImage magnified_image = render_ini(FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL("checker") SQUARE,
                                                 OVERRIDES("node.scale=70.71"));
    assert_pixel_color(magnified_image, 0.25, -0.25, (Vector){0, 0, 0});
    assert_pixel_color(magnified_image, 0.75, -0.25, (Vector){1, 1, 1});
}

static void test_vertex_stage_reads_attributes_colors_and_indices(void **) {
    write_temporary_text(
        "quad.ply", "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
                    "property float z\nproperty float quality\nproperty uchar red\nproperty uchar green\n"
                    "property uchar blue\nelement face 2\nproperty list uchar int vertex_indices\n"
                    "end_header\n1 1 0 1 0 255 0\n-1 -1 0 0 0 0 0\n1 -1 0 1 0 0 0\n-1 1 0 0 0 255 0\n"
                    "3 1 2 0\n3 1 0 3\n");
    const TestImage image = render_ini(FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL(
                                           "mesh_data") "[node n]\nmesh = quad.ply\nmaterial = m\nup = y\n",
                                       nullptr);
    const double x = snap_to_pixel_center(0.6), y = snap_to_pixel_center(-0.2);
    assert_pixel_color(image, x, y, (Vector){(x + 1) / 2, (y + 1) / 2, 0.5 - (x - y) / 8});
}

static void test_patterns_and_surface_have_separate_varyings(void **) {
    const char *ini =
        FRONT_VIEW HEAD_LIGHT MATERIAL("shader = inspect, second, gouraud\nmode = modulate\ncolor = #fff")
            SPHERE;
    const TestImage expected_image =
        render_ini(FRONT_VIEW HEAD_LIGHT MATERIAL("shader = gouraud\ncolor = #ff4010") SPHERE, nullptr);
    assert_in_range(
        compute_max_difference(render_ini(ini, OVERRIDES("material.inspect.varyings=9")), expected_image), 0,
        1);
    assert_contains(
        get_render_error(FRONT_VIEW MATERIAL("shader = inspect, second, flat\nvaryings = 9") SPHERE),
        "have 18 varyings in total; the limit is 16");
}

static void test_base_color_applies_to_every_surface(void **) {
    const char *const surface_shaders[] = {"flat", "gouraud", "toon", "metallic", "pbr", "fur"};
    for (size_t i = 0; i < COUNT_OF(surface_shaders); i++) {
        const char *ini_prefix =
            FRONT_VIEW "[node box]\nmesh = cube\nrotation = 20 30 0\nmaterial = m\n[material m]\n";
        const TestImage actual_image =
            render_ini(format_string("%sshader = inspect, %s\nmode = modulate\ncolor = #c8c8c8", ini_prefix,
                                     surface_shaders[i]),
                       nullptr);
        const TestImage expected_image = render_ini(
            format_string("%sshader = %s\ncolor = #c86432", ini_prefix, surface_shaders[i]), nullptr);
        assert_in_range(compute_max_difference(actual_image, expected_image), 0, 1);
    }
}

static void test_material_outputs_replace_pbr_parameters(void **) {
    const char *const *linear_overrides = OVERRIDES("render.colorspace=linear");
    const TestImage expected_image = render_ini(
        FRONT_VIEW MATERIAL(
            "shader = pbr\nmetallic = 1\nroughness = 0.125\nemissive = #f00\nemissive_strength = 0.2") SPHERE,
        linear_overrides);
    const TestImage actual_image =
        render_ini(FRONT_VIEW MATERIAL("shader = inspect, pbr\nmode = material") SPHERE, linear_overrides);
    assert_in_range(compute_max_difference(actual_image, expected_image), 0, 1);
    assert_pixel_color(
        render_ini(FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL("material") "color = #666\n" SQUARE, nullptr), 0,
        0, (Vector){0.6, 0.4, 0.4});
}

static void test_bump_tilts_normal_by_slope(void **) {
    const char *ini = FRONT_RENDER "[camera]\nposition = 2 3 4\ntarget = 0 0 0\n[environment]\nambient = 0\n"
                                   "[light side]\ndirection = 1 0 0\n" SQUARE MATERIAL(
                                       "shader = inspect, gouraud\nmode = bump\ncolor = #fff");
    // The slope of 3/4 yields the normal (-0.6, 0, 0.8). With shadows, gouraud lights each fragment.
    assert_pixel_color(
        render_ini(ini, OVERRIDES("render.shadows=true", "light.shadow=false", "node.scale=3")), 0, 0,
        (Vector){0.6, 0.6, 0.6});
}

static void test_alpha_blends_or_masks(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL("alpha") "color = #fff\n" SQUARE;
    assert_pixel_color(render_ini(ini, nullptr), -0.5, 0, (Vector){0.2, 0.2, 0.2});
    assert_pixel_color(render_ini(ini, nullptr), 0.5, 0, (Vector){0.8, 0.8, 0.8});
    const char *const mask_overrides[] = {"material.mode=mask", "material.alpha=mask"};
    for (size_t i = 0; i < COUNT_OF(mask_overrides); i++) {
        const TestImage image = render_ini(ini, OVERRIDES(mask_overrides[i]));
        assert_pixel_color(image, -0.5, 0, (Vector){0, 0, 0});
        assert_pixel_color(image, 0.5, 0, (Vector){1, 1, 1});
    }
}

static void test_alpha_applies_to_shadows(void **) {
    const char *ini =
        FRONT_VIEW "[environment]\nambient = 0\n[light sun]\ndirection = 0 -1 -1\n" INSPECT_MATERIAL("mask")
            SQUARE "position = 0 5 5\n[material white]\nshader = flat\ncolor = #fff\n"
                   "[node wall]\nmesh = plane\nrotation = 90 0 0\nscale = 2\nmaterial = white\n";
    const TestImage image = render_ini(ini, OVERRIDES("render.shadows=true"));
    assert_pixel_color(image, -0.5, 0, (Vector){M_SQRT1_2, M_SQRT1_2, M_SQRT1_2});
    assert_pixel_color(image, 0.5, 0, (Vector){0, 0, 0});
}

static void test_additive_layers_sum_and_saturate(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL(
        "add") "color = #c63\nopacity = 0.5\n" SQUARE
               "[node second]\nmesh = plane\nrotation = 90 0 0\nposition = 1 0 1\nmaterial = m\n";
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        const TestImage image = render_ini(
            ini, OVERRIDES("render.background=#666", format_string("render.samples=%d", sample_count)));
        assert_pixel_color(image, -0.5, 0, (Vector){0.8, 0.6, 0.5});
        assert_pixel_color(image, 0.5, 0, (Vector){1, 0.8, 0.6});
        assert_int_equal(image.node_ids[get_pixel_index(0.5, 0)], 0);
    }
    const TestImage transparent_image = render_ini(ini, OVERRIDES("render.background=transparent"));
    assert_pixel_color(transparent_image, -0.5, 0, (Vector){1, 0.5, 0.25});
    assert_near(transparent_image.pixels[get_pixel_index(-0.5, 0)][3], 0.4 * 255, 1);
}

#define NEUTRAL_EFFECT "render.effects=bloom", "effect.intensity=0"

static void test_additive_layers_match_in_float_frames(void **) {
    const char *ini = FRONT_VIEW AMBIENT_LIGHT INSPECT_MATERIAL(
        "add") "color = #c63\nopacity = 0.5\n" SQUARE
               "[node second]\nmesh = plane\nrotation = 90 0 0\nposition = 1 0 1\nmaterial = m\n";
    const char *const background_overrides[] = {"render.background=#666", "render.background=transparent"};
    for (size_t i = 0; i < COUNT_OF(background_overrides); i++) {
        const TestImage expected_image = render_ini(ini, OVERRIDES(background_overrides[i]));
        assert_in_range(
            compute_max_difference(
                render_ini(ini, OVERRIDES(background_overrides[i], "render.supersample=2")), expected_image),
            0, 1);
        assert_in_range(
            compute_max_difference(render_ini(ini, OVERRIDES(background_overrides[i], NEUTRAL_EFFECT)),
                                   expected_image),
            0, 1);
    }
}

static void test_shader_chain_rejects_invalid_order(void **) {
    assert_contains(get_render_error(MATERIAL("shader = inspect, blend, flat") SPHERE),
                    "pattern 'inspect' must come after deformer 'blend'");
    assert_contains(get_render_error(MATERIAL("shader = flat, inspect") SPHERE),
                    "'flat' is a surface, so it must come last");
    assert_contains(get_render_error(MATERIAL("shader = inspect") SPHERE),
                    "'inspect' is a pattern, and shades no fragments");
}

int main(void) {
    setenv("TINCT_PLUGIN_PATH", BUILD_DIR "/tests/conformance/techniques", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_model_position_ignores_node_transform),
        cmocka_unit_test(test_model_position_ignores_deformers),
        cmocka_unit_test(test_model_space_spans_all_instances_in_rest_pose),
        cmocka_unit_test(test_world_and_camera_positions_match_scene),
        cmocka_unit_test(test_gradients_match_finite_differences),
        cmocka_unit_test(test_filtered_checker_is_uniform_where_unresolved),
        cmocka_unit_test(test_vertex_stage_reads_attributes_colors_and_indices),
        cmocka_unit_test(test_patterns_and_surface_have_separate_varyings),
        cmocka_unit_test(test_base_color_applies_to_every_surface),
        cmocka_unit_test(test_material_outputs_replace_pbr_parameters),
        cmocka_unit_test(test_bump_tilts_normal_by_slope),
        cmocka_unit_test(test_alpha_blends_or_masks),
        cmocka_unit_test(test_alpha_applies_to_shadows),
        cmocka_unit_test(test_additive_layers_sum_and_saturate),
        cmocka_unit_test(test_additive_layers_match_in_float_frames),
        cmocka_unit_test(test_shader_chain_rejects_invalid_order),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
