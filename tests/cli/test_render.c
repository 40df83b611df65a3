// tinct render and tinct check, on one input.
#include "fixtures.h"

#include "base/memory.h"

#include <string.h>
#include <tinct/tinct.h>

static int write_fixtures(void **) {
    write_obj_fixture("models/corner.obj");
    write_scene_fixture("box.ini", "shader = gouraud");
    return 0;
}

static void test_model_renders_without_options_or_environment(void **) {
    const CommandResult result = run_command("env -u TINCT_PLUGIN_PATH tinct render models/corner.obj");
    assert_string_equal(result.standard_error, "");
    assert_int_equal(result.exit_status, 0);
    assert_string_equal(run_command("identify -format %%m corner.png").standard_output, "PNG");
}

static void test_output_name_follows_pattern_directory_and_format(void **) {
    assert_run(0, "", "tinct render box.ini --frames 2 -o 'named/{name}/{frame}.jpg'");
    assert_run(0, "", "tinct render box.ini -o named --format webp");
    assert_run(0, "", "tinct render box.ini -o named/new/");
    assert_run(0, "", "tinct render box.ini --format=png --size=20X10 -onamed/image.jpg");
    assert_run(0, "", "cp box.ini '{frame}.ini' && tinct render '{frame}.ini' -o 'named/{name}-{frame}.png'");
    assert_string_equal(list_files("named"),
                        "box.webp box/0000.jpg box/0001.jpg image.jpg new/box.png {frame}-0000.png");
    assert_string_equal(run_command("identify -format '%%m %%wx%%h' - <named/image.jpg").standard_output,
                        "PNG 20x10");
}

static void test_raw_frames_on_standard_output_match_apng(void **) {
    assert_run(0, "",
               "tinct render box.ini --frames 3 --set render.background=transparent --format rgba -o - >raw");
    assert_run(0, "", "tinct render box.ini --frames 3 --set render.background=transparent -o three.png");
    assert_run(0, "", "ffmpeg -v error -i three.png -f rawvideo -pix_fmt rgba - | cmp - raw");
    assert_string_equal(run_command("wc -c <raw").standard_output, format_string("%d\n", 3 * 48 * 32 * 4));
}

static void test_turntable_pipes_sixty_video_frames(void **) {
    const char *frame_count_command =
        "ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0";
    assert_string_equal(
        run_command("tinct render box.ini --turntable --format mp4 -o - | %s -", frame_count_command)
            .standard_output,
        "60\n");
    assert_run(0, "", "tinct render box.ini --turntable --frames 4 -o '$(touch x); -a:b.gif'");
    assert_string_equal(run_command("%s - <'$(touch x); -a:b.gif'", frame_count_command).standard_output,
                        "4\n");
}

static void test_frame_shards_match_unsharded_run(void **) {
    const char *command = "tinct render models/corner.obj" SMALL_SIZE "--turntable --frames 7";
    assert_run(0, "", "%s -o 'unsharded/{frame}.png'", command);
    assert_run(0, "", "%s -o 'shards/{frame}.png' --shard 2/3 --threads 7", command);
    assert_string_equal(list_files("shards"), "0001.png 0004.png");
    assert_run(0, "", "for k in 1 3; do %s -o 'shards/{frame}.png' --shard $k/3 --threads $k; done", command);
    assert_run(0, "", "diff -r unsharded shards && ! cmp -s unsharded/0000.png unsharded/0001.png");
    assert_run(2, "cannot be sharded", "%s -o sharded.png --shard 1/2", command);
}

static void test_skip_existing_renders_missing_frames(void **) {
    write_temporary_text("resumed/0001.png", "foreign");
    assert_run(0, "", "tinct render box.ini --frames 3 --skip-existing -o 'resumed/{frame}.png'");
    assert_string_equal(list_files("resumed"), "0000.png 0001.png 0002.png");
    assert_string_equal(read_text_file(get_temporary_path("resumed/0001.png")), "foreign");
}

static void test_usage_error_exits_with_status_2(void **) {
    const char *cases[][2] = {
        {"", "a command is missing"},
        {"rendre box.ini", "no command 'rendre'"},
        {"plugin", "list, new or check"},
        {"render", "INPUT... is missing"},
        {"check a b", "unexpected operand 'b'"},
        {"check box.ini -o x.png", "--output is an option of another command"},
        {"render box.ini --colors", "no option '--colors'"},
        {"render box.ini --tim 1.5", "no option '--tim'"},
        {"render --fram=2 box.ini", "no option '--fram'"},
        {"render box.ini --timeo", "no option '--timeo'"},
        {"render box.ini --time -1", "seconds from 0"},
        {"render box.ini --frame -1", "an integer from 0"},
        {"check box.ini --stri", "no option '--stri'"},
        {"plugin list --plugin .", "no option '--plugin'"},
        {"plugin check a.so --timeo 1", "no option '--timeo'"},
        {"plugin new a --he", "no option '--he'"},
        {"render box.ini -z", "no option '-z'"},
        {"render box.ini --size", "--size takes a width and a height"},
        {"render box.ini --size 0x5", "not '0x5'"},
        {"render box.ini --strict=yes", "--strict takes no value"},
        {"render box.ini --frames 1.5", "an integer from 1 to 1000000, not '1.5'"},
        {"render box.ini --quality 101", "from 1 to 100"},
        {"render box.ini --shard 3/2", "K from 1 to N"},
        {"render box.ini --timeout 0,5", "seconds"},
        {"render box.ini --max-memory 2X", "512M or 2G"},
        {"render box.ini --set samples", "SECTION.KEY=VALUE"},
        {"render box.ini --plugin-dir absent", "an existing directory"},
        {"render box.ini --format tiff", "png, apng"},
        {"render box.ini -o x.tiff", "x.tiff: unknown output format"},
        {"render box.ini -o x", "has no extension"},
        {"render box.ini -o '{nmae}.png'", "'{nmae}'"},
        {"render box.ini --frames 2 -o x.jpg", "put {frame} in -o"},
        {"render box.ini models/corner.obj -o x.png", "put {name} in -o"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_run(2, cases[i][1], "tinct %s", cases[i][0]);
    assert_contains(run_command("tinct --version").standard_output, "tinct 0.");
    assert_contains(run_command("tinct --help").standard_output, "tinct plugin new NAME");
}

static void test_invalid_input_exits_with_status_1_and_no_output(void **) {
    write_temporary_text("typo.ini", "[render]\nwidht = 5\n");
    assert_run(1, "typo.ini:2: ", "tinct render typo.ini -o unwritten/typo.png");
    assert_run(1, "typo.ini:2: ", "tinct check typo.ini");
    assert_run(1, "absent.stl: ", "tinct render absent.stl -o unwritten/absent.png");
    assert_run(1, "TINCT_ISA", "TINCT_ISA=sse9 tinct render box.ini -o unwritten/box.png");
    assert_run(1, "needs the program ffmpeg",
               "t=$(command -v tinct); PATH=/absent $t render box.ini -o unwritten/box.mp4");
    assert_run(1, "cannot create", "tinct render box.ini -o box.ini/below.png");
    assert_string_equal(list_files("unwritten"), "");
}

static void test_strict_makes_warning_an_error(void **) {
    write_textured_obj_fixture("missing", "table", "wood.png");
    assert_run(0, "warning: ", "rm missing/wood.png && tinct render missing/table.obj" SMALL_SIZE);
    assert_run(1, "wood.png", "tinct render missing/table.obj --strict" SMALL_SIZE);
}

static void test_check_output_renders_identically(void **) {
    assert_run(0, "", "tinct check box.ini --shader flat --size 40x30 >effective.ini");
    assert_run(0, "",
               "tinct render effective.ini -o effective.rgba && "
               "tinct render box.ini --shader flat --size 40x30 --format rgba -o - | cmp - effective.rgba");
}

static void test_output_never_replaces_own_texture(void **) {
    write_textured_obj_fixture("textured", "cow", "cow.png");
    assert_run(1, "cow.png: is an input or a texture",
               "cd textured && cp cow.png copy && tinct render cow.obj");
    assert_run(1, "is an input or a texture",
               "tinct render textured/cow.obj --format png -o textured/../textured/cow.obj");
    assert_run(1, "is an input", "tinct render textured/cow.obj --report textured/cow.obj");
    assert_run(0, "", "cmp textured/cow.png textured/copy");
}

static void test_write_failure_is_an_error(void **) {
    write_temporary_text("limited/box.png", "old");
    assert_run(1, "limited/box.png: cannot write",
               "ulimit -f 2; tinct render box.ini --overwrite --frames 30 -o limited/");
    assert_string_equal(list_files("limited"), "box.png");
    assert_string_equal(read_text_file(get_temporary_path("limited/box.png")), "old");
    assert_run(0, "Broken pipe\nstatus 1",
               "(tinct render box.ini --frames 999 --format rgba -o -; echo status $? >&2) | true");
    assert_run(1, "standard output: cannot write", "tinct check box.ini >/dev/full");
}

static void test_interrupt_leaves_only_complete_files(void **) {
    write_scene_fixture("blocked.ini", "shader = fault_injection\nhang_time = 0.09");
    const char *output_arguments[] = {"turn.png", "turn.gif", "{frame}.png"};
    // The shell prints its process id and executes tinct, which is interrupted once the plugin blocks.
    for (size_t i = 0; i < COUNT_OF(output_arguments); i++)
        assert_run(0, "",
                   "sh -c 'echo $$; exec env --default-signal=INT tinct \"$@\"' - render "
                   "blocked.ini" FAULT_PLUGIN_DIR
                   "--frames 9 -o 'stopped/%s' | (read pid && read state && kill -INT $pid)",
                   output_arguments[i]);
    assert_contains(list_files("stopped"), "0000.png 0001.png");
    assert_null(strstr(list_files("stopped"), "turn"));
    assert_run(0, "", "convert -regard-warnings stopped/* null:");
}

static void test_progress_bar_appears_only_on_terminal(void **) {
    const char *command = "tinct render box.ini --frames 3 -o shown.png";
    assert_contains(run_command("TERM=xterm script -qec '%s' /dev/null", command).standard_output,
                    "\r[##########--------------------] 1/3 frames, 0:");
    assert_string_equal(run_command("TERM=xterm script -qec '%s -q' /dev/null", command).standard_output, "");
    assert_null(strpbrk(run_command("%s", command).standard_error, "\r\033"));
    assert_contains(run_command("script -qec 'tinct render box.ini -o -' /dev/null").standard_output,
                    "standard output is a terminal");
}

static void test_stats_list_every_stage_and_pass(void **) {
    const char *stats = run_command("tinct render box.ini --frames 2 --threads 3 --stats").standard_error;
    const char *substrings[] = {"frames: 2,", "threads: 3", "loading",  "pose",           "shadows",
                                "bin",        "tiles",      "encoding", "serial fraction"};
    for (size_t i = 0; i < COUNT_OF(substrings); i++)
        assert_contains(stats, substrings[i]);
    const char *header = strstr(stats, "\npass ");
    assert_non_null(header);
    size_t row_count = 0;
    for (const char *row = strchr(header + 1, '\n') + 1; strncmp(row, "serial", 6) != 0;
         row = strchr(row, '\n') + 1)
        row_count++;
    assert_true(row_count > 0);
    assert_int_equal(row_count, tinct_get_pass_count());
}

static void test_doubled_braces_are_literal(void **) {
    assert_run(0, "", "tinct render box.ini -o 'braces/{{name}}-{{{name}}}.png'");
    assert_run(0, "", "mkdir 'braces/{a}' && tinct render box.ini -o 'braces/{{a}}'");
    assert_string_equal(list_files("braces"), "{a}/box.png {name}-{box}.png");
}

static void test_operands_may_resemble_options(void **) {
    assert_run(0, "", "cp box.ini ./--time.ini && tinct render --output --frame.png -- --time.ini");
    assert_run(0, "", "test -s ./--frame.png");
}

static void test_model_without_visible_primitives_writes_no_file(void **) {
    write_temporary_text("degenerate.obj", "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n");
    const char *output_arguments[] = {"blank/", "blank/turn.png --frames 3",
                                      "'blank/{frame}.png' --frames 3"};
    for (size_t i = 0; i < COUNT_OF(output_arguments); i++) {
        assert_run(1, "degenerate.obj", "tinct render degenerate.obj" SMALL_SIZE "-o %s",
                   output_arguments[i]);
        assert_run(1, "corner.obj",
                   "tinct render models/corner.obj --set material.opacity=0" SMALL_SIZE "-o %s",
                   output_arguments[i]);
    }
    assert_string_equal(list_files("blank"), "");
}

static void test_control_characters_are_escaped(void **) {
    write_temporary_text("a\033[31m\xc2\x9b.stl", "solid x\nfacet normal");
    assert_run(1, "a\\x1b[31m\\xc2\\x9b.stl", "tinct render a?*.stl");
    write_temporary_text("b\033[31m.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\033]0;title\nf 1 2 3\n");
    const char *commands[] = {"check b?*.obj", ("render b?*.obj a?*.stl --report -" SMALL_SIZE),
                              "render b?*.obj \"$(printf -- '--\\033')\"", "plugin list --plugin-dir c?*m"};
    assert_run(0, "", "mkdir 'c\033[31m' && cp '%s/tests/cli/fault_injection.so' c?*m", BUILD_DIR);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *output = run_command("tinct %s 2>&1", commands[i]).standard_output;
        assert_contains(output, "\\x1b");
        assert_null(strchr(output, '\033'));
        assert_null(strstr(output, "\xc2\x9b"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_model_renders_without_options_or_environment),
        cmocka_unit_test(test_output_name_follows_pattern_directory_and_format),
        cmocka_unit_test(test_raw_frames_on_standard_output_match_apng),
        cmocka_unit_test(test_turntable_pipes_sixty_video_frames),
        cmocka_unit_test(test_frame_shards_match_unsharded_run),
        cmocka_unit_test(test_skip_existing_renders_missing_frames),
        cmocka_unit_test(test_usage_error_exits_with_status_2),
        cmocka_unit_test(test_invalid_input_exits_with_status_1_and_no_output),
        cmocka_unit_test(test_strict_makes_warning_an_error),
        cmocka_unit_test(test_check_output_renders_identically),
        cmocka_unit_test(test_output_never_replaces_own_texture),
        cmocka_unit_test(test_write_failure_is_an_error),
        cmocka_unit_test(test_interrupt_leaves_only_complete_files),
        cmocka_unit_test(test_progress_bar_appears_only_on_terminal),
        cmocka_unit_test(test_stats_list_every_stage_and_pass),
        cmocka_unit_test(test_doubled_braces_are_literal),
        cmocka_unit_test(test_operands_may_resemble_options),
        cmocka_unit_test(test_model_without_visible_primitives_writes_no_file),
        cmocka_unit_test(test_control_characters_are_escaped),
    };
    return cmocka_run_group_tests(tests, write_fixtures, nullptr);
}
