// Processes coordinate through advisory byte-range locks, which also work on NFS. Byte 0 is the mutex for the
// content. Each running shard also locks the byte (count << SHARD_INDEX_BITS) + index.
#include "batch/report_file.h"

#include "base/descriptor.h"
#include "base/file.h"
#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int SHARD_INDEX_BITS = 31;
static const char RECORD_PREFIX[] = "{\"input\": ";

static bool set_io_error(const ReportFile *file, const char *action, TinctError *error) {
    return set_error_at(error, TINCT_ERROR_IO, (SourceLocation){.file = file->path},
                        "cannot %s the report: %s", action, strerror(errno));
}

static bool set_invalid_report_error(const ReportFile *file, TinctError *error) {
    return set_error_at(
        error, TINCT_ERROR_FILE_EXISTS, (SourceLocation){.file = file->path},
        "exists and is not a report, so it is not replaced; name a different file with --report");
}

static bool set_mutex_state(const ReportFile *file, short lock_type) {
    struct flock lock = {.l_type = lock_type, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(file->descriptor, F_OFD_SETLKW, &lock)) == 0;
}

// A `byte_count` of 0 is unbounded.
static bool is_range_locked(const ReportFile *file, off_t start, off_t byte_count) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = byte_count};
    return fcntl(file->descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// A run of the same shard, or of another shard count, would delete records that are still being written.
static bool acquire_shard_lock(const ReportFile *file, Shard shard, TinctError *error) {
    const off_t range_start = (off_t)shard.count << SHARD_INDEX_BITS;
    const off_t range_end = range_start + ((off_t)1 << SHARD_INDEX_BITS);
    struct flock lock = {.l_type = F_WRLCK, .l_start = range_start + shard.index, .l_len = 1};
    if (is_range_locked(file, 1, range_start - 1) || is_range_locked(file, range_end, 0) ||
        fcntl(file->descriptor, F_OFD_SETLK, &lock) != 0)
        return set_error_at(
            error, TINCT_ERROR_IO, (SourceLocation){.file = file->path},
            "is in use by another run; only different shards of one batch can share a report");
    return true;
}

// Returns false if `line` is not a record.
static bool classify_record(const ReportFile *file, const char *line, size_t byte_count,
                            bool *is_other_shard) {
    json_t *record = json_loadb(line, byte_count, 0, nullptr);
    const char *status = nullptr;
    const char *output = nullptr;
    const char *shard_name = "";
    const bool is_record = json_unpack(record, "{s:s, s:s, s?s}", "status", &status, "output", &output,
                                       "shard", &shard_name) == 0;
    const char *shard_count_suffix = strchr(shard_name, '/');
    *is_other_shard = is_record && shard_count_suffix && *file->shard_name &&
                      strcmp(shard_name, file->shard_name) != 0 &&
                      strcmp(shard_count_suffix, strchr(file->shard_name, '/')) == 0;
    json_decref(record);
    return is_record;
}

// Moves the records of other shards to the start of `text`, and sets `*size` to their size. A last line
// without a newline is dropped if it follows a record: its writer was killed, or the disk was full.
static bool filter_records(const ReportFile *file, char *text, size_t *size, TinctError *error) {
    const char *text_end = text + *size;
    *size = 0;
    for (const char *line = text; line < text_end;) {
        const char *newline = memchr(line, '\n', (size_t)(text_end - line));
        if (!newline)
            return (line > text && line[0] == '{') || set_invalid_report_error(file, error);
        const size_t byte_count = (size_t)(newline - line) + 1;
        bool is_other_shard = false;
        if (!classify_record(file, line, byte_count, &is_other_shard))
            return set_invalid_report_error(file, error);
        if (is_other_shard) {
            memmove(text + *size, line, byte_count);
            *size += byte_count;
        }
        line += byte_count;
    }
    return true;
}

// Rewrites the file in place, because other shards have it open.
static bool remove_earlier_records(const ReportFile *file, TinctError *error) {
    char prefix[sizeof RECORD_PREFIX] = "";
    const ssize_t prefix_size = pread(file->descriptor, prefix, sizeof prefix - 1, 0);
    if (prefix_size <= 0)
        return prefix_size == 0 || set_io_error(file, "read", error);
    if (strcmp(prefix, RECORD_PREFIX) != 0)
        return set_invalid_report_error(file, error);
    Bytes content = {};
    if (!file_read(file->path, &content, error))
        return false;
    size_t size = content.size;
    bool succeeded = filter_records(file, (char *)content.data, &size, error);
    if (succeeded && size < content.size &&
        (!descriptor_write_all(file->descriptor, content.data, size) ||
         ftruncate(file->descriptor, (off_t)size) != 0))
        succeeded = set_io_error(file, "write", error);
    file_release(&content);
    return succeeded;
}

// Only shards require a file system with locks.
static bool prepare_regular_file(const ReportFile *file, Shard shard, TinctError *error) {
    const bool has_locks = set_mutex_state(file, F_WRLCK);
    if (!has_locks && shard.count > 1)
        return set_error_at(error, TINCT_ERROR_IO, (SourceLocation){.file = file->path},
                            "cannot lock the report: %s; give each shard a pipe, as with --report -",
                            strerror(errno));
    const bool succeeded =
        (!has_locks || acquire_shard_lock(file, shard, error)) && remove_earlier_records(file, error);
    set_mutex_state(file, F_UNLCK);
    return succeeded;
}

// Returns the descriptor of the standard stream that `path` names, or -1. Reopening a redirected stream would
// overwrite its content.
static int find_standard_stream(const char *path) {
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

static int open_descriptor(const char *path, bool is_stream) {
    const int standard_descriptor = find_standard_stream(path);
    if (standard_descriptor >= 0)
        return fcntl(standard_descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (!is_stream && !create_parent_directories(path))
        return -1;
    const int flags = is_stream ? O_WRONLY : O_RDWR | O_CREAT;
    return descriptor_move_above_standard(open(path, flags | O_CLOEXEC | O_NOCTTY, 0666));
}

bool report_file_open(ReportFile *file, const char *path, Shard shard, TinctError *error) {
    struct stat file_status;
    const bool is_stream =
        find_standard_stream(path) >= 0 || (stat(path, &file_status) == 0 && !S_ISREG(file_status.st_mode));
    *file =
        (ReportFile){.path = path, .descriptor = open_descriptor(path, is_stream), .is_stream = is_stream};
    if (file->descriptor < 0)
        return set_io_error(file, "create", error);
    if (shard.count > 1)
        snprintf(file->shard_name, sizeof file->shard_name, "%d/%d", shard.index + 1, shard.count);
    return is_stream || prepare_regular_file(file, shard, error);
}

// A partial record is removed, so that another shard does not append to it.
static bool append_to_regular_file(const ReportFile *file, const char *line, TinctError *error) {
    set_mutex_state(file, F_WRLCK);
    const off_t size = lseek(file->descriptor, 0, SEEK_END);
    const bool succeeded = (size >= 0 && descriptor_write_all(file->descriptor, line, strlen(line))) ||
                           set_io_error(file, "write", error);
    if (!succeeded && size >= 0 && ftruncate(file->descriptor, size) != 0)
        set_io_error(file, "truncate", error);
    set_mutex_state(file, F_UNLCK);
    return succeeded;
}

bool report_file_append(const ReportFile *file, const char *line, TinctError *error) {
    if (!file->is_stream)
        return append_to_regular_file(file, line, error);
    return descriptor_write_all(file->descriptor, line, strlen(line)) || set_io_error(file, "write", error);
}

bool report_file_close(ReportFile *file, TinctError *error) {
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0 || set_io_error(file, "write", error);
}
