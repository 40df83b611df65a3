// Runs the viewer on a private Xvfb server and controls the viewer with xdotool. The server's framebuffer is
// a mapped file, so reading pixels requires no X request.
#pragma once

#include "support/support.h"

#include <sys/types.h>

constexpr int SCREEN_WIDTH = 1280;
constexpr int SCREEN_HEIGHT = 720;

// Returns false if Xvfb, xdotool or the viewer is missing. The server stops at program exit.
bool start_x_server(void);

// Starts `tinct view` with `arguments` in the temporary directory, and waits for its first frame. In that
// directory, view.out and view.err receive its standard streams, and tmp/ is its TMPDIR.
pid_t start_viewer(const char *arguments);
// Presses Q, and returns the wait status.
int quit_viewer(void);
// Kills the viewer if it is running, as after a failed test.
void kill_viewer(void);

// Runs the xdotool commands in `arguments` on the viewer's window, and returns their output.
const char *run_window_command(const char *arguments);
const char *get_window_title(void);

uint64_t hash_screen(void);
// Returns the pixel at (`x`, `y`) as 0xrrggbb.
uint32_t get_screen_pixel(int x, int y);

// Sleeps for one polling interval. Returns false if the viewer has exited or the timeout has expired.
// `*start_time` is 0 on the first call.
bool sleep_before_retry(double *start_time);

#define wait_until(condition)                                               \
    for (double wait_start_time = 0; !(condition);)                         \
        if (!sleep_before_retry(&wait_start_time))                          \
    fail_msg("timeout or viewer exit while waiting for %s\n%s", #condition, \
             read_text_file(get_temporary_path("view.err")))
