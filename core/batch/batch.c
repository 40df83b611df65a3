// tinct/batch.h: runs the phases of a batch, and converts the workers' messages to events.
#include "api/arguments.h"
#include "base/cpu.h"
#include "base/escape.h"
#include "base/text.h"
#include "batch/job.h"
#include "batch/paths.h"
#include "batch/process_pool.h"
#include "batch/report.h"

#include <string.h>

typedef struct Batch {
    BatchPlan plan;
    OverwriteGuard guard;
    Report report;
    JobIndexList deferred_job_indices;
    double start_seconds;
    JobStats stats;
    TinctBatchSummary summary;
    TinctError first_job_error;
} Batch;

static bool emit_event(Batch *batch, TinctBatchEvent event, TinctError *error) {
    TinctBatchSummary *summary = &batch->summary;
    summary->elapsed_seconds = get_monotonic_seconds() - batch->start_seconds;
    summary->frame_count = batch->stats.frame_count;
    summary->load_seconds = batch->stats.load_seconds;
    summary->encode_seconds = batch->stats.encode_seconds;
    summary->render_stats = batch->stats.render_stats;
    summary->passes = batch->stats.passes;
    summary->pass_count = batch->stats.pass_count;
    event.summary = summary;
    const TinctBatchOptions *options = &batch->plan.options;
    return !options->on_event || options->on_event(options->user, &event) ||
           set_error(error, TINCT_ERROR_CANCELLED, "the batch was cancelled by its on_event callback");
}

static bool on_interrupt(void *batch, TinctError *error) {
    return emit_event(batch, (TinctBatchEvent){.type = TINCT_BATCH_INTERRUPTED}, error);
}

static void update_totals(Batch *batch, const WorkerMessage *message) {
    if (message->type == MESSAGE_COMPLETED) {
        batch->summary.rendered_count++;
        job_stats_add(&batch->stats, &message->progress.stats);
    } else if (message->type == MESSAGE_SKIPPED) {
        batch->summary.skipped_count++;
    } else if (message->type == MESSAGE_FAILED && batch->summary.failed_count++ == 0) {
        set_error(&batch->first_job_error, message->error_code, "%s", message->text);
    }
}

static bool on_render_message(void *context, const Job *job, const WorkerMessage *message,
                              TinctError *error) {
    static constexpr TinctBatchEventType EVENT_TYPES[] = {[MESSAGE_WARNING] = TINCT_BATCH_WARNING,
                                                          [MESSAGE_FRAME] = TINCT_BATCH_FRAME_RENDERED,
                                                          [MESSAGE_COMPLETED] = TINCT_BATCH_INPUT_RENDERED,
                                                          [MESSAGE_SKIPPED] = TINCT_BATCH_INPUT_SKIPPED,
                                                          [MESSAGE_FAILED] = TINCT_BATCH_INPUT_FAILED};
    Batch *batch = context;
    if (message->type == MESSAGE_DEFERRED)
        return array_push(&batch->deferred_job_indices, (size_t)(job - batch->plan.jobs.items)) ||
               set_memory_error(error);
    update_totals(batch, message);
    char output_path[PATH_MAX];
    output_pattern_expand(&batch->plan.pattern, job->values, UNEXPANDED_FRAME, output_path);
    const TinctBatchEvent event = {.type = EVENT_TYPES[message->type],
                                   .input = job->input,
                                   .output = output_path,
                                   .is_renamed = job->is_renamed,
                                   .message = message->text,
                                   .error_code = message->error_code,
                                   .rendered_frame_count = (int)message->progress.stats.frame_count,
                                   .scheduled_frame_count = message->progress.scheduled_frame_count,
                                   .unmarked_file_count = message->progress.unmarked_file_count,
                                   .elapsed_seconds = message->elapsed_seconds};
    report_add_event(&batch->report, job, &event, message->description);
    return emit_event(batch, event, error);
}

static bool on_listing_message(void *context, const Job *job, const WorkerMessage *message,
                               TinctError *error) {
    Batch *batch = context;
    if (message->type == MESSAGE_FAILED)
        return overwrite_guard_add_unlisted_input(&batch->guard, &batch->plan, job->input, error);
    return message->type != MESSAGE_REFERENCE ||
           file_set_add(&batch->guard.protected_files, message->text, error);
}

static bool select_jobs(const BatchPlan *plan, Shard shard, JobIndexList *job_indices, TinctError *error) {
    for (size_t i = (size_t)shard.index; i < plan->jobs.count; i += (size_t)shard.count)
        if (!array_push(job_indices, i))
            return set_memory_error(error);
    return true;
}

// Adds the references of the inputs of all shards to `batch->guard`.
static bool list_all_references(Batch *batch, TinctError *error) {
    JobIndexList job_indices = {};
    const Workload workload = {&batch->plan,
                               &batch->guard,
                               &job_indices,
                               job_list_references,
                               {on_listing_message, on_interrupt, batch}};
    batch->guard.has_references = select_jobs(&batch->plan, (Shard){.count = 1}, &job_indices, error) &&
                                  process_pool_run(&workload, error);
    free(job_indices.items);
    return batch->guard.has_references;
}

static bool render_jobs(Batch *batch, const JobIndexList *job_indices, TinctError *error) {
    const Workload workload = {
        &batch->plan, &batch->guard, job_indices, job_render, {on_render_message, on_interrupt, batch}};
    return process_pool_run(&workload, error);
}

static bool render_shard(Batch *batch, TinctError *error) {
    JobIndexList job_indices = {};
    bool succeeded = select_jobs(&batch->plan, batch->plan.input_shard, &job_indices, error);
    batch->summary.input_count = job_indices.count;
    succeeded = succeeded && render_jobs(batch, &job_indices, error);
    free(job_indices.items);
    if (!succeeded || batch->deferred_job_indices.count == 0)
        return succeeded;
    return list_all_references(batch, error) && render_jobs(batch, &batch->deferred_job_indices, error);
}

static void canonicalize_destination(const char *path, char canonical_path[PATH_MAX]) {
    path_canonicalize(strcmp(path, "-") == 0 ? "/dev/stdout" : path, canonical_path);
}

static bool check_report_is_not_output(const BatchPlan *plan, TinctError *error) {
    char report_path[PATH_MAX];
    canonicalize_destination(plan->options.report_path, report_path);
    for (size_t i = 0; i < plan->jobs.count * plan->group_count && strcmp(report_path, "/dev/null") != 0;
         i++) {
        char path[PATH_MAX];
        char output_path[PATH_MAX];
        batch_plan_get_path(plan, &plan->jobs.items[i / plan->group_count],
                            (OutputFileId){0, i % plan->group_count}, path);
        canonicalize_destination(path, output_path);
        if (is_equal_ignoring_case(output_path, report_path))
            return set_input_error(error, (SourceLocation){.file = plan->options.report_path},
                                   "is also an output; name a different file with --report");
    }
    return true;
}

// Outside the reference roots, the check that an existing file is a report suffices.
static bool open_report(Batch *batch, TinctError *error) {
    const char *path = batch->plan.options.report_path;
    if (!path)
        return true;
    OverwriteGuard *guard = &batch->guard;
    if (!check_report_is_not_output(&batch->plan, error))
        return false;
    if (strcmp(path, "-") == 0)
        return report_open(&batch->report, &batch->plan, error);
    if (file_set_contains_ancestor(&guard->reference_roots, path) && !list_all_references(batch, error))
        return false;
    return check_not_protected(&guard->protected_files, path, "--report", error) &&
           report_open(&batch->report, &batch->plan, error) &&
           (batch->report.file.is_stream || file_set_add(&guard->protected_files, path, error));
}

static bool run_batch(Batch *batch, const TinctBatchOptions *options, TinctError *error) {
    if (!batch_plan_initialize(&batch->plan, options, error) ||
        !overwrite_guard_initialize(&batch->guard, &batch->plan, error))
        return false;
    batch->summary.engine = batch->plan.engine_info;
    batch->summary.is_multi_input = batch->plan.is_multi_input;
    const bool is_complete = open_report(batch, error) && render_shard(batch, error);
    if (!report_close(&batch->report, is_complete ? error : nullptr) || !is_complete ||
        !emit_event(batch, (TinctBatchEvent){.type = TINCT_BATCH_FINISHED}, error))
        return false;
    *error = batch->first_job_error;
    return batch->summary.failed_count == 0;
}

bool tinct_batch_run(const TinctBatchOptions *options, TinctError *error) {
    if (!check_argument(options, error))
        return false;
    Batch batch = {.start_seconds = get_monotonic_seconds()};
    TinctError batch_error = {};
    const bool succeeded = run_batch(&batch, options, &batch_error);
    if (!succeeded && error)
        *error = batch_error;
    free(batch.deferred_job_indices.items);
    overwrite_guard_release(&batch.guard);
    batch_plan_release(&batch.plan);
    return succeeded;
}

size_t tinct_escape_text(const char *text, char *output, size_t capacity) {
    return escape_text(text ? text : "", output, output ? capacity : 0);
}
