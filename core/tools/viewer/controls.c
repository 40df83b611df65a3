#include "orbit.h"
#include "viewer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void controls_print_help(void) {
    fputs("drag: orbit    right, middle or Shift drag: pan    wheel: zoom    R: reset the camera and "
          "shaders\n"
          "Space: pause    Left, Right: step a frame    Tab, Shift+Tab: next and previous shader\n"
          "S: save a screenshot    C: print the camera as INI    Q, Esc: quit\n",
          stderr);
}

// ---- Mouse ----

static void move_camera(Viewer *viewer, const SDL_Event *event) {
    TinctScene *scene = viewer->session->scene;
    TinctCamera camera = viewer->camera_override;
    if (viewer->height == 0 ||
        (!viewer->has_camera_override && !tinct_camera_get(scene, viewer->time, &camera, nullptr)))
        return;
    const double viewport_height = viewer->height;
    if (event->type == SDL_MOUSEWHEEL)
        orbit_zoom_camera(&camera, event->wheel.y);
    else if (event->motion.state == SDL_BUTTON_LMASK && !(SDL_GetModState() & KMOD_SHIFT))
        orbit_rotate_camera(&camera, event->motion.xrel / viewport_height,
                            event->motion.yrel / viewport_height);
    else
        orbit_pan_camera(&camera, event->motion.xrel / viewport_height, event->motion.yrel / viewport_height);
    // The scene rejects a camera that is zoomed out of the valid range, and retains the previous camera.
    if (tinct_camera_set(scene, &camera, nullptr)) {
        viewer->camera_override = camera;
        viewer->has_camera_override = viewer->needs_redraw = true;
    }
}

// ---- Keyboard ----

// Removing a camera or shader override requires a reload.
static void clear_overrides(Viewer *viewer, bool includes_camera) {
    *viewer->shader_override = '\0';
    viewer->has_camera_override &= !includes_camera;
    watcher_post_change(viewer->watcher, CHANGE_DATA);
}

// Selects the next surface plugin in name order. After the last plugin, the override is removed.
static void cycle_shader(Viewer *viewer, int direction) {
    const TinctPluginFile *plugin_files = nullptr;
    size_t file_count = 0;
    TinctError error;
    if (!tinct_plugin_list(viewer->session->engine, &plugin_files, &file_count, &error))
        return;
    for (size_t i = 0; i < file_count; i++) {
        const char *name = plugin_files[direction > 0 ? i : file_count - 1 - i].name;
        const int name_comparison = strcmp(name, viewer->shader_override);
        if (*viewer->shader_override && (direction > 0 ? name_comparison <= 0 : name_comparison >= 0))
            continue;
        const TinctPlugin *plugin = tinct_plugin_find(viewer->session->engine, name, &error);
        if (plugin && !plugin->shade_fragments)
            continue;
        snprintf(viewer->shader_override, sizeof viewer->shader_override, "%s", name);
        if (!plugin || !tinct_scene_set_shader(viewer->session->scene, viewer->shader_override, &error))
            print_message("%s", error.message);
        viewer->animation_state = ANIMATION_UNKNOWN;
        viewer->needs_redraw = true;
        return;
    }
    clear_overrides(viewer, false);
}

static void step_frame(Viewer *viewer, int frame_delta) {
    const double fps = tinct_scene_info(viewer->session->scene).fps;
    viewer->is_paused = true;
    viewer_set_time(viewer, (round(viewer->time * fps) + frame_delta) / fps);
}

// Returns the first NAME-NNN.png that has no directory entry; a dangling symbolic link counts as an entry.
// The caller frees the result.
static char *find_screenshot_path(const char *input_name) {
    const char *extension = strrchr(input_name, '.');
    const int stem_length = (int)(extension ? (size_t)(extension - input_name) : strlen(input_name));
    for (int sequence_number = 1;; sequence_number++) {
        char *path = format_text("%.*s-%03d.png", stem_length, input_name, sequence_number);
        if (lstat(path, &(struct stat){}) != 0)
            return path;
        free(path);
    }
}

// Without `overwrite`, the writer does not replace a file that another program creates concurrently.
static bool write_screenshot(const Viewer *viewer, const char *path, TinctError *error) {
    const TinctWriterOptions options = {.format = tinct_format_find("png", error),
                                        .width = viewer->width,
                                        .height = viewer->height,
                                        .transparent = tinct_scene_info(viewer->session->scene).transparent};
    TinctWriter *writer = tinct_writer_create(&options, error);
    if (!writer)
        return false;
    memcpy(tinct_writer_pixels(writer), viewer->pixels, 4 * (size_t)viewer->width * (size_t)viewer->height);
    const bool is_written =
        tinct_writer_open_file(writer, path, 1, &(TinctFileOptions){.can_overwrite = false}, error) &&
        tinct_writer_submit(writer, error) && tinct_writer_flush(writer, error);
    tinct_writer_destroy(writer);
    return is_written;
}

static void save_screenshot(Viewer *viewer) {
    char *path = find_screenshot_path(viewer->input_name);
    TinctError error;
    if (viewer_render_frame(viewer, &error) && write_screenshot(viewer, path, &error))
        print_message("saved %s", path);
    else
        print_message("%s", error.message);
    free(path);
}

static void print_camera(const Viewer *viewer) {
    TinctError error;
    char *camera_section = tinct_camera_to_ini(viewer->session->scene, viewer->time, &error);
    if (camera_section)
        fputs(camera_section, stdout);
    else
        print_message("%s", error.message);
    fflush(stdout);
    free(camera_section);
}

static void handle_key(Viewer *viewer, SDL_Keysym key) {
    switch (key.sym) {
    case SDLK_SPACE:
        viewer->is_paused = !viewer->is_paused;
        viewer_update_title(viewer);
        break;
    case SDLK_LEFT:
    case SDLK_RIGHT:
        step_frame(viewer, key.sym == SDLK_RIGHT ? 1 : -1);
        break;
    case SDLK_TAB:
        if (!(key.mod & (KMOD_ALT | KMOD_GUI))) // the window manager's shortcuts
            cycle_shader(viewer, key.mod & KMOD_SHIFT ? -1 : 1);
        break;
    case SDLK_r:
        clear_overrides(viewer, true);
        break;
    case SDLK_s:
        save_screenshot(viewer);
        break;
    case SDLK_c:
        print_camera(viewer);
        break;
    case SDLK_q:
    case SDLK_ESCAPE:
        viewer->is_quit_requested = true;
        break;
    default:
        break;
    }
}

void controls_handle_event(Viewer *viewer, const SDL_Event *event) {
    switch (event->type) {
    case SDL_QUIT:
        viewer->is_quit_requested = true;
        break;
    case SDL_KEYDOWN:
        handle_key(viewer, event->key.keysym);
        break;
    case SDL_MOUSEMOTION:
    case SDL_MOUSEWHEEL:
        if (event->type == SDL_MOUSEWHEEL || event->motion.state)
            move_camera(viewer, event);
        break;
    case SDL_WINDOWEVENT:
        viewer->needs_redraw |= event->window.event == SDL_WINDOWEVENT_EXPOSED ||
                                event->window.event == SDL_WINDOWEVENT_SIZE_CHANGED;
        break;
    case SDL_USEREVENT:
        viewer_apply_reload(viewer, event->user.data1);
        break;
    default:
        break;
    }
}
