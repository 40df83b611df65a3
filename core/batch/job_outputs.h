// The output files of one job: which are up to date, and which may be written.
#pragma once

#include "batch/fingerprint.h"
#include "batch/worker.h"

typedef struct ScheduledFrame {
    int frame;
    unsigned group_mask; // one bit for each OutputGroup whose file is to be written
} ScheduledFrame;

// Initialize `worker` and `job`; job_outputs_release frees the remaining members.
typedef struct JobOutputs {
    Worker *worker;
    const Job *job;

    bool has_source_hash; // `source_files` and `source_hash` are valid
    FileSet source_files; // the input and its references
    Hash source_hash;     // of their content and the settings
    ARRAY(ScheduledFrame) scheduled_frames;
} JobOutputs;

void job_outputs_release(JobOutputs *outputs);

// Lists and hashes the input and its references, once per job. Call before loading, so that
// a file that changes in between makes the output stale instead of incorrectly up to date.
[[nodiscard]] bool job_outputs_hash_sources(JobOutputs *outputs, TinctError *error);

// Decides without loading whether --skip-existing keeps every output of this shard. If not, `*frame_count`
// is 0, and otherwise the scene's frame count, or 1 if the only output has no mark.
[[nodiscard]] bool job_outputs_query_skippable(JobOutputs *outputs, int *frame_count, TinctError *error);

// Fills `scheduled_frames` with the frames to render, out of `frame_count`. Fails if one of their files must
// not be written.
[[nodiscard]] bool job_outputs_schedule_frames(JobOutputs *outputs, int frame_count, TinctError *error);

[[nodiscard]] bool job_outputs_open_file(const JobOutputs *outputs, TinctWriter *writer, OutputFileId file_id,
                                         SceneSummary scene_summary, TinctError *error);

// Warns about numbered files from frame `frame_count` on, which a video encoder would append to the
// animation.
[[nodiscard]] bool job_outputs_warn_stale_frames(const JobOutputs *outputs, int frame_count,
                                                 TinctError *error);
