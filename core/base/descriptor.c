#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

int descriptor_move_above_standard(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const int duplicate_descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return duplicate_descriptor;
}

static bool move_pair_above_standard(int descriptors[2]) {
    descriptors[0] = descriptor_move_above_standard(descriptors[0]);
    descriptors[1] = descriptor_move_above_standard(descriptors[1]);
    if (descriptors[0] >= 0 && descriptors[1] >= 0)
        return true;
    for (int i = 0; i < 2; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    return false;
}

bool descriptor_create_pipe(int descriptors[2]) {
    return pipe2(descriptors, O_CLOEXEC) == 0 && move_pair_above_standard(descriptors);
}

bool descriptor_create_socket_pair(int type, int descriptors[2]) {
    return socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, descriptors) == 0 &&
           move_pair_above_standard(descriptors);
}

bool descriptor_write_all(int descriptor, const void *data, size_t byte_count) {
    for (size_t offset = 0; offset < byte_count;) {
        const ssize_t written_byte_count =
            write(descriptor, (const char *)data + offset, byte_count - offset);
        if (written_byte_count < 0 && errno != EINTR)
            return false;
        offset += written_byte_count > 0 ? (size_t)written_byte_count : 0;
    }
    return true;
}

bool descriptor_write_at(int descriptor, const void *data, size_t byte_count, size_t offset) {
    for (size_t transferred_size = 0; transferred_size < byte_count;) {
        const ssize_t written_byte_count =
            TEMP_FAILURE_RETRY(pwrite(descriptor, (const char *)data + transferred_size,
                                      byte_count - transferred_size, (off_t)(offset + transferred_size)));
        if (written_byte_count < 0)
            return false;
        transferred_size += (size_t)written_byte_count;
    }
    return true;
}

bool descriptor_read_at(int descriptor, void *data, size_t byte_count, size_t offset) {
    for (size_t transferred_size = 0; transferred_size < byte_count;) {
        const ssize_t read_byte_count =
            TEMP_FAILURE_RETRY(pread(descriptor, (char *)data + transferred_size,
                                     byte_count - transferred_size, (off_t)(offset + transferred_size)));
        if (read_byte_count == 0)
            errno = ENODATA;
        if (read_byte_count <= 0)
            return false;
        transferred_size += (size_t)read_byte_count;
    }
    return true;
}
