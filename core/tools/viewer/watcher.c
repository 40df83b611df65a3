#include "watcher.h"

#include "program.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <tinct/batch.h>
#include <unistd.h>

// The debounce intervals after a file is closed, and after a write to a file that is still open.
constexpr double CLOSE_DEBOUNCE_SECONDS = 0.04;
constexpr double WRITE_DEBOUNCE_SECONDS = 0.5;

constexpr uint32_t SAVE_COMPLETE_EVENTS = IN_CLOSE_WRITE | IN_MOVED_TO;
constexpr uint32_t SAVE_IN_PROGRESS_EVENTS = IN_CREATE | IN_MODIFY;

typedef struct WatchRule {
    struct WatchRule *next;
    int watch_descriptor; // of the directory
    ChangeFlag change_flag;
    bool is_suffix;
    char name[];
} WatchRule;

struct Watcher {
    int inotify_descriptor, wakeup_descriptor;
    atomic_uint posted_change_flags;
    WatchRule *rules;
};

Watcher *watcher_create(void) {
    const int inotify_descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (inotify_descriptor < 0)
        return nullptr;
    Watcher *watcher = require_allocation(calloc(1, sizeof *watcher));
    watcher->inotify_descriptor = inotify_descriptor;
    watcher->wakeup_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (watcher->wakeup_descriptor >= 0)
        return watcher;
    close(inotify_descriptor);
    free(watcher);
    return nullptr;
}

void watcher_destroy(Watcher *watcher) {
    while (watcher->rules) {
        WatchRule *next_rule = watcher->rules->next;
        free(watcher->rules);
        watcher->rules = next_rule;
    }
    close(watcher->inotify_descriptor);
    close(watcher->wakeup_descriptor);
    free(watcher);
}

static void add_rule(Watcher *watcher, const char *directory, const char *name, bool is_suffix,
                     ChangeFlag change_flag) {
    const int watch_descriptor = inotify_add_watch(watcher->inotify_descriptor, directory,
                                                   SAVE_COMPLETE_EVENTS | SAVE_IN_PROGRESS_EVENTS);
    if (watch_descriptor < 0) {
        if (errno != ENOENT)
            print_message("%s: cannot watch the directory: %s", directory, strerror(errno));
        return;
    }
    for (const WatchRule *rule = watcher->rules; rule; rule = rule->next)
        if (rule->watch_descriptor == watch_descriptor && rule->change_flag == change_flag &&
            strcmp(rule->name, name) == 0)
            return;
    const size_t name_size = strlen(name) + 1;
    WatchRule *rule = require_allocation(malloc(sizeof *rule + name_size));
    *rule = (WatchRule){.next = watcher->rules,
                        .watch_descriptor = watch_descriptor,
                        .change_flag = change_flag,
                        .is_suffix = is_suffix};
    memcpy(rule->name, name, name_size);
    watcher->rules = rule;
}

static void add_path_rule(Watcher *watcher, const char *path, ChangeFlag change_flag) {
    const char *separator = strrchr(path, '/');
    char *path_copy = format_text("%s", path);
    add_rule(watcher, dirname(path_copy), separator ? separator + 1 : path, false, change_flag);
    free(path_copy);
}

void watcher_add_file(Watcher *watcher, const char *path, ChangeFlag change_flag) {
    char resolved_path[PATH_MAX];
    add_path_rule(watcher, path, change_flag);
    if (realpath(path, resolved_path))
        add_path_rule(watcher, resolved_path, change_flag);
}

void watcher_add_suffix(Watcher *watcher, const char *directory, const char *suffix, ChangeFlag change_flag) {
    add_rule(watcher, directory, suffix, true, change_flag);
}

static unsigned classify_event(const Watcher *watcher, const struct inotify_event *event,
                               const char *last_error_message) {
    if (event->mask & IN_Q_OVERFLOW)
        return CHANGE_DATA | CHANGE_SOURCE;
    if (event->len == 0)
        return 0;
    const size_t name_length = strlen(event->name);
    char escaped_name[4 * NAME_MAX + 1];
    tinct_escape_text(event->name, escaped_name, sizeof escaped_name);
    const bool is_named_by_error = strstr(last_error_message, escaped_name);
    unsigned change_flags = (event->mask & SAVE_COMPLETE_EVENTS) && is_named_by_error ? CHANGE_DATA : 0;
    for (const WatchRule *rule = watcher->rules; rule; rule = rule->next) {
        const size_t rule_name_length = strlen(rule->name);
        const size_t offset =
            rule->is_suffix && name_length > rule_name_length ? name_length - rule_name_length : 0;
        if (rule->watch_descriptor == event->wd && strcmp(event->name + offset, rule->name) == 0)
            change_flags |= rule->change_flag;
    }
    return change_flags;
}

// Each relevant event moves `deadline` to the end of its debounce interval.
static unsigned read_changes(Watcher *watcher, const char *last_error_message, double *deadline) {
    alignas(struct inotify_event) char event_buffer[4096];
    unsigned change_flags = 0;
    const ssize_t read_byte_count = read(watcher->inotify_descriptor, event_buffer, sizeof event_buffer);
    for (ssize_t offset = 0; offset < read_byte_count;) {
        const struct inotify_event *event = (const struct inotify_event *)(event_buffer + offset);
        const unsigned event_change_flags = classify_event(watcher, event, last_error_message);
        if (event_change_flags)
            *deadline =
                get_monotonic_seconds() +
                (event->mask & SAVE_IN_PROGRESS_EVENTS ? WRITE_DEBOUNCE_SECONDS : CLOSE_DEBOUNCE_SECONDS);
        change_flags |= event_change_flags;
        offset += (ssize_t)(sizeof *event + event->len);
    }
    return change_flags;
}

unsigned watcher_wait_for_changes(Watcher *watcher, const char *last_error_message) {
    struct pollfd poll_descriptors[] = {{.fd = watcher->inotify_descriptor, .events = POLLIN},
                                        {.fd = watcher->wakeup_descriptor, .events = POLLIN}};
    unsigned change_flags = 0;
    double deadline = 0;
    double remaining_seconds = 0;
    while (!change_flags || remaining_seconds > 0) {
        poll(poll_descriptors, 2, change_flags ? (int)(1e3 * remaining_seconds) + 1 : -1);
        eventfd_t wakeup_count = 0;
        if (eventfd_read(watcher->wakeup_descriptor, &wakeup_count) == 0)
            return change_flags | atomic_exchange(&watcher->posted_change_flags, 0);
        change_flags |= read_changes(watcher, last_error_message, &deadline);
        remaining_seconds = deadline - get_monotonic_seconds();
    }
    return change_flags;
}

void watcher_post_change(Watcher *watcher, ChangeFlag change_flag) {
    atomic_fetch_or(&watcher->posted_change_flags, change_flag);
    eventfd_write(watcher->wakeup_descriptor, 1);
}
