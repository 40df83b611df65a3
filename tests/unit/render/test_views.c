// View batches, intrinsics and vertex updates in the C API. tests/python checks these functions against the
// pinhole model.
#include "api_fixture.h"

#include <math.h>
#include <tinct/views.h>

constexpr int WIDTH = 64;
constexpr int HEIGHT = 48;
constexpr int VIEW_COUNT = 12;

static const char SCENE_TEXT[] = "[render]\nwidth = 64\nheight = 48\nshadows = true\nground = true\n"
                                 "[node]\nmesh = torus\n[node]\nmesh = cube\nscale = 0.3\n";

static TinctViewCamera make_view_camera(int view_index) {
    return (TinctViewCamera){
        {.position = {5 * sin(view_index), 2, 5 * cos(view_index)}, .up = {0, 1, 0}, .fov = 30},
        .intrinsics = {90, 70, 20 + view_index, 30}};
}

static TestImage get_view_image(TestImage batch_image, int view_index) {
    const size_t pixel_offset = (size_t)view_index * WIDTH * HEIGHT;
    return (TestImage){WIDTH, HEIGHT, batch_image.pixels + pixel_offset, batch_image.depth + pixel_offset,
                       batch_image.node_ids + pixel_offset};
}

static TestImage render_batch(TinctScene *scene, const TinctViewBatch *batch) {
    const TestImage image = create_test_image(WIDTH, HEIGHT * (int)batch->view_count);
    const TinctRenderOutput outputs[] = {{TINCT_OUTPUT_COLOR, .data = image.pixels},
                                         {TINCT_OUTPUT_DEPTH, .data = image.depth},
                                         {TINCT_OUTPUT_ID, .data = image.node_ids}};
    TinctError error;
    assert_ok(tinct_render_views(scene, 0, batch, outputs, COUNT_OF(outputs), &error), error);
    return image;
}

static void test_batch_matches_and_preserves_scene_camera(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    const TestImage initial_image = render_test_image(scene, 0);
    TinctViewCamera cameras[VIEW_COUNT];
    for (int i = 0; i < VIEW_COUNT; i++)
        cameras[i] = make_view_camera(i);
    const TestImage batch_image = render_batch(scene, &(TinctViewBatch){cameras, VIEW_COUNT, .samples = 1});
    assert_images_equal(render_batch(scene, &(TinctViewBatch){cameras, 1, .samples = 1}),
                        get_view_image(batch_image, 0), "one view");
    assert_images_equal(render_test_image(scene, 0), initial_image, "the scene's camera");
    set_key(scene, "render.samples=1");
    for (int i = 0; i < VIEW_COUNT; i += 5) {
        assert_true(tinct_camera_set(scene, &cameras[i].camera, nullptr));
        assert_true(tinct_camera_set_intrinsics(scene, &cameras[i].intrinsics, nullptr));
        assert_images_equal(get_view_image(batch_image, i), render_test_image(scene, 0),
                            "a view of the batch");
    }
    tinct_scene_destroy(scene);
}

static void test_intrinsics_replace_fov_until_camera_set(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    assert_true(tinct_camera_set_intrinsics(scene, &(TinctIntrinsics){30, HEIGHT / 2.0, 10.5, 20}, nullptr));
    TinctCamera camera;
    assert_true(tinct_camera_get(scene, 0, &camera, nullptr));
    assert_near(camera.fov, 90, 1e-9);
    char *ini_text = tinct_camera_to_ini(scene, 0, nullptr);
    assert_contains(ini_text, "cx = 10.5");
    free(ini_text);
    camera.fov = 40;
    assert_true(tinct_camera_set(scene, &camera, nullptr) && tinct_camera_get(scene, 0, &camera, nullptr));
    assert_near(camera.fov, 40, 0);
    tinct_scene_destroy(scene);
}

static void test_invalid_batches_are_rejected(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    TinctViewCamera cameras[] = {make_view_camera(0), make_view_camera(1)};
    cameras[1].intrinsics.cx = NAN;
    const TinctRenderOutput output = {TINCT_OUTPUT_DEPTH, .data = create_test_image(WIDTH, 2 * HEIGHT).depth};
    const TinctViewBatch batches[] = {{cameras, .view_count = 0},
                                      {.view_count = 2},
                                      {.view_count = 1, .width = 8},
                                      {cameras, 1, .height = -1},
                                      {cameras, .view_count = 2}};
    TinctError error;
    for (size_t i = 0; i < COUNT_OF(batches); i++)
        assert_false(tinct_render_views(scene, 0, &batches[i], &output, 1, &error));
    assert_contains(error.message, "camera 1: cx");
    tinct_scene_destroy(scene);
}

static void test_vertex_update_matches_new_mesh_and_is_atomic(void **state) {
    TinctScene *scene =
        load_text(*state, "scene.ini",
                  "[render]\nwidth = 64\nheight = 48\n[camera]\nposition = 1 2 6\ntarget = 0 0 0\n", nullptr);
    const uint32_t indices[] = {0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2};
    float positions[] = {1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1};
    const TinctMeshData mesh_data = {4, positions, .index_count = COUNT_OF(indices), .indices = indices};
    assert_true(tinct_scene_add_mesh(scene, "solid", &mesh_data, nullptr));
    assert_true(tinct_scene_add_node(scene, &(TinctNodeOptions){.mesh = "solid"}, nullptr));
    const TestImage initial_image = render_test_image(scene, 0);
    positions[0] = INFINITY;
    assert_false(tinct_scene_update_vertices(scene, "solid", positions, 4, nullptr));
    positions[0] = 0.25F;
    assert_false(tinct_scene_update_vertices(scene, "solid", positions, 3, nullptr));
    assert_images_equal(render_test_image(scene, 0), initial_image, "after failed updates");
    assert_true(tinct_scene_update_vertices(scene, "solid", positions, 4, nullptr));
    const TestImage updated_image = render_test_image(scene, 0);
    assert_true(compute_max_difference(initial_image, updated_image) > 50);
    assert_true(tinct_scene_update_mesh(scene, "solid", &mesh_data, nullptr));
    assert_images_equal(updated_image, render_test_image(scene, 0), "after the update");
    tinct_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_batch_matches_and_preserves_scene_camera),
        cmocka_unit_test(test_intrinsics_replace_fov_until_camera_set),
        cmocka_unit_test(test_invalid_batches_are_rejected),
        cmocka_unit_test(test_vertex_update_matches_new_mesh_and_is_atomic),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
