#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <tinct/batch.h>
#include <unistd.h>

void initialize_process(void) {
    // open returns the lowest free descriptor. O_RDONLY keeps a write to a closed stream an error.
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != descriptor)
            exit(EXIT_FAILURE);
    signal(SIGCHLD, SIG_DFL);
}

void *require_allocation(void *allocation) {
    if (!allocation) {
        fputs("tinct: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return allocation;
}

[[gnu::format(printf, 1, 0)]] static char *format_text_va(const char *format, va_list arguments) {
    char *text = nullptr;
    return require_allocation(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_va(format, arguments);
    va_end(arguments);
    return text;
}

[[gnu::format(printf, 2, 0)]] static void print_escaped_line(FILE *stream, const char *format,
                                                             va_list arguments) {
    char *text = format_text_va(format, arguments);
    const size_t escaped_size = tinct_escape_text(text, nullptr, 0) + 1;
    char *escaped_text = require_allocation(malloc(escaped_size));
    tinct_escape_text(text, escaped_text, escaped_size);
    fprintf(stream, "%s\n", escaped_text);
    free(escaped_text);
    free(text);
}

void print_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_escaped_line(stderr, format, arguments);
    va_end(arguments);
}

void print_output_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_escaped_line(stdout, format, arguments);
    va_end(arguments);
}

int flush_output(int exit_status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return exit_status;
    if (errno != EPIPE) // expected if the reader is a program such as head
        print_message("standard output: cannot write: %s", strerror(errno));
    return EXIT_FAILURE;
}

bool is_directory(const char *path) {
    struct stat file_status;
    return stat(path, &file_status) == 0 && S_ISDIR(file_status.st_mode);
}

double get_monotonic_seconds(void) {
    struct timespec timestamp;
    clock_gettime(CLOCK_MONOTONIC, &timestamp);
    return (double)timestamp.tv_sec + (double)timestamp.tv_nsec * 1e-9;
}
