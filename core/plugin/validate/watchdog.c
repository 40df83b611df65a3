#include "plugin/validate/watchdog.h"

#include "base/memory.h"
#include "base/subprocess.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

constexpr int WALL_TIMEOUT_FACTOR = 5;

// Stored in memory shared by the parent and the child.
struct Watchdog {
    WatchdogFunction function;
    double timeout_seconds;
    char step_description[512];
    bool has_returned, has_succeeded;
    TinctError error;
    max_align_t shared_data[];
};

static struct itimerval make_timer_value(double duration_seconds) {
    const long long timeout_microseconds = (long long)(MIN(duration_seconds, 1e6) * 1e6) + 1;
    return (struct itimerval){.it_value = {timeout_microseconds / 1000000, timeout_microseconds % 1000000}};
}

// CPU time is the primary limit, so that system load is not mistaken for a hang.
void watchdog_begin_step(Watchdog *watchdog, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(watchdog->step_description, sizeof watchdog->step_description, format, arguments);
    va_end(arguments);
    // The default action of either timer's signal terminates the process.
    const struct itimerval cpu_timer = make_timer_value(watchdog->timeout_seconds);
    const struct itimerval wall_timer = make_timer_value(watchdog->timeout_seconds * WALL_TIMEOUT_FACTOR);
    setitimer(ITIMER_PROF, &cpu_timer, nullptr);
    setitimer(ITIMER_REAL, &wall_timer, nullptr);
}

static int run_child(void *context) {
    Watchdog *watchdog = context;
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    watchdog->has_succeeded = watchdog->function(watchdog, watchdog->shared_data, &watchdog->error);
    watchdog->has_returned = true;
    return 0;
}

static bool check_wait_status(const Watchdog *watchdog, int wait_status, TinctError *error) {
    if (watchdog->has_returned)
        return watchdog->has_succeeded ||
               set_error(error, watchdog->error.code, "%s", watchdog->error.message);
    if (!WIFSIGNALED(wait_status))
        return set_error(error, TINCT_ERROR_PLUGIN, "exited with status %d %s", WEXITSTATUS(wait_status),
                         watchdog->step_description);
    const int signal_number = WTERMSIG(wait_status);
    if (signal_number == SIGPROF || signal_number == SIGALRM)
        return set_error(error, TINCT_ERROR_PLUGIN, "hangs %s; timed out after %g s",
                         watchdog->step_description,
                         watchdog->timeout_seconds * (signal_number == SIGALRM ? WALL_TIMEOUT_FACTOR : 1));
    return set_error(error, TINCT_ERROR_PLUGIN, "crashed (%s) %s", strsignal(signal_number),
                     watchdog->step_description);
}

bool watchdog_run(WatchdogFunction function, void *shared_data, size_t shared_data_size,
                  double timeout_seconds, TinctError *error) {
    Watchdog *watchdog = mmap(nullptr, sizeof *watchdog + shared_data_size, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (watchdog == MAP_FAILED)
        return set_memory_error(error);
    watchdog->function = function;
    watchdog->timeout_seconds = timeout_seconds;
    memcpy(watchdog->shared_data, shared_data, shared_data_size);
    Subprocess child = {};
    const bool has_succeeded =
        subprocess_start_function(&child, run_child, watchdog, INHERITED_STREAMS, error) &&
        check_wait_status(watchdog, subprocess_wait(&child), error);
    memcpy(shared_data, watchdog->shared_data, shared_data_size);
    munmap(watchdog, sizeof *watchdog + shared_data_size);
    return has_succeeded;
}
