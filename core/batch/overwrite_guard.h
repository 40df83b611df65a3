// Prevents outputs and the report from replacing an input or a file that an input references.
//
// A job lists only its own references, but wood.stl may be written as wood.png while that is a texture of
// table.obj, possibly in another shard. Listing the references of all inputs reads every input, so the
// listing is deferred until an output path is one that an input might reference.
#pragma once

#include "batch/file_set.h"
#include "batch/plan.h"

typedef struct OverwriteGuard {
    FileSet protected_files;
    FileSet reference_roots; // the directories from which the inputs may load files
    FileSet unlisted_roots;  // roots of the inputs whose references could not be listed
    bool has_references;     // `protected_files` includes the references of all inputs
} OverwriteGuard;

// Protects the inputs of all shards. `guard` must be zeroed, and needs overwrite_guard_release even after a
// failure.
[[nodiscard]] bool overwrite_guard_initialize(OverwriteGuard *guard, const BatchPlan *plan,
                                              TinctError *error);
void overwrite_guard_release(OverwriteGuard *guard);

// Records that listing the references of `input` failed.
[[nodiscard]] bool overwrite_guard_add_unlisted_input(OverwriteGuard *guard, const BatchPlan *plan,
                                                      const char *input, TinctError *error);

// Whether the outputs of `job` can be checked only after the references of all inputs have been added.
bool overwrite_guard_needs_references(const OverwriteGuard *guard, const BatchPlan *plan, const Job *job);

// Fails if `path` is in `protected_files`. `option_name` is the command-line option that specified `path`.
[[nodiscard]] bool check_not_protected(const FileSet *protected_files, const char *path,
                                       const char *option_name, TinctError *error);
