#include "import/helper/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void send_bytes(const void *buffer, size_t total_size) {
    for (size_t byte_offset = 0; byte_offset < total_size;) {
        const ssize_t byte_count =
            write(STDIN_FILENO, (const char *)buffer + byte_offset, total_size - byte_offset);
        if (byte_count <= 0)
            _exit(EXIT_FAILURE);
        byte_offset += (size_t)byte_count;
    }
}

void helper_send_message(MessageKind kind, const void *buffer, size_t total_size) {
    send_bytes(&(MessageHeader){kind, total_size}, sizeof(MessageHeader));
    send_bytes(buffer, total_size);
}

void helper_receive_bytes(void *buffer, size_t total_size) {
    for (size_t byte_offset = 0; byte_offset < total_size;) {
        const ssize_t byte_count = read(STDIN_FILENO, (char *)buffer + byte_offset, total_size - byte_offset);
        if (byte_count <= 0)
            _exit(EXIT_FAILURE);
        byte_offset += (size_t)byte_count;
    }
}

void helper_exit_with_error(const char *error_message) {
    helper_send_message(MESSAGE_FAILURE, error_message, strlen(error_message));
    _exit(EXIT_FAILURE);
}

void helper_exit_out_of_memory(void) {
    helper_send_message(MESSAGE_OUT_OF_MEMORY, "", 0);
    _exit(EXIT_FAILURE);
}

void *helper_allocate(size_t element_count, size_t element_size) {
    void *allocation = calloc(element_count > 0 ? element_count : 1, element_size);
    if (!allocation)
        helper_exit_out_of_memory();
    return allocation;
}

static void reduce_resource_limit(unsigned resource, rlim_t max_value) {
    struct rlimit resource_limit;
    const bool has_limit = getrlimit(resource, &resource_limit) == 0;
    resource_limit.rlim_cur = resource_limit.rlim_max =
        has_limit && resource_limit.rlim_cur < max_value ? resource_limit.rlim_cur : max_value;
    if (setrlimit(resource, &resource_limit) != 0)
        helper_exit_with_error("setrlimit failed to apply the helper's resource limits");
}

void helper_apply_limits(int argument_count, char **arguments, int expected_argument_count) {
    if (argument_count != expected_argument_count) {
        fprintf(stderr, "%s: internal helper of libtinct; not for direct use\n", arguments[0]);
        _exit(2);
    }
    reduce_resource_limit(RLIMIT_AS, strtoull(arguments[1], nullptr, 10));
    reduce_resource_limit(RLIMIT_CPU, strtoull(arguments[2], nullptr, 10));
    reduce_resource_limit(RLIMIT_CORE, 0);
    reduce_resource_limit(RLIMIT_FSIZE, 0);
    // A decoder that bypasses the protocol cannot obtain a descriptor.
    reduce_resource_limit(RLIMIT_NOFILE, 0);
}
