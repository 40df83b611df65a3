// The process launcher: executes a program, or calls a function in a forked child.
//
// The child's parent is a monitor process, which reports the wait status over a socket. The status is
// therefore correct even if the host program ignores SIGCHLD or reaps children itself. The monitor kills the
// child when the host process ends; the exit of the thread that started it has no effect.
//
// The child starts with an empty signal mask and default dispositions, except that SIGHUP, SIGINT and SIGQUIT
// remain ignored if the host ignores them, as under nohup.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// Values for the members of StandardStreams, besides a descriptor.
constexpr int SUBPROCESS_INHERIT = -1; // the caller's stream; I/O on a closed stream fails with EBADF
constexpr int SUBPROCESS_DEV_NULL = -2;

// The caller's descriptors that become the child's 0, 1 and 2. The descriptors may have any number, and
// remain open in the caller.
typedef struct StandardStreams {
    int input, output, error;
} StandardStreams;

constexpr StandardStreams INHERITED_STREAMS = {SUBPROCESS_INHERIT, SUBPROCESS_INHERIT, SUBPROCESS_INHERIT};

// A zero-initialized Subprocess is not running. A started Subprocess requires subprocess_wait or
// subprocess_kill.
typedef struct Subprocess {
    pid_t pid; // of the child; not for waitpid
    pid_t monitor_pid;
    int status_socket; // poll reports POLLIN once the child has ended
} Subprocess;

// `arguments` ends with nullptr, and arguments[0] is searched on PATH unless it contains a slash. The program
// inherits no descriptor above 2. Fails with TINCT_ERROR_NOT_FOUND if the program does not exist.
[[nodiscard]] bool subprocess_start_program(Subprocess *process, const char *const arguments[],
                                            StandardStreams streams, TinctError *error);

// The child inherits the caller's descriptors and exits with the result of `function`, without running atexit
// handlers. stdio buffers are flushed before the fork and after `function`.
typedef int (*SubprocessFunction)(void *context);
[[nodiscard]] bool subprocess_start_function(Subprocess *process, SubprocessFunction function, void *context,
                                             StandardStreams streams, TinctError *error);

// Blocks until `process` ends, zeroes it, and returns the status for WIFEXITED and related macros.
int subprocess_wait(Subprocess *process);
// Sends SIGKILL, then calls subprocess_wait. The status of a child that has already terminated is preserved.
// Returns 0 if `process` is not running.
int subprocess_kill(Subprocess *process);

// The resident memory of `process` and its descendants. Monitors are excluded, since their pages are shared
// with the process that forked them.
size_t subprocess_get_resident_bytes(const Subprocess *process);
