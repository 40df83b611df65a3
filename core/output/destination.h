// Atomic file output: data is written to a temporary file, which is renamed on commit.
#pragma once

#include "base/error.h"

#include <linux/limits.h>

typedef struct Destination {
    int descriptor; // receives the data
    bool is_stream; // `descriptor` is standard output, a pipe or a device, and is written in place
    bool can_overwrite;
    int deferred_stream_descriptor; // see destination_buffer_stream; -1 otherwise
    char name[PATH_MAX];            // for messages
    char target_path[PATH_MAX];     // with symbolic links resolved
    char temporary_path[PATH_MAX];  // empty while the temporary file is unnamed
} Destination;

// A `path` of "-" is standard output. Creates missing directories. Unless `can_overwrite` is set, this
// function and destination_commit fail if `path` is a non-empty file without an output mark.
[[nodiscard]] bool destination_open(Destination *destination, const char *path, bool can_overwrite,
                                    TinctError *error);
// Redirects the stream of `destination` to a seekable file in memory, which destination_commit copies to the
// stream.
[[nodiscard]] bool destination_buffer_stream(Destination *destination, TinctError *error);
[[nodiscard]] bool destination_write(const Destination *destination, const void *bytes, size_t byte_count,
                                     TinctError *error);
[[nodiscard]] bool destination_commit(Destination *destination, TinctError *error);
// Discards uncommitted data. Required after every destination_open, even after a failure.
void destination_close(Destination *destination);

// Like mkdir -p for the directory part of `path`. Sets errno on failure.
[[nodiscard]] bool create_parent_directories(const char *path);

// Reports errno as "NAME: cannot ACTION: cause", from `destination->name` and `action`, and returns false.
bool destination_set_io_error(const Destination *destination, const char *action, TinctError *error);
