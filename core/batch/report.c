#include "batch/report.h"

#include "api/json_text.h"

#include <math.h>

static json_t *create_record(const Report *report, const TinctBatchEvent *event, json_t *warnings) {
    const bool has_failed = event->type == TINCT_BATCH_INPUT_FAILED;
    const char *status = has_failed ? "failed" : event->type == TINCT_BATCH_INPUT_SKIPPED ? "skipped" : "ok";
    const char *shard_name = report->file.shard_name;
    return json_pack("{s:o, s:o, s:s, s:i, s:f, s:O, s:o?, s:s*, s:o*}", "input",
                     encode_json_text(event->input), "output", encode_json_text(event->output), "status",
                     status, "frames", event->rendered_frame_count, "seconds",
                     round(event->elapsed_seconds * 1e6) / 1e6, "warnings", warnings, "error",
                     has_failed ? encode_json_message(event->message) : nullptr, "shard",
                     *shard_name ? shard_name : nullptr, "unmarked_files",
                     event->unmarked_file_count > 0 ? json_integer(event->unmarked_file_count) : nullptr);
}

// Returns `record` as one line, for the caller to free, or nullptr.
static char *format_record(const json_t *record) {
    char *text = format_json_line(record);
    char *line = nullptr;
    const bool succeeded = text && asprintf(&line, "%s\n", text) >= 0;
    free(text);
    return succeeded ? line : nullptr;
}

static bool write_record(const Report *report, const TinctBatchEvent *event, json_t *warnings,
                         json_t *worker_fields, TinctError *error) {
    json_t *record = create_record(report, event, warnings);
    char *line =
        !worker_fields || json_object_update(record, worker_fields) == 0 ? format_record(record) : nullptr;
    const bool succeeded = line ? report_file_append(&report->file, line, error) : set_memory_error(error);
    free(line);
    json_decref(record);
    return succeeded;
}

void report_add_event(Report *report, const Job *job, const TinctBatchEvent *event,
                      const char *worker_fields_json) {
    if (!report->warnings || report->write_error.code || event->type == TINCT_BATCH_FRAME_RENDERED)
        return;
    json_t **warnings = &report->warnings[job - report->plan->jobs.items];
    if (!*warnings)
        *warnings = json_array();
    if (event->type != TINCT_BATCH_WARNING) {
        json_t *worker_fields = *worker_fields_json ? json_loads(worker_fields_json, 0, nullptr) : nullptr;
        write_record(report, event, *warnings, worker_fields, &report->write_error);
        json_decref(worker_fields);
        json_decref(*warnings);
        *warnings = nullptr;
    } else if (json_array_append_new(*warnings, encode_json_message(event->message)) != 0) {
        set_memory_error(&report->write_error);
    }
}

bool report_open(Report *report, const BatchPlan *plan, TinctError *error) {
    const TinctBatchOptions *options = &plan->options;
    report->plan = plan;
    if (!report_file_open(&report->file, options->report_path,
                          (Shard){options->shard_index, options->shard_count}, error))
        return false;
    report->warnings = allocate_zeroed(plan->jobs.count, sizeof(json_t *));
    return report->warnings || set_memory_error(error);
}

bool report_close(Report *report, TinctError *error) {
    if (!report->plan)
        return true;
    for (size_t i = 0; report->warnings && i < report->plan->jobs.count; i++)
        json_decref(report->warnings[i]);
    free(report->warnings);
    const bool is_closed = report_file_close(&report->file, error);
    return report->write_error.code
               ? set_error(error, report->write_error.code, "%s", report->write_error.message)
               : is_closed;
}
