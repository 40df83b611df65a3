#include "base/cgroup.h"

#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Sets `text` to the empty string if `path` cannot be read.
static char *read_small_file(const char *path, char *text, size_t capacity) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t byte_count = descriptor < 0 ? 0 : read(descriptor, text, capacity - 1);
    if (descriptor >= 0)
        close(descriptor);
    text[MAX(byte_count, 0)] = '\0';
    return text;
}

// Reads `numbers` from `file_name` in `directory`. A non-numeric token, such as "max", is read as 0.
static void read_number_pair(const char *directory, const char *file_name, long numbers[2]) {
    char path[PATH_MAX + 32];
    char text[64];
    snprintf(path, sizeof path, "%s/%s", directory, file_name);
    char *cursor = read_small_file(path, text, sizeof text);
    numbers[0] = strtol(cursor, &cursor, 10);
    numbers[1] = strtol(cursor, &cursor, 10);
}

static long read_cgroup_quota(const char *directory, bool is_cgroup_v2) {
    long quota_and_period[3]; // in microseconds
    if (is_cgroup_v2) {
        read_number_pair(directory, "cpu.max", quota_and_period);
    } else {
        read_number_pair(directory, "cpu.cfs_quota_us", quota_and_period);
        read_number_pair(directory, "cpu.cfs_period_us", quota_and_period + 1);
    }
    return quota_and_period[0] > 0 && quota_and_period[1] > 0
               ? (quota_and_period[0] - 1) / quota_and_period[1] + 1
               : INT_MAX;
}

// The quota of each ancestor applies too. A container often has its own cgroup mounted as the root.
static long read_hierarchy_quota(const char *mount_directory, const char *cgroup_path, bool is_cgroup_v2) {
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s%s%s/", mount_directory, is_cgroup_v2 ? "" : "/cpu",
             cgroup_path);
    long quota = INT_MAX;
    for (char *separator = strrchr(directory, '/');
         separator && separator >= directory + strlen(mount_directory); separator = strrchr(directory, '/')) {
        *separator = '\0';
        const long cgroup_quota = read_cgroup_quota(directory, is_cgroup_v2);
        quota = MIN(quota, cgroup_quota);
    }
    return quota;
}

static bool has_cpu_controller(char *controllers) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

int cgroup_get_cpu_quota(const char *membership_path, const char *mount_directory) {
    char text[8192];
    long quota = INT_MAX;
    for (char *cursor = read_small_file(membership_path, text, sizeof text); cursor;) {
        char *line = strsep(&cursor, "\n"); // number:controllers:group, with no controllers in version 2
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && (!*controllers || has_cpu_controller(controllers))) {
            const long hierarchy_quota = read_hierarchy_quota(mount_directory, line, !*controllers);
            quota = MIN(quota, hierarchy_quota);
        }
    }
    return (int)quota;
}
