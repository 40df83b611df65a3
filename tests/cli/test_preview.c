// tinct render --preview, under a pseudo-terminal that replies to queries as each kind of terminal does.
#include "fixtures.h"

#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEXT_ONLY_REPLY "\033[?64;1;22;44c"
#define SIXEL_REPLY "\033[6;12;6t\033[?62;4;22c"
#define KITTY_REPLY "\033_Gi=31;OK\033\\\033[6;16;8t\033[?62;4c"
#define DEVICE_ATTRIBUTES_QUERY "\033[c"

constexpr int TERMINAL_COLUMN_COUNT = 60;
constexpr int TERMINAL_ROW_COUNT = 12;
constexpr size_t OUTPUT_CAPACITY = 1 << 19;
constexpr int OUTPUT_TIMEOUT_MILLISECONDS = 60'000;

// The upper half of the image is red, and the lower half blue.
static void write_two_color_scene(const char *path) {
    write_temporary_text(
        path,
        "[render]\nwidth = 400\nheight = 200\nsamples = 1\nbackground = #0000ff\nframes = 3\n"
        "[environment]\nambient = 1\n[light]\nintensity = 0\n[material]\nshader = flat\ncolor = #ff0000\n"
        "[camera]\nposition = 0 0 9\ntarget = 0 0 0\nprojection = orthographic\nheight = 1\n"
        "[node]\nmesh = cube\nposition = 0 1 0\nscale = 2 1 1\n");
}

[[noreturn]] static void execute_preview(const char *directory) {
    if (chdir(directory) == 0)
        execle(BUILD_DIR "/core/tools/cli/tinct", "tinct", "render", "halves.ini", "--preview", nullptr,
               environ);
    _exit(127);
}

static void read_terminal_output(int master_descriptor, const char *reply, char *output) {
    for (size_t output_length = 0;
         poll(&(struct pollfd){master_descriptor, POLLIN, 0}, 1, OUTPUT_TIMEOUT_MILLISECONDS) > 0;) {
        const ssize_t byte_count =
            read(master_descriptor, output + output_length, OUTPUT_CAPACITY - 1 - output_length);
        if (byte_count <= 0)
            return;
        output_length += (size_t)byte_count;
        assert_true(output_length + 1 < OUTPUT_CAPACITY);
        if (reply && strstr(output, DEVICE_ATTRIBUTES_QUERY)) {
            assert_int_equal(write(master_descriptor, reply, strlen(reply)), strlen(reply));
            reply = nullptr;
        }
    }
}

// Returns the output after the queries. If `reply` is nullptr, the terminal does not reply.
static const char *run_in_terminal(const char *reply) {
    write_two_color_scene("terminal/halves.ini");
    const char *directory = get_temporary_path("terminal");
    int master_descriptor = -1;
    const pid_t child_pid =
        forkpty(&master_descriptor, nullptr, nullptr,
                &(struct winsize){.ws_row = TERMINAL_ROW_COUNT, .ws_col = TERMINAL_COLUMN_COUNT});
    assert_true(child_pid >= 0);
    if (child_pid == 0)
        execute_preview(directory);
    static char output[OUTPUT_CAPACITY];
    memset(output, 0, sizeof output);
    read_terminal_output(master_descriptor, reply, output);
    struct termios terminal_mode;
    assert_int_equal(tcgetattr(master_descriptor, &terminal_mode), 0);
    assert_int_equal(terminal_mode.c_lflag & (ECHO | ICANON | ISIG), ECHO | ICANON | ISIG);
    int wait_status = 0;
    assert_int_equal(waitpid(child_pid, &wait_status, 0), child_pid);
    close(master_descriptor);
    if (wait_status != 0)
        fail_msg("tinct ended with the wait status %d: %.500s", wait_status, output);
    assert_string_equal(list_files("terminal"), "halves.ini");
    assert_contains(output, DEVICE_ATTRIBUTES_QUERY);
    return strstr(output, DEVICE_ATTRIBUTES_QUERY) + strlen(DEVICE_ATTRIBUTES_QUERY);
}

static int count_cells(const char *line) {
    int cell_count = 0;
    for (; *line != '\r' && *line != '\n'; line++) {
        if (*line == '\033')
            line += strcspn(line, "m");
        else
            cell_count += (*line & 0xc0) != 0x80;
    }
    return cell_count;
}

static void assert_half_block_image(const char *output, int expected_column_count, int expected_row_count) {
    int row_count = 0;
    for (const char *line_end = nullptr; (line_end = strchr(output, '\n'));
         output = line_end + 1, row_count++) {
        const char *line = format_string("%.*s", (int)(line_end - output), output);
        assert_int_equal(count_cells(output), expected_column_count);
        if (row_count == 1 || row_count == expected_row_count - 2)
            assert_contains(line, row_count == 1 ? "8;2;255;0;0" : "8;2;0;0;255");
    }
    assert_int_equal(row_count, expected_row_count);
}

static void test_preview_fits_half_blocks_to_terminal(void **) {
    assert_half_block_image(run_in_terminal(TEXT_ONLY_REPLY), 40, 10);
}

static void test_preview_uses_half_blocks_without_reply(void **) {
    assert_half_block_image(run_in_terminal(nullptr), 40, 10);
}

static void test_preview_uses_sixels_with_reported_cell_size(void **) {
    const char *output = run_in_terminal(SIXEL_REPLY);
    assert_contains(output, "\033P");
    assert_contains(output, "q\"1;1;240;120");
}

static void test_preview_prefers_kitty_graphics(void **) {
    assert_contains(run_in_terminal(KITTY_REPLY), "\033_Ga=T,f=32,s=320,v=160,c=40,r=10");
}

static void test_preview_with_output_writes_same_file(void **) {
    write_two_color_scene("halves.ini");
    const CommandResult result = run_command("tinct render halves.ini --preview -o previewed.apng");
    assert_int_equal(result.exit_status, 0);
    assert_half_block_image(result.standard_output, 80, 20);
    assert_run(0, "", "tinct render halves.ini -o plain.apng && cmp plain.apng previewed.apng");
}

static void test_preview_labels_inputs_and_continues_after_failure(void **) {
    write_stl_fixture("part.stl");
    const CommandResult result = run_command("tinct render missing.stl part.stl --preview" SMALL_SIZE);
    assert_int_equal(result.exit_status, 1);
    assert_contains(result.standard_error, "missing.stl");
    assert_contains(result.standard_output, "part.stl\n\033[");
    assert_run(2, "both write to standard output", "tinct render part.stl --preview -o -");
    assert_run(2, "is a directory", "tinct render . --preview");
    assert_run(2, "require -o", "tinct render part.stl --preview --report report.json");
}

static void test_missing_library_fails_only_preview(void **) {
    write_stl_fixture("part.stl");
    write_temporary_text("libraries/libchafa.so.0", "");
    assert_run(1, "require the library libchafa.so.0",
               "LD_LIBRARY_PATH=libraries tinct render part.stl --preview");
    assert_run(0, "", "LD_LIBRARY_PATH=libraries tinct render part.stl" SMALL_SIZE);
}

int main(void) {
    setenv("TERM", "xterm-256color", 1);
    setenv("COLORTERM", "truecolor", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_preview_fits_half_blocks_to_terminal),
        cmocka_unit_test(test_preview_uses_half_blocks_without_reply),
        cmocka_unit_test(test_preview_uses_sixels_with_reported_cell_size),
        cmocka_unit_test(test_preview_prefers_kitty_graphics),
        cmocka_unit_test(test_preview_with_output_writes_same_file),
        cmocka_unit_test(test_preview_labels_inputs_and_continues_after_failure),
        cmocka_unit_test(test_missing_library_fails_only_preview),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
