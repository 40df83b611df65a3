// File descriptor utilities. Every function sets errno on failure.
#pragma once

#include <stddef.h>

// If the host program has closed a standard stream, open returns 0, 1 or 2, and text printed to that stream
// is written to the new file. Moves a `descriptor` of 0, 1 or 2 to 3 or above, with FD_CLOEXEC, and returns
// any other value unchanged, so the function can wrap a call: descriptor_move_above_standard(open(...)).
// Returns -1 on failure.
[[nodiscard]] int descriptor_move_above_standard(int descriptor);

// Both `descriptors` are 3 or above and have FD_CLOEXEC.
[[nodiscard]] bool descriptor_create_pipe(int descriptors[2]);
// As descriptor_create_pipe, for an AF_UNIX socket pair; `type` is SOCK_STREAM or SOCK_SEQPACKET.
[[nodiscard]] bool descriptor_create_socket_pair(int type, int descriptors[2]);

// Writes `byte_count` bytes of `data`, and retries after short writes and EINTR.
[[nodiscard]] bool descriptor_write_all(int descriptor, const void *data, size_t byte_count);
// As descriptor_write_all, at `offset`, without moving the file position.
[[nodiscard]] bool descriptor_write_at(int descriptor, const void *data, size_t byte_count, size_t offset);
// Reads exactly `byte_count` bytes at `offset`. Fails with ENODATA if the file ends earlier.
[[nodiscard]] bool descriptor_read_at(int descriptor, void *data, size_t byte_count, size_t offset);
