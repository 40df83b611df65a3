// In-memory zip archives.
#pragma once

#include "base/file.h"

typedef struct ArchivePart {
    const char *name;
    Bytes bytes;
} ArchivePart;

// Returns a zip archive of `parts`, deflated if `is_compressed`. Release the result with file_release. Aborts
// on failure.
Bytes make_archive(const ArchivePart *parts, size_t part_count, bool is_compressed);
