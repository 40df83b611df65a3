// The zip archive of a 3MF file, whose entries the specification calls parts.
#pragma once

#include "import/archive/zip_reader.h"

typedef struct Package {
    Import *import;
    ZipReader zip;
    StringMap parts; // ZipEntry by normalized name
} Package;

// Call package_close even after a failure.
bool package_open(Package *package, Import *import);
void package_close(Package *package);

// Maps all spellings of `part_name` to one string. Returns nullptr if allocation fails.
const char *package_normalize_part_name(Package *package, const char *part_name);
// Returns `part_name` in the form "model.3mf/3D/3dmodel.model", for messages, or nullptr if allocation fails.
const char *package_format_part_label(const Package *package, const char *part_name);

// The `location` parameters below are the source location of the reference to `part_name`.

// Returns nullptr, with an error at `location`, if `part_name` is missing or allocation fails.
const ZipEntry *package_require_part(Package *package, const char *part_name, SourceLocation location);
// If `part_name` is missing or undecodable, emits a warning and returns true with `*image` nullptr.
bool package_read_image(Package *package, const char *part_name, SourceLocation location,
                        const Image **image);
