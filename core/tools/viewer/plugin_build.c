#include "plugin_build.h"

#include "program.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <tinct/process.h>
#include <unistd.h>

// Resolves `path` against the directory of this executable. The caller frees the result.
static char *resolve_executable_relative_path(const char *path) {
    char executable_path[PATH_MAX] = "";
    const bool has_path = readlink("/proc/self/exe", executable_path, sizeof executable_path - 1) > 0;
    return format_text("%s/%s", has_path ? dirname(executable_path) : "", path);
}

typedef struct OutputParser {
    TinctError *error;
    const char *include_directory; // of Tinct's headers; may be nullptr
    bool is_error_in_header; // until a note reports the line of the plugin that expands the header's code
} OutputParser;

static bool is_in_tinct_header(const OutputParser *parser, const char *line) {
    return parser->include_directory &&
           strncmp(line, parser->include_directory, strlen(parser->include_directory)) == 0;
}

// Replaces the location of the stored error with the first `location_length` characters of `line`.
static void relocate_error(OutputParser *parser, const char *line, int location_length) {
    TinctError *error = parser->error;
    char *message = format_text("%.*s%s", location_length, line, strstr(error->message, "error: "));
    snprintf(error->message, sizeof error->message, "%s", message);
    free(message);
    parser->is_error_in_header = false;
    print_message("%s", error->message);
}

// Stores the first `line` that contains "error: ", or else the last line. GCC reports an error in a macro at
// its definition, and then lists the macro's expansion sites.
static void handle_output_line(void *context, const char *line) {
    OutputParser *parser = context;
    print_message("%s", line);
    const char *expansion_note = strstr(line, "note: in expansion of macro");
    if (!strstr(parser->error->message, "error: ")) {
        snprintf(parser->error->message, sizeof parser->error->message, "%s", line);
        parser->is_error_in_header =
            strstr(parser->error->message, "error: ") && is_in_tinct_header(parser, line);
    } else if (strstr(line, "error: ")) {
        parser->is_error_in_header = false;
    } else if (parser->is_error_in_header && expansion_note && !is_in_tinct_header(parser, line)) {
        relocate_error(parser, line, (int)(expansion_note - line));
    }
}

// `script` is constant. `script_arguments` are passed as $1 to $3, so the shell never interprets a path.
static bool run_script(const char *script, const char *const script_arguments[3],
                       const char *include_directory, TinctError *error) {
    const char *const arguments[] = {
        "/bin/sh",           "-c",   script, "sh", script_arguments[0], script_arguments[1],
        script_arguments[2], nullptr};
    *error = (TinctError){.code = TINCT_ERROR_PLUGIN};
    int exit_status = 0;
    OutputParser parser = {.error = error, .include_directory = include_directory};
    const bool has_started = tinct_run_program(arguments, handle_output_line, &parser, &exit_status, error);
    if (has_started && (exit_status == 0 || error->message[0]))
        return exit_status == 0;
    if (has_started)
        snprintf(error->message, sizeof error->message, "the plugin build failed with exit status %d",
                 exit_status);
    print_message("%s", error->message);
    return false;
}

bool compile_plugin(const char *source_path, const char *output_path, TinctError *error) {
    char *include_directory = resolve_executable_relative_path(RELATIVE_INCLUDE_DIRECTORY);
    // A path that starts with a dash must not be parsed as an option.
    char *source_argument = format_text("%s%s", source_path[0] == '-' ? "./" : "", source_path);
    const bool is_compiled = run_script(
        "LC_MESSAGES=C exec ${CC:-cc} -O2 -pipe -shared -fPIC -Wall -I\"$1\" $CFLAGS \"$2\" -o \"$3\" -lm",
        (const char *[]){include_directory, source_argument, output_path}, include_directory, error);
    free(source_argument);
    free(include_directory);
    return is_compiled;
}

bool check_plugin(const char *directory, const char *file_name, TinctError *error) {
    char *tinct_path = resolve_executable_relative_path("tinct");
    const bool is_valid = run_script("cd \"$1\" && exec \"$2\" plugin check -- \"$3\" >/dev/null",
                                     (const char *[]){directory, tinct_path, file_name}, nullptr, error);
    free(tinct_path);
    return is_valid;
}
