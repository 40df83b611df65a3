// Implements tinct/process.h.
#include "api/arguments.h"
#include "base/descriptor.h"
#include "base/subprocess.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <tinct/process.h>
#include <unistd.h>

constexpr size_t MAX_LINE_LENGTH = 4095;

static void forward_lines(int descriptor, TinctLineCallback on_line, void *user_data) {
    char read_buffer[4096];
    char line[MAX_LINE_LENGTH + 1];
    size_t line_length = 0;
    for (ssize_t read_byte_count = 0;
         (read_byte_count = TEMP_FAILURE_RETRY(read(descriptor, read_buffer, sizeof read_buffer))) > 0;) {
        for (ssize_t i = 0; on_line && i < read_byte_count; i++) {
            if (read_buffer[i] == '\n' || line_length == MAX_LINE_LENGTH) {
                line[line_length] = '\0';
                on_line(user_data, line);
                line_length = 0;
            }
            if (read_buffer[i] != '\n')
                line[line_length++] = read_buffer[i];
        }
    }
    line[line_length] = '\0';
    if (line_length > 0)
        on_line(user_data, line);
}

bool tinct_run_program(const char *const *arguments, TinctLineCallback on_line, void *user_data,
                       int *exit_status, TinctError *error) {
    if (!check_argument(arguments, error) || !check_argument(arguments[0], error) ||
        !check_argument(exit_status, error))
        return false;
    int pipe_descriptors[2];
    if (!descriptor_create_pipe(pipe_descriptors))
        return set_error(error, TINCT_ERROR_IO, "cannot create a pipe: %s", strerror(errno));
    Subprocess process;
    const bool is_started = subprocess_start_program(
        &process, arguments, (StandardStreams){SUBPROCESS_DEV_NULL, pipe_descriptors[1], pipe_descriptors[1]},
        error);
    close(pipe_descriptors[1]);
    if (is_started) {
        forward_lines(pipe_descriptors[0], on_line, user_data);
        const int wait_status = subprocess_wait(&process);
        *exit_status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    }
    close(pipe_descriptors[0]);
    return is_started;
}
