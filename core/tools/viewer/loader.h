// Loads the input into a new engine on every reload, so that a failed reload leaves the current session
// intact.
#pragma once

#include "options.h"
#include "watcher.h"

#include <tinct/catalog.h>

// The result of one load. The session's engine loads copies of the plugins from a unique directory, because
// dlopen returns the cached library for a known path, and a build may overwrite a library that is mapped.
typedef struct Session {
    TinctEngine *engine;
    TinctScene *scene;
    char *plugin_directory;
    char *camera_section; // the scene file's [camera] section, or empty
} Session;

typedef struct Loader Loader;

// Prints a message on failure. `options` and `watcher` must outlive the loader.
Loader *loader_create(const Options *options, Watcher *watcher);
// The sessions of `loader` must be destroyed first.
void loader_destroy(Loader *loader);

// `change_flags` has ChangeFlag bits. Adds the session's input files to the watcher, and prints errors and
// warnings to standard error.
Session *loader_load_session(Loader *loader, unsigned change_flags, TinctError *error);

void session_destroy(Session *session);
