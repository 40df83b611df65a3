// The plugin validator. validate.c varies the parameters, stages.c runs the stages on the batches of
// fixture.c, stage_checks.c tests each stage against its contract, and watchdog.c isolates the checks in a
// child process.
#pragma once

#include "base/error.h"

#include <tinct/catalog.h>

// See tinct_plugin_check.
bool validate_plugin(const char *path, double timeout_seconds, TinctCheckReport *report, TinctError *error);
