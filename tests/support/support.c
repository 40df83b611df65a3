#include "support/support.h"

#include "base/file.h"
#include "base/memory.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static Arena string_arena;
static char temporary_directory[] = "/tmp/tinct-test-XXXXXX";

static int remove_directory_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void remove_temporary_directory(void) {
    nftw(temporary_directory, remove_directory_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void check_contains(const char *text, const char *substring, const char *file_name, int line) {
    if (!strstr(text, substring)) {
        print_error("\"%s\" is not in \"%s\"\n", substring, text);
        _fail(file_name, line);
    }
}

void check_near(double actual, double expected, double tolerance, const char *file_name, int line) {
    if (!(fabs(actual - expected) <= tolerance)) {
        print_error("%.9g is not within %g of %.9g\n", actual, tolerance, expected);
        _fail(file_name, line);
    }
}

static const char *format_string_va(const char *format, va_list arguments) {
    char *text = nullptr;
    assert_true(vasprintf(&text, format, arguments) >= 0);
    const char *text_copy = arena_copy_string(&string_arena, text);
    free(text);
    return text_copy;
}

const char *format_string(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_string_va(format, arguments);
    va_end(arguments);
    return text;
}

const char *get_temporary_path(const char *name) {
    static bool is_created;
    if (!is_created) {
        assert_non_null(mkdtemp(temporary_directory));
        atexit(remove_temporary_directory);
        is_created = true;
    }
    return format_string("%s/%s", temporary_directory, name);
}

const char *write_temporary_file(const char *name, const void *data, size_t byte_count) {
    for (const char *separator = strchr(name, '/'); separator; separator = strchr(separator + 1, '/'))
        mkdir(get_temporary_path(format_string("%.*s", (int)(separator - name), name)), 0777);
    const char *path = get_temporary_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, byte_count, file), byte_count);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *write_temporary_text(const char *name, const char *text) {
    return write_temporary_file(name, text, strlen(text));
}

const char *read_text_file(const char *path) {
    Bytes bytes = {0};
    TinctError error;
    assert_ok(file_read(path, &bytes, &error), error);
    const char *text = arena_copy_string(&string_arena, (const char *)bytes.data);
    file_release(&bytes);
    return text;
}

const char *require_shared_model(const char *name) {
    const char *path = format_string("%s/../shared/models/%s", SOURCE_DIR, name);
    if (access(path, R_OK) != 0)
        skip();
    return path;
}

CommandResult run_command(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = format_string_va(format, arguments);
    va_end(arguments);
    // meson sets LD_LIBRARY_PATH to the build directories, which would override the library of an installed
    // or copied program.
    unsetenv("LD_LIBRARY_PATH");
    const char *script =
        format_string("cd '%s' && PATH='%s/core/tools/cli':\"$PATH\" && (%s\n) >.out 2>.err </dev/null",
                      get_temporary_path(""), BUILD_DIR, command);
    // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the tests run shell command lines
    const int wait_status = system(script);
    return (CommandResult){.exit_status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                                                 : 128 + WTERMSIG(wait_status),
                           .standard_output = read_text_file(get_temporary_path(".out")),
                           .standard_error = read_text_file(get_temporary_path(".err"))};
}

double generate_unit_random(uint64_t *state) {
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (double)(*state >> 11) * 0x1p-53;
}
