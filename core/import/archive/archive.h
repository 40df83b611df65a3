// A zip archive as a read-only file tree, in which a nested archive is a directory. No file is written to
// disk.
#pragma once

#include "import/archive/code_pages.h"
#include "import/archive/zip_reader.h"

typedef struct ArchiveFile {
    const char *path; // "download.zip/source/model.zip/model.obj"
    const char *name; // the part of `path` below the outermost archive
    const ZipReader *reader;
    const ZipEntry *entry;
    int depth;                        // the number of nested archives that contain the file
    struct ArchiveFile *next_similar; // with the same key in Archive.similar_files
} ArchiveFile;

typedef struct MountedZip {
    ZipReader reader;
    Bytes bytes;
} MountedZip;

struct Archive {
    Import *import;
    const char *path;
    ARRAY(MountedZip *) mounts; // the outermost archive first
    ARRAY(ArchiveFile *) files;
    StringMap files_by_name, files_by_folded_name;
    StringMap similar_files; // by archive_format_similarity_key
    NameTranscoder transcoder;
};

// Sets `import->archive`, which import_release frees, to the files of the outermost archive. Takes ownership
// of `import->bytes`; if `import->bytes.data` is nullptr, the regular file at `import->path` is read as
// needed.
[[nodiscard]] bool archive_open(Import *import);
// Adds the files of the nested archives. An unreadable archive causes a warning.
[[nodiscard]] bool archive_mount_nested_zips(Archive *archive);
// `archive` may be nullptr.
void archive_close(Archive *archive);

// Extracts the file whose ArchiveFile.path is `path` into `bytes`.
[[nodiscard]] bool archive_read_file(const Archive *archive, const char *path, Bytes *bytes);

// Appends the components of `path` to `name`, resolving "." and "..". Returns false if the result is longer
// than MAX_REFERENCE_LENGTH.
bool archive_append_path(char name[PATH_MAX], const char *path);
// Writes the normalized base name of `name` to `key`: ASCII case is folded, spaces become underscores, and
// trailing image extensions are removed, so that an image that a download site renamed has the same key.
void archive_format_similarity_key(const char *name, char key[PATH_MAX]);

// Implements import_search_reference for an archive. Returns nullptr if no file matches `reference`.
const ArchiveFile *archive_find_reference(Archive *archive, const char *reference, const char *base_file,
                                          bool should_search_suffixes);
