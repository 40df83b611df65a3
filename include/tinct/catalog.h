// Plugin discovery and validation. A NULL pointer argument, other than `error`, fails the call.
#ifndef TINCT_CATALOG_H
#define TINCT_CATALOG_H

#include "plugin.h"
#include "tinct.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TinctPluginFile {
    const char *name; // lowercase
    const char *path; // absolute
} TinctPluginFile;

// Sets `*files` to one entry per plugin name, sorted by name, without loading any plugin. The array is valid
// until the next listing on `engine`, or its next search for a name that is not in the array.
TINCT_EXPORT bool tinct_plugin_list(TinctEngine *engine, const TinctPluginFile **files, size_t *file_count,
                                    TinctError *error);

// Loads the plugin called `name`. The descriptor has the lifetime of `engine`.
TINCT_EXPORT const TinctPlugin *tinct_plugin_find(TinctEngine *engine, const char *name, TinctError *error);

// Whether `name` consists of 1 to 48 letters, digits, '_' and '-'.
TINCT_EXPORT bool tinct_plugin_name_is_valid(const char *name);

// The validation result for one instruction set ("level").
typedef struct TinctCheckedLevel {
    const char *isa_name;
    int settings;       // number of parameter settings tested
    double nanoseconds; // time per fragment, or per vertex of a deformer: default parameters, one thread
} TinctCheckedLevel;

typedef struct TinctCheckReport {
    bool deformer;   // whether the plugin is a deformer
    int level_count; // number of variants that this CPU supports; `levels` starts with the highest
    TinctCheckedLevel levels[TINCT_ISA_COUNT];
} TinctCheckReport;

// Validates the plugin file at `path` in a child process, so that a crash is reported as an error. A step
// that takes `timeout_seconds` of CPU time (0 means 5), or five times that in wall time, counts as a hang.
// The function forks, so call it while no other thread is running.
TINCT_EXPORT bool tinct_plugin_check(const char *path, double timeout_seconds, TinctCheckReport *report,
                                     TinctError *error);

#ifdef __cplusplus
}
#endif

#endif
