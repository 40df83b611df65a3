#include "batch/views.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

constexpr double ISOMETRIC_ELEVATION_DEGREES = 35.264389682754654; // atan(1 / sqrt(2))

static const View STANDARD_VIEWS[MAX_VIEW_COUNT] = {
    {"front", 0, 0, true},
    {"back", 180, 0, true},
    {"left", -90, 0, true},
    {"right", 90, 0, true},
    {"top", 0, 90, true},
    {"bottom", 0, -90, true},
    {"iso", 45, ISOMETRIC_ELEVATION_DEGREES, false},
};

static const View *find_view(const char *name, size_t name_length) {
    for (size_t i = 0; i < COUNT_OF(STANDARD_VIEWS); i++)
        if (strlen(STANDARD_VIEWS[i].name) == name_length &&
            strncmp(STANDARD_VIEWS[i].name, name, name_length) == 0)
            return &STANDARD_VIEWS[i];
    return nullptr;
}

bool view_list_parse(ViewList *views, const char *text, TinctError *error) {
    *views = (ViewList){};
    for (const char *name = text; name;) {
        name += strspn(name, " ");
        const size_t name_length = strcspn(name, ",");
        const View *view = find_view(name, name_length);
        if (!view)
            return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                             "--views takes front, back, left, right, top, bottom and iso, not '%.*s'",
                             (int)name_length, name);
        for (size_t i = 0; i < views->count; i++)
            if (views->items[i] == view)
                return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "--views lists %s twice", view->name);
        views->items[views->count++] = view;
        name = name[name_length] ? name + name_length + 1 : nullptr;
    }
    return true;
}

static TinctAssignment make_number_assignment(const char *kind, const char *key, double number) {
    return (TinctAssignment){{.kind = kind, .key = key}, {.type = TINCT_VALUE_NUMBER, .numbers = {number}}};
}

static TinctAssignment make_string_assignment(const char *kind, const char *key, const char *string) {
    return (TinctAssignment){{.kind = kind, .key = key}, {.type = TINCT_VALUE_STRING, .string = string}};
}

bool view_apply(const View *view, const ViewSetup *setup, TinctScene *scene, TinctError *error) {
    const TinctAssignment assignments[] = {
        make_number_assignment("camera", "azimuth", view->azimuth),
        make_number_assignment("camera", "elevation", view->elevation),
        make_string_assignment("camera", "target", "fit"),
        make_string_assignment("camera", "projection", "orthographic"),
        make_number_assignment("camera", "height", view->is_axis_aligned ? setup->axis_view_height : 0),
        make_number_assignment("render", "ground", setup->has_ground && !view->is_axis_aligned),
    };
    return tinct_scene_set_properties(scene, assignments, COUNT_OF(assignments), error);
}

bool view_setup_compute(ViewSetup *setup, TinctScene *scene, const ViewList *views, TinctError *error) {
    TinctValue ground_flag;
    if (!tinct_scene_get_property(scene, &(TinctPropertyPath){.kind = "render", .key = "ground"},
                                  &ground_flag, error))
        return false;
    *setup = (ViewSetup){.has_ground = ground_flag.numbers[0] != 0};
    for (size_t i = 0; i < views->count; i++) {
        if (!views->items[i]->is_axis_aligned)
            continue;
        TinctCamera camera;
        if (!view_apply(views->items[i], &(ViewSetup){}, scene, error) ||
            !tinct_camera_get(scene, 0, &camera, error))
            return false;
        setup->axis_view_height = fmax(setup->axis_view_height, camera.height);
    }
    return true;
}
