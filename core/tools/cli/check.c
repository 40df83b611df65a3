// tinct check: loads an input, and prints the effective scene as INI.
#include "commands.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool has_control_character(const char *line) {
    for (; *line; line++)
        if (((unsigned char)*line < ' ' && *line != '\t') || *line == '\x7f')
            return true;
    return false;
}

// In a file or a pipe, paths that are not UTF-8 are not escaped, so that the scene can be loaded again.
static void print_scene(char *ini_text) {
    const bool is_terminal = isatty(STDOUT_FILENO);
    bool has_escaped_lines = false;
    for (const char *line = nullptr; ini_text && *ini_text && (line = strsep(&ini_text, "\n"));) {
        const bool needs_escaping = has_control_character(line);
        has_escaped_lines |= needs_escaping;
        if (is_terminal || needs_escaping)
            print_output_line("%s", line);
        else
            puts(line);
    }
    if (has_escaped_lines)
        print_message(
            "warning: control characters are printed as \\xNN, so those names differ from the input's");
}

int run_check_command(const Options *options) {
    const TinctEngineOptions engine_options = options_get_engine_options(options);
    const TinctLoadOptions load_options = options_get_load_options(options);
    TinctError error;
    TinctEngine *engine = tinct_engine_create(&engine_options, &error);
    TinctScene *scene =
        engine ? tinct_scene_load(engine, options->operands[0], &load_options, &error) : nullptr;
    char *ini_text = scene ? tinct_scene_to_ini(scene, &error) : nullptr;
    const int exit_status = ini_text ? EXIT_SUCCESS : EXIT_FAILURE;
    if (ini_text)
        print_scene(ini_text);
    else
        print_message("%s", error.message);
    free(ini_text);
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
    return exit_status;
}
