// The report file. An existing file is replaced only if it is a report. The shards of one batch may share
// the file, concurrently or sequentially.
#pragma once

#include "batch/plan.h"

typedef struct ReportFile {
    const char *path;
    int descriptor;      // -1 if the file is closed
    bool is_stream;      // a standard stream, pipe or device, which is neither read nor locked
    char shard_name[24]; // "K/N", or empty if the batch is not sharded
} ReportFile;

// Removes all earlier records except those whose shard has the count of `shard` and another index. `file`
// needs report_file_close even after a failure.
[[nodiscard]] bool report_file_open(ReportFile *file, const char *path, Shard shard, TinctError *error);
// `line` includes its newline.
[[nodiscard]] bool report_file_append(const ReportFile *file, const char *line, TinctError *error);
[[nodiscard]] bool report_file_close(ReportFile *file, TinctError *error);
