// Hot reload on a background thread, so that the window remains responsive during compilation.
#pragma once

#include "loader.h"

#include <SDL.h>

// Delivered in `data1` of an SDL_USEREVENT. The event handler frees the ReloadResult.
typedef struct ReloadResult {
    Session *session; // nullptr on failure
    TinctError error;
    double start_time; // from get_monotonic_seconds
} ReloadResult;

typedef struct Reloader {
    Loader *loader;
    Watcher *watcher;
    SDL_Thread *thread;
} Reloader;

// Requires `reloader->loader` and `reloader->watcher` to be set. On failure, SDL_GetError returns the cause.
[[nodiscard]] bool reloader_start_thread(Reloader *reloader);
// Also frees the results that are still in the event queue.
void reloader_stop_thread(Reloader *reloader);
