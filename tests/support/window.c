#include "support/window.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "base/subprocess.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr double TIMEOUT_SECONDS = 40;
constexpr useconds_t POLL_INTERVAL_MICROSECONDS = 3000;

static Subprocess x_server_process, viewer_process;
static const uint32_t *framebuffer;

// `command` must end with an `exec`, so that the process ID is the program's.
static Subprocess start_shell_command(const char *command) {
    const char *script = format_string("cd '%s' && %s", get_temporary_path(""), command);
    Subprocess process;
    TinctError error;
    assert_ok(subprocess_start_program(&process, (const char *[]){"/bin/sh", "-c", script, nullptr},
                                       INHERITED_STREAMS, &error),
              error);
    return process;
}

static bool has_exited(const Subprocess *process) {
    return process->pid != 0 &&
           poll(&(struct pollfd){.fd = process->status_socket, .events = POLLIN}, 1, 0) > 0;
}

// SIGTERM lets the server remove its socket.
static void stop_x_server(void) {
    kill_viewer();
    kill(x_server_process.pid, SIGTERM);
    subprocess_wait(&x_server_process);
}

// The file is an XWD image: a header whose first word is its size, 256 colors of 12 bytes, then the pixels.
static void map_framebuffer(void) {
    const int file_descriptor = open(get_temporary_path("Xvfb_screen0"), O_RDONLY);
    assert_true(file_descriptor >= 0);
    struct stat file_status;
    assert_int_equal(fstat(file_descriptor, &file_status), 0);
    const uint32_t *file_words =
        mmap(nullptr, (size_t)file_status.st_size, PROT_READ, MAP_SHARED, file_descriptor, 0);
    assert_true(file_words != MAP_FAILED);
    framebuffer = file_words + (ntohl(file_words[0]) + 256 * 12) / 4;
    close(file_descriptor);
}

bool start_x_server(void) {
    if (x_server_process.pid)
        return true;
    // SDL would otherwise connect to the D-Bus of the user's desktop.
    setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", 1);
    setenv("DBUS_SYSTEM_BUS_ADDRESS", "disabled:", 1);
    if (run_command("command -v Xvfb && command -v xdotool && test -x '%s/core/tools/viewer/tinct-view'",
                    BUILD_DIR)
            .exit_status != 0)
        return false;
    const char *display_path = write_temporary_text("display", "");
    write_temporary_text("view.err", "");
    x_server_process = start_shell_command(
        format_string("exec Xvfb -displayfd 3 -nolisten tcp -noreset -nocursor -fbdir . -screen 0 "
                      "%dx%dx24 3>display 2>view.err",
                      SCREEN_WIDTH, SCREEN_HEIGHT));
    atexit(stop_x_server);
    wait_until(strchr(read_text_file(display_path), '\n'));
    setenv("DISPLAY", format_string(":%ld", strtol(read_text_file(display_path), nullptr, 10)), 1);
    setenv("SDL_VIDEODRIVER", "x11", 1);
    map_framebuffer();
    return true;
}

const char *run_window_command(const char *arguments) {
    return run_command("xdotool search --onlyvisible --name '^Tinct' %s", arguments).standard_output;
}

const char *get_window_title(void) {
    return run_window_command("getwindowname");
}

pid_t start_viewer(const char *arguments) {
    viewer_process = start_shell_command(format_string(
        "mkdir -p tmp && TMPDIR=\"$PWD/tmp\" exec '%s/core/tools/cli/tinct' view %s >view.out 2>view.err",
        BUILD_DIR, arguments));
    wait_until(strstr(get_window_title(), " ms"));
    // There is no window manager to assign the input focus.
    run_window_command(
        format_string("windowfocus --sync mousemove %d %d", SCREEN_WIDTH / 2, SCREEN_HEIGHT / 2));
    return viewer_process.pid;
}

int quit_viewer(void) {
    run_command("xdotool key q");
    for (double start_time = 0; sleep_before_retry(&start_time);)
        continue;
    const int wait_status = subprocess_kill(&viewer_process); // SIGKILL after a timeout
    if (wait_status != 0)
        print_error("%s", read_text_file(get_temporary_path("view.err")));
    return wait_status;
}

void kill_viewer(void) {
    subprocess_kill(&viewer_process);
}

uint64_t hash_screen(void) {
    Hash hash = {};
    for (int y = 0; y < SCREEN_HEIGHT; y++) {
        uint32_t row_pixels[SCREEN_WIDTH];
        for (int x = 0; x < SCREEN_WIDTH; x++)
            row_pixels[x] = get_screen_pixel(x, y);
        hash_append(&hash, row_pixels, sizeof row_pixels);
    }
    return hash.low;
}

uint32_t get_screen_pixel(int x, int y) {
    return framebuffer[y * SCREEN_WIDTH + x] & 0xffffff;
}

bool sleep_before_retry(double *start_time) {
    if (*start_time == 0)
        *start_time = get_monotonic_seconds();
    usleep(POLL_INTERVAL_MICROSECONDS);
    return !has_exited(&viewer_process) && get_monotonic_seconds() - *start_time < TIMEOUT_SECONDS;
}
