// Resolves mesh and texture references to paths or primitives.
#pragma once

#include <limits.h>
#include <stddef.h>

bool is_scene_file_path(const char *path);

// Resolves `reference` against the directory of `scene_path`, which may be nullptr. If `is_override`, the
// working directory is searched first. Returns false if `path` would exceed PATH_MAX.
[[nodiscard]] bool resolve_scene_reference(const char *scene_path, const char *reference, bool is_override,
                                           char path[static PATH_MAX]);

// Ignores letter case. Returns false if no primitive has `name`.
bool find_primitive_index(const char *name, size_t *primitive_index);
