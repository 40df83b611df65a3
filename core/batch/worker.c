#include "batch/worker.h"

#include "batch/crash_handler.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void send_message(const Worker *worker, MessageType type, TinctErrorCode error_code,
                         const char *text) {
    WorkerMessage message = {.type = type, .error_code = error_code, .progress = worker->progress};
    const size_t text_length = strnlen(text, sizeof message.text - 1);
    memcpy(message.text, text, text_length);
    const size_t message_size = offsetof(WorkerMessage, text) + text_length;
    TEMP_FAILURE_RETRY(send(worker->socket, &message, message_size, MSG_NOSIGNAL));
}

void worker_send_message(const Worker *worker, MessageType type, const char *text) {
    send_message(worker, type, TINCT_ERROR_NONE, text);
}

void worker_send_description(const Worker *worker, const char *json) {
    constexpr size_t CHUNK_LENGTH = sizeof(WorkerMessage){}.text - 1;
    for (size_t offset = 0, text_length = strlen(json); offset < text_length; offset += CHUNK_LENGTH)
        worker_send_message(worker, MESSAGE_DESCRIPTION, json + offset);
}

static void send_warning(void *user, const char *text) {
    Worker *worker = user;
    worker->warning_count++;
    if (string_map_find(&worker->sent_warnings, text))
        return;
    (void)string_map_insert(&worker->sent_warnings, text, worker); // a failure only repeats the warning
    worker_send_message(worker, MESSAGE_WARNING, text);
}

static bool ensure_engine(Worker *worker, TinctError *error) {
    const TinctEngineOptions options = {.threads = worker->thread_count,
                                        .plugin_dirs = worker->plan->options.plugin_dirs,
                                        .on_warning = send_warning,
                                        .user = worker};
    if (!worker->engine)
        worker->engine = tinct_engine_create(&options, error);
    return worker->engine != nullptr;
}

static void process_job(Worker *worker, const Job *job) {
    worker->progress = (JobProgress){};
    worker->warning_count = 0;
    TinctError error = {};
    const MessageType job_result =
        ensure_engine(worker, &error) ? worker->run_job(worker, job, &error) : MESSAGE_FAILED;
    string_map_release(&worker->sent_warnings);
    if (worker->plan->options.max_memory_bytes > 0)
        malloc_trim(0); // freed memory must not count against the next job
    if (job_result == MESSAGE_FAILED)
        send_message(worker, job_result, error.code, error.message);
    else
        worker_send_message(worker, job_result, "");
}

int worker_run(void *context) {
    Worker *worker = context;
    // A closed pipe or an exceeded file size limit becomes a write error.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    install_crash_handler(worker);
    size_t job_index = 0;
    while (TEMP_FAILURE_RETRY(recv(worker->socket, &job_index, sizeof job_index, 0)) == sizeof job_index)
        process_job(worker, &worker->plan->jobs.items[job_index]);
    tinct_engine_destroy(worker->engine);
    worker->engine = nullptr;
    return EXIT_SUCCESS;
}
