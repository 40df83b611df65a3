// The functions that tinct/_library.py calls besides the public API.
#pragma once

#include <tinct/tinct.h>
#include <tinct/views.h>

typedef struct WarningLog {
    size_t text_size, dropped_count;
    char text[1 << 16]; // null-terminated messages, `text_size` bytes in all
} WarningLog;

// A TinctMessageHandler whose user pointer is a WarningLog.
TINCT_EXPORT void tinct_python_append_warning(void *warning_log, const char *message);

// As tinct_render_views and tinct_scene_load. During the call, SIGINT cancels `engine_to_cancel` and then
// reaches the interpreter's handler. `engine_to_cancel` must be nullptr on any thread but the interpreter's
// main thread.
TINCT_EXPORT bool tinct_python_render_views(TinctEngine *engine_to_cancel, TinctScene *scene, double time,
                                            const TinctViewBatch *batch, const TinctRenderOutput *outputs,
                                            size_t output_count, TinctError *error);
TINCT_EXPORT TinctScene *tinct_python_load_scene(TinctEngine *engine_to_cancel, TinctEngine *engine,
                                                 const char *path, const TinctLoadOptions *options,
                                                 TinctError *error);
