// Compares the help, the man page, the completion and docs/command-line.md with the option table, and runs
// their examples.
#include "fixtures.h"

#include "syntax.h"

#include <string.h>
#include <tinct/output.h>

#define MANUAL_PATH SOURCE_DIR "/docs/command-line.md"
#define MAN_PAGE_PATH SOURCE_DIR "/core/tools/cli/tinct.1"

// The distinct long options in the output of `command`, one on each line.
static const char *extract_options(const char *command) {
    return run_command("%s | grep -oE -- '--[a-z][a-z-]*' | sort -u", command).standard_output;
}

// If `command` is COMMAND_COUNT, returns the options of all commands.
static const char *get_command_options(Command command) {
    const char *echo_command = "echo";
    for (const OptionSyntax *option = OPTION_SYNTAX; option->name; option++)
        if (command == COMMAND_COUNT || is_option_of_command(option, command))
            echo_command = format_string("%s --%s", echo_command, option->name);
    return extract_options(echo_command);
}

// A command that prints the completions of the last of `words`.
static const char *format_completion_command(const char *words) {
    return format_string("bash -c 'source \"$0\"; COMP_WORDS=(tinct \"$@\"); COMP_CWORD=$#; "
                         "_tinct_complete_command; echo \"${COMPREPLY[*]}\"' "
                         "'%s/core/tools/cli/completion.bash' %s",
                         SOURCE_DIR, words);
}

static void test_documented_options_match_each_command(void **) {
    for (Command command = 0; command < COMMAND_COUNT; command++) {
        const CommandSyntax *syntax = &COMMAND_SYNTAX[command];
        const char *expected_options = get_command_options(command);
        assert_contains(expected_options, "--help");
        assert_string_equal(extract_options(format_completion_command(format_string("%s --", syntax->name))),
                            expected_options);
        assert_string_equal(
            extract_options(format_string("awk -F'|' '$3 ~ /(^|,) (%s|all)(,| $)/ { print $2 }' '%s'",
                                          syntax->name, MANUAL_PATH)),
            expected_options);
        assert_contains(read_text_file(MANUAL_PATH),
                        format_string("| `tinct %s %s` |", syntax->name, syntax->operands));
        assert_contains(read_text_file(MAN_PAGE_PATH), format_string("\n.B %s\n", syntax->name));
        if (command != COMMAND_VIEW) // the viewer requires SDL2
            assert_string_equal(extract_options(format_string("tinct %s --help", syntax->name)),
                                expected_options);
    }
}

static void test_man_page_lists_each_option(void **) {
    const char *entries_command = "grep -A1 '^.TP' '" MAN_PAGE_PATH "' | sed 's/\\\\f[BIR]//g; s/\\\\-/-/g'";
    assert_string_equal(extract_options(entries_command), get_command_options(COMMAND_COUNT));
    const char *man_page_entries = run_command("%s", entries_command).standard_output;
    for (const OptionSyntax *option = OPTION_SYNTAX; option->name; option++) {
        const char *usage = format_string("--%s%s%s", option->name, option->value_name ? " " : "",
                                          option->value_name ? option->value_name : "");
        assert_contains(man_page_entries,
                        option->letter ? format_string("-%c, %s\n", option->letter, usage) : usage);
        assert_contains(read_text_file(MANUAL_PATH),
                        option->letter ? format_string("`-%c`, `%s`", option->letter, usage) : usage);
    }
}

static void test_completion_lists_formats_and_plugins(void **) {
    const char *formats = run_command("%s", format_completion_command("render --format ''")).standard_output;
    for (size_t i = 0; tinct_format_at(i); i++) {
        assert_contains(formats, tinct_format_at(i)->name);
        assert_contains(read_text_file(MANUAL_PATH), format_string("\n| `%s`", tinct_format_at(i)->name));
    }
    assert_string_equal(
        run_command("%s", format_completion_command("render --shader blend,gou")).standard_output,
        "blend,gouraud\n");
    assert_string_equal(run_command("%s", format_completion_command("plugin n")).standard_output, "new\n");
}

// Runs the sh code blocks with a smaller image size. The bash blocks require Slurm or root.
static void test_manual_examples_succeed(void **) {
    write_stl_fixture("part.stl");
    write_stl_fixture("models/part.stl");
    write_scene_fixture("scene.ini", "shader = gouraud");
    assert_run(0, "",
               "sed -n '/^```sh$/,/^```$/ { /```/d; s/[0-9]\\+x[0-9]\\+/64x36/g; "
               "/transparent/s/$/ --size 64x36/; p }' '%s' >examples && HOME=$PWD bash -eo pipefail examples",
               MANUAL_PATH);
    assert_run(0, "", "ls part.png shiny.jpg turn.webm part.ini turn.mkv thumbnails/part.png scene.mp4");
    assert_run(0, "",
               "tinct render scene.ini --turntable -o 'unsharded/{frame}.png' && diff -r frames unsharded");
}

static void test_thumbnailer_entry_writes_thumbnail(void **) {
    write_stl_fixture("upload.stl");
    assert_run(0, "",
               "sed -n 's/^Exec=\"@program@\"/tinct/; s/%%i/upload.stl/; s/%%o/thumb/; s/%%s/64/gp' "
               "'%s/core/tools/cli/tinct.thumbnailer.in' | sh",
               SOURCE_DIR);
    assert_string_equal(run_command("identify -format '%%m %%wx%%h %%[fx:p{0,0}.a]' thumb").standard_output,
                        "PNG 64x64 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_documented_options_match_each_command),
        cmocka_unit_test(test_man_page_lists_each_option),
        cmocka_unit_test(test_completion_lists_formats_and_plugins),
        cmocka_unit_test(test_manual_examples_succeed),
        cmocka_unit_test(test_thumbnailer_entry_writes_thumbnail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
