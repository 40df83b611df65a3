// Argument checks, error codes, and use of an engine after fork.
#include "unit/config/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

#define assert_error_code(call, expected_code)            \
    do {                                                  \
        last_error = (TinctError){};                      \
        assert_false(call);                               \
        assert_int_equal(last_error.code, expected_code); \
    } while (0)

// Calls `function` with the arguments and a TinctError, and again with nullptr as the error.
#define assert_invalid_argument(function, ...)                                               \
    do {                                                                                     \
        assert_error_code(function(__VA_ARGS__, &last_error), TINCT_ERROR_INVALID_ARGUMENT); \
        assert_false(function(__VA_ARGS__, nullptr));                                        \
    } while (0)

static bool ignore_file(void *, const char *, bool, TinctError *) {
    return true;
}

static void test_loading_functions_reject_null(void **) {
    assert_invalid_argument(tinct_scene_create, nullptr, nullptr);
    assert_invalid_argument(tinct_scene_load, nullptr, "a.ini", nullptr);
    assert_invalid_argument(tinct_scene_load, engine, nullptr, nullptr);
    assert_invalid_argument(tinct_scene_load_memory, nullptr, "x", 1, "a.ini", nullptr);
    assert_invalid_argument(tinct_scene_load_memory, engine, nullptr, 1, "a.ini", nullptr);
    assert_invalid_argument(tinct_scene_load_memory, engine, "x", 1, nullptr, nullptr);
    assert_invalid_argument(tinct_list_input_files, nullptr, "a.ini", nullptr, ignore_file, nullptr);
    assert_invalid_argument(tinct_list_input_files, engine, nullptr, nullptr, ignore_file, nullptr);
    assert_invalid_argument(tinct_list_input_files, engine, "a.ini", nullptr, nullptr, nullptr);
}

static void test_property_functions_reject_null(void **) {
    TinctScene *scene = load_ini("[node]\n", nullptr);
    const TinctPropertyPath path = {"render", nullptr, "width", 0};
    const double number = 1;
    TinctValue value = {};
    assert_invalid_argument(tinct_scene_add, nullptr, "[node]");
    assert_invalid_argument(tinct_scene_add, scene, nullptr);
    assert_invalid_argument(tinct_scene_set, nullptr, "node.scale=1");
    assert_invalid_argument(tinct_scene_set, scene, nullptr);
    assert_invalid_argument(tinct_scene_set_shader, nullptr, "flat");
    assert_invalid_argument(tinct_scene_set_shader, scene, nullptr);
    assert_invalid_argument(tinct_scene_set_size, nullptr, 1, 1);
    assert_invalid_argument(tinct_scene_set_parameter, nullptr, nullptr, "opacity", &number, 1);
    assert_invalid_argument(tinct_scene_set_parameter, scene, nullptr, nullptr, &number, 1);
    assert_invalid_argument(tinct_scene_set_parameter, scene, nullptr, "opacity", nullptr, 1);
    assert_invalid_argument(tinct_scene_set_properties, nullptr, nullptr, 0);
    assert_invalid_argument(tinct_scene_set_properties, scene, nullptr, 1);
    assert_invalid_argument(tinct_scene_set_properties, scene, &(TinctAssignment){}, 1);
    assert_invalid_argument(tinct_scene_set_properties, scene,
                            (&(TinctAssignment){path, {.type = TINCT_VALUE_STRING}}), 1);
    assert_invalid_argument(tinct_scene_get_property, nullptr, &path, &value);
    assert_invalid_argument(tinct_scene_get_property, scene, nullptr, &value);
    assert_invalid_argument(tinct_scene_get_property, scene, &path, nullptr);
    assert_invalid_argument(tinct_scene_get_property, scene, &(TinctPropertyPath){.kind = "render"}, &value);
    assert_invalid_argument(tinct_scene_get_property, scene, &(TinctPropertyPath){.key = "width"}, &value);
    assert_invalid_argument(tinct_scene_to_ini, nullptr);
}

static void test_asset_functions_reject_null(void **) {
    TinctScene *scene = load_ini("[node]\n", nullptr);
    const TinctTextureData texture = {.data = "rgba", .byte_count = 4, .width = 1, .height = 1};
    for (int i = 0; i < 2; i++) {
        typeof(&tinct_scene_add_mesh) submit_mesh = i == 0 ? tinct_scene_add_mesh : tinct_scene_update_mesh;
        assert_invalid_argument(submit_mesh, nullptr, "a", &SQUARE_MESH);
        assert_invalid_argument(submit_mesh, scene, nullptr, &SQUARE_MESH);
        assert_invalid_argument(submit_mesh, scene, "a", nullptr);
        typeof(&tinct_scene_add_texture) submit_texture =
            i == 0 ? tinct_scene_add_texture : tinct_scene_update_texture;
        assert_invalid_argument(submit_texture, nullptr, "a", &texture);
        assert_invalid_argument(submit_texture, scene, nullptr, &texture);
        assert_invalid_argument(submit_texture, scene, "a", nullptr);
        assert_invalid_argument(submit_texture, scene, "a", &(TinctTextureData){});
        typeof(&tinct_scene_remove_mesh) remove_asset =
            i == 0 ? tinct_scene_remove_mesh : tinct_scene_remove_texture;
        assert_invalid_argument(remove_asset, nullptr, "a");
        assert_invalid_argument(remove_asset, scene, nullptr);
    }
}

static void test_node_camera_and_render_functions_reject_null(void **) {
    TinctScene *scene = load_ini("[node]\n", nullptr);
    assert_invalid_argument(tinct_scene_add_node, nullptr, nullptr);
    assert_invalid_argument(tinct_scene_remove_node, nullptr, 1);
    assert_invalid_argument(tinct_node_get_transform, nullptr, 1, &(TinctTransform){});
    assert_invalid_argument(tinct_node_get_transform, scene, 1, nullptr);
    assert_invalid_argument(tinct_node_set_transform, nullptr, 1, &(TinctTransform){});
    assert_invalid_argument(tinct_node_set_transform, scene, 1, nullptr);
    assert_invalid_argument(tinct_scene_get_bounds, nullptr, 0, 0, &(TinctBounds){});
    assert_invalid_argument(tinct_scene_get_bounds, scene, 0, 0, nullptr);
    assert_invalid_argument(tinct_camera_get, nullptr, 0, &(TinctCamera){});
    assert_invalid_argument(tinct_camera_get, scene, 0, nullptr);
    assert_invalid_argument(tinct_camera_set, nullptr, &(TinctCamera){});
    assert_invalid_argument(tinct_camera_set, scene, nullptr);
    assert_invalid_argument(tinct_camera_to_ini, nullptr, 0);
    assert_invalid_argument(tinct_render, nullptr, 0, &(TinctTarget){});
    assert_invalid_argument(tinct_render, scene, 0, nullptr);
    assert_invalid_argument(tinct_render_frames, nullptr, 0, 1, &(TinctSink){});
    assert_invalid_argument(tinct_render_frames, scene, 0, 1, nullptr);
}

static void test_functions_without_error_return_zero_for_null(void **) {
    tinct_engine_cancel(nullptr);
    tinct_engine_resume(nullptr);
    tinct_engine_destroy(nullptr);
    tinct_scene_destroy(nullptr);
    assert_int_equal(tinct_engine_info(nullptr).threads, 0);
    assert_int_equal(tinct_scene_info(nullptr).width, 0);
    assert_int_equal(tinct_scene_stats(nullptr).triangles, 0);
    assert_false(tinct_is_model(nullptr));
    assert_null(tinct_scene_file(nullptr, 0));
    assert_null(tinct_node_name(nullptr, 1));
    assert_int_equal(tinct_node_parent(nullptr, 1), 0);
    assert_int_equal(tinct_node_find(nullptr, "a"), 0);
    assert_int_equal(tinct_node_find(load_ini("[node]\n", nullptr), nullptr), 0);
    assert_int_equal(tinct_scene_list_materials(nullptr, nullptr, 1), 0);
    assert_int_equal(tinct_scene_list_cameras(nullptr, nullptr, 1), 0);
    assert_int_equal(tinct_scene_list_clips(nullptr, nullptr, 1), 0);
}

static void test_error_code_identifies_cause(void **) {
    TinctScene *scene = load_ini("[node a]\nmesh = cube\n", nullptr);
    const struct {
        const char *assignment;
        TinctErrorCode expected_code;
    } test_cases[] = {{"render.width=0", TINCT_ERROR_INVALID_INPUT},
                      {"render.widht=1", TINCT_ERROR_INVALID_INPUT},
                      {"node.mesh=absent.obj", TINCT_ERROR_NOT_FOUND},
                      {"material.texture=absent.png", TINCT_ERROR_NOT_FOUND},
                      {"material.shader=absent", TINCT_ERROR_NOT_FOUND},
                      {"node:b:scale=1", TINCT_ERROR_NOT_FOUND},
                      {"node.material=absent", TINCT_ERROR_NOT_FOUND},
                      {"node.parent=absent", TINCT_ERROR_NOT_FOUND},
                      {"material.shader=a b c d e f g h i", TINCT_ERROR_LIMIT_EXCEEDED}};
    for (size_t i = 0; i < COUNT_OF(test_cases); i++)
        assert_error_code(tinct_scene_set(scene, test_cases[i].assignment, &last_error),
                          test_cases[i].expected_code);
    assert_error_code(try_load_path(get_temporary_path("absent.ini"), nullptr), TINCT_ERROR_NOT_FOUND);
    assert_invalid_argument(tinct_scene_remove_node, scene, 2);
    assert_invalid_argument(tinct_scene_add_node, scene, &(TinctNodeOptions){.name = "A"});
    write_temporary_text("missing-material.obj",
                         "mtllib absent.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n");
    get_load_error("[node]\nmesh = missing-material.obj\n", &(TinctLoadOptions){.strict = true});
    assert_int_equal(last_error.code, TINCT_ERROR_STRICT_WARNING);
}

static void test_forked_child_renders_with_inherited_engine(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node]\nmesh = knot\nspin = 0 200 0\n", nullptr);
    const TestImage expected_image = render_test_image(scene, 0.2);
    const TestImage actual_image = render_test_image(scene, 0);
    const pid_t child_pid = fork();
    assert_true(child_pid >= 0);
    if (child_pid == 0) {
        alarm(60); // a deadlock fails the test
        const TinctTarget target = get_image_target(actual_image);
        const bool has_expected_image =
            tinct_render(scene, 0.2, &target, nullptr) && is_same_image(actual_image, expected_image);
        tear_down_engine(nullptr);
        _exit(has_expected_image ? 0 : 1);
    }
    int wait_status = -1;
    assert_int_equal(waitpid(child_pid, &wait_status, 0), child_pid);
    assert_int_equal(wait_status, 0);
    assert_true(is_same_image(render_test_image(scene, 0.2), expected_image));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_loading_functions_reject_null),
        cmocka_unit_test(test_property_functions_reject_null),
        cmocka_unit_test(test_asset_functions_reject_null),
        cmocka_unit_test(test_node_camera_and_render_functions_reject_null),
        cmocka_unit_test(test_functions_without_error_return_zero_for_null),
        cmocka_unit_test(test_error_code_identifies_cause),
        cmocka_unit_test(test_forked_child_renders_with_inherited_engine),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
