// The program `tinct`: dispatches to the command that the arguments name.
#include "commands.h"
#include "syntax.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The viewer is a separate program, so that `tinct` loads no display library.
static int (*const COMMAND_FUNCTIONS[COMMAND_COUNT])(const Options *) = {
    [COMMAND_RENDER] = run_render_command,         [COMMAND_INFO] = run_info_command,
    [COMMAND_CHECK] = run_check_command,           [COMMAND_PLUGIN_LIST] = run_plugin_list_command,
    [COMMAND_PLUGIN_NEW] = run_plugin_new_command, [COMMAND_PLUGIN_CHECK] = run_plugin_check_command,
};

static int execute_viewer(char **argv) {
    // In an installed tree, and in the build tree.
    static const char *const RELATIVE_PATHS[] = {"tinct-view", "../viewer/tinct-view"};
    char program_path[PATH_MAX] = "";
    const bool has_path = readlink("/proc/self/exe", program_path, sizeof program_path - 1) > 0;
    const char *directory = has_path ? dirname(program_path) : "/";
    for (size_t i = 0; i < sizeof RELATIVE_PATHS / sizeof *RELATIVE_PATHS; i++) {
        char viewer_path[PATH_MAX + 32];
        snprintf(viewer_path, sizeof viewer_path, "%s/%s", directory, RELATIVE_PATHS[i]);
        argv[0] = viewer_path;
        // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): derived from /proc/self/exe
        execv(viewer_path, argv);
    }
    argv[0] = nullptr;
    print_message(
        "%s/tinct-view: cannot execute the program: %s; the viewer is built only if SDL2 is installed",
        directory, strerror(errno));
    return EXIT_FAILURE;
}

// Returns the number of leading arguments that match the name of `command`, or 0. `argv` ends with nullptr.
static int match_command_name(Command command, char **argv) {
    const char *name = COMMAND_SYNTAX[command].name;
    const size_t word_length = strcspn(name, " ");
    if (strncmp(argv[0], name, word_length) != 0 || argv[0][word_length])
        return 0;
    if (!name[word_length])
        return 1;
    return argv[1] && strcmp(argv[1], name + word_length + 1) == 0 ? 2 : 0;
}

static int dispatch_command(Command command, int argc, char **argv) {
    if (command == COMMAND_VIEW)
        return execute_viewer(argv);
    // A closed pipe or an exceeded file size limit becomes a write error, with a message.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    Options options;
    options_parse(command, argc, argv, &options);
    const int exit_status = COMMAND_FUNCTIONS[command](&options);
    options_free(&options);
    return flush_output(exit_status);
}

static bool is_help_argument(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0 || strcmp(argument, "help") == 0;
}

static int handle_missing_command(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        printf("tinct %s\n", tinct_version());
        return flush_output(EXIT_SUCCESS);
    }
    if (argc > 1 && (is_help_argument(argv[1]) || is_help_argument(argv[argc - 1]))) {
        print_overview();
        return flush_output(EXIT_SUCCESS);
    }
    if (argc < 2)
        print_message("tinct: a command is missing; use render, info, view, check or plugin");
    else if (strcmp(argv[1], "plugin") == 0)
        print_message("tinct plugin: the subcommand must be list, new or check, not '%s'",
                      argc > 2 ? argv[2] : "");
    else
        print_message("tinct: there is no command '%s'; use render, info, view, check or plugin", argv[1]);
    print_message("See 'tinct --help'.");
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    initialize_process();
    for (Command command = 0; argc > 1 && command < COMMAND_COUNT; command++) {
        const int word_count = match_command_name(command, argv + 1);
        if (word_count > 0)
            return dispatch_command(command, argc - word_count, argv + word_count);
    }
    return handle_missing_command(argc, argv);
}
