// Validation of ffmpeg's exit status and output, with wrapper scripts that simulate its failures.
#include "frames.h"

#include "base/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

static const TinctWriterOptions WRITER_OPTIONS = {.width = 64, .height = 64};
static const char *const FILE_NAMES[] = {"animation.webp", "animation.mp4", "animation.webm"};

// Writes three frames with `script` in place of ffmpeg. In the script, `ffmpeg` is the real program.
static bool write_frames_with_wrapper(const char *file_name, const char *script, TinctError *error) {
    const char *search_path = format_string("%s", getenv("PATH"));
    chmod(write_temporary_text("wrapper/ffmpeg", format_string("#!/bin/sh\nPATH=${PATH#*:}\n%s\n", script)),
          0755);
    setenv("PATH", format_string("%s:%s", get_temporary_path("wrapper"), search_path), 1);
    const bool is_written = write_frames(file_name, WRITER_OPTIONS, 3, generate_bands, error);
    setenv("PATH", search_path, 1);
    return is_written;
}

static void assert_wrapper_fails(const char *file_name, const char *script, const char *expected_message) {
    const char *path = write_temporary_text(file_name, "old");
    TinctError error;
    assert_false(write_frames_with_wrapper(file_name, script, &error));
    assert_int_equal(error.code, TINCT_ERROR_IO);
    assert_contains(error.message, expected_message);
    assert_string_equal(read_text_file(path), "old");
}

static void test_failure_is_detected_when_sigchld_is_ignored(void **) {
    signal(SIGCHLD, SIG_IGN);
    assert_wrapper_fails("animation.mp4", "ffmpeg \"$@\"; exit 3", "ffmpeg failed: exit status 3");
    assert_wrapper_fails("animation.webp", "cat >/dev/null; kill -KILL $$", "ffmpeg failed: Killed");
    assert_wrapper_fails("animation.webm", "printf 'first\\nsecond\\n' >&2; exit 1",
                         "exit status 1; first second");
    signal(SIGCHLD, SIG_DFL);
}

static void test_log_output_does_not_discard_valid_file(void **) {
    for (size_t i = 0; i < COUNT_OF(FILE_NAMES); i++) {
        TinctError error;
        assert_ok(write_frames_with_wrapper(FILE_NAMES[i], "echo 'library warning' >&2; exec ffmpeg \"$@\"",
                                            &error),
                  error);
        assert_int_equal(inspect_temporary_file(FILE_NAMES[i]).state, TINCT_OUTPUT_COMPLETE);
    }
}

static void test_incomplete_output_with_exit_status_zero_is_error(void **) {
    for (size_t i = 0; i < COUNT_OF(FILE_NAMES); i++)
        assert_wrapper_fails(FILE_NAMES[i], "cat >/dev/null", "incomplete output");
    assert_wrapper_fails("animation.webp", "ffmpeg \"$@\" | head -c -1", "incomplete output");
    // The file size limit makes writes fail as on a full disk.
    const char *size_limit_script = "trap '' XFSZ; ulimit -f 4; ffmpeg \"$@\"; exit 0";
    const char *truncating_script = "ffmpeg \"$@\"; truncate -s -1 /proc/self/fd/1";
    assert_wrapper_fails("animation.mp4", size_limit_script, "File too large");
    assert_wrapper_fails("animation.webm", size_limit_script, "File too large");
    assert_wrapper_fails("animation.mp4", truncating_script, "incomplete output");
    assert_wrapper_fails("animation.webm", truncating_script, "incomplete output");
}

static void test_video_has_color_tags(void **) {
    const char *file_names[] = {"tagged.mp4", "tagged.webm"};
    for (size_t i = 0; i < COUNT_OF(file_names); i++) {
        TinctError error;
        assert_ok(write_frames(file_names[i], WRITER_OPTIONS, 2, generate_bands, &error), error);
        const CommandResult probe_result = run_command(
            "ffprobe -v error -show_entries stream=color_range,color_space,color_transfer,color_primaries "
            "-of csv=p=0 %s",
            file_names[i]);
        assert_contains(probe_result.standard_output, "tv,bt709,iec61966-2-1,bt709");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_failure_is_detected_when_sigchld_is_ignored),
        cmocka_unit_test(test_log_output_does_not_discard_valid_file),
        cmocka_unit_test(test_incomplete_output_with_exit_status_zero_is_error),
        cmocka_unit_test(test_video_has_color_tags),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
