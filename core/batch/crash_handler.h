// Names the plugin and stage in which a worker process crashes.
#pragma once

#include "batch/worker.h"

// For worker processes only. Replaces the handlers of the fatal signals. After a crash in a plugin, the
// worker sends MESSAGE_CRASH_LOCATION and then terminates with the same signal.
void install_crash_handler(const Worker *worker);
