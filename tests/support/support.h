// Shared by all test programs: cmocka, a temporary directory, the shared models, and shell commands.
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// cmocka does not declare that a failed assertion never returns, so the analyzer would follow such paths.
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#undef fail
#define fail() __builtin_trap()
#define assert_true(condition) ((condition) ? (void)0 : fail())
#define assert_non_null(pointer) assert_true((pointer) != nullptr)
#endif

#define assert_ok(call, error)               \
    do {                                     \
        if (!(call))                         \
            fail_msg("%s", (error).message); \
    } while (0)

#define assert_contains(text, substring) check_contains(text, substring, __FILE__, __LINE__)
void check_contains(const char *text, const char *substring, const char *file_name, int line);

#define assert_near(actual, expected, tolerance) check_near(actual, expected, tolerance, __FILE__, __LINE__)
void check_near(double actual, double expected, double tolerance, const char *file_name, int line);

// The returned strings are valid until the program exits.
const char *format_string(const char *format, ...) PRINTF_LIKE(1);

// Returns the path of `name` in this program's temporary directory, which is removed at exit.
const char *get_temporary_path(const char *name);
// Writes `byte_count` bytes of `data` to `name` in the temporary directory, creating its parent directories,
// and returns its path.
const char *write_temporary_file(const char *name, const void *data, size_t byte_count);
const char *write_temporary_text(const char *name, const char *text);
const char *read_text_file(const char *path);

// Returns the path of `name` below ../shared/models. Skips the test if the file does not exist.
const char *require_shared_model(const char *name);

typedef struct CommandResult {
    int exit_status; // the exit status, or 128 plus the signal number
    const char *standard_output, *standard_error;
} CommandResult;

// Runs the shell command of `format` in the temporary directory, with the built programs first on the PATH.
CommandResult run_command(const char *format, ...) PRINTF_LIKE(1);

// Returns the next value in [0, 1) of a linear congruential generator, and advances `*state`.
double generate_unit_random(uint64_t *state);
