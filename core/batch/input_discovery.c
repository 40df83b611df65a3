// Expands the `inputs` option to a sorted list of jobs.
#include "batch/paths.h"
#include "batch/plan.h"
#include "import/import.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

// `relative_path` is the part of `input` below the searched directory.
static bool add_job(BatchPlan *plan, const char *input, const char *relative_path, int search_errno,
                    TinctError *error) {
    char *directory = arena_copy_string(&plan->strings, relative_path);
    const Job job = {.input = arena_copy_string(&plan->strings, input),
                     .values.directory = directory,
                     .is_discovered_archive = !search_errno && import_is_archive(relative_path),
                     .search_errno = search_errno};
    if (!directory || !job.input || !array_push(&plan->jobs, job))
        return set_memory_error(error);
    char *slash = strrchr(directory, '/');
    *(slash ? slash : directory) = '\0';
    return true;
}

// Hidden entries, such as .git or the ._model.stl files of macOS, are not inputs.
static bool visit_entry(BatchPlan *plan, FTS *traversal, FTSENT *entry, size_t root_length,
                        TinctError *error) {
    if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
        fts_set(traversal, entry, FTS_SKIP);
        return true;
    }
    const int entry_type = entry->fts_info;
    const bool is_unreadable = entry_type == FTS_DNR || entry_type == FTS_ERR ||
                               (entry_type == FTS_NS && entry->fts_errno != ENOENT);
    const bool is_model =
        entry_type != FTS_D && entry_type != FTS_DP && tinct_is_model(entry->fts_name) &&
        !(import_is_archive(entry->fts_name) && import_is_archive_without_models(entry->fts_path));
    if (!is_unreadable && !is_model)
        return true;
    const char *suffix = entry->fts_path + root_length;
    return add_job(plan, entry->fts_path, suffix + strspn(suffix, "/"), is_unreadable ? entry->fts_errno : 0,
                   error);
}

// Does not follow symbolic links to directories, except `root` itself.
static bool search_directory(BatchPlan *plan, const char *root_directory, TinctError *error) {
    FTS *traversal = fts_open((char *[]){(char *)root_directory, nullptr},
                              FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, nullptr);
    if (!traversal)
        return set_memory_error(error);
    bool succeeded = true;
    for (FTSENT *entry = nullptr; succeeded && (entry = fts_read(traversal));)
        succeeded = visit_entry(plan, traversal, entry, strlen(root_directory), error);
    if (succeeded && errno != 0)
        succeeded = set_error(error, TINCT_ERROR_IO, "%s: cannot search the directory: %s", root_directory,
                              strerror(errno));
    fts_close(traversal);
    return succeeded;
}

// Compares bytes and ignores the locale, so that every machine computes the same shards.
static int compare_jobs(const void *left_job, const void *right_job) {
    return strcmp(((const Job *)left_job)->input, ((const Job *)right_job)->input);
}

static void sort_and_deduplicate_jobs(BatchPlan *plan) {
    Job *jobs = plan->jobs.items;
    qsort(jobs, plan->jobs.count, sizeof *jobs, compare_jobs);
    size_t unique_count = 1;
    for (size_t i = 1; i < plan->jobs.count; i++)
        if (compare_jobs(&jobs[i], &jobs[unique_count - 1]) != 0)
            jobs[unique_count++] = jobs[i];
    plan->jobs.count = unique_count;
}

static bool add_explicit_input(BatchPlan *plan, const char *input, TinctError *error) {
    const bool is_standard_input = strcmp(input, "-") == 0;
    if (!is_standard_input && plan->options.input_extension && !plan->options.inputs[1])
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "--from applies only to standard input (-), not to '%s'", input);
    const char *name = is_standard_input ? batch_plan_read_standard_input(plan, error) : input;
    return name && add_job(plan, name, "", 0, error);
}

bool batch_plan_discover_inputs(BatchPlan *plan, TinctError *error) {
    const char *const *inputs = plan->options.inputs;
    for (size_t i = 0; inputs[i]; i++) {
        const bool is_directory = strcmp(inputs[i], "-") != 0 && path_is_directory(inputs[i]);
        plan->is_multi_input |= is_directory || i > 0;
        if (!(is_directory ? search_directory(plan, inputs[i], error)
                           : add_explicit_input(plan, inputs[i], error)))
            return false;
    }
    if (plan->jobs.count == 0)
        return set_error(
            error, TINCT_ERROR_NOT_FOUND,
            "%s: there is no model in this directory or below; scene files must be named explicitly",
            inputs[0]);
    sort_and_deduplicate_jobs(plan);
    return true;
}
