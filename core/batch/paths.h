// Path queries that also work for files that do not exist yet.
#pragma once

#include <limits.h>

bool path_is_directory(const char *path);

// Computes the absolute path that `path` designates once its missing directories have been created: symbolic
// links, "." and ".." are resolved. A result that exceeds PATH_MAX is truncated.
void path_canonicalize(const char *path, char canonical_path[PATH_MAX]);

// Removes the last component of `path`, which must be absolute. Returns false for "/".
bool path_remove_last_component(char *path);
