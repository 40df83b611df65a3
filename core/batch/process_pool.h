// Runs jobs in parallel worker processes. A crash, --timeout or --max-memory violation fails only that job.
#pragma once

#include "batch/worker.h"

typedef ARRAY(size_t) JobIndexList;

// The callbacks run in the calling process. Returning false with `error` set kills the workers and aborts.
typedef struct PoolCallbacks {
    bool (*on_message)(void *context, const Job *job, const WorkerMessage *message, TinctError *error);
    bool (*on_interrupt)(void *context, TinctError *error); // called after a signal handler has run
    void *context;
} PoolCallbacks;

typedef struct Workload {
    const BatchPlan *plan;
    const OverwriteGuard *guard;
    const JobIndexList *job_indices;
    JobFunction run_job;
    PoolCallbacks callbacks;
} Workload;

// Fails only through a callback or an allocation failure.
[[nodiscard]] bool process_pool_run(const Workload *workload, TinctError *error);
