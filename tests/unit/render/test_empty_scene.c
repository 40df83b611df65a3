// The errors and warnings for a scene that covers no pixel, or has an object that is not drawn as specified.
#include "api_fixture.h"

#define TRIANGLE_OBJ "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
#define SMALL_FRAME_OVERRIDES "render.width=32", "render.height=32"

static bool try_render_frame(TinctScene *scene, double time, TinctError *error) {
    const TinctTarget target = get_image_target(create_test_image(32, 32));
    return tinct_render(scene, time, &target, error);
}

static void check_empty_model(EngineFixture *fixture, const char *model_text, const char *assignment) {
    TinctScene *scene =
        load_text(fixture, "model.obj", model_text,
                  &(TinctLoadOptions){.overrides = OVERRIDES(SMALL_FRAME_OVERRIDES, assignment)});
    for (int attempt_index = 0; attempt_index < 2; attempt_index++) {
        TinctError error;
        if (try_render_frame(scene, 0, &error))
            fail_msg("tinct_render succeeded with assignment=%s, expected an empty-frame error", assignment);
        assert_int_equal(error.code, TINCT_ERROR_INVALID_INPUT);
        assert_contains(error.message, "model.obj: nothing is drawn");
    }
    assert_int_equal(fixture->warning_count, 0);
    tinct_scene_destroy(scene);
}

static void test_empty_standalone_model_is_an_error(void **state) {
    check_empty_model(*state, "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n", "render.samples=4");
    check_empty_model(*state, "v 1 1 1\nv 1 1 1\nv 1 1 1\nf 1 2 3\n", "render.samples=1");
    check_empty_model(*state, "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n", "camera.turntable=true");
    check_empty_model(*state, TRIANGLE_OBJ, "node.scale=0");
    check_empty_model(*state, "v 0 0 0\nv 0.1 0.2 0.3\nv 0.3 0.6 0.9\nf 1 2 3\n", "render.supersample=8");
    check_empty_model(*state, TRIANGLE_OBJ, "node.scale=1 0 0");
    check_empty_model(*state, TRIANGLE_OBJ, "material.opacity=0");
    // A culled face still casts a shadow on the ground, which the coverage check excludes.
    check_empty_model(*state, TRIANGLE_OBJ, "material.cull=front");
}

static void test_low_opacity_standalone_model_is_rendered(void **state) {
    EngineFixture *fixture = *state;
    const TinctLoadOptions options = {.overrides = OVERRIDES(SMALL_FRAME_OVERRIDES, "material.opacity=0.05")};
    TinctScene *scene = load_text(fixture, "model.obj", TRIANGLE_OBJ, &options);
    render_test_image(scene, 0);
    assert_int_equal(fixture->warning_count, 0);
    assert_int_equal(get_pass_status(scene, "coverage_check"), TINCT_PASS_SKIPPED);
    tinct_scene_destroy(scene);
}

static void check_single_warning(EngineFixture *fixture, const char *file_name, const char *text,
                                 const char *const *overrides, const char *expected_message) {
    TinctScene *scene = load_text(fixture, file_name, text, &(TinctLoadOptions){.overrides = overrides});
    for (int frame_index = 0; frame_index < 3; frame_index++) {
        render_test_image(scene, frame_index);
        set_key(scene, format_string("camera.fov=%d", 31 + frame_index));
    }
    assert_int_equal(fixture->warning_count, 1);
    assert_contains(fixture->last_warning, expected_message);
    tinct_scene_destroy(scene);

    scene = load_text(fixture, file_name, text, &(TinctLoadOptions){.overrides = overrides, .strict = true});
    for (int attempt_index = 0; attempt_index < 2; attempt_index++) {
        TinctError error;
        assert_false(try_render_frame(scene, 0, &error));
        assert_int_equal(error.code, TINCT_ERROR_STRICT_WARNING);
        assert_contains(error.message, expected_message);
    }
    tinct_scene_destroy(scene);
}

static void test_empty_scene_or_explicit_camera_is_one_warning(void **state) {
    check_single_warning(*state, "empty.ini", "[render]\nframes = 4\n", OVERRIDES(SMALL_FRAME_OVERRIDES),
                         "empty.ini: nothing is drawn in any of the 4 frames: there are no points");
    check_single_warning(*state, "flat.ini", "[node]\nmesh = cube\nscale = 0\n",
                         OVERRIDES(SMALL_FRAME_OVERRIDES),
                         "flat.ini: nothing is drawn: every primitive is degenerate");
    check_single_warning(*state, "model.obj", TRIANGLE_OBJ,
                         OVERRIDES(SMALL_FRAME_OVERRIDES, "camera.position=0 0 5", "camera.target=0 0 9"),
                         "model.obj: nothing is drawn: every primitive is outside the camera's view");
}

static void test_non_finite_deformation_is_one_warning(void **state) {
    check_single_warning(
        *state, "nan.ini", "[node crate]\nmesh = cube\n",
        OVERRIDES(SMALL_FRAME_OVERRIDES, "material.shader=bend, flat", "material.emits_nan=true"),
        "nan.ini: node 'crate': a morph target, skin or deformer yields non-finite positions");
}

// The model is visible only in frame 5 of 8. Each shard of one frame starts from a newly loaded scene.
static void test_partly_empty_animation_succeeds_in_every_shard(void **state) {
    EngineFixture *fixture = *state;
    const TinctLoadOptions options = {.overrides = OVERRIDES(SMALL_FRAME_OVERRIDES, "render.frames=8",
                                                             "render.fps=1", "render.background=transparent",
                                                             "render.ground=false", "material.opacity@4=0",
                                                             "material.opacity@5=1", "material.opacity@6=0"),
                                      .strict = true};
    for (int frame_index = 0; frame_index < 8; frame_index++) {
        TinctScene *scene = load_text(fixture, "model.obj", TRIANGLE_OBJ, &options);
        assert_int_equal(compute_channel_mean(render_test_image(scene, frame_index), 3) > 0,
                         frame_index == 5);
        assert_int_equal(get_pass_status(scene, "coverage_check"),
                         frame_index == 5 ? TINCT_PASS_SKIPPED : TINCT_PASS_EXECUTED);
        render_test_image(scene, 0);
        assert_int_equal(get_pass_status(scene, "coverage_check"),
                         frame_index == 5 ? TINCT_PASS_EXECUTED : TINCT_PASS_CACHED);
        set_key(scene, "material.opacity@5=0");
        TinctError error;
        assert_false(try_render_frame(scene, frame_index, &error));
        assert_contains(error.message, "nothing is drawn in any of the 8 frames");
        tinct_scene_destroy(scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_empty_standalone_model_is_an_error),
        cmocka_unit_test(test_low_opacity_standalone_model_is_rendered),
        cmocka_unit_test(test_empty_scene_or_explicit_camera_is_one_warning),
        cmocka_unit_test(test_non_finite_deformation_is_one_warning),
        cmocka_unit_test(test_partly_empty_animation_succeeds_in_every_shard),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
