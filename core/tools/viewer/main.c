// The tinct-view program, which `tinct view` executes: window creation and the event loop.
#include "viewer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_playing(const Viewer *viewer) {
    return viewer->animation_state == ANIMATION_ANIMATED && !viewer->is_paused &&
           !(SDL_GetWindowFlags(viewer->window) & SDL_WINDOW_MINIMIZED);
}

static double get_refresh_period(const Viewer *viewer) {
    SDL_DisplayMode display_mode = {};
    SDL_GetCurrentDisplayMode(SDL_GetWindowDisplayIndex(viewer->window), &display_mode);
    return 1.0 / SDL_max(display_mode.refresh_rate, 60);
}

// Redraws at most at the display refresh rate, and blocks while no redraw is needed.
static void run_event_loop(Viewer *viewer) {
    double next_draw_time = 0;
    double previous_time = get_monotonic_seconds();
    while (!viewer->is_quit_requested) {
        const bool was_playing = is_playing(viewer);
        const int timeout_milliseconds =
            viewer->needs_redraw || was_playing
                ? (int)ceil(1e3 * fmax(next_draw_time - get_monotonic_seconds(), 0))
                : -1;
        SDL_Event event;
        for (int has_event = SDL_WaitEventTimeout(&event, timeout_milliseconds); has_event;
             has_event = SDL_PollEvent(&event))
            controls_handle_event(viewer, &event);
        const double current_time = get_monotonic_seconds();
        if (was_playing && is_playing(viewer))
            viewer_set_time(viewer, viewer->time + current_time - previous_time);
        previous_time = current_time;
        if (viewer->needs_redraw && current_time >= next_draw_time) {
            const double refresh_period = get_refresh_period(viewer);
            next_draw_time = fmax(next_draw_time + refresh_period, current_time + refresh_period / 2);
            viewer_redraw_window(viewer);
        }
    }
}

// The window has the size of `scene`, scaled down to fit the display.
static SDL_Window *open_window(const TinctScene *scene) {
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    if (SDL_Init(SDL_INIT_VIDEO) != 0)
        return nullptr;
    // Without a display, SDL falls back to its offscreen driver.
    if (!getenv("SDL_VIDEODRIVER") && strcmp(SDL_GetCurrentVideoDriver(), "offscreen") == 0) {
        SDL_SetError("no display is available");
        return nullptr;
    }
    // Presents through X11 shared memory. SDL's default, OpenGL, is much slower without a GPU.
    if (strcmp(SDL_GetCurrentVideoDriver(), "x11") == 0)
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    const TinctSceneInfo scene_info = tinct_scene_info(scene);
    SDL_Rect display_bounds = {.w = scene_info.width, .h = scene_info.height};
    SDL_GetDisplayUsableBounds(0, &display_bounds);
    const double scale = fmin(
        1, fmin((double)display_bounds.w / scene_info.width, (double)display_bounds.h / scene_info.height));
    return SDL_CreateWindow("Tinct", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                            (int)ceil(scene_info.width * scale), (int)ceil(scene_info.height * scale),
                            SDL_WINDOW_RESIZABLE);
}

static bool run_window(const char *input_path, Session *session, Reloader *reloader) {
    Viewer viewer = {.input_name = strrchr(input_path, '/') ? strrchr(input_path, '/') + 1 : input_path,
                     .window = open_window(session->scene),
                     .watcher = reloader->watcher,
                     .session = session,
                     .needs_redraw = true};
    const bool has_started = viewer.window && reloader_start_thread(reloader);
    if (has_started) {
        controls_print_help();
        run_event_loop(&viewer);
        SDL_HideWindow(viewer.window); // a reload may still be in progress
        reloader_stop_thread(reloader);
    } else {
        print_message("tinct view: cannot open a window: %s; use 'tinct render' for headless rendering",
                      SDL_GetError());
    }
    session_destroy(viewer.session);
    free(viewer.pixels);
    // SDL_Quit is omitted: the process exits next, and Xlib calls exit(1) on a late error for the window.
    return has_started;
}

static bool run_viewer(const Options *options) {
    Watcher *watcher = watcher_create();
    if (!watcher) {
        print_message("tinct view: cannot watch files for changes: %s", strerror(errno));
        return false;
    }
    Loader *loader = loader_create(options, watcher);
    TinctError error;
    Session *session = loader ? loader_load_session(loader, 0, &error) : nullptr;
    const bool has_succeeded = session && run_window(options->operands[0], session,
                                                     &(Reloader){.loader = loader, .watcher = watcher});
    loader_destroy(loader);
    watcher_destroy(watcher);
    return has_succeeded;
}

int main(int argc, char **argv) {
    initialize_process();
    Options options;
    options_parse(COMMAND_VIEW, argc, argv, &options);
    const bool has_succeeded = run_viewer(&options);
    options_free(&options);
    return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
