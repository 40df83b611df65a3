// tinct_batch_describe: collects the workers' descriptions, and emits them in the order of the inputs.
#include "api/arguments.h"
#include "api/json_text.h"
#include "batch/job.h"
#include "batch/process_pool.h"

#include <tinct/info.h>

typedef struct PendingRecord {
    json_t *warnings; // nullptr if there are none
    char *line;       // nullptr until the job ends, and after the line is emitted
} PendingRecord;

typedef struct DescriptionBatch {
    BatchPlan plan;
    TinctDescriptionCallback callback;
    PendingRecord *records; // one for each job
    size_t emitted_record_count;
} DescriptionBatch;

// Returns nullptr if allocation fails.
static char *format_record(const Job *job, const WorkerMessage *message, json_t *warnings) {
    json_t *record = json_pack("{s:o}", "input", encode_json_text(job->input));
    json_t *error_json = message->type == MESSAGE_FAILED ? encode_json_message(message->text) : json_null();
    json_t *status_fields = json_pack("{s:o, s:o}", "warnings",
                                      warnings ? json_incref(warnings) : json_array(), "error", error_json);
    const bool has_description =
        message->type != MESSAGE_COMPLETED ||
        json_object_update_new(record, json_loads(message->description, 0, nullptr)) == 0;
    char *line = has_description && json_object_update(record, status_fields) == 0 ? format_json_line(record)
                                                                                   : nullptr;
    json_decref(status_fields);
    json_decref(record);
    return line;
}

static bool emit_finished_records(DescriptionBatch *batch, TinctError *error) {
    while (batch->emitted_record_count < batch->plan.jobs.count &&
           batch->records[batch->emitted_record_count].line) {
        PendingRecord *record = &batch->records[batch->emitted_record_count++];
        const bool should_continue = batch->callback(batch->plan.options.user, record->line);
        free(record->line);
        record->line = nullptr;
        if (!should_continue)
            return set_error(error, TINCT_ERROR_CANCELLED, "the batch was cancelled by its callback");
    }
    return true;
}

static bool on_message(void *context, const Job *job, const WorkerMessage *message, TinctError *error) {
    DescriptionBatch *batch = context;
    PendingRecord *record = &batch->records[job - batch->plan.jobs.items];
    if (message->type == MESSAGE_WARNING) {
        record->warnings = record->warnings ? record->warnings : json_array();
        return json_array_append_new(record->warnings, encode_json_message(message->text)) == 0 ||
               set_memory_error(error);
    }
    record->line = format_record(job, message, record->warnings);
    return record->line ? emit_finished_records(batch, error) : set_memory_error(error);
}

static bool ignore_interrupt(void *, TinctError *) {
    return true;
}

static bool describe_jobs(DescriptionBatch *batch, TinctError *error) {
    const size_t job_count = batch->plan.jobs.count;
    const JobIndexList job_indices = {allocate_zeroed(job_count, sizeof(size_t)), job_count, job_count};
    batch->records = allocate_zeroed(job_count, sizeof *batch->records);
    for (size_t i = 0; job_indices.items && i < job_count; i++)
        job_indices.items[i] = i;
    const Workload workload = {
        &batch->plan, nullptr, &job_indices, job_describe, {on_message, ignore_interrupt, batch}};
    const bool succeeded =
        job_indices.items && batch->records ? process_pool_run(&workload, error) : set_memory_error(error);
    for (size_t i = 0; batch->records && i < job_count; i++) {
        json_decref(batch->records[i].warnings);
        free(batch->records[i].line);
    }
    free(batch->records);
    free(job_indices.items);
    return succeeded;
}

bool tinct_batch_describe(const TinctBatchOptions *options, TinctDescriptionCallback callback,
                          TinctError *error) {
    if (!check_argument(options, error) || !check_argument(callback, error))
        return false;
    DescriptionBatch batch = {.callback = callback};
    const bool succeeded =
        batch_plan_initialize_inputs(&batch.plan, options, error) && describe_jobs(&batch, error);
    batch_plan_release(&batch.plan);
    return succeeded;
}
