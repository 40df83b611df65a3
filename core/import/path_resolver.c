#include "import/path_resolver.h"

#include "import/archive/archive.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static constexpr int MAX_SUFFIX_COMPONENT_COUNT = 3;
static constexpr char PATH_SEPARATORS[] = "/\\";
static constexpr char FILE_SCHEME[] = "file://";

typedef struct PathSearch {
    Import *import;
    PathList *failed_paths; // may be nullptr
    const char *found_path;
    bool is_out_of_memory;
} PathSearch;

static char *copy_string(PathSearch *search, const char *text) {
    char *string_copy = arena_copy_string(&search->import->arena, text);
    search->is_out_of_memory |= !string_copy;
    return string_copy;
}

static bool resolve_parent_directory(const char *file_path, char canonical_path[PATH_MAX]) {
    char directory[PATH_MAX];
    const char *slash = strrchr(file_path, '/');
    snprintf(directory, sizeof directory, "%.*s.", slash ? (int)(slash - file_path + 1) : 0, file_path);
    return realpath(directory, canonical_path) != nullptr;
}

static void add_allowed_directory(PathSearch *search, const char *path) {
    const char *string_copy = copy_string(search, path);
    search->is_out_of_memory |=
        !string_copy || !array_push(&search->import->allowed_directories, string_copy);
}

static void initialize_allowed_directories(PathSearch *search) {
    if (search->import->allowed_directories.count > 0)
        return;
    char canonical_path[PATH_MAX];
    if (!search->import->options->has_no_directory &&
        resolve_parent_directory(search->import->path, canonical_path))
        add_allowed_directory(search, canonical_path);
    for (const char *const *directory = search->import->options->asset_dirs; directory && *directory;
         directory++)
        if (realpath(*directory, canonical_path))
            add_allowed_directory(search, canonical_path);
}

static bool is_within_directory(const char *path, const char *directory) {
    const size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 &&
           (length == 1 || path[length] == '/' || path[length] == '\0');
}

static bool is_path_allowed(const Import *import, const char *path) {
    for (size_t i = 0; i < import->allowed_directories.count; i++)
        if (is_within_directory(path, import->allowed_directories.items[i]))
            return true;
    return false;
}

// Outside the allowed directories, `path` is traversable only if it is an ancestor of one of them.
static bool is_path_traversable(const Import *import, const char *path) {
    for (size_t i = 0; i < import->allowed_directories.count; i++)
        if (is_within_directory(import->allowed_directories.items[i], path))
            return true;
    return is_path_allowed(import, path);
}

// The key with an empty `name` records that `directory` has been listed.
static bool format_entry_key(const char *directory, const char *name, char key[PATH_MAX]) {
    if (snprintf(key, PATH_MAX, "%s/%s", directory, name) >= PATH_MAX)
        return false;
    fold_ascii_case(key + strlen(directory));
    return true;
}

static void insert_directory_entry(PathSearch *search, const char *directory, const char *name) {
    char key[PATH_MAX];
    if (format_entry_key(directory, name, key))
        search->is_out_of_memory |=
            !string_map_insert(&search->import->directory_entries, key, copy_string(search, name));
}

// Returns the actual spelling of `name` in `directory`, or nullptr. Each directory is listed once per import.
static const char *find_entry_ignoring_case(PathSearch *search, const char *directory, const char *name) {
    const StringMap *entries = &search->import->directory_entries;
    char key[PATH_MAX];
    if (format_entry_key(directory, "", key) && !string_map_find(entries, key)) {
        insert_directory_entry(search, directory, "");
        DIR *stream = opendir(directory);
        for (const struct dirent *entry = nullptr; stream && (entry = readdir(stream));)
            insert_directory_entry(search, directory, entry->d_name);
        if (stream)
            closedir(stream);
    }
    return format_entry_key(directory, name, key) ? string_map_find(entries, key) : nullptr;
}

static bool resolve_child(const char *directory, const char *name, char canonical_path[PATH_MAX]) {
    char child_path[PATH_MAX];
    return snprintf(child_path, sizeof child_path, "%s/%s", directory, name) < PATH_MAX &&
           realpath(child_path, canonical_path);
}

// Leaves `path` unchanged on failure.
static bool append_component(PathSearch *search, char path[PATH_MAX], const char *name) {
    char canonical_path[PATH_MAX];
    if (!resolve_child(path, name, canonical_path)) {
        const char *entry_name =
            is_path_allowed(search->import, path) ? find_entry_ignoring_case(search, path, name) : nullptr;
        if (!entry_name || !resolve_child(path, entry_name, canonical_path))
            return false;
    }
    if (!is_path_traversable(search->import, canonical_path))
        return false;
    memcpy(path, canonical_path, strlen(canonical_path) + 1);
    return true;
}

static void record_failed_path(PathSearch *search, const char *directory, const char *remaining_path) {
    char path[PATH_MAX];
    const char *prefix = strcmp(directory, "/") == 0 ? "" : directory;
    if (!search->failed_paths || snprintf(path, sizeof path, "%s/%s", prefix, remaining_path) >= PATH_MAX)
        return;
    for (char *backslash = path + strlen(prefix); (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    const char *string_copy = copy_string(search, path);
    search->is_out_of_memory |= !string_copy || !array_push(search->failed_paths, string_copy);
}

// Resolves `reference` from `directory` one component at a time.
static bool try_resolve_path(PathSearch *search, const char *directory, const char *reference) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", strspn(reference, PATH_SEPARATORS) > 0 ? "/" : directory);
    while (*(reference += strspn(reference, PATH_SEPARATORS))) {
        char name[PATH_MAX];
        const size_t length = strcspn(reference, PATH_SEPARATORS);
        snprintf(name, sizeof name, "%.*s", (int)length, reference);
        if (!append_component(search, path, name)) {
            record_failed_path(search, path, reference);
            return false;
        }
        reference += length;
    }
    if (is_path_allowed(search->import, path))
        search->found_path = copy_string(search, path);
    return search->found_path != nullptr;
}

// The last `component_count` components of `reference`, or all components if there are fewer.
static const char *get_path_suffix(const char *reference, int component_count) {
    const char *suffix = reference + strlen(reference);
    for (; suffix > reference; suffix--)
        if (strchr("/\\:", suffix[-1]) && --component_count == 0)
            break;
    return suffix;
}

static bool try_path_suffixes(PathSearch *search, const char *directory, const char *reference) {
    for (int component_count = MAX_SUFFIX_COMPONENT_COUNT; component_count > 0; component_count--) {
        const char *suffix = get_path_suffix(reference, component_count);
        if (suffix != reference && try_resolve_path(search, directory, suffix))
            return true;
    }
    char texture_path[PATH_MAX];
    snprintf(texture_path, sizeof texture_path, "textures/%s", get_path_suffix(reference, 1));
    return try_resolve_path(search, directory, texture_path);
}

static void search_directories(PathSearch *search, const char *reference, const char *base_file,
                               bool should_search_suffixes) {
    auto allowed_directories = &search->import->allowed_directories;
    char base_directory[PATH_MAX];
    if (resolve_parent_directory(base_file, base_directory) &&
        is_path_allowed(search->import, base_directory) &&
        try_resolve_path(search, base_directory, reference))
        return;
    for (size_t i = 0; i < allowed_directories->count; i++)
        if (try_resolve_path(search, allowed_directories->items[i], reference))
            return;
    for (size_t i = 0; should_search_suffixes && i < allowed_directories->count; i++)
        if (try_path_suffixes(search, allowed_directories->items[i], reference))
            return;
}

bool import_search_reference(Import *import, const char *reference, const char *base_file,
                             bool should_search_suffixes, PathList *failed_paths, const char **path) {
    PathSearch search = {.import = import, .failed_paths = failed_paths};
    if (strncmp(reference, FILE_SCHEME, strlen(FILE_SCHEME)) == 0)
        reference += strlen(FILE_SCHEME);
    if (import->archive) {
        const ArchiveFile *file =
            archive_find_reference(import->archive, reference, base_file, should_search_suffixes);
        *path = file ? file->path : nullptr;
        return import_check_not_cancelled(import);
    }
    initialize_allowed_directories(&search);
    if (!search.is_out_of_memory && strlen(reference) <= MAX_REFERENCE_LENGTH &&
        *get_path_suffix(reference, 1))
        search_directories(&search, reference, base_file, should_search_suffixes);
    *path = search.found_path;
    return search.is_out_of_memory ? set_memory_error(import->error) : import_check_not_cancelled(import);
}

static void format_hint(const Import *import, bool should_search_suffixes, ResolvedPath *resolved_path) {
    if (import->archive) {
        snprintf(resolved_path->hint, sizeof resolved_path->hint,
                 "searched the archive; a model cannot read outside it, so add the file to it or extract it");
        return;
    }
    char directories[400] = "";
    for (size_t i = 0; i < import->allowed_directories.count; i++) {
        const size_t length = strlen(directories);
        snprintf(directories + length, sizeof directories - length, "%s%s", i > 0 ? ", " : "",
                 import->allowed_directories.items[i]);
    }
    snprintf(resolved_path->hint, sizeof resolved_path->hint,
             "searched %s%s; a model cannot read outside these directories, so move the file there or add "
             "its directory with --asset-dir",
             directories[0] ? directories : "no directory",
             should_search_suffixes ? " and the textures/ subdirectory" : "");
}

bool import_resolve_reference(Import *import, const char *reference, SourceLocation location,
                              bool should_search_suffixes, ResolvedPath *resolved_path) {
    resolved_path->path = nullptr;
    if (++import->reference_count > MAX_REFERENCES)
        return set_limit_error(import->error, location, "the model exceeds the limit of %d file references",
                               MAX_REFERENCES);
    if (!import_search_reference(import, reference, location.file, should_search_suffixes, nullptr,
                                 &resolved_path->path))
        return false;
    format_hint(import, should_search_suffixes, resolved_path);
    return true;
}

bool import_read_resolved_file(Import *import, const char *path, Bytes *bytes) {
    if (import->archive)
        return archive_read_file(import->archive, path, bytes);
    return scene_add_file(import->scene, path, import->error) &&
           file_read_parallel(path, import->options->pool, bytes, import->error);
}
