// Identifies the plugin and stage on the call stack of a crashed thread. Rendering has no tracking overhead.
#pragma once

#include "plugin/registry.h"

typedef struct PluginCrashLocation {
    const char *plugin_name; // valid for the lifetime of the registry
    char stage_name[160];    // "shade_fragments", "create", ...; "an unknown stage" if no entry point matches
} PluginCrashLocation;

// Must be called in the handler of a fatal signal, on the thread that received the signal. `signal_context`
// is the third argument of an SA_SIGINFO handler. `signal_context` may be modified, so the handler must not
// return. The function is async-signal-safe, and needs 16 KB of stack. Returns false if no plugin is on the
// call stack.
bool find_plugin_crash_location(const PluginRegistry *registry, void *signal_context,
                                PluginCrashLocation *crash_location);
