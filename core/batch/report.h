// --report: one line of JSON for each input, written when the input's job ends.
#pragma once

#include "batch/report_file.h"

#include <jansson.h>

// A zero-initialized Report discards its events.
typedef struct Report {
    const BatchPlan *plan;
    ReportFile file;
    json_t **warnings;      // an array for each job that is in progress
    TinctError write_error; // the first write error; rendering continues after it
} Report;

// `report` needs report_close even after a failure.
[[nodiscard]] bool report_open(Report *report, const BatchPlan *plan, TinctError *error);
// `worker_fields_json` is an object whose members are added to the record, or empty.
void report_add_event(Report *report, const Job *job, const TinctBatchEvent *event,
                      const char *worker_fields_json);
// Fails if any record could not be written.
[[nodiscard]] bool report_close(Report *report, TinctError *error);
