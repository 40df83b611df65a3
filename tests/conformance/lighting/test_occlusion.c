// Compares ambient occlusion with analytic form factors.
#include "conformance/techniques/scene_fixture.h"

#include "base/math.h"

#define OCCLUSION_VIEW FRONT_RENDER "occlusion = true\n" FRONT_CAMERA
#define WHITE_MATERIAL "[material m]\nshader = gouraud\n"
#define RECEIVER_PLANE "[node wall]\nmesh = plane\nrotation = 90 0 0\nscale = 2\nmaterial = m\n"
#define OCCLUDER_SPHERE "[node ball]\nmesh = sphere\nscale = 0.6\nposition = 0 0 0.6\nmaterial = m\n"
// A groove that is 1 deep and 1 wide, between two boxes of 12 triangles each.
#define GROOVE                                                                                            \
    RECEIVER_PLANE "[node left]\nmesh = cube\nscale = 0.75 2 0.5\nposition = -1.25 0 0.5\nmaterial = m\n" \
                   "[node right]\nmesh = cube\nscale = 0.75 2 0.5\nposition = 1.25 0 0.5\nmaterial = m\n"

// The series of tinct_compute_interreflection, for diffuse_light's albedo of 0.4.
static double compute_expected_channel_value(double visibility) {
    const double occluder_visibility = 0.1 + 0.9 * visibility;
    return 255 * (visibility +
                  (1 - visibility) * 0.4 * occluder_visibility / (1 - 0.4 * (1 - occluder_visibility)));
}

// A sphere above the horizon occludes cos(theta) * (radius / distance)^2.
static void test_sphere_occludes_plane_by_its_form_factor(void **) {
    const TestImage image =
        render_ini(OCCLUSION_VIEW AMBIENT_LIGHT WHITE_MATERIAL RECEIVER_PLANE OCCLUDER_SPHERE, nullptr);
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++) {
        const double radial_distance =
            hypot(convert_column_to_x(i % FRONT_SIZE), convert_row_to_y(i / FRONT_SIZE));
        if (radial_distance > 0.65)
            assert_near(image.pixels[i][0],
                        compute_expected_channel_value(1 - pow(0.6 / hypot(radial_distance, 0.6), 3)), 20);
    }
    assert_true(image.pixels[get_pixel_index(0.68, 0)][0] < 230);
}

// The visibility at the center of a long groove is sin(atan(half width / depth)).
static void test_groove_of_large_triangles_is_occluded_from_top(void **) {
    const TestImage image = render_ini(OCCLUSION_VIEW AMBIENT_LIGHT WHITE_MATERIAL GROOVE, nullptr);
    assert_near(image.pixels[get_pixel_index(0, 0)][0], compute_expected_channel_value(sin(atan(0.5))), 20);
    // The top faces have no halo, up to the edge of the groove.
    for (int column = 0; convert_column_to_x(column) < -0.5; column++)
        assert_in_range(get_pixel(image, column, FRONT_SIZE / 2)[0], 253, 255);
}

static void test_convex_mesh_does_not_occlude_itself(void **) {
    const char *mesh_keys[] = {"sphere", "cube\nrotation = 25 40 0", "plane\nrotation = 60 20 0",
                               "cube\nscale = -1 1 1", "cube\nscale = 1.5 1.5 0.01\nrotation = 25 40 0"};
    for (size_t i = 0; i < COUNT_OF(mesh_keys); i++) {
        const char *ini = format_string(
            OCCLUSION_VIEW AMBIENT_LIGHT WHITE_MATERIAL "[node n]\nmaterial = m\nmesh = %s\n", mesh_keys[i]);
        assert_in_range(compute_max_difference(render_ini(ini, nullptr),
                                               render_ini(ini, OVERRIDES("render.occlusion=false"))),
                        0, 6);
    }
}

static void test_occlusion_is_fixed_in_world_space(void **) {
    const char *ini = OCCLUSION_VIEW AMBIENT_LIGHT WHITE_MATERIAL RECEIVER_PLANE OCCLUDER_SPHERE
        "[node small]\nmesh = cube\nscale = 0.3\nposition = 1 0.5 0.3\nmaterial = m\n";
    const TestImage upright_image = render_ini(ini, nullptr);
    const TestImage rotated_image = render_ini(ini, OVERRIDES("camera.up=0 -1 0"));
    for (int i = 0; i < FRONT_SIZE * FRONT_SIZE; i++)
        if (fabsf(upright_image.depth[i] - rotated_image.depth[FRONT_SIZE * FRONT_SIZE - 1 - i]) < 1e-3)
            assert_near(upright_image.pixels[i][0], rotated_image.pixels[FRONT_SIZE * FRONT_SIZE - 1 - i][0],
                        1);
}

static void test_occlusion_is_independent_of_scale_and_translation(void **) {
    const char *ini = OCCLUSION_VIEW AMBIENT_LIGHT WHITE_MATERIAL
        "[node root]\n" RECEIVER_PLANE "parent = root\n" OCCLUDER_SPHERE "parent = root\n";
    const TestImage scaled_image = render_ini(
        ini, OVERRIDES("node:root:scale=0.001", "node:root:position=500 0 0", "camera.height=0.004",
                       "camera.position=500 0 0.01", "camera.target=500 0 0"));
    assert_true(compute_mean_difference(scaled_image, render_ini(ini, nullptr)) < 1);
}

static void test_node_without_cast_shadow_does_not_occlude(void **) {
    const TestImage image = render_ini(
        OCCLUSION_VIEW AMBIENT_LIGHT WHITE_MATERIAL RECEIVER_PLANE OCCLUDER_SPHERE "cast_shadow = false\n",
        nullptr);
    assert_int_equal(image.pixels[get_pixel_index(0.68, 0)][0], 255);
}

// Interreflection between the red faces attenuates the red channel less than the green and blue channels.
static void test_pbr_occlusion_preserves_color_of_groove(void **) {
    const char *ini = OCCLUSION_VIEW
        "[material m]\nshader = pbr\ncolor = #f06060\nroughness = 1\ntone_mapping = none\n" GROOVE;
    const uint8_t *occluded_pixel = render_ini(ini, nullptr).pixels[get_pixel_index(0, 0)];
    const uint8_t *unoccluded_pixel =
        render_ini(ini, OVERRIDES("render.occlusion=false")).pixels[get_pixel_index(0, 0)];
    assert_true(occluded_pixel[1] < 0.85 * unoccluded_pixel[1]);
    assert_true((double)occluded_pixel[0] / unoccluded_pixel[0] >
                (double)occluded_pixel[1] / unoccluded_pixel[1] + 0.05);
}

static void test_standalone_model_has_occlusion_unless_shader_is_selected(void **) {
    const char *path =
        write_temporary_text("corner.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 3 4\nf 1 4 2\n");
    const char *shader_overrides[] = {nullptr, "material.shader=gouraud"};
    for (size_t i = 0; i < COUNT_OF(shader_overrides); i++) {
        const TestImage actual_image =
            render_file(path, OVERRIDES("render.width=48", "render.height=48", shader_overrides[i]), 0);
        const TestImage unoccluded_image = render_file(
            path,
            OVERRIDES("render.width=48", "render.height=48", "render.occlusion=false", shader_overrides[i]),
            0);
        assert_int_equal(compute_max_difference(actual_image, unoccluded_image) > 0,
                         shader_overrides[i] == nullptr);
    }
}

// On a black base without specular reflection, each layer is the only source of light.
static void test_occlusion_darkens_clearcoat_and_sheen(void **) {
    const char *ini = OCCLUSION_VIEW "[material m]\nshader = pbr\ncolor = #000000\nspecular_weight = 0\n"
                                     "tone_mapping = none\nexposure = 4\nsheen_roughness = 1\n" GROOVE;
    const char *layer_overrides[] = {"material.clearcoat=1", "material.sheen_color=#ffffff"};
    const int center_pixel_index = get_pixel_index(0, 0);
    for (size_t i = 0; i < COUNT_OF(layer_overrides); i++) {
        const int unoccluded_value = render_ini(ini, OVERRIDES(layer_overrides[i], "render.occlusion=false"))
                                         .pixels[center_pixel_index][0];
        assert_true(unoccluded_value > 50);
        assert_true(render_ini(ini, OVERRIDES(layer_overrides[i])).pixels[center_pixel_index][0] <
                    0.85 * unoccluded_value);
    }
}

// The small triangles are splatted in clusters, and must not reduce the sample density of the large
// triangles.
static void test_occlusion_is_independent_of_tessellation(void **) {
    const char *ini = OCCLUSION_VIEW AMBIENT_LIGHT WHITE_MATERIAL RECEIVER_PLANE OCCLUDER_SPHERE;
    const TestImage coarse_image = render_ini(ini, OVERRIDES("node:ball:divisions=32"));
    const TestImage fine_image = render_ini(ini, OVERRIDES("node:ball:divisions=300"));
    assert_true(compute_mean_difference(coarse_image, fine_image) < 0.1);
}

static TestImage render_with_threads(const char *path, int thread_count) {
    TinctError error;
    const TinctEngineOptions options = {thread_count, .plugin_dirs = OVERRIDES(BUILD_DIR "/plugins")};
    TinctEngine *engine = tinct_engine_create(&options, &error);
    assert_ok(engine, error);
    TinctScene *scene = tinct_scene_load(engine, path, nullptr, &error);
    assert_ok(scene, error);
    const TestImage image = render_test_image(scene, 0);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
    return image;
}

// The thread count determines the slabs and the sweep tasks. The two scales select different slab axes.
static void test_occlusion_is_independent_of_thread_count(void **) {
    const char *scales[] = {"1 1 3", "1 1 0.3"};
    const int thread_counts[] = {2, 5, 13};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        const char *path = write_temporary_text(
            "knot.ini", format_string(OCCLUSION_VIEW "[node knot]\nmesh = knot\ndivisions = 200\nscale = %s\n"
                                                     "[node box]\nmesh = cube\nscale = 0.5\n",
                                      scales[i]));
        const TestImage expected_image = render_with_threads(path, 1);
        for (size_t k = 0; k < COUNT_OF(thread_counts); k++)
            assert_int_equal(
                compute_max_difference(render_with_threads(path, thread_counts[k]), expected_image), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_occlusion_is_independent_of_thread_count),
        cmocka_unit_test(test_occlusion_darkens_clearcoat_and_sheen),
        cmocka_unit_test(test_occlusion_is_independent_of_tessellation),
        cmocka_unit_test(test_sphere_occludes_plane_by_its_form_factor),
        cmocka_unit_test(test_groove_of_large_triangles_is_occluded_from_top),
        cmocka_unit_test(test_convex_mesh_does_not_occlude_itself),
        cmocka_unit_test(test_occlusion_is_fixed_in_world_space),
        cmocka_unit_test(test_occlusion_is_independent_of_scale_and_translation),
        cmocka_unit_test(test_node_without_cast_shadow_does_not_occlude),
        cmocka_unit_test(test_standalone_model_has_occlusion_unless_shader_is_selected),
        cmocka_unit_test(test_pbr_occlusion_preserves_color_of_groove),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
