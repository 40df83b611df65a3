// The pass criteria of the Khronos models that test geometry, hierarchy and animation.
#include "model_view.h"

#include <glob.h>
#include <string.h>
#include <tinct/tinct.h>

static void assert_covered_bounds(const ModelView *view, double left, double right, double bottom,
                                  double top) {
    const Box box = measure_covered_bounds(view);
    const double tolerance = 4 / view->pixels_per_unit;
    assert_near(box.min.x, left, tolerance);
    assert_near(box.max.x, right, tolerance);
    assert_near(box.min.y, bottom, tolerance);
    assert_near(box.max.y, top, tolerance);
}

static double measure_covered_area(const ModelView *view) {
    return measure_pixel_fraction(get_full_region(view), is_covered) *
           pow(VIEW_SIZE / view->pixels_per_unit, 2);
}

// Includes glass and translucent labels, whose alpha is below the threshold of is_covered.
static bool is_visible(const uint8_t *pixel) {
    return pixel[3] > 25;
}

static void test_every_model_fills_default_view_without_warning(void **) {
    const char *directory = require_shared_model("gltf");
    glob_t model_paths;
    assert_int_equal(glob(format_string("%s/*/*/*.gl[bt]*", directory), 0, nullptr, &model_paths), 0);
    for (size_t i = 0; i < model_paths.gl_pathc; i++) {
        if (strstr(model_paths.gl_pathv[i], "Draco"))
            continue;
        const ModelView *view = RENDER_MODEL(model_paths.gl_pathv[i] + strlen(directory) + 1);
        const Box box = measure_matching_bounds(view, is_visible);
        assert_near(fmax(box.max.x - box.min.x, box.max.y - box.min.y), 1.8, 0.03);
        // The labels of TextureLinearInterpolationTest have a transparent border.
        assert_near(vector_compute_length(box_get_center(&box)), 0,
                    strstr(model_paths.gl_pathv[i], "Linear") ? 0.06 : 0.02);
    }
    globfree(&model_paths);
}

static void test_simple_models_cover_expected_area(void **) {
    assert_near(measure_covered_area(RENDER_MODEL(GLTF_PATH("Triangle"), 3)), 0.5, 0.01);
    assert_near(measure_covered_area(RENDER_MODEL(GLTF_PATH("TriangleWithoutIndices"), 3)), 0.5, 0.01);
    assert_near(measure_covered_area(RENDER_MODEL(GLTF_PATH("MultipleScenes"), 3)), 1, 0.01);
    assert_near(measure_covered_area(RENDER_MODEL(GLB_PATH("BoxInterleaved"), 3, "9 9 9")), sqrt(3), 0.02);
    assert_covered_bounds(RENDER_MODEL(GLTF_PATH("SimpleMeshes"), 5), 0, 2, 0, 1);
    // A strip of 6 by 1, with peaks at 2, 3 and 4.
    assert_near(measure_covered_area(RENDER_MODEL(GLTF_PATH("SimpleSparseAccessor"), 13)), 12, 0.1);
}

static void test_alternative_encodings_render_same_image(void **) {
    const char *encoding_pairs[][3] = {
        {GLB_PATH("Fox"), GLTF_PATH("Fox"), "Run"},
        {GLB_PATH("Fox"), "Fox/Fox.meshopt.glb", "Walk"},
        {GLTF_PATH("SimpleSkin"), "SimpleSkin/glTF-Embedded/SimpleSkin.gltf", "first"},
        {GLB_PATH("AnimatedMorphCube"), "AnimatedMorphCube/glTF-Quantized/AnimatedMorphCube.gltf", "first"},
    };
    for (size_t i = 0; i < COUNT_OF(encoding_pairs); i++) {
        const char *clip_override = format_string("node.clip=%s", encoding_pairs[i][2]);
        assert_near(
            measure_mean_difference(get_full_region(RENDER_MODEL(encoding_pairs[i][0],
                                                                 .overrides = {clip_override}, .time = 0.6)),
                                    get_full_region(RENDER_MODEL(encoding_pairs[i][1],
                                                                 .overrides = {clip_override}, .time = 0.6))),
            0, 0.5);
    }
}

static void test_draco_renders_same_image(void **) {
    if (!HAS_DRACO)
        skip();
    const char *model_names[] = {"Box", "MorphPrimitivesTest", "RiggedSimple"};
    for (size_t i = 0; i < COUNT_OF(model_names); i++) {
        ViewOptions options = {format_string(GLB_PATH("%s"), model_names[i], model_names[i]),
                               .overrides = {"render.frames=31"}, .time = 1};
        const ModelView *uncompressed_view = render_model(options);
        options.model_path = format_string("%s/glTF-Draco/%s.gltf", model_names[i], model_names[i]);
        assert_near(measure_mean_difference(get_full_region(uncompressed_view),
                                            get_full_region(render_model(options))),
                    0, 0.5);
    }
}

static void test_primitive_modes_draw_points_lines_and_triangles(void **) {
    const ModelView *view = RENDER_MODEL(GLTF_PATH("MeshPrimitiveModes"), 9);
    double line_coverages[3];
    for (int column = 0; column < 3; column++) {
        line_coverages[column] = measure_pixel_fraction((Region){view, 2 * column - 2, 0, 1}, is_covered);
        assert_near(4 * measure_pixel_fraction((Region){view, 2 * column - 2, -3, 1}, is_covered),
                    1.5 * sqrt(3), 0.05);
    }
    // Six radial lines, a loop of seven edges, and a strip of six edges.
    assert_true(line_coverages[0] > 0.02 && line_coverages[0] < 0.05 &&
                line_coverages[1] > 1.1 * line_coverages[2] && line_coverages[1] < 1.3 * line_coverages[2]);
    assert_true(is_covered(get_view_pixel(view, 0, 3)) && is_covered(get_view_pixel(view, 0, 4)) &&
                !is_covered(get_view_pixel(view, 0, 3.5)));
}

static bool is_saturated(const uint8_t *pixel) {
    return MAX(pixel[0], MAX(pixel[1], pixel[2])) > 2 * MIN(pixel[0], MIN(pixel[1], pixel[2])) + 20;
}

static void test_node_rotations_match_markers(void **) {
    // The camera position, and the center of the target in that view.
    static const struct {
        const char *camera_position;
        double x, y;
    } side_views[] = {{"50 0 0", 2.14, 2.95},       {"-50 0 0", 0.34, 3.51}, {"0 50 0.001", 3.34, 1.35},
                      {"0 -50 0.001", -0.82, 3.46}, {"0 0 50", -1.02, 3.43}, {"0 0 -50", -1.15, 3.4}};
    for (size_t i = 0; i < COUNT_OF(side_views); i++) {
        const ModelView *view = RENDER_MODEL(GLB_PATH("OrientationTest"), 11, side_views[i].camera_position);
        for (int step = 1; step <= 6; step++)
            assert_true(
                is_saturated(get_view_pixel(view, side_views[i].x * step / 8, side_views[i].y * step / 8)));
        assert_false(is_saturated(get_view_pixel(view, -side_views[i].y / 2, side_views[i].x / 2)));
    }
}

static void test_default_morph_weights_apply_to_all_primitives(void **) {
    const Box side_bounds = measure_covered_bounds(RENDER_MODEL(GLB_PATH("MorphPrimitivesTest"), 1.2));
    assert_near(side_bounds.max.y, 0.1, 0.01);
    const Region top_region =
        get_full_region(RENDER_MODEL(GLB_PATH("MorphPrimitivesTest"), 1.2, "0 9 0.001"));
    assert_near(measure_pixel_fraction(top_region, is_red) / measure_pixel_fraction(top_region, is_green), 3,
                0.5);
    assert_covered_bounds(
        RENDER_MODEL(GLTF_PATH("SimpleMorph"), 6, .overrides = {"node.clip=first"}, .time = 2), 0, 1, 0, 2.5);
}

static void test_clip_channels_are_synchronized_when_looping(void **) {
    const double duration = 3.70833;
    const ModelView *first_view =
        RENDER_MODEL(GLB_PATH("BoxAnimated"), 8, .overrides = {"node.clip=first"}, .time = 1.9);
    const ModelView *looped_view = RENDER_MODEL(GLB_PATH("BoxAnimated"), 8, .overrides = {"node.clip=first"},
                                                .time = 1.9 + 3 * duration);
    assert_true(measure_covered_bounds(first_view).max.y > 2.8);
    assert_near(measure_mean_difference(get_full_region(first_view), get_full_region(looped_view)), 0, 0.01);
    assert_covered_bounds(
        RENDER_MODEL(GLTF_PATH("AnimatedTriangle"), 3, .overrides = {"node.clip=first"}, .time = 0.25), -1, 0,
        0, 1);
}

// Returns the scale of the bottom-row cube at `x` in clip `clip_name`, at 25% of the interval from the
// keyframe with scale 1 to the keyframe with scale 0.5.
static double measure_cube_scale(const char *clip_name, double x) {
    const ModelView *view =
        RENDER_MODEL(GLB_PATH("InterpolationTest"), 9,
                     .overrides = {format_string("node.clip=%s", clip_name)}, .time = 3.25 / 24);
    return sqrt(measure_pixel_fraction((Region){view, x, 0, 1}, is_covered));
}

static void test_interpolation_modes_match_formulas(void **) {
    const double key_fraction = 0.25;
    assert_near(measure_cube_scale("Step Scale", 0), 1, 0.01);
    assert_near(measure_cube_scale("Linear Scale", -3.296), 1 - 0.5 * key_fraction, 0.01);
    assert_near(measure_cube_scale("CubicSpline Scale", 3.34),
                1 - 0.5 * key_fraction * key_fraction * (3 - 2 * key_fraction), 0.01);
}

static void test_skinned_meshes_deform_and_fit_view(void **) {
    // The upper joint is rotated by 90 degrees about (0, 1).
    assert_covered_bounds(
        RENDER_MODEL(GLTF_PATH("SimpleSkin"), 5, .overrides = {"node.clip=first"}, .time = 1), -1, 0.5, 0,
        1.5);
    const Box posed_bounds =
        measure_covered_bounds(RENDER_MODEL(GLB_PATH("Fox"), .overrides = {"node.clip=Run"}));
    assert_near(fmax(posed_bounds.max.x - posed_bounds.min.x, posed_bounds.max.y - posed_bounds.min.y), 1.8,
                0.02);
    assert_true(measure_mean_difference(
                    get_full_region(RENDER_MODEL(GLB_PATH("RiggedSimple"), 12, nullptr)),
                    get_full_region(RENDER_MODEL(GLB_PATH("RiggedSimple"), 12, nullptr,
                                                 .overrides = {"node.clip=first"}, .time = 1))) > 1);
}

static void test_model_cameras_project_expected_bounds(void **) {
    // The square is tilted by 45 degrees, and both cameras are at (0.5, 0.5, 3).
    assert_covered_bounds(RENDER_MODEL(GLTF_PATH("Cameras"), .overrides = {"camera.name=2"}), -0.5, 0.5, -0.5,
                          M_SQRT1_2 - 0.5);
    const double projected_half_size = 0.5 / 3 / tan(0.35);
    assert_covered_bounds(RENDER_MODEL(GLTF_PATH("Cameras"), .overrides = {"camera.name=1"}),
                          -projected_half_size, projected_half_size, -projected_half_size,
                          (M_SQRT1_2 - 0.5) / (3 + M_SQRT1_2) / tan(0.35));
}

static void test_instances_cover_grid(void **) {
    const ModelView *view = RENDER_MODEL(GLB_PATH("SimpleInstancing"), 30);
    assert_true(measure_covered_bounds(view).max.x > 10 && measure_covered_bounds(view).max.y > 10 &&
                measure_covered_area(view) > 60);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_model_fills_default_view_without_warning),
        cmocka_unit_test(test_simple_models_cover_expected_area),
        cmocka_unit_test(test_alternative_encodings_render_same_image),
        cmocka_unit_test(test_draco_renders_same_image),
        cmocka_unit_test(test_primitive_modes_draw_points_lines_and_triangles),
        cmocka_unit_test(test_node_rotations_match_markers),
        cmocka_unit_test(test_default_morph_weights_apply_to_all_primitives),
        cmocka_unit_test(test_clip_channels_are_synchronized_when_looping),
        cmocka_unit_test(test_interpolation_modes_match_formulas),
        cmocka_unit_test(test_skinned_meshes_deform_and_fit_view),
        cmocka_unit_test(test_model_cameras_project_expected_bounds),
        cmocka_unit_test(test_instances_cover_grid),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
