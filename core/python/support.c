// The callbacks that the Python package cannot write in Python: no Python code may run during a library call.
#include "support.h"

#include <signal.h>
#include <string.h>

// ---- Warnings ----

void tinct_python_append_warning(void *warning_log, const char *message) {
    WarningLog *log = warning_log;
    const size_t message_size = strlen(message) + 1;
    if (message_size > sizeof log->text - log->text_size) {
        log->dropped_count++;
        return;
    }
    memcpy(log->text + log->text_size, message, message_size);
    log->text_size += message_size;
}

// ---- SIGINT ----

// Only the interpreter's main thread installs the handler, so these variables are never used concurrently.
static TinctEngine *_Atomic interruptible_engine;
static struct sigaction interpreter_action;

static void handle_interrupt(int signal_number) {
    tinct_engine_cancel(interruptible_engine);
    interpreter_action.sa_handler(signal_number);
}

static bool has_single_argument_handler(const struct sigaction *action) {
    return !(action->sa_flags & SA_SIGINFO) && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

// Returns false if the interpreter does not handle SIGINT, or `engine` is nullptr.
static bool install_interrupt_handler(TinctEngine *engine) {
    if (!engine || sigaction(SIGINT, nullptr, &interpreter_action) != 0 ||
        !has_single_argument_handler(&interpreter_action))
        return false;
    interruptible_engine = engine;
    struct sigaction action = interpreter_action;
    action.sa_handler = handle_interrupt;
    return sigaction(SIGINT, &action, nullptr) == 0;
}

static void restore_interrupt_handler(TinctEngine *engine) {
    sigaction(SIGINT, &interpreter_action, nullptr);
    interruptible_engine = nullptr;
    tinct_engine_resume(engine);
}

bool tinct_python_render_views(TinctEngine *engine_to_cancel, TinctScene *scene, double time,
                               const TinctViewBatch *batch, const TinctRenderOutput *outputs,
                               size_t output_count, TinctError *error) {
    const bool is_handler_installed = install_interrupt_handler(engine_to_cancel);
    const bool has_succeeded = tinct_render_views(scene, time, batch, outputs, output_count, error);
    if (is_handler_installed)
        restore_interrupt_handler(engine_to_cancel);
    return has_succeeded;
}

TinctScene *tinct_python_load_scene(TinctEngine *engine_to_cancel, TinctEngine *engine, const char *path,
                                    const TinctLoadOptions *options, TinctError *error) {
    const bool is_handler_installed = install_interrupt_handler(engine_to_cancel);
    TinctScene *scene = tinct_scene_load(engine, path, options, error);
    if (is_handler_installed)
        restore_interrupt_handler(engine_to_cancel);
    return scene;
}
