#include "progress.h"

#include "program.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int BAR_WIDTH = 30;
constexpr int DEFAULT_COLUMN_COUNT = 80;
constexpr double BAR_UPDATE_INTERVAL_SECONDS = 0.1;
constexpr double LOG_INTERVAL_SECONDS = 2;

Progress progress_start(bool is_hidden) {
    const char *terminal_type = getenv("TERM");
    const bool is_terminal = isatty(STDERR_FILENO) && !(terminal_type && strcmp(terminal_type, "dumb") == 0);
    const double current_seconds = get_monotonic_seconds();
    return (Progress){.is_hidden = is_hidden,
                      .is_terminal = is_terminal,
                      .start_seconds = current_seconds,
                      .last_update_seconds = is_terminal ? 0 : current_seconds};
}

// A wrapped line cannot be overwritten, so a narrow terminal shows only `text`.
static void draw_bar(double fraction, const char *text) {
    struct winsize terminal_size = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal_size);
    const int max_length = (terminal_size.ws_col > 0 ? terminal_size.ws_col : DEFAULT_COLUMN_COUNT) - 1;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '-', BAR_WIDTH);
    memset(bar, '#', (size_t)(fraction * BAR_WIDTH));
    if (BAR_WIDTH + (int)strlen("[] ") + (int)strlen(text) <= max_length)
        fprintf(stderr, "\r[%s] %s\033[K", bar, text);
    else
        fprintf(stderr, "\r%.*s\033[K", max_length, text);
}

void progress_update(Progress *progress, size_t completed_count, size_t total_count, const char *unit) {
    const double current_seconds = get_monotonic_seconds();
    const double interval_seconds =
        progress->is_terminal ? BAR_UPDATE_INTERVAL_SECONDS : LOG_INTERVAL_SECONDS;
    if (progress->is_hidden || completed_count == 0 || completed_count >= total_count ||
        current_seconds - progress->last_update_seconds < interval_seconds)
        return;
    progress->last_update_seconds = current_seconds;
    const double fraction = (double)completed_count / (double)total_count;
    const long remaining_seconds =
        lround(ceil((current_seconds - progress->start_seconds) * (1 / fraction - 1)));
    char text[128];
    snprintf(text, sizeof text, "%zu/%zu %s, %ld:%02ld remaining", completed_count, total_count, unit,
             remaining_seconds / 60, remaining_seconds % 60);
    progress->is_bar_visible = progress->is_terminal;
    if (progress->is_terminal)
        draw_bar(fraction, text);
    else
        print_message("%s", text);
}

void progress_clear(Progress *progress) {
    if (progress->is_bar_visible)
        fputs("\r\033[K", stderr);
    progress->is_bar_visible = false;
}
