// --views: named orthographic cameras, and their layout on a contact sheet.
#pragma once

#include "base/error.h"

#include <tinct/tinct.h>

constexpr size_t MAX_VIEW_COUNT = 7;

typedef struct View {
    const char *name;
    double azimuth, elevation;
    bool is_axis_aligned;
} View;

typedef struct ViewList {
    const View *items[MAX_VIEW_COUNT];
    size_t count;
} ViewList;

// `text` is a comma-separated list of names, or nullptr for no views.
[[nodiscard]] bool view_list_parse(ViewList *views, const char *text, TinctError *error);

// A contact sheet has one row, or two rows if `views->count` is even and at least four.
static inline int view_list_get_row_count(const ViewList *views) {
    return views->count >= 4 && views->count % 2 == 0 ? 2 : 1;
}

static inline int view_list_get_column_count(const ViewList *views) {
    return (int)views->count / view_list_get_row_count(views);
}

// Parameters shared by all views of one scene.
typedef struct ViewSetup {
    double axis_view_height; // the camera height that fits every axis-aligned view in the list
    bool has_ground;         // before any view was applied
} ViewSetup;

// view_setup_compute and view_apply edit the camera and the ground of `scene`.
[[nodiscard]] bool view_setup_compute(ViewSetup *setup, TinctScene *scene, const ViewList *views,
                                      TinctError *error);
[[nodiscard]] bool view_apply(const View *view, const ViewSetup *setup, TinctScene *scene, TinctError *error);
