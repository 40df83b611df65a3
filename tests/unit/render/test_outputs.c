// tinct_render_outputs, the per-pass statistics, and the argument checks of the rendering functions.
#include "api_fixture.h"

#include <math.h>
#include <string.h>

constexpr int WIDTH = 64;
constexpr int HEIGHT = 48;

static const char SCENE_TEXT[] =
    "[render]\nwidth = 64\nheight = 48\nshadows = true\nground = true\nframes = 3\n"
    "[light sun]\ndirection = -1 -1 1\n[material a]\nshader = pbr\n[material b]\nshader = gouraud\n"
    "[node sphere]\nmesh = sphere\nmaterial = a\n[node box]\nmesh = cube\nmaterial = b\nposition = 1.5 0 "
    "1.5\n";

static void check_output_subset(TinctScene *scene, TestImage expected_image, unsigned kind_mask,
                                const char *assignment) {
    const TestImage actual_image = create_test_image(WIDTH, HEIGHT);
    void *buffers[] = {actual_image.pixels, actual_image.depth, actual_image.node_ids};
    const void *expected_buffers[] = {expected_image.pixels, expected_image.depth, expected_image.node_ids};
    TinctRenderOutput outputs[COUNT_OF(buffers)];
    size_t output_count = 0;
    for (int kind = TINCT_OUTPUT_ID; kind >= TINCT_OUTPUT_COLOR; kind--)
        if (kind_mask >> kind & 1)
            outputs[output_count++] = (TinctRenderOutput){(TinctOutputKind)kind, .data = buffers[kind]};
    TinctError error;
    assert_ok(tinct_render_outputs(scene, 0, outputs, output_count, &error), error);
    for (size_t i = 0; i < output_count; i++)
        if (memcmp(outputs[i].data, expected_buffers[outputs[i].kind], (size_t)4 * WIDTH * HEIGHT) != 0)
            fail_msg("%s: output kind %d differs in subset %#x", assignment, (int)outputs[i].kind, kind_mask);
}

// Depth and ids are those of the pixel centers, which a render without antialiasing samples.
static void test_every_output_subset_matches_full_render(void **state) {
    const char *const assignments[] = {"render.samples=4",         "render.samples=1",
                                       "render.supersample=2",     "material:a:opacity=0.3",
                                       "material:a:opacity=0.7",   "material:a:shader=fur",
                                       "material:a:shader=strands"};
    for (size_t i = 0; i < COUNT_OF(assignments); i++) {
        TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT,
                                      &(TinctLoadOptions){.overrides = OVERRIDES(assignments[i])});
        const char *const *overrides = OVERRIDES(assignments[i], "render.samples=1", "render.supersample=1");
        TinctScene *aliased_scene =
            load_text(*state, "scene.ini", SCENE_TEXT, &(TinctLoadOptions){.overrides = overrides});
        TestImage expected_image = render_test_image(aliased_scene, 0);
        tinct_scene_destroy(aliased_scene);
        expected_image.pixels = render_test_image(scene, 0).pixels;
        for (unsigned kind_mask = 1; kind_mask < 8; kind_mask++)
            check_output_subset(scene, expected_image, kind_mask, assignments[i]);
        tinct_scene_destroy(scene);
    }
}

static void test_depth_only_render_skips_lighting_passes(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    const TinctRenderOutput output = {TINCT_OUTPUT_DEPTH, .data = create_test_image(WIDTH, HEIGHT).depth};
    assert_true(tinct_render_outputs(scene, 0, &output, 1, nullptr));
    assert_int_equal(get_pass_status(scene, "depth"), TINCT_PASS_EXECUTED);
    const char *const skipped_passes[] = {"environment",      "occlusion",      "background",  "shadow_maps",
                                          "occluder_heights", "shadow_catcher", "scene_color", "color"};
    for (size_t i = 0; i < COUNT_OF(skipped_passes); i++)
        assert_int_equal(get_pass_status(scene, skipped_passes[i]), TINCT_PASS_SKIPPED);
    tinct_scene_destroy(scene);
}

static void test_output_stride_padding_is_not_written(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    set_key(scene, "render.samples=1");
    const TestImage expected_image = render_test_image(scene, 0);
    const TestImage padded_image = create_test_image(WIDTH + 1, HEIGHT);
    const size_t stride = (size_t)4 * (WIDTH + 1);
    const TinctRenderOutput outputs[] = {{TINCT_OUTPUT_DEPTH, padded_image.depth, stride},
                                         {TINCT_OUTPUT_ID, padded_image.node_ids, stride}};
    assert_true(tinct_render_outputs(scene, 0, outputs, COUNT_OF(outputs), nullptr));
    for (int y = 0; y < HEIGHT; y++) {
        assert_memory_equal(padded_image.depth + y * (WIDTH + 1), expected_image.depth + y * WIDTH,
                            sizeof(float[WIDTH]));
        assert_memory_equal(padded_image.node_ids + y * (WIDTH + 1), expected_image.node_ids + y * WIDTH,
                            sizeof(uint32_t[WIDTH]));
        assert_near(padded_image.depth[y * (WIDTH + 1) + WIDTH], 0, 0);
    }
    tinct_scene_destroy(scene);
}

static void test_pass_seconds_sum_to_frame_total(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    assert_int_equal(get_pass_status(scene, "color"), TINCT_PASS_SKIPPED);
    render_test_image(scene, 0);
    double total_seconds = 0;
    for (size_t i = 0; i < tinct_get_pass_count(); i++)
        total_seconds += tinct_scene_get_pass_stats(scene, i).elapsed_seconds;
    assert_true(total_seconds > 0);
    assert_near(total_seconds, tinct_scene_stats(scene).total, 1e-9);
    assert_null(tinct_scene_get_pass_stats(scene, tinct_get_pass_count()).name);
    assert_null(tinct_scene_get_pass_stats(nullptr, 0).name);
    assert_int_equal(tinct_scene_stats(nullptr).triangles, 0);
    tinct_scene_destroy(scene);
}

static void assert_invalid_argument(bool has_succeeded, const TinctError *error,
                                    const char *expected_message) {
    assert_false(has_succeeded);
    assert_int_equal(error->code, TINCT_ERROR_INVALID_ARGUMENT);
    assert_contains(error->message, expected_message);
}

static void test_invalid_outputs_are_rejected(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    char *output_bytes = (char *)create_test_image(WIDTH, HEIGHT).depth;
    const struct {
        TinctRenderOutput outputs[2];
        size_t output_count;
        const char *expected_message;
    } cases[] = {
        {{}, 0, "output_count must be at least 1"},
        {{{TINCT_OUTPUT_DEPTH, nullptr, 0}}, 1, "the depth output's data must not be NULL"},
        {{{TINCT_OUTPUT_ID, output_bytes, 0}, {TINCT_OUTPUT_ID, output_bytes, 0}},
         2,
         "the id output is listed twice"},
        {{{TINCT_OUTPUT_COLOR, output_bytes, 255}}, 1, "stride is 255 bytes, but a row needs 256"},
        {{{TINCT_OUTPUT_COLOR, output_bytes, (size_t)-256}}, 1, "must fit the address space"},
        {{{TINCT_OUTPUT_DEPTH, output_bytes, 258}}, 1, "must be multiples of 4 bytes"},
        {{{TINCT_OUTPUT_DEPTH, output_bytes + 1, 0}}, 1, "must be multiples of 4 bytes"},
        // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the invalid kind is the input
        {{{TINCT_OUTPUT_LINEAR_COLOR + 1, output_bytes, 0}}, 1, "output kind 5 is not a TinctOutputKind"},
    };
    TinctError error;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_invalid_argument(
            tinct_render_outputs(scene, 0, cases[i].outputs, cases[i].output_count, &error), &error,
            cases[i].expected_message);
    tinct_scene_destroy(scene);
}

static void test_null_and_out_of_range_arguments_are_rejected(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    const TinctTarget target = get_image_target(create_test_image(WIDTH, HEIGHT));
    const TinctRenderOutput output = {TINCT_OUTPUT_COLOR, .data = target.pixels};
    const TinctSink sink = {};
    TinctError error;
    assert_invalid_argument(tinct_render_outputs(nullptr, 0, &output, 1, &error), &error, "scene must not");
    assert_invalid_argument(tinct_render_outputs(scene, 0, nullptr, 1, &error), &error, "outputs must not");
    assert_invalid_argument(tinct_render_outputs(scene, NAN, &output, 1, &error), &error, "time must be");
    assert_invalid_argument(tinct_render(nullptr, 0, &target, &error), &error, "scene must not");
    assert_invalid_argument(tinct_render(scene, 0, nullptr, &error), &error, "target must not");
    assert_invalid_argument(tinct_render(scene, 0, &(TinctTarget){}, &error), &error,
                            "target->pixels is NULL");
    assert_invalid_argument(tinct_render_frames(nullptr, 0, 1, &sink, &error), &error, "scene must not");
    assert_invalid_argument(tinct_render_frames(scene, 0, 1, nullptr, &error), &error, "sink must not");
    assert_invalid_argument(tinct_render_frames(scene, 0, 0, &sink, &error), &error, "(first=0, step=0)");
    tinct_scene_destroy(scene);
}

static void test_limit_error_names_scene_file(void **state) {
    TinctScene *scene = load_text(*state, "oversized.ini",
                                  "[node a]\nscale = 1e12\n[node b]\nscale = 1e12\nparent = a\n[node "
                                  "c]\nscale = 1e12\nparent = b\nmesh = cube\n",
                                  nullptr);
    TinctError error;
    assert_false(tinct_camera_get(scene, 0, &(TinctCamera){}, &error));
    assert_int_equal(error.code, TINCT_ERROR_LIMIT_EXCEEDED);
    assert_contains(error.message, "oversized.ini: node 'c' extends more than");
    tinct_scene_destroy(scene);
}

static bool fail_with_io_error(void *, int frame_index, const TinctTarget *, TinctError *error) {
    return set_error(error, TINCT_ERROR_IO, "cannot write frame %d", frame_index);
}

static void test_frame_loop_preserves_sink_error_code(void **state) {
    TinctScene *scene = load_text(*state, "scene.ini", SCENE_TEXT, nullptr);
    TinctError error;
    assert_false(tinct_render_frames(scene, 1, 1, &(TinctSink){.receive = fail_with_io_error}, &error));
    assert_int_equal(error.code, TINCT_ERROR_IO);
    assert_string_equal(error.message, "cannot write frame 1");
    tinct_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_output_subset_matches_full_render),
        cmocka_unit_test(test_depth_only_render_skips_lighting_passes),
        cmocka_unit_test(test_output_stride_padding_is_not_written),
        cmocka_unit_test(test_pass_seconds_sum_to_frame_total),
        cmocka_unit_test(test_invalid_outputs_are_rejected),
        cmocka_unit_test(test_null_and_out_of_range_arguments_are_rejected),
        cmocka_unit_test(test_limit_error_names_scene_file),
        cmocka_unit_test(test_frame_loop_preserves_sink_error_code),
    };
    return cmocka_run_group_tests(tests, create_engine_fixture, destroy_engine_fixture);
}
