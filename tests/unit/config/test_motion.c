// Clip speed, spline easing, cameras attached to nodes, and animated visibility.
#include "unit/config/fixture.h"

#include <string.h>

constexpr double TIME_STEP = 1e-6;

static Vector sample_position(TinctScene *scene, const char *name, double time) {
    TinctCamera camera; // the query evaluates the scene
    assert_ok(tinct_camera_get(scene, time, &camera, &last_error), last_error);
    return get_node(scene, name)->position;
}

// A one-sided difference, on the side that the sign of `time_step` selects.
static Vector sample_velocity(TinctScene *scene, double time, double time_step) {
    const Vector start_position = sample_position(scene, "a", time + time_step);
    return vector_scale(vector_subtract(sample_position(scene, "a", time + 2 * time_step), start_position),
                        1 / time_step);
}

static void assert_vector_near(Vector actual_vector, Vector expected_vector, double tolerance) {
    assert_near(actual_vector.x, expected_vector.x, tolerance);
    assert_near(actual_vector.y, expected_vector.y, tolerance);
    assert_near(actual_vector.z, expected_vector.z, tolerance);
}

static TinctCamera get_camera(TinctScene *scene, double time) {
    TinctCamera camera;
    assert_ok(tinct_camera_get(scene, time, &camera, &last_error), last_error);
    return camera;
}

static Vector convert_array_to_vector(const double numbers[3]) {
    return (Vector){numbers[0], numbers[1], numbers[2]};
}

// ---- Clip speed ----

static void test_clip_speed_scales_time(void **) {
    write_animated_model();
    TinctScene *scene =
        load_ini(UNLIT_VIEW_INI "[node a]\nmesh = rig.gltf\nclip = Rise\nclip_speed = 2\n", nullptr);
    assert_near(sample_position(scene, "left", 0.25).y, 1, 1e-9);
    assert_near(sample_position(scene, "left", 0.625).y, 0.5, 1e-9);
    const TestImage baseline_image = render_test_image(scene, 0.25);
    set_key(scene, "node.clip_speed=-0.5");
    assert_false(is_same_image(render_test_image(scene, 0.25), baseline_image));
    assert_near(sample_position(scene, "left", 0).y, 2, 1e-9);
    assert_near(sample_position(scene, "left", 2.5).y, 1.5, 1e-9);
    assert_print_round_trips(scene, 0.5);
    set_key(scene, "node.clip_loop=false");
    assert_near(sample_position(scene, "left", 2.5).y, 0, 1e-9);
    set_key(scene, "node.clip_speed=0");
    assert_near(sample_position(scene, "left", 0.5).y, 0, 1e-9);
}

static void test_clip_speed_edit_refits_camera(void **) {
    write_animated_model();
    TinctScene *scene =
        load_ini("[render]\nwidth = 32\nheight = 32\nframes = 8\n[node]\nmesh = rig.gltf\n", nullptr);
    render_test_image(scene, 0);
    set_key(scene, "node.clip_speed=4");
    assert_print_round_trips(scene, 0);
}

// ---- Splines ----

static void test_spline_reproduces_parabola(void **) {
    TinctScene *scene =
        load_ini(UNLIT_VIEW_INI "[node a]\nmesh = cube\neasing = spline\nposition@0 = 0 0 0\n"
                                "position@1 = 1 1 0\nposition@3 = 3 9 0\nposition@3.5 = 3.5 12.25 0\n",
                 nullptr);
    assert_vector_near(sample_position(scene, "a", 1.5), (Vector){1.5, 2.25, 0}, 1e-12);
    assert_vector_near(sample_velocity(scene, 0, TIME_STEP), (Vector){}, 1e-3);
    assert_vector_near(sample_velocity(scene, 3.5, -TIME_STEP), (Vector){}, 1e-3);
    assert_print_round_trips(scene, 0.7);
}

static void test_spline_velocity_is_continuous_across_loop(void **) {
    TinctScene *scene = load_ini(
        UNLIT_VIEW_INI "[node a]\nmesh = cube\neasing = spline\nloop = true\n"
                       "position@0 = 0 0 0\nposition@1 = 1 0 0\nposition@1.5 = 1 1 0\nposition@4 = 0 0 0\n"
                       "rotation@0 = 0 0 0\nrotation@4 = 0 360 0\nscale@0 = 1\nscale@2 = 2\n",
        nullptr);
    const double key_times[] = {1, 1.5, 4};
    for (size_t i = 0; i < COUNT_OF(key_times); i++) {
        const Vector velocity = sample_velocity(scene, key_times[i], 10 * TIME_STEP);
        assert_true(vector_compute_length(velocity) > 0.3);
        assert_vector_near(sample_velocity(scene, key_times[i], -10 * TIME_STEP), velocity, 1e-2);
    }
    sample_position(scene, "a", 4.5);
    assert_near(get_node(scene, "a")->rotation.y, 45, 1e-9);
    assert_near(get_node(scene, "a")->scale.x, 1 + 0.25 * 0.25 * (3 - 2 * 0.25), 1e-9);
}

static void test_spline_does_not_overshoot_scalars_or_constant_segments(void **) {
    TinctScene *scene =
        load_ini(UNLIT_VIEW_INI "[material m]\neasing = spline\nopacity@0 = 0\nopacity@0.1 = 0.99\n"
                                "opacity@2 = 1\n[node a]\nmesh = cube\nmaterial = m\neasing = spline\n"
                                "position@0 = 5\nposition@0.1 = 1\nposition@2 = 1\n",
                 nullptr);
    double previous_opacity = 0.99;
    for (int i = 2; i < 20; i++) {
        assert_vector_near(sample_position(scene, "a", 0.1 * i), (Vector){1, 1, 1}, 0);
        const double opacity = get_material(scene, "m")->opacity;
        assert_true(opacity > previous_opacity && opacity < 1);
        previous_opacity = opacity;
    }
}

static void test_descending_keyframes_are_prepended_in_place(void **) {
    TinctScene *scene = load_ini(UNLIT_VIEW_INI "[node a]\nmesh = cube\n", nullptr);
    constexpr int KEYFRAME_COUNT = 500;
    const double *previous_times = nullptr;
    int copy_count = 0;
    for (int time = KEYFRAME_COUNT; time-- > 0;) {
        const char *invalid_ini =
            format_string("[node a]\nposition@%d = -7\n[camera]\nnear = 2\nfar = 1\n", time);
        assert_false(tinct_scene_add(scene, invalid_ini, &last_error));
        set_key(scene, format_string("node:a:position@%d=%d", time, time * time));
        const double *key_times = scene->scene->clips.items[0]->tracks.items[0].times;
        copy_count += key_times + 1 != previous_times;
        previous_times = key_times;
    }
    assert_in_range(copy_count, 1, 10);
    for (int time = 0; time < KEYFRAME_COUNT; time++)
        assert_near(sample_position(scene, "a", time).x, time * time, 0);
}

// ---- The camera ----

#define MOVING_CAR_INI                                                                                      \
    "[render]\nwidth = 33\nheight = 33\nframes = 4\nfps = 3\n[node post]\nmesh = cube\nposition = 0 -3 0\n" \
    "[node car]\nmesh = sphere\nposition@0 = 0 0 0\nposition@1 = 8 0 0\nrotation@0 = 0\nrotation@1 = 0 0 "  \
    "90\n"

static void test_camera_parent_transforms_vectors(void **) {
    TinctScene *scene =
        load_ini(MOVING_CAR_INI "[camera]\nparent = car\nposition = 1 0 9\ntarget = 1 0 0\n", nullptr);
    const TinctCamera camera = get_camera(scene, 1);
    assert_vector_near(convert_array_to_vector(camera.position), (Vector){8, 1, 9}, 1e-9);
    assert_vector_near(convert_array_to_vector(camera.target), (Vector){8, 1, 0}, 1e-9);
    assert_vector_near(convert_array_to_vector(camera.up), (Vector){-1, 0, 0}, 1e-9);
    assert_print_round_trips(scene, 0.5);
    const TestImage expected_image = render_test_image(scene, 1);
    assert_ok(tinct_camera_set(scene, &camera, &last_error), last_error);
    assert_true(compute_max_difference(render_test_image(scene, 1), expected_image) <= 1);
}

static void test_camera_parent_is_replaced_by_later_placement(void **) {
    TinctScene *scene = load_ini(MOVING_CAR_INI "[camera]\nparent = car\n", nullptr);
    assert_vector_near(convert_array_to_vector(get_camera(scene, 0.5).position), (Vector){4, 0, 0}, 1e-9);
    set_key(scene, "camera.azimuth=10");
    assert_null(scene->scene->camera.parent);
    assert_print_round_trips(scene, 0.5);
    const TinctAssignment assignment = {{"camera", nullptr, "parent", 0},
                                        {TINCT_VALUE_NUMBER, {tinct_node_find(scene, "post")}, nullptr}};
    assert_ok(tinct_scene_set_properties(scene, &assignment, 1, &last_error), last_error);
    assert_vector_near(convert_array_to_vector(get_camera(scene, 0.5).position), (Vector){0, -3, 0}, 1e-9);
    assert_contains(get_load_error(MOVING_CAR_INI "[camera]\nparent = car\nazimuth = 1\n", nullptr),
                    "parent and azimuth both determine the camera position");
}

static void test_camera_target_node_is_centered_in_every_frame(void **) {
    const char *const position_overrides[] = {"camera.position=fit", "camera.position=0,5,20"};
    for (size_t i = 0; i < COUNT_OF(position_overrides); i++) {
        TinctScene *scene = load_ini(MOVING_CAR_INI, OVERRIDES("camera.target=car", position_overrides[i]));
        for (int frame_index = 0; frame_index < 4; frame_index++) {
            assert_vector_near(convert_array_to_vector(get_camera(scene, frame_index / 3.0).target),
                               (Vector){8 * frame_index / 3.0, 0, 0}, 1e-9);
            assert_int_equal(render_test_image(scene, frame_index / 3.0).node_ids[16 * 33 + 16],
                             tinct_node_find(scene, "car"));
        }
        assert_print_round_trips(scene, 0.5);
        TinctValue value;
        assert_ok(tinct_scene_get_property(scene, &(TinctPropertyPath){"camera", nullptr, "target", 0},
                                           &value, &last_error),
                  last_error);
        assert_string_equal(value.string, "car");
    }
    assert_contains(get_load_error(MOVING_CAR_INI "[camera]\ntarget = carr\n", nullptr),
                    "target: there is no node 'carr'; did you mean 'car'?");
    assert_contains(get_load_error(MOVING_CAR_INI "[camera]\ntarget = 1 2\n", nullptr),
                    "one number or three");
}

static void test_camera_nodes_cannot_be_removed(void **) {
    write_animated_model();
    TinctScene *scene = load_ini(
        MOVING_CAR_INI "[node a]\nmesh = rig.gltf\n[camera]\nparent = post\ntarget = a/left\n", nullptr);
    assert_false(tinct_scene_remove_node(scene, tinct_node_find(scene, "post"), &last_error));
    assert_contains(last_error.message, "the node 'post' is in use as camera.parent");
    assert_false(tinct_scene_set(scene, "node:a:mesh=cube", &last_error));
    assert_contains(last_error.message, "the node 'a/left' is in use as camera.target");
    set_key(scene, "node:a:up=z");
    assert_ptr_equal(scene->scene->camera.target_node, get_node(scene, "a/left"));
    set_key(scene, "camera.parent=none");
    assert_ok(tinct_scene_remove_node(scene, tinct_node_find(scene, "post"), &last_error), last_error);
    assert_print_round_trips(scene, 0);
}

// ---- Visibility ----

static size_t count_node_pixels(TinctScene *scene, const char *name, double time) {
    const TestImage image = render_test_image(scene, time);
    size_t pixel_count = 0;
    for (int i = 0; i < image.width * image.height; i++)
        pixel_count += image.node_ids[i] == tinct_node_find(scene, name);
    return pixel_count;
}

static void test_camera_fit_includes_node_that_appears_later(void **) {
    TinctScene *scene =
        load_ini("[render]\nwidth = 48\nheight = 48\nframes = 3\nfps = 1\n[node a]\nmesh = cube\n"
                 "[node group]\nvisible@0 = false\nvisible@1 = true\nvisible@2 = false\neasing = spline\n"
                 "[node b]\nmesh = cube\nparent = group\nposition = 9 0 0\n",
                 nullptr);
    assert_int_equal(count_node_pixels(scene, "b", 0.9), 0);
    assert_true(count_node_pixels(scene, "b", 1) > 20);
    assert_int_equal(count_node_pixels(scene, "b", 2), 0);
    set_key(scene, "node:group:framed=false");
    assert_int_equal(count_node_pixels(scene, "b", 1), 0);
    assert_true(count_node_pixels(scene, "a", 1) > 48 * 48 / 3);
    assert_print_round_trips(scene, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_clip_speed_scales_time),
        cmocka_unit_test(test_clip_speed_edit_refits_camera),
        cmocka_unit_test(test_spline_reproduces_parabola),
        cmocka_unit_test(test_spline_velocity_is_continuous_across_loop),
        cmocka_unit_test(test_spline_does_not_overshoot_scalars_or_constant_segments),
        cmocka_unit_test(test_descending_keyframes_are_prepended_in_place),
        cmocka_unit_test(test_camera_parent_transforms_vectors),
        cmocka_unit_test(test_camera_parent_is_replaced_by_later_placement),
        cmocka_unit_test(test_camera_target_node_is_centered_in_every_frame),
        cmocka_unit_test(test_camera_nodes_cannot_be_removed),
        cmocka_unit_test(test_camera_fit_includes_node_that_appears_later),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
