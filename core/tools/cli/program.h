// Utilities shared by `tinct` and the viewer: process setup, messages, allocation and time.
#pragma once

#include <stdlib.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

constexpr int EXIT_USAGE = 2;

// Call first in main. Reserves closed descriptors 0 to 2, and restores the default disposition of SIGCHLD.
void initialize_process(void);

// Prints the text of `format` as one line to standard error, escaped as by tinct_escape_text.
void print_message(const char *format, ...) PRINTF_LIKE(1);
// Like print_message, but prints to standard output.
void print_output_line(const char *format, ...) PRINTF_LIKE(1);

// Returns `allocation`, or exits with a message if it is nullptr.
[[gnu::returns_nonnull]] void *require_allocation(void *allocation);
// Returns the text of `format`, for the caller to free.
[[gnu::returns_nonnull]] char *format_text(const char *format, ...) PRINTF_LIKE(1);

// Returns `exit_status`, or EXIT_FAILURE after a message if standard output cannot be written.
int flush_output(int exit_status);

bool is_directory(const char *path);

double get_monotonic_seconds(void);
