// Progress display on standard error: a bar on a terminal, and otherwise a periodic line.
#pragma once

#include <stddef.h>

typedef struct Progress {
    bool is_hidden, is_terminal, is_bar_visible;
    double start_seconds, last_update_seconds;
} Progress;

Progress progress_start(bool is_hidden);
// `unit` is a plural noun, such as "frames".
void progress_update(Progress *progress, size_t completed_count, size_t total_count, const char *unit);
// Erases the bar, so that a message can be printed.
void progress_clear(Progress *progress);
