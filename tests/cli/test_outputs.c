// --outputs and the EXR format. OpenEXR and ImageMagick read the files, and the API provides the expected
// values.
#include "fixtures.h"

#include "base/memory.h"

#include <math.h>
#include <openexr.h>
#include <stdlib.h>
#include <string.h>
#include <tinct/tinct.h>

// The last EXR chunk has fewer than 16 rows.
constexpr int IMAGE_WIDTH = 51;
constexpr int IMAGE_HEIGHT = 37;
constexpr int PIXEL_COUNT = IMAGE_WIDTH * IMAGE_HEIGHT;
constexpr int MAX_CHANNEL_COUNT = 9;

static const char SCENE_INI[] =
    "[render]\nwidth = 51\nheight = 37\nbackground = transparent\n"
    "[material emitter]\nemissive = 1 0.5 0.25\nemissive_strength = 40\n"
    "[node a]\nmesh = sphere\nmaterial = emitter\n[node b]\nmesh = cube\nposition = 2.5 0 0\n";

static struct {
    float color[PIXEL_COUNT][4], depth[PIXEL_COUNT], normal[PIXEL_COUNT][3];
    uint32_t ids[PIXEL_COUNT];
} expected_outputs;

static int render_expected_outputs(void **) {
    const TinctRenderOutput outputs[] = {{TINCT_OUTPUT_LINEAR_COLOR, .data = expected_outputs.color},
                                         {TINCT_OUTPUT_DEPTH, .data = expected_outputs.depth},
                                         {TINCT_OUTPUT_NORMAL, .data = expected_outputs.normal},
                                         {TINCT_OUTPUT_ID, .data = expected_outputs.ids}};
    TinctEngine *engine = tinct_engine_create(nullptr, nullptr);
    TinctScene *scene =
        tinct_scene_load(engine, write_temporary_text("scene.ini", SCENE_INI), nullptr, nullptr);
    const bool is_rendered = tinct_render_outputs(scene, 0, outputs, COUNT_OF(outputs), nullptr);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
    return is_rendered ? 0 : -1;
}

// ---- EXR ----

typedef uint32_t ExrPlane[PIXEL_COUNT];

static void decode_exr_chunk(exr_context_t file, int first_row, ExrPlane *planes) {
    exr_chunk_info_t chunk;
    exr_decode_pipeline_t decoder = {};
    assert_int_equal(exr_read_scanline_chunk_info(file, 0, first_row, &chunk), EXR_ERR_SUCCESS);
    assert_int_equal(exr_decoding_initialize(file, 0, &chunk, &decoder), EXR_ERR_SUCCESS);
    for (int i = 0; i < decoder.channel_count; i++) {
        decoder.channels[i].decode_to_ptr = (uint8_t *)&planes[i][first_row * IMAGE_WIDTH];
        decoder.channels[i].user_pixel_stride = sizeof(uint32_t);
        decoder.channels[i].user_line_stride = IMAGE_WIDTH * sizeof(uint32_t);
    }
    assert_int_equal(exr_decoding_choose_default_routines(file, 0, &decoder), EXR_ERR_SUCCESS);
    assert_int_equal(exr_decoding_run(file, 0, &decoder), EXR_ERR_SUCCESS);
    exr_decoding_destroy(file, &decoder);
}

// Returns the channel names; the name of an integer channel ends with '#'.
static const char *read_exr(const char *name, ExrPlane planes[MAX_CHANNEL_COUNT]) {
    exr_context_t file = nullptr;
    const exr_attr_chlist_t *channels = nullptr;
    assert_int_equal(exr_start_read(&file, get_temporary_path(name), nullptr), EXR_ERR_SUCCESS);
    assert_int_equal(exr_get_channels(file, 0, &channels), EXR_ERR_SUCCESS);
    assert_in_range(channels->num_channels, 1, MAX_CHANNEL_COUNT);
    const char *channel_names = "";
    for (int i = 0; i < channels->num_channels; i++)
        channel_names = format_string("%s%s%s ", channel_names, channels->entries[i].name.str,
                                      channels->entries[i].pixel_type == EXR_PIXEL_UINT ? "#" : "");
    for (int y = 0; y < IMAGE_HEIGHT; y += 16)
        decode_exr_chunk(file, y, planes);
    exr_finish(&file);
    return channel_names;
}

static void test_exr_layers_equal_render_outputs(void **) {
    assert_run(0, "", "tinct render scene.ini --outputs id,normal,color,depth -o all.exr");
    static ExrPlane planes[MAX_CHANNEL_COUNT];
    assert_string_equal(read_exr("all.exr", planes), "A B G R depth.Z id# normal.X normal.Y normal.Z ");
    float max_red = 0;
    for (int i = 0; i < PIXEL_COUNT; i++) {
        const void *values[MAX_CHANNEL_COUNT] = {
            &expected_outputs.color[i][3],  &expected_outputs.color[i][2],  &expected_outputs.color[i][1],
            &expected_outputs.color[i][0],  &expected_outputs.depth[i],     &expected_outputs.ids[i],
            &expected_outputs.normal[i][0], &expected_outputs.normal[i][1], &expected_outputs.normal[i][2]};
        for (int channel = 0; channel < MAX_CHANNEL_COUNT; channel++)
            assert_memory_equal(&planes[channel][i], values[channel], sizeof(uint32_t));
        max_red = fmaxf(max_red, expected_outputs.color[i][0]);
    }
    assert_true(max_red > 40);
    assert_run(0, "",
               "tinct render scene.ini --outputs id,normal,color,depth --threads 1 --format exr -o - | cmp - "
               "all.exr");
}

static void test_exr_without_outputs_has_color_only(void **) {
    assert_run(0, "", "tinct render scene.ini -o color.exr");
    static ExrPlane planes[MAX_CHANNEL_COUNT];
    assert_string_equal(read_exr("color.exr", planes), "A B G R ");
}

// ---- Integer formats ----

// Converts the image `name` to `format`, plain PGM or PPM, and reads `value_count` values after the header.
static void read_channel_values(const char *name, const char *format, long *channel_values, int value_count) {
    const CommandResult result = run_command("convert %s -compress none %s:- | grep -v '^#'", name, format);
    char *cursor = strchr(result.standard_output, '\n');
    assert_non_null(cursor);
    for (int i = -3; i < value_count; i++)
        channel_values[MAX(i, 0)] = strtol(cursor, &cursor, 10);
}

static double read_png_text_number(const char *name, const char *keyword) {
    return strtod(run_command("convert %s -format '%%[%s]' info:", name, keyword).standard_output, nullptr);
}

static void test_png_outputs_follow_documented_encodings(void **) {
    assert_run(0, "", "tinct render scene.ini --outputs depth,normal,id -o encoded/");
    assert_string_equal(list_files("encoded"), "scene-depth.png scene-id.png scene-normal.png");
    static long depths[PIXEL_COUNT], normals[3 * PIXEL_COUNT], ids[3 * PIXEL_COUNT];
    read_channel_values("encoded/scene-depth.png", "pgm", depths, PIXEL_COUNT);
    read_channel_values("encoded/scene-normal.png", "ppm", normals, 3 * PIXEL_COUNT);
    read_channel_values("encoded/scene-id.png", "ppm", ids, 3 * PIXEL_COUNT);
    const double min_depth = read_png_text_number("encoded/scene-depth.png", "depth_min");
    const double depth_step =
        (read_png_text_number("encoded/scene-depth.png", "depth_max") - min_depth) / 65534;
    for (int i = 0; i < PIXEL_COUNT; i++) {
        const bool is_background = expected_outputs.ids[i] == 0;
        assert_int_equal(ids[3 * i] + 256 * ids[3 * i + 1] + 65536 * ids[3 * i + 2], expected_outputs.ids[i]);
        assert_int_equal(depths[i] == 0, is_background);
        if (!is_background)
            assert_near(min_depth + (double)(65535 - depths[i]) * depth_step, expected_outputs.depth[i],
                        0.51 * depth_step);
        for (int axis = 0; axis < 3; axis++)
            assert_near((double)normals[3 * i + axis],
                        is_background ? 0 : 127.5 * (expected_outputs.normal[i][axis] + 1), 0.51);
    }
}

// ---- Names and existing files ----

static void test_invalid_outputs_are_usage_errors(void **) {
    assert_run(2, "not 'albedo'", "tinct render scene.ini --outputs color,albedo");
    assert_run(2, "lists depth twice", "tinct render scene.ini --outputs depth,depth");
    assert_run(2, "2 outputs; put {output} in -o", "tinct render scene.ini --outputs color,id -o two.png");
    assert_run(2, "jpg is lossy", "tinct render scene.ini --outputs id -o id.jpg");
    assert_run(2, "one exr file cannot contain 2 frames", "tinct render scene.ini --frames 2 -o two.exr");
}

static void test_outputs_combine_with_frames_and_views(void **) {
    assert_run(0, "",
               "tinct render scene.ini --outputs color,normal --frames 2 -o 'frames/{output}/{frame}.png'");
    assert_string_equal(list_files("frames"),
                        "color/0000.png color/0001.png normal/0000.png normal/0001.png");
    assert_run(
        0, "",
        "tinct render scene.ini --outputs normal --views front,top -o sheet.png && "
        "tinct render scene.ini --outputs normal --views front,top -o '{view}.png' && "
        "convert front.png top.png +append rgb:cells.rgb && convert sheet.png rgb:- | cmp - cells.rgb");
}

static void test_skip_existing_renders_only_missing_outputs(void **) {
    const char *command = "tinct render scene.ini --skip-existing -o 'skip/{output}.exr' --outputs";
    const char *inode = run_command("%s color && stat -c %%i skip/color.exr", command).standard_output;
    assert_run(0, "", "%s color,depth && cp skip/depth.exr complete.exr", command);
    assert_run(0, "", "truncate -s -9 skip/depth.exr && %s color,depth && cmp complete.exr skip/depth.exr",
               command);
    assert_string_equal(run_command("stat -c %%i skip/color.exr").standard_output, inode);
    assert_run(0, "",
               "cp skip/color.exr plain.exr && %s color --effect bloom && ! cmp -s plain.exr skip/color.exr",
               command);
}

static void test_changed_effect_plugin_invalidates_output(void **) {
    write_temporary_text("graded/scene.ini", format_string("%s[effect grade]\n", SCENE_INI));
    const char *command =
        "tinct render graded/scene.ini --plugin-dir graded --skip-existing --report - -o graded/";
    assert_run(0, "", "cp '" BUILD_DIR "/plugins/grade.so' graded && %s", command);
    assert_contains(run_command("%s", command).standard_output, "\"skipped\"");
    assert_contains(run_command("echo >>graded/grade.so && %s", command).standard_output, "\"ok\"");
}

static void test_unmarked_file_blocks_all_outputs(void **) {
    write_temporary_text("guard/depth.exr", "user data");
    assert_run(1, "is not an unmodified output of Tinct",
               "tinct render scene.ini --outputs color,depth -o 'guard/{output}.exr'");
    assert_string_equal(list_files("guard"), "depth.exr");
    assert_file_content("guard/depth.exr", "user data");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exr_layers_equal_render_outputs),
        cmocka_unit_test(test_exr_without_outputs_has_color_only),
        cmocka_unit_test(test_png_outputs_follow_documented_encodings),
        cmocka_unit_test(test_invalid_outputs_are_usage_errors),
        cmocka_unit_test(test_outputs_combine_with_frames_and_views),
        cmocka_unit_test(test_skip_existing_renders_only_missing_outputs),
        cmocka_unit_test(test_changed_effect_plugin_invalidates_output),
        cmocka_unit_test(test_unmarked_file_blocks_all_outputs),
    };
    return cmocka_run_group_tests(tests, render_expected_outputs, nullptr);
}
