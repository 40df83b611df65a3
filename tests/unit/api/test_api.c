// Building and rendering scenes through tinct.h.
#include "unit/config/fixture.h"

#include <pthread.h>
#include <string.h>

constexpr int IMAGE_WIDTH = 48;
constexpr int IMAGE_HEIGHT = 32;
constexpr int PIXEL_COUNT = IMAGE_WIDTH * IMAGE_HEIGHT;

static const char ROTATING_KNOT_INI[] =
    "[render]\nwidth = 48\nheight = 32\nframes = 7\nfps = 10\nshadows = yes\n"
    "[material]\nshader = blend, gouraud\nwobble = 0.5\n"
    "[node knot]\nmesh = knot\ndivisions = 8\nspin = 0 200 0\n";

static void translate_node(TinctScene *scene, uint32_t node_id, double x, double z) {
    TinctTransform transform;
    assert_ok(tinct_node_get_transform(scene, node_id, &transform, &last_error), last_error);
    transform.position[0] = x;
    transform.position[2] = z;
    assert_ok(tinct_node_set_transform(scene, node_id, &transform, &last_error), last_error);
}

static void test_built_scene_fills_color_depth_and_ids(void **) {
    TinctScene *scene = tinct_scene_create(engine, nullptr, &last_error);
    assert_ok(scene && tinct_scene_add(scene, UNLIT_VIEW_INI, &last_error) &&
                  tinct_scene_add_mesh(scene, "square", &SQUARE_MESH, &last_error),
              last_error);
    assert_int_equal(get_pixel_rgb(render_test_image(scene, 0), 8, 16), 0);
    const uint32_t group_id = add_node(scene, (TinctNodeOptions){});
    const uint32_t square_id =
        add_node(scene, (TinctNodeOptions){"Near", group_id, "square", .material = "red"});
    const uint32_t model_id = add_node(scene, (TinctNodeOptions){.mesh = write_quad_model()});
    translate_node(scene, group_id, -2, 3);
    translate_node(scene, model_id, 2, 0);
    assert_int_equal(tinct_node_find(scene, "near"), square_id);
    assert_string_equal(tinct_node_name(scene, square_id), "Near");
    assert_int_equal(tinct_node_parent(scene, square_id), group_id);
    assert_true(!tinct_node_find(scene, "far") && !tinct_node_name(scene, 99) &&
                !tinct_node_parent(scene, 0));

    uint8_t pixels[IMAGE_HEIGHT][4 * IMAGE_WIDTH + 3];
    float depth[IMAGE_HEIGHT][IMAGE_WIDTH];
    uint32_t node_ids[IMAGE_HEIGHT][IMAGE_WIDTH];
    memset(pixels, 7, sizeof pixels);
    const TinctTarget target = {(uint8_t *)pixels, sizeof pixels[0], (float *)depth, (uint32_t *)node_ids};
    assert_ok(tinct_render(scene, 0, &target, &last_error), last_error);
    assert_memory_equal(&pixels[16][4 * 8], "\xff\0\0\xff", 4);
    for (int y = 0; y < IMAGE_HEIGHT; y++)
        assert_memory_equal(&pixels[y][4 * IMAGE_WIDTH], "\7\7\7", 3);
    assert_near(depth[16][8], 7, 1e-4);
    assert_near(depth[16][40], 10, 1e-4);
    assert_true(isinf(depth[16][24]));
    assert_true(node_ids[16][8] == square_id && node_ids[16][40] == model_id && node_ids[16][24] == 0);
    assert_int_equal(tinct_scene_stats(scene).triangles, 4);
    tinct_scene_destroy(scene);
}

static void test_load_from_memory_matches_load_from_file(void **) {
    const char *path = write_quad_model();
    const TinctLoadOptions *size_options = OVERRIDES("render.width=48", "render.height=32");
    const char *contents_and_names[][2] = {{read_text_file(path), "not-on-disk.obj"},
                                           {"[node]\nmesh = quad.obj\n", "not-on-disk.INI"}};
    TinctScene *file_scenes[] = {load_path(path, size_options),
                                 load_ini(contents_and_names[1][0], size_options)};
    for (int i = 0; i < 2; i++) {
        TinctScene *scene =
            tinct_scene_load_memory(engine, contents_and_names[i][0], strlen(contents_and_names[i][0]),
                                    get_temporary_path(contents_and_names[i][1]), size_options, &last_error);
        assert_ok(scene, last_error);
        assert_true(is_same_image(render_test_image(scene, 0), render_test_image(file_scenes[i], 0)));
        tinct_scene_destroy(scene);
    }
    assert_contains(tinct_scene_file(file_scenes[1], 2), "quad.mtl");
    assert_null(tinct_scene_file(file_scenes[1], 3));
    assert_true(tinct_is_model("a.OBJ") && !tinct_is_model("a.ini"));
    assert_null(tinct_scene_load_memory(engine, nullptr, 0, "empty.obj", nullptr, nullptr));
}

static void test_edits_apply_to_next_frame(void **) {
    write_animated_model();
    TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node box]\nmesh = cube\nmaterial = red\n", nullptr);
    assert_int_equal(get_pixel_rgb(render_test_image(scene, 0), 24, 16), 0xff0000);
    assert_ok(tinct_scene_set_parameter(scene, "red", "color", (double[]){0, 1, 0}, 3, &last_error),
              last_error);
    translate_node(scene, tinct_node_find(scene, "box"), 2, 0);
    set_key(scene, "node:box:rotation=0 90 0");
    const TestImage moved_image = render_test_image(scene, 0);
    assert_true(get_pixel_rgb(moved_image, 24, 16) == 0 && get_pixel_rgb(moved_image, 40, 16) == 0x00ff00);
    add_node(scene, (TinctNodeOptions){.parent = add_node(scene, (TinctNodeOptions){.parent = 1}),
                                       .mesh = "sphere",
                                       .divisions = 3});
    assert_true(is_same_image(render_test_image(scene, 0),
                              render_test_image(load_ini(print_scene(scene), nullptr), 0)));

    const TestImage initial_image = render_test_image(scene, 0);
    set_key(scene, "node:box:mesh=rig.gltf");
    assert_false(is_same_image(initial_image, render_test_image(scene, 0)));
    set_key(scene, "node:box:mesh=cube");
    assert_true(is_same_image(initial_image, render_test_image(scene, 0)));

    assert_ok(tinct_scene_set_shader(scene, "debug", &last_error), last_error);
    assert_ok(tinct_scene_set_parameter(scene, nullptr, "debug.wire_width", (double[]){2.5}, 1, &last_error),
              last_error);
    assert_contains(print_scene(scene), "wire_width = 2.5");
    assert_ok(tinct_scene_set_size(scene, 5, 70, &last_error), last_error);
    assert_int_equal(render_test_image(scene, 0).height, 70);
}

static void test_rejected_edit_leaves_scene_unchanged(void **) {
    write_temporary_text("invalid.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2 9\n");
    TinctScene *scene = load_ini(ROTATING_KNOT_INI, nullptr);
    const char *expected_text = print_scene(scene);
    const TestImage expected_image = render_test_image(scene, 0.2);
    const char *invalid_assignments[] = {"render.samples=3",
                                         "render.height=0",
                                         "camera.up=0",
                                         "material.shader=blend",
                                         "material.shader=absent",
                                         "material.wobble=99",
                                         "material:other:color=1",
                                         "material.texture=missing.png",
                                         "material.amount@1=99",
                                         "node.mesh=invalid.obj",
                                         "node:knot:parent=knot",
                                         "node:other:scale=2",
                                         "node.clip=Walk",
                                         "sky.color=1",
                                         "malformed"};
    for (size_t i = 0; i < COUNT_OF(invalid_assignments); i++)
        assert_false(tinct_scene_set(scene, invalid_assignments[i], i % 2 ? &last_error : nullptr));
    assert_false(tinct_scene_set_size(scene, 10, -1, &last_error));
    assert_false(tinct_scene_set_parameter(scene, nullptr, "amount", (double[]){NAN}, 1, &last_error));
    assert_false(tinct_scene_set_parameter(scene, nullptr, "amount", (double[]){1, 1}, 2, &last_error));
    assert_false(tinct_node_set_transform(scene, 1, &(TinctTransform){.scale = {INFINITY}}, &last_error));
    assert_false(tinct_node_set_transform(scene, 2, &(TinctTransform){.scale = {1}}, &last_error));
    assert_false(tinct_camera_set(scene, &(TinctCamera){.fov = 30}, &last_error));
    assert_false(tinct_scene_add_node(scene, &(TinctNodeOptions){.name = "KNOT"}, &last_error));
    assert_false(tinct_scene_add_node(scene, &(TinctNodeOptions){.parent = 9}, &last_error));
    assert_false(tinct_scene_add_node(scene, &(TinctNodeOptions){.name = "new", .mesh = "cub"}, &last_error));
    assert_false(tinct_scene_add(scene, "[light]\n[render]\nwidth = 9\nheight\n", &last_error));
    assert_false(
        tinct_scene_add(scene, "[light]\n[material b]\n[node c]\nmesh = cube\nclip = Walk\n", &last_error));
    assert_string_equal(print_scene(scene), expected_text);
    assert_true(is_same_image(expected_image, render_test_image(scene, 0.2)));
    assert_int_equal(add_node(scene, (TinctNodeOptions){.name = "new", .mesh = "cube"}), 2);

    write_animated_model();
    write_quad_model();
    scene = load_ini(UNLIT_VIEW_INI "[node a]\nmesh = rig.gltf\nclip = Slide\n", nullptr);
    const TestImage translated_image = render_test_image(scene, 0.5);
    assert_false(tinct_scene_set(scene, "node.mesh=quad.obj", &last_error));
    assert_false(
        tinct_scene_add(scene, "[node a]\nscale = 2\nparent = b\n[node b]\nscale = x\n", &last_error));
    assert_true(is_same_image(translated_image, render_test_image(scene, 0.5)));
    assert_non_null(get_node(scene, "left")->mesh);
}

static void test_invalid_meshes_and_targets_are_rejected(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI, nullptr);
    const TinctMeshData invalid_meshes[] = {
        {},
        {4, SQUARE_MESH.positions, .corners = 3},
        {4, SQUARE_MESH.positions, .corners = 4},
        {3, SQUARE_MESH.positions, .index_count = 6, .indices = SQUARE_MESH.indices}};
    for (size_t i = 0; i < COUNT_OF(invalid_meshes); i++)
        assert_false(tinct_scene_add_mesh(scene, "m", &invalid_meshes[i], &last_error));
    assert_ok(tinct_scene_add_mesh(scene, "m", &(TinctMeshData){4, SQUARE_MESH.positions, .corners = 2},
                                   &last_error),
              last_error);
    assert_false(tinct_scene_add_mesh(scene, "M", &SQUARE_MESH, &last_error));
    uint8_t pixels[4 * PIXEL_COUNT];
    assert_false(
        tinct_render(scene, 0, &(TinctTarget){.pixels = pixels, .stride = 4 * IMAGE_WIDTH - 1}, &last_error));
    assert_false(tinct_render(scene, NAN, &(TinctTarget){.pixels = pixels}, &last_error));
    assert_false(tinct_render(scene, 0, &(TinctTarget){}, &last_error));
    assert_null(tinct_engine_create(&(TinctEngineOptions){.threads = -1}, &last_error));
}

static void test_fixed_and_printed_camera_match_fitted_camera(void **) {
    const char *projection_overrides[] = {"camera.projection=perspective", "camera.projection=orthographic"};
    const char *ini = "[render]\nwidth = 48\nheight = 32\n[material]\nshader = flat\n[node]\nmesh = "
                      "cube\nposition = 5 6 7\n";
    for (size_t i = 0; i < COUNT_OF(projection_overrides); i++) {
        TinctScene *scene = load_ini(ini, OVERRIDES("camera.turntable=true", projection_overrides[i]));
        const TestImage orbit_image = render_test_image(scene, 0.3);
        char *camera_section = tinct_camera_to_ini(scene, 0.3, &last_error);
        assert_true(is_same_image(
            orbit_image,
            render_test_image(load_ini(format_string("%s%s", ini, camera_section), nullptr), 0)));
        free(camera_section);
        TinctCamera camera;
        assert_ok(tinct_camera_get(scene, 0.3, &camera, &last_error) &&
                      tinct_camera_set(scene, &camera, &last_error),
                  last_error);
        assert_true(is_same_image(orbit_image, render_test_image(scene, 1)));
        assert_int_equal(tinct_scene_info(scene).frames, 60);
    }
}

// ---- The frame loop ----

typedef struct FrameRecorder {
    uint8_t frames[7][4 * PIXEL_COUNT];
    unsigned received_mask; // bit i is set after frame i
    int cancel_frame_index;
} FrameRecorder;

static bool provide_frame_target(void *user, int frame_index, TinctTarget *target, TinctError *) {
    target->pixels = ((FrameRecorder *)user)->frames[frame_index];
    return true;
}

static bool record_frame(void *user, int frame_index, const TinctTarget *target, TinctError *) {
    FrameRecorder *recorder = user;
    memmove(recorder->frames[frame_index], target->pixels, sizeof recorder->frames[frame_index]);
    recorder->received_mask |= 1U << frame_index;
    if (recorder->cancel_frame_index && frame_index == recorder->cancel_frame_index)
        tinct_engine_cancel(engine);
    return true;
}

static bool reject_frame(void *, int frame_index, const TinctTarget *, TinctError *sink_error) {
    set_input_error(sink_error, (SourceLocation){}, "cannot store frame %d", frame_index);
    return false;
}

static void test_sharded_frames_match_unsharded_frames(void **) {
    static FrameRecorder unsharded_recorder;
    static FrameRecorder sharded_recorder;
    TinctScene *scene = load_ini(ROTATING_KNOT_INI, nullptr);
    assert_ok(tinct_render_frames(scene, 0, 1, &(TinctSink){nullptr, record_frame, &unsharded_recorder},
                                  &last_error),
              last_error);
    assert_memory_equal(unsharded_recorder.frames[3], render_test_image(scene, 0.3).pixels, 4 * PIXEL_COUNT);
    assert_memory_not_equal(unsharded_recorder.frames[3], unsharded_recorder.frames[4], 4 * PIXEL_COUNT);
    for (int first_frame_index = 2; first_frame_index >= 0; first_frame_index--) {
        sharded_recorder.received_mask = 0;
        assert_ok(tinct_render_frames(load_ini(ROTATING_KNOT_INI, nullptr), first_frame_index, 3,
                                      &(TinctSink){provide_frame_target, record_frame, &sharded_recorder},
                                      &last_error),
                  last_error);
        assert_int_equal(sharded_recorder.received_mask, 0111U << first_frame_index & 0x7f);
    }
    assert_memory_equal(unsharded_recorder.frames, sharded_recorder.frames, sizeof unsharded_recorder.frames);
    assert_false(tinct_render_frames(scene, 2, 1, &(TinctSink){.receive = reject_frame}, &last_error));
    assert_string_equal(last_error.message, "cannot store frame 2");
    assert_false(tinct_render_frames(scene, 0, 0, &(TinctSink){.receive = reject_frame}, &last_error));
}

static void *cancel_engine(void *) {
    tinct_engine_cancel(engine);
    return nullptr;
}

static void test_cancel_stops_rendering_until_resume(void **) {
    static FrameRecorder recorder = {.cancel_frame_index = 2};
    TinctScene *scene = load_ini(ROTATING_KNOT_INI, nullptr);
    const TestImage expected_image = render_test_image(scene, 0.1);
    assert_false(tinct_render_frames(scene, 0, 1, &(TinctSink){provide_frame_target, record_frame, &recorder},
                                     &last_error));
    assert_contains(last_error.message, "cancel");
    assert_int_equal(recorder.received_mask, 7);
    tinct_engine_resume(engine);

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, cancel_engine, nullptr), 0);
    while (tinct_render(scene, 0, &(TinctTarget){.pixels = recorder.frames[0]}, &last_error))
        continue;
    pthread_join(thread, nullptr);
    tinct_engine_resume(engine);
    assert_true(is_same_image(expected_image, render_test_image(scene, 0.1)));
}

static void *record_frames_with_new_engine(void *recorder) {
    const char *plugin_directories[] = {BUILD_DIR "/plugins", nullptr};
    TinctEngine *private_engine =
        tinct_engine_create(&(TinctEngineOptions){.threads = 3, .plugin_dirs = plugin_directories}, nullptr);
    TinctScene *scene = private_engine
                            ? tinct_scene_load_memory(private_engine, ROTATING_KNOT_INI,
                                                      strlen(ROTATING_KNOT_INI), "a.ini", nullptr, nullptr)
                            : nullptr;
    if (scene && tinct_engine_info(private_engine).threads == 3)
        tinct_render_frames(scene, 0, 1, &(TinctSink){provide_frame_target, record_frame, recorder}, nullptr);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(private_engine);
    return nullptr;
}

static void test_concurrent_engines_render_identically(void **) {
    static FrameRecorder recorders[3];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, record_frames_with_new_engine, &recorders[i]),
                         0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], nullptr);
    record_frames_with_new_engine(&recorders[2]);
    assert_int_equal(recorders[2].received_mask, 0x7f);
    assert_memory_equal(&recorders[0], &recorders[2], sizeof recorders[0]);
    assert_memory_equal(&recorders[1], &recorders[2], sizeof recorders[0]);
}

static void test_cancel_interrupts_loading_but_not_in_memory_edits(void **) {
    TinctScene *scene = load_ini(ROTATING_KNOT_INI, nullptr);
    const char *model_path = write_quad_model();
    tinct_engine_cancel(engine);
    assert_null(try_load_path(model_path, nullptr));
    assert_int_equal(last_error.code, TINCT_ERROR_CANCELLED);
    assert_false(tinct_scene_set(scene, "node.mesh=quad.obj", &last_error));
    assert_int_equal(last_error.code, TINCT_ERROR_CANCELLED);
    set_key(scene, "node.scale=2");
    tinct_engine_resume(engine);
    load_path(model_path, nullptr);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_built_scene_fills_color_depth_and_ids),
        cmocka_unit_test(test_load_from_memory_matches_load_from_file),
        cmocka_unit_test(test_edits_apply_to_next_frame),
        cmocka_unit_test(test_rejected_edit_leaves_scene_unchanged),
        cmocka_unit_test(test_invalid_meshes_and_targets_are_rejected),
        cmocka_unit_test(test_fixed_and_printed_camera_match_fitted_camera),
        cmocka_unit_test(test_sharded_frames_match_unsharded_frames),
        cmocka_unit_test(test_cancel_stops_rendering_until_resume),
        cmocka_unit_test(test_cancel_interrupts_loading_but_not_in_memory_edits),
        cmocka_unit_test(test_concurrent_engines_render_identically),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
