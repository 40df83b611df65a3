#include "output/destination.h"

#include "base/descriptor.h"
#include "output/mark.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t MAX_TEMPORARY_NAME_LENGTH = 32;
constexpr size_t MAX_PATH_LENGTH = PATH_MAX - MAX_TEMPORARY_NAME_LENGTH - 1;
constexpr size_t COPY_BLOCK_SIZE = 64 << 10;

bool destination_set_io_error(const Destination *destination, const char *action, TinctError *error) {
    return set_error_at(error, TINCT_ERROR_IO, (SourceLocation){.file = destination->name}, "cannot %s: %s",
                        action, strerror(errno));
}

static bool check_replaceable(const Destination *destination, const char *path, TinctError *error) {
    if (destination->can_overwrite)
        return true;
    TinctOutputInfo info;
    if (!mark_inspect_file(path, &info, error))
        return false;
    return (info.state != TINCT_OUTPUT_UNMARKED && info.state != TINCT_OUTPUT_SPECIAL) ||
           set_error_at(error, TINCT_ERROR_FILE_EXISTS, (SourceLocation){.file = destination->name},
                        "the file exists, and Tinct did not write it or it was modified since; "
                        "use --overwrite to replace it");
}

// ---- Opening ----

// The length of the directory part of `path`, with the final slash; 0 if `path` has no slash.
static int get_directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

bool create_parent_directories(const char *path) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%.*s", (int)(slash - path) + 1, path);
        if (access(directory, F_OK) != 0 && mkdir(directory, 0777) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

// The name is random, because process IDs are not unique across machines that share a directory.
static bool generate_temporary_path(Destination *destination) {
    uint64_t random_suffix = 0;
    if (getrandom(&random_suffix, sizeof random_suffix, 0) != sizeof random_suffix)
        return false;
    snprintf(destination->temporary_path, PATH_MAX, "%.*s.tinct-%016" PRIx64,
             get_directory_length(destination->target_path), destination->target_path, random_suffix);
    return true;
}

// An O_TMPFILE file is removed on any process termination. NFS lacks that flag, so a hidden file is created
// instead.
static bool open_temporary_file(Destination *destination) {
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s.", get_directory_length(destination->target_path),
             destination->target_path);
    int descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EOPNOTSUPP && generate_temporary_path(destination))
        descriptor = open(destination->temporary_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    destination->descriptor = descriptor_move_above_standard(descriptor);
    return destination->descriptor >= 0;
}

static bool open_replacement(Destination *destination, mode_t mode, TinctError *error) {
    if (!realpath(destination->name, destination->target_path) ||
        access(destination->target_path, W_OK) != 0 || !open_temporary_file(destination))
        return destination_set_io_error(destination, "replace the file", error);
    fchmod(destination->descriptor, mode & 0777);
    return true;
}

static bool open_new_file(Destination *destination, TinctError *error) {
    memcpy(destination->target_path, destination->name, PATH_MAX);
    if (!create_parent_directories(destination->target_path))
        return destination_set_io_error(destination, "create the output directory", error);
    return open_temporary_file(destination) ||
           destination_set_io_error(destination, "create the file", error);
}

static bool adopt_stream(Destination *destination, int descriptor, TinctError *error) {
    destination->is_stream = true;
    destination->descriptor = descriptor_move_above_standard(descriptor);
    return destination->descriptor >= 0 || destination_set_io_error(destination, "open for writing", error);
}

bool destination_open(Destination *destination, const char *path, bool can_overwrite, TinctError *error) {
    *destination =
        (Destination){.descriptor = -1, .deferred_stream_descriptor = -1, .can_overwrite = can_overwrite};
    if (!*path || strlen(path) > MAX_PATH_LENGTH)
        return set_input_error(error, (SourceLocation){.file = path},
                               "the output path must have 1 to %zu bytes (length=%zu)", MAX_PATH_LENGTH,
                               strlen(path));
    const bool is_standard_output = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    snprintf(destination->name, PATH_MAX, "%s", is_standard_output ? "standard output" : path);
    if (is_standard_output)
        return adopt_stream(destination, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), error);
    struct stat file_status;
    const bool path_exists = stat(path, &file_status) == 0;
    if (path_exists && !S_ISREG(file_status.st_mode))
        return adopt_stream(destination, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), error);
    if (!check_replaceable(destination, path, error))
        return false;
    return path_exists ? open_replacement(destination, file_status.st_mode, error)
                       : open_new_file(destination, error);
}

bool destination_buffer_stream(Destination *destination, TinctError *error) {
    destination->is_stream = false;
    destination->deferred_stream_descriptor = destination->descriptor;
    destination->descriptor = descriptor_move_above_standard(memfd_create("tinct output", MFD_CLOEXEC));
    return destination->descriptor >= 0 || destination_set_io_error(destination, "create a buffer", error);
}

bool destination_write(const Destination *destination, const void *bytes, size_t byte_count,
                       TinctError *error) {
    return descriptor_write_all(destination->descriptor, bytes, byte_count) ||
           destination_set_io_error(destination, "write", error);
}

// ---- Committing ----

static bool copy_buffer_to_stream(const Destination *destination) {
    uint8_t block[COPY_BLOCK_SIZE];
    for (off_t offset = 0;;) {
        const ssize_t byte_count = pread(destination->descriptor, block, sizeof block, offset);
        if (byte_count <= 0)
            return byte_count == 0;
        if (!descriptor_write_all(destination->deferred_stream_descriptor, block, (size_t)byte_count))
            return false;
        offset += byte_count;
    }
}

// A network file system may report a full disk only when a descriptor is closed.
static bool flush_deferred_writes(int descriptor) {
    const int duplicate_descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return duplicate_descriptor >= 0 && close(duplicate_descriptor) == 0;
}

static bool link_unnamed_file(int descriptor, const char *path) {
    char descriptor_path[32];
    snprintf(descriptor_path, sizeof descriptor_path, "/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, descriptor_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

// Fails with EEXIST if the target exists. NFS rejects RENAME_NOREPLACE, and FAT has no hard links.
static bool commit_without_replacing(const Destination *destination) {
    const char *source_path = destination->temporary_path;
    if (!source_path[0])
        return link_unnamed_file(destination->descriptor, destination->target_path);
    return renameat2(AT_FDCWD, source_path, AT_FDCWD, destination->target_path, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && link(source_path, destination->target_path) == 0);
}

// Without the fsync, a power failure after the rename could lose both the old and the new file content.
static bool commit_by_replacing(Destination *destination, TinctError *error) {
    if (fsync(destination->descriptor) != 0 && errno != EINVAL)
        return destination_set_io_error(destination, "write", error);
    if (!check_replaceable(destination, destination->target_path, error))
        return false;
    const bool is_named = destination->temporary_path[0] ||
                          (generate_temporary_path(destination) &&
                           link_unnamed_file(destination->descriptor, destination->temporary_path));
    return (is_named && rename(destination->temporary_path, destination->target_path) == 0) ||
           destination_set_io_error(destination, "create the file", error);
}

bool destination_commit(Destination *destination, TinctError *error) {
    if (destination->is_stream)
        return true;
    if (destination->deferred_stream_descriptor >= 0)
        return copy_buffer_to_stream(destination) || destination_set_io_error(destination, "write", error);
    if (!flush_deferred_writes(destination->descriptor))
        return destination_set_io_error(destination, "write", error);
    return commit_without_replacing(destination) || commit_by_replacing(destination, error);
}

void destination_close(Destination *destination) {
    if (destination->descriptor >= 0)
        close(destination->descriptor);
    if (destination->deferred_stream_descriptor >= 0)
        close(destination->deferred_stream_descriptor);
    if (destination->temporary_path[0]) // fails with ENOENT after a rename
        unlink(destination->temporary_path);
}
