#include "batch/job_outputs.h"

#include "api/api.h"
#include "base/limits.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr int MAX_STALE_FRAME_GAP = 64; // consecutive missing frames that end the search
constexpr int MAX_LISTED_STALE_PATHS = 8;

// The decision of --skip-existing for one file.
typedef enum SkipDecision { SKIP_NONE, SKIP_UP_TO_DATE, SKIP_UNMARKED } SkipDecision;

void job_outputs_release(JobOutputs *outputs) {
    file_set_release(&outputs->source_files);
    free(outputs->scheduled_frames.items);
}

static bool add_source_file(void *user_data, const char *path, bool is_readable, TinctError *error) {
    JobOutputs *outputs = user_data;
    return file_set_add(&outputs->source_files, path, error) &&
           fingerprint_append_file(&outputs->source_hash, is_readable ? path : nullptr,
                                   outputs->worker->engine->pool, error);
}

bool job_outputs_hash_sources(JobOutputs *outputs, TinctError *error) {
    if (outputs->has_source_hash)
        return true;
    const Worker *worker = outputs->worker;
    outputs->source_hash = fingerprint_hash_settings(worker->plan, outputs->job);
    outputs->has_source_hash =
        tinct_list_input_files(worker->engine, outputs->job->input, &worker->plan->options.load_options,
                               add_source_file, outputs, error);
    return outputs->has_source_hash;
}

static void get_output_path(const JobOutputs *outputs, OutputFileId file_id, char path[PATH_MAX]) {
    batch_plan_get_path(outputs->worker->plan, outputs->job, file_id, path);
}

// A file's fingerprint covers its own render outputs only, so requesting further outputs leaves the file up
// to date.
static Hash compute_file_hash(const JobOutputs *outputs, OutputFileId file_id) {
    const OutputGroup *group = &outputs->worker->plan->groups[file_id.group_index];
    Hash hash = fingerprint_append_view_and_variant(outputs->source_hash, outputs->job);
    hash_append(&hash, group->kinds, group->kind_count * sizeof *group->kinds);
    return hash;
}

static int get_fingerprint_frame(const JobOutputs *outputs, int frame) {
    return outputs->worker->plan->pattern.has_frame ? frame : UNEXPANDED_FRAME;
}

static bool is_standard_output(const BatchPlan *plan) {
    return strcmp(plan->pattern.text, "-") == 0 || strcmp(plan->pattern.text, "/dev/stdout") == 0;
}

// `*scene_summary` is valid only if `*decision` is SKIP_UP_TO_DATE.
static bool get_skip_decision(JobOutputs *outputs, OutputFileId file_id, SkipDecision *decision,
                              SceneSummary *scene_summary, TinctError *error) {
    const BatchPlan *plan = outputs->worker->plan;
    *decision = SKIP_NONE;
    if (!plan->options.skip_existing || is_standard_output(plan))
        return true;
    char path[PATH_MAX];
    get_output_path(outputs, file_id, path);
    TinctOutputInfo output_info;
    if (!tinct_inspect_output(path, &output_info, error))
        return false;
    if (output_info.state == TINCT_OUTPUT_UNMARKED && !plan->options.overwrite)
        *decision = SKIP_UNMARKED;
    if (output_info.state != TINCT_OUTPUT_COMPLETE)
        return true;
    if (!job_outputs_hash_sources(outputs, error))
        return false;
    if (fingerprint_decode(output_info.fingerprint, compute_file_hash(outputs, file_id),
                           get_fingerprint_frame(outputs, file_id.frame), scene_summary))
        *decision = SKIP_UP_TO_DATE;
    return true;
}

// The first file's mark stores the frame count, which determines the names of the other files.
bool job_outputs_query_skippable(JobOutputs *outputs, int *frame_count, TinctError *error) {
    const BatchPlan *plan = outputs->worker->plan;
    const bool has_frame = plan->pattern.has_frame;
    *frame_count = 0;
    SceneSummary scene_summary = {.frame_count = 1};
    int64_t frame = plan->frame_shard.index;
    int unmarked_file_count = 0;
    do {
        for (size_t i = 0; i < plan->group_count; i++) {
            SkipDecision decision = SKIP_NONE;
            if (!get_skip_decision(outputs, (OutputFileId){(int)frame, i}, &decision, &scene_summary, error))
                return false;
            if (decision == SKIP_NONE || (decision == SKIP_UNMARKED && has_frame))
                return true;
            unmarked_file_count += decision == SKIP_UNMARKED;
        }
        frame += plan->frame_shard.count;
    } while (has_frame && frame < scene_summary.frame_count);
    if ((scene_summary.may_have_warnings && plan->options.load_options.strict) ||
        access(outputs->job->input, R_OK) != 0)
        return true; // loading reports the error
    outputs->worker->progress.unmarked_file_count += unmarked_file_count;
    *frame_count = scene_summary.frame_count;
    return true;
}

static bool can_overwrite_unmarked_files(const BatchPlan *plan) {
    return plan->options.overwrite || output_pattern_is_literal(&plan->pattern);
}

// The writer also tests for an unmarked file, but this test fails the job before any file is replaced.
static bool check_replaceable(const Worker *worker, const char *path, TinctError *error) {
    const bool is_overwrite_allowed = can_overwrite_unmarked_files(worker->plan);
    if (is_overwrite_allowed && !file_set_contains_ancestor(&worker->guard->unlisted_roots, path))
        return true;
    TinctOutputInfo output_info;
    if (!tinct_inspect_output(path, &output_info, error))
        return false;
    if (output_info.state != TINCT_OUTPUT_UNMARKED && output_info.state != TINCT_OUTPUT_SPECIAL)
        return true;
    return set_error_at(error, TINCT_ERROR_FILE_EXISTS, (SourceLocation){.file = path}, "%s",
                        is_overwrite_allowed
                            ? "may belong to an input whose references could not be listed; name a "
                              "different file with -o"
                            : "exists and is not an unmodified output of Tinct; name a different file with "
                              "-o, or replace it with --overwrite");
}

static bool check_writable(const JobOutputs *outputs, OutputFileId file_id, TinctError *error) {
    const Worker *worker = outputs->worker;
    if (is_standard_output(worker->plan))
        return true;
    char path[PATH_MAX];
    get_output_path(outputs, file_id, path);
    return check_not_protected(&outputs->source_files, path, "-o", error) &&
           check_not_protected(&worker->guard->protected_files, path, "-o", error) &&
           check_replaceable(worker, path, error);
}

// Schedules the `frame_count` frames of the files that start with `first_frame`, unless all are skipped.
static bool schedule_files(JobOutputs *outputs, int first_frame, int frame_count, TinctError *error) {
    unsigned group_mask = 0;
    for (OutputFileId file_id = {first_frame, 0}; file_id.group_index < outputs->worker->plan->group_count;
         file_id.group_index++) {
        SkipDecision decision = SKIP_NONE;
        SceneSummary scene_summary;
        if (!get_skip_decision(outputs, file_id, &decision, &scene_summary, error) ||
            (decision == SKIP_NONE && !check_writable(outputs, file_id, error)))
            return false;
        outputs->worker->progress.unmarked_file_count += decision == SKIP_UNMARKED;
        group_mask |= (unsigned)(decision == SKIP_NONE) << file_id.group_index;
    }
    for (int frame = first_frame; group_mask && frame < first_frame + frame_count; frame++)
        if (!array_push(&outputs->scheduled_frames, (ScheduledFrame){frame, group_mask}))
            return set_memory_error(error);
    return true;
}

bool job_outputs_schedule_frames(JobOutputs *outputs, int frame_count, TinctError *error) {
    const BatchPlan *plan = outputs->worker->plan;
    const Shard shard = plan->frame_shard;
    outputs->scheduled_frames.count = 0;
    if (!plan->pattern.has_frame)
        return shard.index > 0 || schedule_files(outputs, 0, frame_count, error);
    for (int64_t frame = shard.index; frame < frame_count; frame += shard.count)
        if (!schedule_files(outputs, (int)frame, 1, error))
            return false;
    return true;
}

bool job_outputs_open_file(const JobOutputs *outputs, TinctWriter *writer, OutputFileId file_id,
                           SceneSummary scene_summary, TinctError *error) {
    const BatchPlan *plan = outputs->worker->plan;
    char path[PATH_MAX];
    get_output_path(outputs, file_id, path);
    const TinctFileOptions options = {
        .fingerprint = fingerprint_encode(compute_file_hash(outputs, file_id),
                                          get_fingerprint_frame(outputs, file_id.frame), scene_summary),
        .can_overwrite = can_overwrite_unmarked_files(plan)};
    return tinct_writer_open_file(writer, path, plan->pattern.has_frame ? 1 : scene_summary.frame_count,
                                  &options, error);
}

typedef struct StaleFrames {
    int frame_count, last_frame;
    char path_list[600]; // the first paths, separated by commas
    int listed_path_count;
} StaleFrames;

// Probes by name, because listing the directory for each job would take quadratic time.
static StaleFrames find_stale_frames(const JobOutputs *outputs, size_t group_index, int frame_count) {
    StaleFrames stale_frames = {.last_frame = frame_count - 1};
    for (int frame = frame_count;
         frame < MAX_FRAMES && frame - stale_frames.last_frame <= MAX_STALE_FRAME_GAP; frame++) {
        char path[PATH_MAX];
        get_output_path(outputs, (OutputFileId){frame, group_index}, path);
        if (access(path, F_OK) != 0)
            continue;
        stale_frames.last_frame = frame;
        stale_frames.frame_count++;
        const size_t path_list_length = strlen(stale_frames.path_list);
        if (stale_frames.listed_path_count < MAX_LISTED_STALE_PATHS &&
            path_list_length + strlen(path) + sizeof ", " <= sizeof stale_frames.path_list)
            stpcpy(stpcpy(stale_frames.path_list + path_list_length,
                          stale_frames.listed_path_count++ > 0 ? ", " : ""),
                   path);
    }
    return stale_frames;
}

static bool warn_stale_group(const JobOutputs *outputs, size_t group_index, int frame_count,
                             TinctError *error) {
    const Worker *worker = outputs->worker;
    const StaleFrames stale_frames = find_stale_frames(outputs, group_index, frame_count);
    if (stale_frames.frame_count == 0)
        return true;
    const bool is_truncated = stale_frames.listed_path_count < stale_frames.frame_count;
    char last_path[PATH_MAX] = "";
    if (is_truncated)
        get_output_path(outputs, (OutputFileId){stale_frames.last_frame, group_index}, last_path);
    Reporter reporter = worker->engine->reporter;
    reporter.is_strict = worker->plan->options.load_options.strict;
    return emit_warning(&reporter, error, (SourceLocation){.file = outputs->job->input},
                        "the last frame is %d; delete the stale frames after it (%d): %s%s%s",
                        frame_count - 1, stale_frames.frame_count, stale_frames.path_list,
                        is_truncated ? " ... " : "", last_path);
}

bool job_outputs_warn_stale_frames(const JobOutputs *outputs, int frame_count, TinctError *error) {
    const BatchPlan *plan = outputs->worker->plan;
    for (size_t i = 0; plan->pattern.has_frame && i < plan->group_count; i++)
        if (!warn_stale_group(outputs, i, frame_count, error))
            return false;
    return true;
}
