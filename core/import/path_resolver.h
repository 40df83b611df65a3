// Resolves the paths in a model file, confined to the model's directory and the asset directories, or to
// the model's zip archive.
#pragma once

#include "import/reader.h"

typedef struct ResolvedPath {
    const char *path; // canonical, in the import's arena; nullptr if the file was not found
    char hint[640];   // for a message: the directories searched, and how to resolve the error
} ResolvedPath;

typedef ARRAY(const char *) PathList;

// Accepts backslashes and any letter case in `reference`. If `should_search_suffixes`, the trailing
// components of `reference` are also tried in each allowed directory. The result never depends on files
// outside those directories.
bool import_resolve_reference(Import *import, const char *reference, SourceLocation location,
                              bool should_search_suffixes, ResolvedPath *resolved_path);

// Like import_resolve_reference, without the MAX_REFERENCES limit. Appends each absolute path that was tried
// without success to `failed_paths`, which may be nullptr.
bool import_search_reference(Import *import, const char *reference, const char *base_file,
                             bool should_search_suffixes, PathList *failed_paths, const char **path);

// Reads the resolved `path` into `bytes`, and adds `path` to the scene's file list.
bool import_read_resolved_file(Import *import, const char *path, Bytes *bytes);
