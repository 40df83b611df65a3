// The viewer's state. viewer.c renders and presents frames; controls.c handles input events.
#pragma once

#include "reloader.h"

typedef enum AnimationState {
    ANIMATION_UNKNOWN, // a plugin may depend on time even if the scene has no animation
    ANIMATION_STATIC,
    ANIMATION_ANIMATED,
} AnimationState;

typedef struct Viewer {
    const char *input_name; // without its directory
    SDL_Window *window;
    Watcher *watcher;
    Session *session;
    int width, height; // of `pixels` and the scene; 0 until the first frame of a session
    uint8_t *pixels;

    // User state, which persists across reloads.
    bool has_camera_override;
    TinctCamera camera_override;
    char shader_override[64]; // empty if there is none
    bool is_paused;
    double time;

    AnimationState animation_state;
    bool needs_redraw;
    bool is_quit_requested;
    double frame_seconds;              // the time to render and present the last frame
    double reload_start_time;          // 0 once the reloaded frame is presented
    TinctError load_error, draw_error; // the message is empty if there is no error
} Viewer;

// Takes ownership of `reload_result`.
void viewer_apply_reload(Viewer *viewer, ReloadResult *reload_result);
// Wraps `time` to the scene's duration if the scene has several frames.
void viewer_set_time(Viewer *viewer, double time);
// Renders into `viewer->pixels`, without the checkerboard.
[[nodiscard]] bool viewer_render_frame(Viewer *viewer, TinctError *error);
// Renders and presents a frame. On failure the window retains the previous frame.
void viewer_redraw_window(Viewer *viewer);
void viewer_update_title(const Viewer *viewer);

void controls_print_help(void);
void controls_handle_event(Viewer *viewer, const SDL_Event *event);
