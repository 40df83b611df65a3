#include "batch/crash_handler.h"

#include "api/api.h"
#include "plugin/crash_location.h"

#include <signal.h>
#include <string.h>

// A signal handler takes no context argument. Only a forked worker sets these variables, never the host
// process.
static const Worker *monitored_worker;
static char signal_stack[64 << 10];

static void handle_fatal_signal(int signal_number, siginfo_t *, void *signal_context) {
    const TinctEngine *engine = monitored_worker->engine;
    PluginCrashLocation crash_location;
    if (engine && find_plugin_crash_location(engine->registry, signal_context, &crash_location)) {
        char text[NAME_MAX + sizeof crash_location.stage_name + 32];
        char *text_end = stpcpy(text, "plugin '");
        text_end =
            mempcpy(text_end, crash_location.plugin_name, strnlen(crash_location.plugin_name, NAME_MAX));
        stpcpy(stpcpy(text_end, "' crashed in "), crash_location.stage_name);
        worker_send_message(monitored_worker, MESSAGE_CRASH_LOCATION, text);
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

// With SA_NODEFER, the raise in the handler terminates the process instead of returning.
void install_crash_handler(const Worker *worker) {
    static constexpr int FATAL_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    monitored_worker = worker;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, nullptr);
    const struct sigaction action = {.sa_sigaction = handle_fatal_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(FATAL_SIGNALS); i++)
        sigaction(FATAL_SIGNALS[i], &action, nullptr);
}
