// A set of files and directories that recognizes links and equivalent paths.
#pragma once

#include "base/error.h"
#include "base/string_map.h"

// A zero-initialized set is empty.
typedef struct FileSet {
    StringMap identities;    // the device and inode of each existing file
    StringMap missing_paths; // canonical and in lower case, since references are resolved in any letter case
} FileSet;

[[nodiscard]] bool file_set_add(FileSet *set, const char *path, TinctError *error);
bool file_set_contains(const FileSet *set, const char *path);
// Whether `path` is at or below an existing directory of `set`.
bool file_set_contains_ancestor(const FileSet *set, const char *path);
void file_set_release(FileSet *set);
