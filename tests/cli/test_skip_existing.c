// --skip-existing, and frames that remain from an earlier run.
#include "fixtures.h"

#include "base/memory.h"

#include <string.h>

#define ONE_RENDERED_SUMMARY "1 rendered, 0 skipped, 0 failed"
#define ONE_SKIPPED_SUMMARY "0 rendered, 1 skipped, 0 failed"

static const char *format_render_command(const char *directory) {
    return format_string("tinct render %s --skip-existing -o %s-out/" SMALL_SIZE, directory, directory);
}

// Asserts that `edit_command` makes the output stale, and that the next run of `command` updates it.
static void assert_edit_invalidates_output(const char *edit_command, const char *command) {
    assert_run(0, ONE_RENDERED_SUMMARY, "%s && %s", edit_command, command);
    assert_run(0, ONE_SKIPPED_SUMMARY, "%s", command);
}

static void test_incomplete_output_is_rendered_again(void **) {
    write_stl_fixture("damaged/a.stl");
    const char *command = format_render_command("damaged");
    assert_edit_invalidates_output("true", command);
    assert_edit_invalidates_output("cp damaged-out/a.png complete && : >damaged-out/a.png", command);
    assert_edit_invalidates_output("truncate -s -20 damaged-out/a.png", command);
    assert_run(0, "", "cmp complete damaged-out/a.png");
}

static void test_changed_content_invalidates_output(void **) {
    write_textured_obj_fixture("content", "a", "wood.png");
    const char *command = format_render_command("content");
    const char *const edit_commands[] = {
        "true",
        "sed -i 's/v 0 1 0/v 0 2 0/' content/a.obj && touch -d 2001-01-01 content/a.obj",
        "echo 'Kd 1 0 0' >>content/a.mtl",
        "mogrify -negate content/wood.png",
        "mv content/wood.png moved.png",
        "mv moved.png content/wood.png",
    };
    for (size_t i = 0; i < COUNT_OF(edit_commands); i++)
        assert_edit_invalidates_output(edit_commands[i], command);
    assert_run(0, ONE_SKIPPED_SUMMARY, "touch content/* && %s --threads 3 --timeout 60 --strict", command);
    assert_run(0, "1 skipped",
               "cp -r content copy && tinct render copy --skip-existing -o content-out" SMALL_SIZE);
}

static void test_content_that_moves_between_references_invalidates_output(void **) {
    write_textured_obj_fixture("renamed", "a", "color.png");
    const char *command = format_render_command("renamed");
    assert_edit_invalidates_output("echo 'map_Ke emissive.png' >>renamed/a.mtl", command);
    assert_edit_invalidates_output("mv renamed/color.png renamed/emissive.png", command);
}

static void test_changed_setting_invalidates_output(void **) {
    write_textured_obj_fixture("settings", "a", "wood.png");
    assert_run(0, "", "mkdir assets && mv settings/wood.png assets");
    const char *command = format_render_command("settings");
    const char *const options[] = {"",
                                   "--size 20x20",
                                   "--set render.samples=1",
                                   "--frames 2",
                                   "--turntable",
                                   "--shader flat",
                                   "--asset-dir assets"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        command = format_string("%s %s", command, options[i]);
        assert_edit_invalidates_output("true", command);
    }
    const char *jpeg_command = format_string("%s --format jpg", format_render_command("settings"));
    assert_edit_invalidates_output("true", jpeg_command);
    assert_edit_invalidates_output("true", format_string("%s --quality 50", jpeg_command));
}

static void test_changed_plugin_invalidates_output(void **) {
    write_stl_fixture("plugin/a.stl");
    const char *command =
        format_string("%s --shader fault_injection --plugin-dir modules", format_render_command("plugin"));
    assert_edit_invalidates_output("mkdir modules && cp '" BUILD_DIR "/tests/cli/fault_injection.so' modules",
                                   command);
    assert_edit_invalidates_output("echo >>modules/fault_injection.so", command);
    assert_run(0, ONE_SKIPPED_SUMMARY, "echo >modules/unrelated.so && %s", command);
}

// Loading this model prints a warning.
static void test_current_output_is_skipped_without_loading(void **) {
    write_textured_obj_fixture("warning", "a", "wood.png");
    assert_run(0, "", "rm warning/wood.png");
    const char *const output_options[] = {"", "--frames 3 -o 'warning-out/{frame}.png'"};
    for (size_t i = 0; i < COUNT_OF(output_options); i++) {
        const char *command = format_string("%s %s", format_render_command("warning"), output_options[i]);
        assert_run(0, "wood.png", "%s", command);
        const char *messages = run_command("%s", command).standard_error;
        assert_contains(messages, ONE_SKIPPED_SUMMARY);
        assert_null(strstr(messages, "wood.png"));
        assert_run(1, "wood.png", "%s --strict", command);
    }
}

// An end-of-image marker in the entropy-coded data is detected only by decoding.
static void test_strict_run_does_not_skip_corrupt_deferred_texture(void **) {
    write_textured_obj_fixture("deferred", "a", "wood.jpg");
    assert_run(0, "",
               "convert -size 600x600 -seed 1 plasma: deferred/wood.jpg && "
               "printf '\\377\\331' | dd of=deferred/wood.jpg bs=1 seek=9000 conv=notrunc");
    const char *command = format_render_command("deferred");
    assert_edit_invalidates_output("true", command);
    assert_run(1, "truncated or corrupt", "%s --strict", command);
}

static void test_unmarked_file_is_replaced_only_with_overwrite(void **) {
    write_stl_fixture("unmarked/a.stl");
    write_temporary_text("unmarked-out/a.png", "photograph");
    const char *command = format_render_command("unmarked");
    assert_run(0, "unmarked-out/a.png: skipped without a check", "%s", command);
    assert_file_content("unmarked-out/a.png", "photograph");
    assert_edit_invalidates_output("true", format_string("%s --overwrite", command));
}

static void test_missing_input_is_not_skipped(void **) {
    write_temporary_text("deleted.png", "photograph");
    assert_run(1, "deleted.stl", "tinct render deleted.stl --skip-existing");
}

static void test_numbered_frames_are_checked_individually(void **) {
    write_scene_fixture("spin.ini", "shader = gouraud");
    const char *command = "tinct render spin.ini --frames 5 --skip-existing --stats -o 'spin/{frame}.png'";
    assert_run(0, "frames: 5,", "%s && cp -r spin expected", command);
    assert_run(0, "frames: 3,",
               "rm spin/0001.png && : >spin/0002.png && cp spin/0000.png spin/0004.png && %s", command);
    assert_run(0, "", "diff -r spin expected");
    assert_run(0, "frames: 2,", "echo 'scale = 0.5' >>spin.ini && %s --shard 2/2", command);
    assert_run(0, "frames: 3,", "%s", command);
}

static void test_stale_frames_are_named_in_warning(void **) {
    write_scene_fixture("clip.ini", "shader = gouraud");
    const char *command = "tinct render clip.ini -o 'clip/{frame}.png'";
    assert_string_equal(run_command("%s --frames 12", command).standard_error, "");
    const char *stale_frame_list =
        "(6): clip/0006.png, clip/0007.png, clip/0008.png, clip/0009.png, clip/0010.png, clip/0011.png";
    assert_run(0, stale_frame_list, "%s --frames 6 --report clip.jsonl", command);
    assert_contains(get_report_field("clip.jsonl", "clip.ini", "warnings"), stale_frame_list);
    assert_run(0, stale_frame_list, "%s --frames 6 --skip-existing", command);
    assert_run(1, stale_frame_list, "%s --frames 6 --strict", command);
    assert_run(0, "clip/0009.png ... clip/0011.png", "rm clip/0001.png && %s --frames 1", command);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_incomplete_output_is_rendered_again),
        cmocka_unit_test(test_changed_content_invalidates_output),
        cmocka_unit_test(test_content_that_moves_between_references_invalidates_output),
        cmocka_unit_test(test_changed_setting_invalidates_output),
        cmocka_unit_test(test_changed_plugin_invalidates_output),
        cmocka_unit_test(test_current_output_is_skipped_without_loading),
        cmocka_unit_test(test_strict_run_does_not_skip_corrupt_deferred_texture),
        cmocka_unit_test(test_unmarked_file_is_replaced_only_with_overwrite),
        cmocka_unit_test(test_missing_input_is_not_skipped),
        cmocka_unit_test(test_numbered_frames_are_checked_individually),
        cmocka_unit_test(test_stale_frames_are_named_in_warning),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
