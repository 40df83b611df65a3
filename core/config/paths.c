#include "config/paths.h"

#include "base/text.h"
#include "geometry/primitives.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool is_scene_file_path(const char *path) {
    return is_equal_ignoring_case(strrchr(path, '.'), ".ini");
}

bool resolve_scene_reference(const char *scene_path, const char *reference, bool is_override,
                             char path[static PATH_MAX]) {
    const bool is_literal = reference[0] == '/' || (is_override && access(reference, F_OK) == 0);
    const char *last_slash = scene_path && !is_literal ? strrchr(scene_path, '/') : nullptr;
    const int directory_length = last_slash ? (int)(last_slash + 1 - scene_path) : 0;
    if (snprintf(path, PATH_MAX, "%.*s%s", directory_length, last_slash ? scene_path : "", reference) >=
        PATH_MAX)
        return false;
    if (strchr(reference, '\\') && access(path, F_OK) != 0)
        for (char *cursor = path + directory_length; (cursor = strchr(cursor, '\\'));)
            *cursor = '/';
    return true;
}

bool find_primitive_index(const char *name, size_t *primitive_index) {
    for (*primitive_index = 0; primitive_get_name(*primitive_index); ++*primitive_index)
        if (is_equal_ignoring_case(name, primitive_get_name(*primitive_index)))
            return true;
    return false;
}
