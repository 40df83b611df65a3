#include "batch/overwrite_guard.h"

#include "batch/paths.h"

#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

static bool add_parent_directory(FileSet *directories, const char *path, TinctError *error) {
    char path_copy[PATH_MAX];
    snprintf(path_copy, sizeof path_copy, "%s", path);
    return file_set_add(directories, dirname(path_copy), error);
}

static bool add_input_roots(FileSet *roots, const char *input, TinctError *error) {
    if (!tinct_is_model(input)) // a scene file may name any path
        return file_set_add(roots, "/", error);
    char canonical_path[PATH_MAX];
    path_canonicalize(input, canonical_path);
    return add_parent_directory(roots, input, error) && add_parent_directory(roots, canonical_path, error);
}

static bool add_asset_directories(FileSet *roots, const BatchPlan *plan, TinctError *error) {
    for (const char *const *directory = plan->options.load_options.asset_dirs; directory && *directory;
         directory++)
        if (!file_set_add(roots, *directory, error))
            return false;
    return true;
}

bool overwrite_guard_initialize(OverwriteGuard *guard, const BatchPlan *plan, TinctError *error) {
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const char *input = plan->jobs.items[i].input;
        if (!file_set_add(&guard->protected_files, input, error) ||
            !add_input_roots(&guard->reference_roots, input, error))
            return false;
    }
    return add_asset_directories(&guard->reference_roots, plan, error);
}

void overwrite_guard_release(OverwriteGuard *guard) {
    file_set_release(&guard->protected_files);
    file_set_release(&guard->reference_roots);
    file_set_release(&guard->unlisted_roots);
}

bool overwrite_guard_add_unlisted_input(OverwriteGuard *guard, const BatchPlan *plan, const char *input,
                                        TinctError *error) {
    return add_input_roots(&guard->unlisted_roots, input, error) &&
           add_asset_directories(&guard->unlisted_roots, plan, error);
}

// A new file outside the reference roots can neither replace a referenced file nor be loaded as a reference.
// The paths of a job with several files are not enumerated here.
bool overwrite_guard_needs_references(const OverwriteGuard *guard, const BatchPlan *plan, const Job *job) {
    if (guard->has_references || plan->jobs.count == 1)
        return false;
    if (plan->pattern.has_frame || plan->pattern.has_view || plan->pattern.has_variant)
        return true;
    for (size_t i = 0; i < plan->group_count; i++) {
        char path[PATH_MAX];
        char canonical_path[PATH_MAX];
        batch_plan_get_path(plan, job, (OutputFileId){0, i}, path);
        path_canonicalize(path, canonical_path);
        if (access(canonical_path, F_OK) == 0 ||
            file_set_contains_ancestor(&guard->reference_roots, canonical_path))
            return true;
    }
    return false;
}

bool check_not_protected(const FileSet *protected_files, const char *path, const char *option_name,
                         TinctError *error) {
    return !file_set_contains(protected_files, path) ||
           set_error_at(error, TINCT_ERROR_FILE_EXISTS, (SourceLocation){.file = path},
                        "is an input or a texture, or another file that an input references; name a "
                        "different file with %s",
                        option_name);
}
