// Timings summed over frames and over jobs.
#pragma once

#include <tinct/batch.h>

constexpr size_t MAX_PASS_COUNT = 32;

// The pass names are static strings, so the pointers remain valid when a worker sends this struct to its
// parent.
typedef struct JobStats {
    uint64_t frame_count;
    double load_seconds, encode_seconds;
    TinctStats render_stats;
    TinctBatchPassStats passes[MAX_PASS_COUNT];
    size_t pass_count;
} JobStats;

void job_stats_add(JobStats *total_stats, const JobStats *addend);
// Adds the last frame that `scene` rendered to `total_stats`.
void job_stats_add_frame(JobStats *total_stats, const TinctScene *scene);
// Adds the timings of the contact sheet cell that `scene` rendered last to `total_stats`, without
// incrementing the frame count.
void job_stats_add_cell(JobStats *total_stats, const TinctScene *scene);
