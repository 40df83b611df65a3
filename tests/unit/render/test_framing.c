// The geometry that is included in or excluded from the bounds of the camera fit, the shadow maps and the
// ground.
#include "api_fixture.h"

#define SMALL_FRAME_OVERRIDES "render.width=64", "render.height=48"
#define TETRAHEDRON_OBJ "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
#define CUBE_SCENE "[render]\nshadows = true\nground = true\n[node box]\nmesh = cube\n"
#define SECOND_CUBE "[node other]\nmesh = cube\nposition = 0 9 0\n"

// `assignment` may be nullptr.
static TestImage render_text(EngineFixture *fixture, const char *file_name, const char *text,
                             const char *assignment) {
    TinctScene *scene =
        load_text(fixture, file_name, text,
                  &(TinctLoadOptions){.overrides = OVERRIDES(SMALL_FRAME_OVERRIDES, assignment)});
    render_test_image(scene, 0);
    set_key(scene, "camera.margin=0.1");
    const TestImage image = render_test_image(scene, 0);
    tinct_scene_destroy(scene);
    return image;
}

static void check_geometry_is_ignored(EngineFixture *fixture, const char *file_name,
                                      const char *reference_text, const char *text,
                                      int expected_warning_count) {
    const char *projections[] = {"camera.projection=perspective", "camera.projection=orthographic"};
    for (size_t i = 0; i < COUNT_OF(projections); i++) {
        const TestImage expected_image = render_text(fixture, file_name, reference_text, projections[i]);
        assert_true(compute_psnr(render_text(fixture, file_name, text, projections[i]), expected_image) > 50);
        assert_int_equal(fixture->warning_count, expected_warning_count);
    }
    if (expected_warning_count > 0)
        assert_contains(fixture->last_warning, "ignores negligible geometry");
}

static int count_covered_pixels(TestImage image) {
    int pixel_count = 0;
    for (int i = 0; i < image.width * image.height; i++)
        pixel_count += image.node_ids[i] != 0;
    return pixel_count;
}

// Framing `extra_geometry` reduces the tetrahedron's pixel count. A scene file loads the model, because a
// standalone model that covers no pixel is an error.
static void check_geometry_is_framed(EngineFixture *fixture, const char *extra_geometry) {
    const char *scene_text = "[node]\nmesh = model.obj\n";
    write_temporary_text("model.obj", TETRAHEDRON_OBJ);
    const int reference_pixel_count =
        count_covered_pixels(render_text(fixture, "scene.ini", scene_text, nullptr));
    write_temporary_text("model.obj", format_string(TETRAHEDRON_OBJ "%s", extra_geometry));
    assert_true(count_covered_pixels(render_text(fixture, "scene.ini", scene_text, nullptr)) <
                reference_pixel_count / 8);
    assert_int_equal(fixture->warning_count, 0);
}

static const char *format_triangle(double x, double y, double width, double height) {
    return format_string("v %g %g 0\nv %g %g 0\nv %g %g 0\nf -3 -2 -1\n", x, y, x + width, y, x, y + height);
}

static void test_distant_outliers_are_ignored_with_one_warning(void **state) {
    const char *outlier_texts[] = {
        format_triangle(2000, 0, 0.01, 0.01), format_triangle(0, -20, 0.01, 0.01),
        format_triangle(-3000, 0, 0.3, 0.3),
        format_string("%s%s", format_triangle(30, 0, 0.01, 0.01), format_triangle(-900, 50, 0.01, 0.01))};
    for (size_t i = 0; i < COUNT_OF(outlier_texts); i++)
        check_geometry_is_ignored(*state, "model.obj", TETRAHEDRON_OBJ,
                                  format_string(TETRAHEDRON_OBJ "%s", outlier_texts[i]), 1);
}

static void test_degenerate_faces_are_ignored(void **state) {
    check_geometry_is_ignored(*state, "model.obj", TETRAHEDRON_OBJ,
                              TETRAHEDRON_OBJ "v 0 -1 0\nv 0 -2 0\nv 0 -3 0\nf 5 6 7\n", 0);
    check_geometry_is_ignored(*state, "model.obj", TETRAHEDRON_OBJ,
                              TETRAHEDRON_OBJ "v 500 0 0\nv 500 0 0\nf 1 5 6\n", 0);
}

static void test_thin_and_disconnected_components_are_framed(void **state) {
    check_geometry_is_framed(*state, format_triangle(0, 1, 1e-4, 10));
    const char *segments_text = "";
    for (int i = 1; i < 12; i++)
        segments_text = format_string("%s%s", segments_text, format_triangle(0, i, 1e-4, 0.9));
    check_geometry_is_framed(*state, segments_text);
    check_geometry_is_framed(*state, format_triangle(0, 12, 0.2, 0.2));
    check_geometry_is_framed(*state, format_triangle(0, 40, 1, 1));
}

// Two triangles, instanced by a node at the origin and by `second_node_json`.
static const char *format_gltf(const char *second_node_json) {
    static constexpr float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0};
    write_temporary_file("positions.bin", positions, sizeof positions);
    return format_string(
        "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0,1]}],\"nodes\":[{\"mesh\":0},{%s}],"
        "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],"
        "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":6,\"type\":\"VEC3\"}],"
        "\"bufferViews\":[{\"buffer\":0,\"byteLength\":72}],"
        "\"buffers\":[{\"uri\":\"positions.bin\",\"byteLength\":72}]}",
        second_node_json);
}

static void test_collapsed_and_negligible_nodes_are_ignored(void **state) {
    check_geometry_is_ignored(*state, "model.gltf", format_gltf(""),
                              format_gltf("\"mesh\":0,\"translation\":[0,-2,0],\"scale\":[0,0,0]"), 0);
    check_geometry_is_ignored(*state, "model.gltf", format_gltf(""),
                              format_gltf("\"mesh\":0,\"translation\":[0,-90,0],\"scale\":[0,5,0]"), 0);
    check_geometry_is_ignored(*state, "model.gltf", format_gltf(""),
                              format_gltf("\"mesh\":0,\"translation\":[0,-90,0],\"scale\":[0.01,0.01,0.01]"),
                              1);
}

static void test_node_animated_from_zero_scale_is_framed(void **state) {
    const TestImage expected_image = render_text(*state, "scene.ini", CUBE_SCENE SECOND_CUBE, nullptr);
    const char *text = CUBE_SCENE SECOND_CUBE "scale@0 = 0\nscale@0.1 = 1\n";
    TinctScene *scene =
        load_text(*state, "scene.ini", text,
                  &(TinctLoadOptions){
                      .overrides = OVERRIDES(SMALL_FRAME_OVERRIDES, "render.frames=5", "camera.margin=0.1")});
    assert_true(compute_psnr(render_test_image(scene, 0.1), expected_image) > 40);
    tinct_scene_destroy(scene);
}

static void assert_cube_depths_match(TestImage image, TestImage expected_image) {
    for (int i = 0; i < image.width * image.height; i++)
        if (expected_image.node_ids[i] != 0)
            assert_near(image.depth[i], expected_image.depth[i], 1e-3);
    assert_true(count_covered_pixels(expected_image) > 500);
}

static void test_unframed_subtree_is_drawn_but_not_fitted(void **state) {
    const char *text = CUBE_SCENE "[node backdrop]\nframed = false\n[node floor]\nparent = backdrop\nmesh = "
                                  "plane\nscale = 40\nposition = 0 -1.5 0\n";
    const TestImage expected_image = render_text(*state, "scene.ini", CUBE_SCENE, nullptr);
    const TestImage image = render_text(*state, "scene.ini", text, nullptr);
    assert_cube_depths_match(image, expected_image);
    assert_true(count_covered_pixels(image) > 2 * count_covered_pixels(expected_image));
    const TestImage orthographic_image =
        render_text(*state, "scene.ini", text, "camera.projection=orthographic");
    assert_int_equal(count_covered_pixels(orthographic_image),
                     orthographic_image.width * orthographic_image.height);
}

static void test_editing_framed_refits_camera(void **state) {
    const TestImage expected_image = render_text(*state, "scene.ini", CUBE_SCENE, nullptr);
    TinctScene *scene =
        load_text(*state, "scene.ini", CUBE_SCENE SECOND_CUBE,
                  &(TinctLoadOptions){.overrides = OVERRIDES(SMALL_FRAME_OVERRIDES, "camera.margin=0.1")});
    const TestImage two_cube_image = render_test_image(scene, 0);
    set_key(scene, "node:other:framed=false");
    assert_cube_depths_match(render_test_image(scene, 0), expected_image);
    set_key(scene, "node:other:framed=true");
    assert_images_equal(render_test_image(scene, 0), two_cube_image, "after framed=true");
    tinct_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_distant_outliers_are_ignored_with_one_warning),
        cmocka_unit_test(test_degenerate_faces_are_ignored),
        cmocka_unit_test(test_thin_and_disconnected_components_are_framed),
        cmocka_unit_test(test_collapsed_and_negligible_nodes_are_ignored),
        cmocka_unit_test(test_node_animated_from_zero_scale_is_framed),
        cmocka_unit_test(test_unframed_subtree_is_drawn_but_not_fitted),
        cmocka_unit_test(test_editing_framed_refits_camera),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
