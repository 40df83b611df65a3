// The child side of the process pool. A worker receives job indices over a socket and replies with messages.
// Reusing one engine for all jobs avoids a fork, an engine and page faults for each.
#pragma once

#include "batch/job_stats.h"
#include "batch/overwrite_guard.h"

typedef enum MessageType {
    MESSAGE_WARNING,
    MESSAGE_REFERENCE,
    MESSAGE_FRAME,
    MESSAGE_DESCRIPTION,    // a chunk of a JSON object; the process pool concatenates the chunks
    MESSAGE_CRASH_LOCATION, // the process pool includes it in the job's error message
    // Each job ends with one of the following types.
    MESSAGE_COMPLETED,
    MESSAGE_SKIPPED,
    MESSAGE_DEFERRED, // run the job again when the overwrite guard has the references of all inputs
    MESSAGE_FAILED,
} MessageType;

typedef struct JobProgress {
    int scheduled_frame_count;
    int unmarked_file_count;
    JobStats stats;
} JobProgress;

typedef struct WorkerMessage {
    MessageType type;
    TinctErrorCode error_code;
    JobProgress progress;
    double elapsed_seconds;  // since the job started; set by the parent
    const char *description; // the chunks received, or empty; set by the parent
    char text[PATH_MAX];     // a warning, an error message or a referenced path
} WorkerMessage;

typedef struct Worker Worker;

// Returns the type of the job's last message, and fills `error` for MESSAGE_FAILED.
typedef MessageType (*JobFunction)(Worker *worker, const Job *job, TinctError *error);

// The parent fills the members up to `socket`.
struct Worker {
    const BatchPlan *plan;
    const OverwriteGuard *guard;
    JobFunction run_job;
    int thread_count;
    int socket;

    TinctEngine *engine;
    JobProgress progress;    // of the current job, sent with each message
    size_t warning_count;    // of the current job
    StringMap sent_warnings; // of the current job, whose variants each load the input
};

// A SubprocessFunction whose `context` is a Worker. Returns when the parent shuts the socket down.
int worker_run(void *context);

// Async-signal-safe.
void worker_send_message(const Worker *worker, MessageType type, const char *text);
// Sends `json`, of any length, as MESSAGE_DESCRIPTION chunks.
void worker_send_description(const Worker *worker, const char *json);
