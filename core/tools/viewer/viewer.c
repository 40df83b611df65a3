#include "viewer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tinct/batch.h>

constexpr int CHECKER_SIZE_PIXELS = 16;
constexpr int CHECKER_DARK_LEVEL = 0x38;
constexpr int CHECKER_LIGHT_LEVEL = 0x40;
// The time offset of the comparison frame, which is not a multiple of a common animation period.
constexpr double COMPARISON_FRAME_OFFSET_SECONDS = 0.37;

void viewer_update_title(const Viewer *viewer) {
    const char *error_message =
        viewer->load_error.message[0] ? viewer->load_error.message : viewer->draw_error.message;
    char pause_text[48] = "";
    if (viewer->is_paused)
        snprintf(pause_text, sizeof pause_text, " | paused at %.2f s", viewer->time);
    char *title = format_text("Tinct | %s%s%s | %dx%d | %.1f ms%s%s%s", viewer->input_name,
                              *viewer->shader_override ? " | " : "", viewer->shader_override, viewer->width,
                              viewer->height, 1e3 * viewer->frame_seconds, pause_text,
                              *error_message ? " | ERROR " : "", error_message);
    char escaped_title[4096];
    tinct_escape_text(title, escaped_title, sizeof escaped_title);
    SDL_SetWindowTitle(viewer->window, escaped_title);
    free(title);
}

static void replace_session(Viewer *viewer, Session *session) {
    if (strcmp(session->camera_section, viewer->session->camera_section) != 0)
        viewer->has_camera_override = false;
    session_destroy(viewer->session);
    viewer->session = session;
    TinctError error;
    if (*viewer->shader_override &&
        !tinct_scene_set_shader(session->scene, viewer->shader_override, &error)) {
        print_message("%s", error.message);
        *viewer->shader_override = '\0';
    }
    viewer->has_camera_override =
        viewer->has_camera_override && tinct_camera_set(session->scene, &viewer->camera_override, nullptr);
    viewer->width = viewer->height = 0;
    viewer->animation_state = ANIMATION_UNKNOWN;
    viewer->needs_redraw = true;
}

void viewer_apply_reload(Viewer *viewer, ReloadResult *reload_result) {
    if (reload_result->session) {
        replace_session(viewer, reload_result->session);
        viewer->load_error = (TinctError){};
        viewer->reload_start_time = reload_result->start_time;
    } else {
        viewer->load_error = reload_result->error;
        viewer_update_title(viewer);
        print_message("%s: not reloaded; the previous scene remains active", viewer->input_name);
    }
    free(reload_result);
}

void viewer_set_time(Viewer *viewer, double time) {
    const TinctSceneInfo scene_info = tinct_scene_info(viewer->session->scene);
    const double duration = scene_info.frames / scene_info.fps;
    viewer->time = scene_info.frames > 1 ? time - duration * floor(time / duration + 1e-9) : time;
    viewer->time = fmax(viewer->time, 0);
    viewer->needs_redraw = true;
}

static size_t get_frame_byte_count(const Viewer *viewer) {
    return 4 * (size_t)viewer->width * (size_t)viewer->height;
}

static bool resize_frame(Viewer *viewer, int width, int height, TinctError *error) {
    if (width == viewer->width && height == viewer->height)
        return true;
    if (!tinct_scene_set_size(viewer->session->scene, width, height, error))
        return false;
    viewer->width = width;
    viewer->height = height;
    viewer->pixels = require_allocation(realloc(viewer->pixels, get_frame_byte_count(viewer)));
    return true;
}

bool viewer_render_frame(Viewer *viewer, TinctError *error) {
    int width = 0;
    int height = 0;
    SDL_GetWindowSize(viewer->window, &width, &height);
    return resize_frame(viewer, width, height, error) &&
           tinct_render(viewer->session->scene, viewer->time, &(TinctTarget){.pixels = viewer->pixels},
                        error);
}

// Composites the frame `rgba` over a checkerboard, in place, if the scene is transparent.
static void composite_over_checkerboard(const Viewer *viewer, uint8_t *rgba) {
    if (!tinct_scene_info(viewer->session->scene).transparent)
        return;
    for (int y = 0; y < viewer->height; y++) {
        for (int x = 0; x < viewer->width; x++, rgba += 4) {
            const int checker_level =
                (x ^ y) & CHECKER_SIZE_PIXELS ? CHECKER_LIGHT_LEVEL : CHECKER_DARK_LEVEL;
            const int alpha = rgba[3];
            if (alpha == 0)
                memset(rgba, checker_level, 3);
            for (int channel = 0; channel < 3 && alpha > 0 && alpha < 255; channel++)
                rgba[channel] = (uint8_t)(checker_level + (rgba[channel] - checker_level) * alpha / 255);
        }
    }
}

static bool present_frame(const Viewer *viewer) {
    const SDL_Surface *surface = SDL_GetWindowSurface(viewer->window);
    composite_over_checkerboard(viewer, viewer->pixels);
    return surface &&
           SDL_ConvertPixels(SDL_min(viewer->width, surface->w), SDL_min(viewer->height, surface->h),
                             SDL_PIXELFORMAT_RGBA32, viewer->pixels, 4 * viewer->width,
                             surface->format->format, surface->pixels, surface->pitch) == 0 &&
           SDL_UpdateWindowSurface(viewer->window) == 0;
}

// Compares `viewer->pixels` with a later frame, so that a static scene is not rendered continuously.
static AnimationState detect_animation(const Viewer *viewer) {
    TinctScene *scene = viewer->session->scene;
    if (tinct_scene_info(scene).animated)
        return ANIMATION_ANIMATED;
    uint8_t *later_pixels = require_allocation(malloc(get_frame_byte_count(viewer)));
    bool is_animated = tinct_render(scene, viewer->time + COMPARISON_FRAME_OFFSET_SECONDS,
                                    &(TinctTarget){.pixels = later_pixels}, nullptr);
    if (is_animated) {
        composite_over_checkerboard(viewer, later_pixels);
        is_animated = memcmp(later_pixels, viewer->pixels, get_frame_byte_count(viewer)) != 0;
    }
    free(later_pixels);
    return is_animated ? ANIMATION_ANIMATED : ANIMATION_STATIC;
}

void viewer_redraw_window(Viewer *viewer) {
    const double start_time = get_monotonic_seconds();
    TinctError error = {};
    if (viewer_render_frame(viewer, &error) && !present_frame(viewer))
        snprintf(error.message, sizeof error.message, "cannot present the frame: %s", SDL_GetError());
    if (error.message[0] && strcmp(error.message, viewer->draw_error.message) != 0)
        print_message("%s", error.message);
    viewer->draw_error = error;
    viewer->frame_seconds = get_monotonic_seconds() - start_time;
    viewer->needs_redraw = false;
    viewer_update_title(viewer);
    if (viewer->reload_start_time > 0)
        print_message("%s: reloaded in %.2f s", viewer->input_name,
                      get_monotonic_seconds() - viewer->reload_start_time);
    viewer->reload_start_time = 0;
    if (viewer->animation_state == ANIMATION_UNKNOWN && !error.message[0])
        viewer->animation_state = detect_animation(viewer);
}
