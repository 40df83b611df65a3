#include "base/file.h"

#include "base/file_reader.h"
#include "base/limits.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t READ_GRAIN_SIZE = 1 << 20;
constexpr int FILE_TRUNCATED = -1; // in place of an errno value

typedef struct ParallelRead {
    FileReader *reader;
    uint8_t *contents;
} ParallelRead;

static bool read_file_size(FileReader *reader, TinctError *error) {
    const SourceLocation location = {reader->path, 0};
    struct stat file_status;
    if (fstat(reader->descriptor, &file_status) != 0)
        return set_error_at(error, TINCT_ERROR_IO, location, "cannot read the file: %s", strerror(errno));
    if (!S_ISREG(file_status.st_mode))
        return set_input_error(error, location, "is not a regular file");
    reader->size = (size_t)file_status.st_size;
    return reader->size <= MAX_UNCOMPRESSED_BYTES ||
           set_limit_error(error, location, "has %zu bytes; the limit is %llu", reader->size,
                           MAX_UNCOMPRESSED_BYTES);
}

bool file_reader_open(FileReader *reader, const char *path, TinctError *error) {
    *reader = (FileReader){path, .descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)};
    if (reader->descriptor < 0)
        return set_error_at(error, errno == ENOENT ? TINCT_ERROR_NOT_FOUND : TINCT_ERROR_IO,
                            ((SourceLocation){path, 0}), "cannot open the file: %s", strerror(errno));
    if (read_file_size(reader, error))
        return true;
    file_reader_close(reader);
    return false;
}

void file_reader_close(FileReader *reader) {
    close(reader->descriptor);
}

void file_reader_read_range(FileReader *reader, size_t offset, size_t byte_count, void *buffer) {
    for (size_t total_read_size = 0; total_read_size < byte_count;) {
        const ssize_t chunk_size = pread(reader->descriptor, (char *)buffer + total_read_size,
                                         byte_count - total_read_size, (off_t)(offset + total_read_size));
        if (chunk_size <= 0) {
            reader->error_number = chunk_size < 0 ? errno : FILE_TRUNCATED;
            memset(buffer, 0, byte_count);
            return;
        }
        total_read_size += (size_t)chunk_size;
    }
}

bool file_reader_check_error(const FileReader *reader, TinctError *error) {
    const int error_number = reader->error_number;
    return error_number == 0 ||
           set_error_at(
               error, TINCT_ERROR_IO, ((SourceLocation){reader->path, 0}), "cannot read the file: %s",
               error_number == FILE_TRUNCATED ? "it was truncated during the read" : strerror(error_number));
}

static void read_range(void *context, size_t begin, size_t end, int) {
    const ParallelRead *request = context;
    if (request->reader->error_number == 0)
        file_reader_read_range(request->reader, begin, end - begin, request->contents + begin);
}

bool file_reader_read_all(FileReader *reader, ThreadPool *pool, Bytes *bytes, TinctError *error) {
    uint8_t *contents = allocate_zeroed(reader->size, 1);
    if (!contents)
        return set_error_at(error, TINCT_ERROR_OUT_OF_MEMORY, ((SourceLocation){reader->path, 0}),
                            "out of memory");
    thread_pool_run(pool, reader->size, READ_GRAIN_SIZE, read_range, &(ParallelRead){reader, contents});
    if (!file_reader_check_error(reader, error)) {
        free(contents);
        return false;
    }
    *bytes = (Bytes){contents, reader->size};
    return true;
}

bool file_read_parallel(const char *path, ThreadPool *pool, Bytes *bytes, TinctError *error) {
    FileReader reader;
    if (!file_reader_open(&reader, path, error))
        return false;
    const bool is_read = file_reader_read_all(&reader, pool, bytes, error);
    file_reader_close(&reader);
    return is_read;
}

bool file_read(const char *path, Bytes *bytes, TinctError *error) {
    return file_read_parallel(path, nullptr, bytes, error);
}

void file_release(Bytes *bytes) {
    free((void *)bytes->data);
    *bytes = (Bytes){};
}

bool resolve_library_relative_path(const char *relative_path, char *path, size_t path_capacity) {
    static const char library_symbol = 0;
    Dl_info library_info;
    char library_path[PATH_MAX];
    if (!dladdr(&library_symbol, &library_info) || !strchr(library_info.dli_fname, '/') ||
        !realpath(library_info.dli_fname, library_path))
        return false;
    *strrchr(library_path, '/') = '\0';
    return (size_t)snprintf(path, path_capacity, "%s/%s", library_path, relative_path) < path_capacity;
}
