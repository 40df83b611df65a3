// The library's external interface: public headers, exported symbols, and the example in docs/embedding.md.
#include "support/support.h"

#include <string.h>

#define STRICT_COMPILER_FLAGS "-Wall -Wextra -Werror -I'" SOURCE_DIR "/include'"

static void assert_command_succeeded(CommandResult command_result) {
    if (command_result.exit_status != 0)
        fail_msg("the exit status is %d, expected 0:\n%s%s", command_result.exit_status,
                 command_result.standard_output, command_result.standard_error);
}

static void test_public_headers_compile_as_c_and_cpp(void **) {
    assert_command_succeeded(run_command(
        "for header in $(cd '" SOURCE_DIR "/include' && find tinct -name '*.h'); do "
        "echo \"#include <$header>\" > \"only-$(basename $header).c\"; done; test -f only-tinct.h.c"));
    assert_command_succeeded(run_command("cc -std=c11 -fsyntax-only " STRICT_COMPILER_FLAGS " only-*.c"));
    assert_command_succeeded(
        run_command("c++ -std=c++17 -x c++ -fsyntax-only " STRICT_COMPILER_FLAGS " only-*.c"));
}

static void test_exported_symbols_match_public_headers(void **) {
    const CommandResult exported_symbols = run_command("nm -D --defined-only --extern-only '" BUILD_DIR
                                                       "/core/libtinct.so' | cut -d' ' -f3 | sort");
    const CommandResult declared_symbols =
        run_command("cat '" SOURCE_DIR "'/include/tinct/*.h | tr '\\n' ' ' | "
                    "grep -o 'TINCT_EXPORT [^(;=#]*(' | grep -o 'tinct_[a-z_0-9]*' | sort");
    assert_contains(declared_symbols.standard_output, "tinct_render\n");
    assert_string_equal(exported_symbols.standard_output, declared_symbols.standard_output);
}

static void test_example_builds_and_renders_frames(void **) {
    const char *example_code = strstr(read_text_file(SOURCE_DIR "/docs/embedding.md"), "```c\n");
    assert_non_null(example_code);
    example_code += strlen("```c\n");
    write_temporary_file("example.c", example_code, (size_t)(strstr(example_code, "```") - example_code));
    assert_command_succeeded(run_command(COMPILER " -std=c11 " STRICT_COMPILER_FLAGS
                                                  " example.c -o example -L'" BUILD_DIR
                                                  "/core' -ltinct -Wl,-rpath,'" BUILD_DIR "/core'"));
    const CommandResult command_result =
        run_command("TINCT_PLUGIN_PATH='" BUILD_DIR "/plugins' ./example > frames.rgba");
    assert_command_succeeded(command_result);
    assert_contains(command_result.standard_error, "the center pixel shows ball");
    assert_command_succeeded(run_command(
        "split -b %d frames.rgba frame- && test $(md5sum frame-* | cut -c1-32 | sort -u | wc -l) = 30",
        320 * 240 * 4));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_public_headers_compile_as_c_and_cpp),
        cmocka_unit_test(test_exported_symbols_match_public_headers),
        cmocka_unit_test(test_example_builds_and_renders_frames),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
