// Detects file changes with inotify. The watches are on directories, because an editor that saves by renaming
// replaces the inode.
#pragma once

typedef struct Watcher Watcher;

typedef enum ChangeFlag : unsigned { CHANGE_DATA = 1, CHANGE_SOURCE = 2, CHANGE_STOP = 4 } ChangeFlag;

// Returns nullptr and sets errno on failure.
Watcher *watcher_create(void);
void watcher_destroy(Watcher *watcher);

// A change to `path`, or to the target of that symbolic link, is reported as `change_flag`.
void watcher_add_file(Watcher *watcher, const char *path, ChangeFlag change_flag);
// As watcher_add_file, for each file in `directory` whose name ends with `suffix`.
void watcher_add_suffix(Watcher *watcher, const char *directory, const char *suffix, ChangeFlag change_flag);

// Blocks until a file changes and the debounce interval expires, and returns the ChangeFlag bits. An
// unwatched file also triggers a change if `last_error_message` contains the file's name, which covers
// missing inputs.
unsigned watcher_wait_for_changes(Watcher *watcher, const char *last_error_message);
// Makes watcher_wait_for_changes return `change_flag`. Thread-safe.
void watcher_post_change(Watcher *watcher, ChangeFlag change_flag);
