#include "batch/file_set.h"

#include "base/text.h"
#include "batch/paths.h"

#include <sys/stat.h>

typedef struct FileIdentity {
    uint64_t device, inode;
} FileIdentity;

static bool get_file_identity(const char *path, FileIdentity *identity) {
    struct stat file_status;
    if (stat(path, &file_status) != 0)
        return false;
    *identity = (FileIdentity){file_status.st_dev, file_status.st_ino};
    return true;
}

static bool contains_identity(const FileSet *set, const char *path) {
    FileIdentity identity;
    return get_file_identity(path, &identity) &&
           string_map_find_bytes(&set->identities, &identity, sizeof identity);
}

// The maps' values only have to differ from nullptr.
bool file_set_add(FileSet *set, const char *path, TinctError *error) {
    FileIdentity identity;
    if (get_file_identity(path, &identity))
        return string_map_insert_bytes(&set->identities, &identity, sizeof identity, set) ||
               set_memory_error(error);
    char canonical_path[PATH_MAX];
    path_canonicalize(path, canonical_path);
    fold_ascii_case(canonical_path);
    return string_map_insert(&set->missing_paths, canonical_path, set) || set_memory_error(error);
}

bool file_set_contains(const FileSet *set, const char *path) {
    char canonical_path[PATH_MAX];
    path_canonicalize(path, canonical_path);
    if (contains_identity(set, path) || contains_identity(set, canonical_path))
        return true;
    fold_ascii_case(canonical_path);
    return string_map_find(&set->missing_paths, canonical_path) != nullptr;
}

bool file_set_contains_ancestor(const FileSet *set, const char *path) {
    char ancestor[PATH_MAX];
    path_canonicalize(path, ancestor);
    while (!contains_identity(set, ancestor))
        if (!path_remove_last_component(ancestor))
            return false;
    return true;
}

void file_set_release(FileSet *set) {
    string_map_release(&set->identities);
    string_map_release(&set->missing_paths);
}
