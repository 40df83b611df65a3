#include "import/helper/client.h"

#include "base/cpu.h"
#include "base/descriptor.h"
#include "import/helper/installed.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// The wall-clock timeout as a multiple of the CPU time limit, to allow for a loaded machine.
constexpr unsigned WALL_CLOCK_TIMEOUT_FACTOR = 4;
constexpr int CANCELLATION_POLL_MILLISECONDS = 20;

static bool resolve_executable(const char *relative_path, char path[PATH_MAX]) {
    return resolve_library_relative_path(relative_path, path, PATH_MAX) && access(path, X_OK) == 0;
}

static bool find_helper_program(const char *library_name, char path[PATH_MAX]) {
    char installed_path[PATH_MAX];
    char build_path[PATH_MAX];
    snprintf(installed_path, PATH_MAX, INSTALLED_HELPER_DIRECTORY "/tinct-%s", library_name);
    snprintf(build_path, PATH_MAX, "../core/import/%s/tinct-%s", library_name, library_name);
    return resolve_executable(installed_path, path) || resolve_executable(build_path, path);
}

static bool spawn_helper(HelperClient *client, const char *program_path, const char *argument, int socket) {
    char max_bytes_text[24];
    char max_seconds_text[24];
    snprintf(max_bytes_text, sizeof max_bytes_text, "%llu", client->max_bytes);
    snprintf(max_seconds_text, sizeof max_seconds_text, "%llu", client->max_cpu_seconds);
    const char *const arguments[] = {program_path, max_bytes_text, max_seconds_text, argument, nullptr};
    const StandardStreams streams = {socket, SUBPROCESS_DEV_NULL, SUBPROCESS_DEV_NULL};
    TinctError cause;
    return subprocess_start_program(&client->process, arguments, streams, &cause) ||
           set_error_at(client->import->error, cause.code, import_get_location(client->import), "%s",
                        cause.message);
}

bool helper_start(HelperClient *client, Import *import, const char *library_name, uint64_t input_size,
                  const char *argument) {
    const unsigned long long input_megabytes = input_size >> 20;
    *client =
        (HelperClient){import, library_name,
                       .max_bytes = (HELPER_BASE_MEGABYTES + HELPER_MEMORY_RATIO * input_megabytes) << 20,
                       .max_cpu_seconds = HELPER_BASE_SECONDS + input_megabytes};
    client->remaining_seconds = (double)(WALL_CLOCK_TIMEOUT_FACTOR * client->max_cpu_seconds);
    char program_path[PATH_MAX];
    if (!find_helper_program(library_name, program_path))
        return set_error_at(import->error, TINCT_ERROR_UNSUPPORTED, import_get_location(import),
                            "this file requires %s, which Tinct was built without; install lib%s-dev and "
                            "rebuild, or export uncompressed glTF",
                            library_name, library_name);
    int sockets[2];
    if (!descriptor_create_socket_pair(SOCK_STREAM, sockets))
        return set_error_at(import->error, TINCT_ERROR_IO, import_get_location(import),
                            "cannot create a socket for %s: %s", program_path, strerror(errno));
    const bool is_started = spawn_helper(client, program_path, argument, sockets[1]);
    close(sockets[1]);
    if (is_started)
        client->socket = sockets[0];
    else
        close(sockets[0]);
    return is_started;
}

// Returns the wait status.
static int kill_helper(HelperClient *client) {
    const int wait_status = subprocess_kill(&client->process);
    close(client->socket);
    return wait_status;
}

void helper_stop(HelperClient *client) {
    if (client->process.pid != 0)
        kill_helper(client);
}

static bool report_disconnection(HelperClient *client) {
    const int wait_status = kill_helper(client);
    const Import *import = client->import;
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL)
        return set_limit_error(import->error, import_get_location(import),
                               "%s exceeded its limit of %llu seconds or ran out of memory; the file may be "
                               "corrupt",
                               client->library_name, client->max_cpu_seconds);
    return set_input_error(import->error, import_get_location(import),
                           "%s crashed (%s); the file is probably truncated or corrupt", client->library_name,
                           WIFSIGNALED(wait_status) ? strsignal(WTERMSIG(wait_status)) : "unexpected exit");
}

// Receives if `poll_event` is POLLIN, and sends if it is POLLOUT.
static bool transfer_bytes(HelperClient *client, short poll_event, void *buffer, size_t total_size) {
    const double deadline = get_monotonic_seconds() + client->remaining_seconds;
    for (size_t offset = 0; offset < total_size;) {
        if (!import_check_not_cancelled(client->import))
            return false;
        poll(&(struct pollfd){client->socket, poll_event, 0}, 1, CANCELLATION_POLL_MILLISECONDS);
        char *cursor = (char *)buffer + offset;
        const ssize_t byte_count =
            poll_event == POLLIN
                ? recv(client->socket, cursor, total_size - offset, MSG_DONTWAIT)
                : send(client->socket, cursor, total_size - offset, MSG_DONTWAIT | MSG_NOSIGNAL);
        const bool is_closed = byte_count == 0 || (byte_count < 0 && errno != EAGAIN && errno != EINTR);
        client->remaining_seconds = deadline - get_monotonic_seconds();
        if (is_closed || client->remaining_seconds < 0)
            return report_disconnection(client);
        offset += byte_count > 0 ? (size_t)byte_count : 0;
    }
    return true;
}

bool helper_send_file(HelperClient *client, Bytes bytes) {
    MessageHeader header = {bytes.data ? MESSAGE_FILE : MESSAGE_NO_FILE, bytes.size};
    return transfer_bytes(client, POLLOUT, &header, sizeof header) &&
           transfer_bytes(client, POLLOUT, (void *)bytes.data, bytes.size);
}

bool helper_receive_message(HelperClient *client, MessageKind *kind, Bytes *payload) {
    const Import *import = client->import;
    MessageHeader header = {};
    if (!transfer_bytes(client, POLLIN, &header, sizeof header))
        return false;
    if (header.kind == MESSAGE_OUT_OF_MEMORY || header.size > client->max_bytes)
        return set_limit_error(import->error, import_get_location(import),
                               "the file is corrupt, or needs more than %s's limit of %llu MB",
                               client->library_name, client->max_bytes >> 20);
    file_release(payload);
    uint8_t *buffer = allocate_zeroed(header.size, 1);
    if (!buffer)
        return set_memory_error(import->error);
    *kind = (MessageKind)MIN(header.kind, MESSAGE_FAILURE);
    *payload = (Bytes){buffer, header.size};
    return transfer_bytes(client, POLLIN, buffer, header.size);
}
