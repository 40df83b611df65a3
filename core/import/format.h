// The table of model formats, by file extension.
#pragma once

#include "import/references/lister.h"

typedef struct ModelFormat {
    const char *extension;
    bool (*read)(Import *import);
    const ReferenceScanner *scanner; // nullptr if the format cannot reference other files
    UpAxis up;
    bool is_streamed; // `read` accepts Import.file
} ModelFormat;

// Returns nullptr if the extension of `path` is unknown.
const ModelFormat *import_find_format(const char *path);
