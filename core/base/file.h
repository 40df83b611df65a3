// Reading whole files into memory.
#pragma once

#include "base/error.h"
#include "base/thread_pool.h"

typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

// Reads the regular file at `path` into `bytes`; a pipe or a device is rejected without blocking.
// SIMD_PADDING zero bytes follow the data. The message in `error` includes `path`.
bool file_read(const char *path, Bytes *bytes, TinctError *error);
// As file_read, on all threads of `pool`.
bool file_read_parallel(const char *path, ThreadPool *pool, Bytes *bytes, TinctError *error);
void file_release(Bytes *bytes);

// Resolves `relative_path` against the directory of this shared library, so that an installation is
// relocatable.
bool resolve_library_relative_path(const char *relative_path, char *path, size_t path_capacity);
