#include "import/archive/archive.h"

#include <stdio.h>
#include <string.h>

static constexpr char PATH_SEPARATORS[] = "/\\";

bool archive_append_path(char name[PATH_MAX], const char *path) {
    size_t name_length = strlen(name);
    while (*(path += strspn(path, PATH_SEPARATORS))) {
        const size_t component_length = strcspn(path, PATH_SEPARATORS);
        if (name_length + component_length >= MAX_REFERENCE_LENGTH)
            return false;
        if (component_length == 2 && strncmp(path, "..", 2) == 0) {
            const char *slash = memrchr(name, '/', name_length);
            name_length = slash ? (size_t)(slash - name) : 0;
        } else if (component_length > 1 || *path != '.') {
            name_length += (size_t)snprintf(name + name_length, PATH_MAX - name_length, "%s%.*s",
                                            name_length > 0 ? "/" : "", (int)component_length, path);
        }
        name[name_length] = '\0';
        path += component_length;
    }
    return true;
}

static bool is_image_extension(const char *extension) {
    static const char *const extensions[] = {".bmp",  ".dds", ".exr", ".gif", ".hdr", ".jpeg", ".jpg",
                                             ".ktx2", ".png", ".psd", ".tga", ".tif", ".tiff", ".webp"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (strcmp(extension, extensions[i]) == 0)
            return true;
    return false;
}

// Sketchfab stores "Old Wood.tga" as "Old_Wood.tga.png", and "a.jpg" as "a.jpeg".
void archive_format_similarity_key(const char *name, char key[PATH_MAX]) {
    snprintf(key, PATH_MAX, "%s", basename(name));
    fold_ascii_case(key);
    for (char *space = key; (space = strchr(space, ' '));)
        *space = '_';
    for (char *dot = nullptr; (dot = strrchr(key, '.')) && is_image_extension(dot);)
        *dot = '\0';
}

// The macOS Finder stores the resource fork of each file under the file's own extension.
static bool is_resource_fork(const char *name) {
    const char *directory = strstr(name, "__MACOSX/");
    return (directory && (directory == name || directory[-1] == '/')) ||
           strncmp(basename(name), "._", 2) == 0;
}

static bool add_file_to_indexes(Archive *archive, ArchiveFile *file) {
    char key[PATH_MAX];
    archive_format_similarity_key(file->name, key);
    file->next_similar = string_map_remove(&archive->similar_files, key);
    return array_push(&archive->files, file) && string_map_insert(&archive->similar_files, key, file) &&
           string_map_insert(&archive->files_by_name, file->name, file) &&
           string_map_insert(&archive->files_by_folded_name, file->name, file);
}

// Directories and empty files are omitted. Of entries with equal names, the first entry is used.
static bool add_file(Archive *archive, const ZipReader *reader, const ZipEntry *entry,
                     const ArchiveFile *container) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", container ? container->name : "");
    if (entry->size == 0 || !archive_append_path(name, entry->name) || !*name || is_resource_fork(name) ||
        string_map_find(&archive->files_by_name, name))
        return true;
    const size_t prefix_length = strlen(archive->path) + 1;
    const size_t path_size = prefix_length + strlen(name) + 1;
    char *path = arena_allocate(&archive->import->arena, path_size, 1);
    ArchiveFile *file = arena_allocate(&archive->import->arena, 1, sizeof *file);
    if (!path || !file)
        return set_memory_error(archive->import->error);
    snprintf(path, path_size, "%s/%s", archive->path, name);
    *file = (ArchiveFile){path, path + prefix_length, reader, entry,
                          .depth = container ? container->depth + 1 : 0};
    return add_file_to_indexes(archive, file) || set_memory_error(archive->import->error);
}

// `container` is nullptr for the outermost archive.
static bool mount_zip(Archive *archive, const ArchiveFile *container) {
    Import *import = archive->import;
    MountedZip *mounted_zip = arena_allocate(&import->arena, 1, sizeof *mounted_zip);
    if (!mounted_zip || !array_push(&archive->mounts, mounted_zip))
        return set_memory_error(import->error);
    if (!container) {
        mounted_zip->bytes = import->bytes;
        import->bytes = (Bytes){};
    } else if (!zip_reader_extract(container->reader, container->entry, &mounted_zip->bytes)) {
        return false;
    }
    ZipReader *reader = &mounted_zip->reader;
    bool succeeded = zip_reader_open(reader, import, mounted_zip->bytes,
                                     container ? container->path : archive->path, "a zip archive");
    for (size_t i = 0; succeeded && i < reader->entries.count; i++)
        succeeded = add_file(archive, reader, &reader->entries.items[i], container);
    return succeeded;
}

bool archive_open(Import *import) {
    import->archive = arena_allocate(&import->arena, 1, sizeof *import->archive);
    if (!import->archive)
        return set_memory_error(import->error);
    *import->archive =
        (Archive){.import = import, .path = import->path, .files_by_folded_name.is_case_insensitive = true};
    return mount_zip(import->archive, nullptr);
}

static bool mount_nested_zip(Archive *archive, const ArchiveFile *container) {
    Import *import = archive->import;
    if (container->depth == MAX_ARCHIVE_DEPTH)
        return set_limit_error(import->error, ((SourceLocation){container->path, 0}),
                               "archives nest deeper than the limit of %d", MAX_ARCHIVE_DEPTH);
    TinctError *const error = import->error;
    TinctError cause = {};
    import->error = &cause;
    const bool is_mounted = mount_zip(archive, container);
    import->error = error;
    return is_mounted || import_warn_unusable_file(import, "nested archive", &cause, "the nested archive");
}

bool archive_mount_nested_zips(Archive *archive) {
    for (size_t i = 0; i < archive->files.count; i++)
        if (import_is_archive(archive->files.items[i]->name) &&
            !mount_nested_zip(archive, archive->files.items[i]))
            return false;
    return true;
}

void archive_close(Archive *archive) {
    if (!archive)
        return;
    for (size_t i = 0; i < archive->mounts.count; i++) {
        zip_reader_close(&archive->mounts.items[i]->reader);
        file_release(&archive->mounts.items[i]->bytes);
    }
    free(archive->mounts.items);
    free(archive->files.items);
    string_map_release(&archive->files_by_name);
    string_map_release(&archive->files_by_folded_name);
    string_map_release(&archive->similar_files);
    transcoder_release(&archive->transcoder);
}

bool archive_read_file(const Archive *archive, const char *path, Bytes *bytes) {
    const ArchiveFile *file = string_map_find(&archive->files_by_name, path + strlen(archive->path) + 1);
    *bytes = (Bytes){};
    if (zip_reader_extract(file->reader, file->entry, bytes))
        return true;
    file_release(bytes);
    return false;
}
