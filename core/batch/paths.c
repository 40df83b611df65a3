#include "batch/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_is_directory(const char *path) {
    struct stat file_status;
    return stat(path, &file_status) == 0 && S_ISDIR(file_status.st_mode);
}

bool path_remove_last_component(char *path) {
    char *slash = strrchr(path, '/');
    if (!slash || !path[1])
        return false;
    slash[slash == path ? 1 : 0] = '\0';
    return true;
}

static void append_component(char canonical_path[PATH_MAX], const char *component, size_t component_length) {
    const size_t path_length = strlen(canonical_path);
    snprintf(canonical_path + path_length, PATH_MAX - path_length, "%s%.*s", path_length > 1 ? "/" : "",
             (int)component_length, component);
    struct stat file_status;
    char target_path[PATH_MAX];
    if (lstat(canonical_path, &file_status) == 0 && S_ISLNK(file_status.st_mode) &&
        realpath(canonical_path, target_path))
        memcpy(canonical_path, target_path, strlen(target_path) + 1);
}

void path_canonicalize(const char *path, char canonical_path[PATH_MAX]) {
    char working_directory[PATH_MAX];
    if (path[0] == '/' || !getcwd(working_directory, PATH_MAX))
        memcpy(working_directory, "/", sizeof "/");
    memcpy(canonical_path, working_directory, strlen(working_directory) + 1);
    for (size_t component_length = 0; *(path += strspn(path, "/")); path += component_length) {
        component_length = strcspn(path, "/");
        if (component_length == 2 && strncmp(path, "..", 2) == 0)
            path_remove_last_component(canonical_path);
        else if (component_length > 1 || path[0] != '.')
            append_component(canonical_path, path, component_length);
    }
}
