#include "batch/process_pool.h"

#include "base/cpu.h"
#include "base/descriptor.h"
#include "base/subprocess.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int MEMORY_POLL_MILLISECONDS = 2;
constexpr int TIMEOUT_POLL_MILLISECONDS = 10;

// The parent's state for one worker. A worker that has ended is replaced when the next job needs it.
typedef struct WorkerSlot {
    Subprocess process;
    int socket;            // valid while process.pid is nonzero
    bool is_socket_closed; // by the worker, which is about to end
    const Job *job;        // nullptr while idle
    double job_start_seconds;
    ARRAY(char) description;  // of the job; `count` excludes the null byte
    char crash_location[256]; // empty unless a plugin has crashed
} WorkerSlot;

// The descriptors that are polled for one slot.
typedef struct SlotPoll {
    struct pollfd message_poll, termination_poll;
} SlotPoll;

typedef struct ProcessPool {
    const Workload *workload;
    WorkerSlot *slots;
    SlotPoll *polls;
    size_t slot_count;
    size_t dispatched_job_count;
} ProcessPool;

static bool start_worker(const ProcessPool *pool, WorkerSlot *slot, TinctError *error) {
    int socket_pair[2];
    if (!descriptor_create_socket_pair(SOCK_SEQPACKET, socket_pair))
        return set_error(error, TINCT_ERROR_IO, "cannot create a socket for a worker process: %s",
                         strerror(errno));
    const Workload *workload = pool->workload;
    const int slot_count = (int)pool->slot_count;
    Worker worker = {.plan = workload->plan,
                     .guard = workload->guard,
                     .run_job = workload->run_job,
                     .thread_count = (workload->plan->engine_info.threads + slot_count - 1) / slot_count,
                     .socket = socket_pair[1]};
    const bool is_started =
        subprocess_start_function(&slot->process, worker_run, &worker, INHERITED_STREAMS, error);
    close(socket_pair[1]);
    if (!is_started)
        close(socket_pair[0]);
    slot->socket = socket_pair[0];
    slot->is_socket_closed = false;
    slot->crash_location[0] = '\0';
    return is_started;
}

// Returns the wait status.
static int kill_worker(WorkerSlot *slot) {
    const int wait_status = subprocess_kill(&slot->process);
    close(slot->socket);
    return wait_status;
}

static void stop_worker(WorkerSlot *slot) {
    if (slot->job) {
        kill_worker(slot);
        return;
    }
    shutdown(slot->socket, SHUT_WR); // close would not suffice, since workers inherit the descriptor
    subprocess_wait(&slot->process);
    close(slot->socket);
}

static bool deliver_message(const ProcessPool *pool, WorkerSlot *slot, WorkerMessage *message,
                            TinctError *error) {
    const PoolCallbacks *callbacks = &pool->workload->callbacks;
    const Job *job = slot->job;
    message->elapsed_seconds = get_monotonic_seconds() - slot->job_start_seconds;
    message->description = slot->description.count > 0 ? slot->description.items : "";
    if (message->type >= MESSAGE_COMPLETED)
        slot->job = nullptr;
    return callbacks->on_message(callbacks->context, job, message, error);
}

static bool fail_job(const ProcessPool *pool, WorkerSlot *slot, const TinctError *cause, TinctError *error) {
    WorkerMessage message = {.type = MESSAGE_FAILED, .error_code = cause->code};
    snprintf(message.text, sizeof message.text, "%s", cause->message);
    return deliver_message(pool, slot, &message, error);
}

static bool dispatch_job(ProcessPool *pool, WorkerSlot *slot, TinctError *error) {
    const JobIndexList *job_indices = pool->workload->job_indices;
    while (!slot->job && pool->dispatched_job_count < job_indices->count) {
        const size_t job_index = job_indices->items[pool->dispatched_job_count++];
        slot->job = &pool->workload->plan->jobs.items[job_index];
        slot->job_start_seconds = get_monotonic_seconds();
        slot->description.count = 0;
        TinctError cause;
        if (slot->process.pid || start_worker(pool, slot, &cause))
            TEMP_FAILURE_RETRY(send(slot->socket, &job_index, sizeof job_index, MSG_NOSIGNAL));
        else if (!fail_job(pool, slot, &cause, error))
            return false;
    }
    return true;
}

static bool handle_termination(const ProcessPool *pool, WorkerSlot *slot, TinctError *error) {
    const int wait_status = kill_worker(slot);
    const SourceLocation location = {.file = slot->job->input};
    TinctError cause;
    if (WIFSIGNALED(wait_status) && *slot->crash_location)
        format_error(&cause, TINCT_ERROR_PLUGIN, location, "%s: %s", slot->crash_location,
                     strsignal(WTERMSIG(wait_status)));
    else if (WIFSIGNALED(wait_status))
        format_error(&cause, TINCT_ERROR_IO, location, "the worker process crashed: %s",
                     strsignal(WTERMSIG(wait_status)));
    else
        format_error(&cause, TINCT_ERROR_IO, location,
                     "the worker process exited unexpectedly with status %d", WEXITSTATUS(wait_status));
    return fail_job(pool, slot, &cause, error);
}

static bool append_description(WorkerSlot *slot, const char *chunk, TinctError *error) {
    const size_t chunk_length = strlen(chunk);
    if (!array_reserve(&slot->description, slot->description.count + chunk_length + 1))
        return set_memory_error(error);
    memcpy(slot->description.items + slot->description.count, chunk, chunk_length + 1);
    slot->description.count += chunk_length;
    return true;
}

// The messages that a worker sent before it ended are delivered first.
static bool receive_message(const ProcessPool *pool, WorkerSlot *slot, const SlotPoll *slot_poll,
                            TinctError *error) {
    WorkerMessage message = {};
    const ssize_t message_size = recv(slot->socket, &message, sizeof message - 1, MSG_DONTWAIT);
    slot->is_socket_closed = message_size == 0;
    if (message_size <= 0)
        return !slot_poll->termination_poll.revents || handle_termination(pool, slot, error);
    if (message.type == MESSAGE_DESCRIPTION)
        return append_description(slot, message.text, error);
    if (message.type != MESSAGE_CRASH_LOCATION)
        return deliver_message(pool, slot, &message, error);
    snprintf(slot->crash_location, sizeof slot->crash_location, "%.*s", (int)sizeof slot->crash_location - 1,
             message.text);
    return true;
}

// Resident memory is what schedulers limit; RLIMIT_AS would also count address space that is only reserved.
static bool check_resource_limits(const TinctBatchOptions *options, const WorkerSlot *slot,
                                  TinctError *error) {
    const SourceLocation location = {.file = slot->job->input};
    if (options->timeout_seconds > 0 &&
        get_monotonic_seconds() - slot->job_start_seconds > options->timeout_seconds)
        return set_limit_error(error, location, "took more than %g s; raise --timeout",
                               options->timeout_seconds);
    if (options->max_memory_bytes > 0 &&
        subprocess_get_resident_bytes(&slot->process) > options->max_memory_bytes)
        return set_limit_error(error, location, "needed more than %g MB of memory; raise --max-memory",
                               (double)options->max_memory_bytes / (1 << 20));
    return true;
}

static bool service_slot(const ProcessPool *pool, WorkerSlot *slot, const SlotPoll *slot_poll,
                         TinctError *error) {
    if ((slot_poll->message_poll.revents || slot_poll->termination_poll.revents) &&
        !receive_message(pool, slot, slot_poll, error))
        return false;
    TinctError cause;
    if (!slot->job || check_resource_limits(&pool->workload->plan->options, slot, &cause))
        return true;
    kill_worker(slot);
    return fail_job(pool, slot, &cause, error);
}

static bool wait_for_events(const ProcessPool *pool, TinctError *error) {
    for (size_t i = 0; i < pool->slot_count; i++) {
        const WorkerSlot *slot = &pool->slots[i];
        pool->polls[i] =
            (SlotPoll){{.fd = slot->job && !slot->is_socket_closed ? slot->socket : -1, .events = POLLIN},
                       {.fd = slot->job ? slot->process.status_socket : -1, .events = POLLIN}};
    }
    const TinctBatchOptions *options = &pool->workload->plan->options;
    const int timeout_milliseconds = options->max_memory_bytes > 0  ? MEMORY_POLL_MILLISECONDS
                                     : options->timeout_seconds > 0 ? TIMEOUT_POLL_MILLISECONDS
                                                                    : -1;
    if (poll((struct pollfd *)pool->polls, 2 * pool->slot_count, timeout_milliseconds) >= 0)
        return true;
    const PoolCallbacks *callbacks = &pool->workload->callbacks;
    return errno == EINTR
               ? callbacks->on_interrupt(callbacks->context, error)
               : set_error(error, TINCT_ERROR_IO, "cannot poll the worker processes: %s", strerror(errno));
}

static bool run_event_loop(ProcessPool *pool, TinctError *error) {
    while (true) {
        size_t running_job_count = 0;
        for (size_t i = 0; i < pool->slot_count; i++) {
            if (!dispatch_job(pool, &pool->slots[i], error))
                return false;
            running_job_count += pool->slots[i].job != nullptr;
        }
        if (running_job_count == 0)
            return true;
        if (!wait_for_events(pool, error))
            return false;
        for (size_t i = 0; i < pool->slot_count; i++)
            if (!service_slot(pool, &pool->slots[i], &pool->polls[i], error))
                return false;
    }
}

bool process_pool_run(const Workload *workload, TinctError *error) {
    const size_t slot_count = MIN(workload->job_indices->count, (size_t)workload->plan->engine_info.threads);
    ProcessPool pool = {.workload = workload,
                        .slots = allocate_zeroed(slot_count, sizeof(WorkerSlot)),
                        .polls = allocate_zeroed(slot_count, sizeof(SlotPoll)),
                        .slot_count = slot_count};
    const bool succeeded = pool.slots && pool.polls ? run_event_loop(&pool, error) : set_memory_error(error);
    for (size_t i = 0; pool.slots && i < slot_count; i++) {
        if (pool.slots[i].process.pid)
            stop_worker(&pool.slots[i]);
        free(pool.slots[i].description.items);
    }
    free(pool.polls);
    free(pool.slots);
    return succeeded;
}
