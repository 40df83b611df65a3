// Running an external program, such as a compiler for plugins, with the library's process launcher.
#ifndef TINCT_PROCESS_H
#define TINCT_PROCESS_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

// `line` has no newline, is not escaped, and is valid only during the call. A line longer than 4095 bytes
// arrives in several calls.
typedef void (*TinctLineCallback)(void *user_data, const char *line);

// Runs arguments[0], which is searched on PATH unless it contains a slash, and blocks until it exits.
// `arguments` ends with NULL. Standard input is /dev/null; each line of standard output and standard error
// is passed to `on_line`, which may be NULL. The program is killed if the calling process exits.
//
// Fails only if the program cannot be started. `*exit_status` receives its exit status, or 128 plus the
// number of the signal that terminated it, even if the caller ignores SIGCHLD. Thread-safe.
TINCT_EXPORT bool tinct_run_program(const char *const *arguments, TinctLineCallback on_line, void *user_data,
                                    int *exit_status, TinctError *error);

#ifdef __cplusplus
}
#endif

#endif
