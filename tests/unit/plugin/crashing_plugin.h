// The state of the plugin `crashing`.
#pragma once

#include <tinct/plugin.h>

typedef enum CrashKind {
    CRASH_NULL_WRITE,
    CRASH_ABORT,
    CRASH_STACK_OVERFLOW,
    CRASH_NULL_CALL,
    CRASH_KIND_COUNT
} CrashKind;
