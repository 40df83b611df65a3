#include "reloader.h"

#include <stdlib.h>

static void discard_reload_result(ReloadResult *reload_result) {
    session_destroy(reload_result->session);
    free(reload_result);
}

static int run_reload_thread(void *context) {
    const Reloader *reloader = context;
    TinctError last_error = {};
    for (;;) {
        const unsigned change_flags = watcher_wait_for_changes(reloader->watcher, last_error.message);
        if (change_flags & CHANGE_STOP)
            return 0;
        ReloadResult *reload_result = require_allocation(calloc(1, sizeof *reload_result));
        reload_result->start_time = get_monotonic_seconds();
        reload_result->session = loader_load_session(reloader->loader, change_flags, &reload_result->error);
        last_error = reload_result->session ? (TinctError){} : reload_result->error;
        if (SDL_PushEvent(&(SDL_Event){.user = {.type = SDL_USEREVENT, .data1 = reload_result}}) != 1)
            discard_reload_result(reload_result);
    }
}

bool reloader_start_thread(Reloader *reloader) {
    reloader->thread = SDL_CreateThread(run_reload_thread, "reloader", reloader);
    return reloader->thread != nullptr;
}

void reloader_stop_thread(Reloader *reloader) {
    watcher_post_change(reloader->watcher, CHANGE_STOP);
    SDL_WaitThread(reloader->thread, nullptr);
    SDL_Event event;
    while (SDL_PeepEvents(&event, 1, SDL_GETEVENT, SDL_USEREVENT, SDL_USEREVENT) == 1)
        discard_reload_result(event.user.data1);
}
