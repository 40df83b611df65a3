// Resolves a model's references among the files of its archive.
#include "import/archive/archive.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

// The maximum number of files with similar base names that are scored.
static constexpr int MAX_SIMILAR_FILES = 256;

// Returns "" unless `path` names a file in the archive.
static const char *get_file_name(const Archive *archive, const char *path) {
    const size_t length = strlen(archive->path);
    return strncmp(path, archive->path, length) == 0 && path[length] == '/' ? path + length + 1 : "";
}

static const ArchiveFile *find_relative_file(const Archive *archive, const char *reference,
                                             const char *base_file) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", strspn(reference, "/\\") > 0 ? "" : get_file_name(archive, base_file));
    if (!archive_append_path(name, "..") || !archive_append_path(name, reference))
        return nullptr;
    const ArchiveFile *file = string_map_find(&archive->files_by_name, name);
    return file ? file : string_map_find(&archive->files_by_folded_name, name);
}

// The number of trailing path components that are equal in `left` and `right`, ignoring case.
static size_t count_common_suffix_components(const char *left, const char *right) {
    size_t left_length = strlen(left);
    size_t right_length = strlen(right);
    size_t component_count = 0;
    while (left_length > 0 && right_length > 0 &&
           strncasecmp(&left[--left_length], &right[--right_length], 1) == 0)
        component_count += (left_length == 0 || left[left_length - 1] == '/') &&
                           (right_length == 0 || right[right_length - 1] == '/');
    return component_count;
}

static size_t count_common_directories(const char *left, const char *right) {
    size_t directory_count = 0;
    for (; *left && *left == *right; left++, right++)
        directory_count += *left == '/';
    return directory_count;
}

// Scores `file` by its common suffix with `name`, then by its common directories with the model. Returns 0
// for no match. A renamed image must be in a textures directory, because a preview often has the same stem.
static size_t compute_match_score(const Archive *archive, const ArchiveFile *file, const char *name) {
    const size_t suffix_component_count = count_common_suffix_components(file->name, name);
    if (suffix_component_count == 0 && !strcasestr(file->name, "textures/"))
        return 0;
    return 1 + suffix_component_count * MAX_REFERENCE_LENGTH +
           count_common_directories(file->name, get_file_name(archive, archive->import->path));
}

static const ArchiveFile *find_moved_file(const Archive *archive, const char *reference) {
    const char *colon = strrchr(reference, ':');
    char name[PATH_MAX] = "";
    if (!archive_append_path(name, colon ? colon + 1 : reference))
        return nullptr;
    char key[PATH_MAX];
    archive_format_similarity_key(name, key);
    const ArchiveFile *best_file = nullptr;
    size_t best_score = 1;
    const ArchiveFile *file = string_map_find(&archive->similar_files, key);
    for (int i = 0; file && i < MAX_SIMILAR_FILES; i++, file = file->next_similar) {
        const size_t score = compute_match_score(archive, file, name);
        if (score >= best_score) {
            best_file = file;
            best_score = score;
        }
    }
    return best_file;
}

static const ArchiveFile *find_file(const Archive *archive, const char *reference, const char *base_file,
                                    bool should_search_suffixes) {
    const ArchiveFile *file = find_relative_file(archive, reference, base_file);
    file = file ? file : find_relative_file(archive, reference, archive->import->path);
    return file || !should_search_suffixes ? file : find_moved_file(archive, reference);
}

static bool is_ascii_text(const char *text) {
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

const ArchiveFile *archive_find_reference(Archive *archive, const char *reference, const char *base_file,
                                          bool should_search_suffixes) {
    const ArchiveFile *file = find_file(archive, reference, base_file, should_search_suffixes);
    char path_variant[PATH_MAX];
    for (size_t i = 0; !file && i < ENCODING_VARIANT_COUNT && !is_ascii_text(reference); i++)
        if (transcoder_convert_name(&archive->transcoder, i, reference, path_variant))
            file = find_file(archive, path_variant, base_file, should_search_suffixes);
    return file;
}
