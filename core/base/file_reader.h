// Random access to a regular file, for a reader that does not need the whole file in memory.
#pragma once

#include "base/file.h"

typedef struct FileReader {
    const char *path;
    int descriptor;
    size_t size;
    atomic_int error_number; // of a failed file_reader_read_range, or 0
} FileReader;

// Accepts the same files as file_read. `path` must outlive the reader.
[[nodiscard]] bool file_reader_open(FileReader *reader, const char *path, TinctError *error);
void file_reader_close(FileReader *reader);

// Reads `byte_count` bytes at `offset` into `buffer`, and is thread-safe. After any failure, `buffer` is
// zeroed, and file_reader_check_error fails.
void file_reader_read_range(FileReader *reader, size_t offset, size_t byte_count, void *buffer);
[[nodiscard]] bool file_reader_check_error(const FileReader *reader, TinctError *error);

// Reads the whole file into `*bytes` like file_read, on all threads of `pool`.
[[nodiscard]] bool file_reader_read_all(FileReader *reader, ThreadPool *pool, Bytes *bytes,
                                        TinctError *error);
