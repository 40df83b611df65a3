// Runs code that may crash or hang in a child process, and reports the failing step.
#pragma once

#include "base/error.h"

typedef struct Watchdog Watchdog;

// Runs in the child process.
typedef bool (*WatchdogFunction)(Watchdog *watchdog, void *shared_data, TinctError *error);

// Runs `function` in a child process. `shared_data` is copied to the child, and back. Each step is limited to
// `timeout_seconds` of CPU time, and to five times that duration of wall-clock time.
bool watchdog_run(WatchdogFunction function, void *shared_data, size_t shared_data_size,
                  double timeout_seconds, TinctError *error);

// Restarts the timeouts. The text of `format` follows "crashed" or "hangs" in an error message.
void watchdog_begin_step(Watchdog *watchdog, const char *format, ...) PRINTF_LIKE(2);
