// The table of output formats.
#pragma once

#include "base/error.h"

#include <tinct/output.h>

typedef enum FormatId {
    FORMAT_PNG,
    FORMAT_RGBA,
    FORMAT_JPEG,
    FORMAT_WEBP,
    FORMAT_GIF,
    FORMAT_MP4,
    FORMAT_WEBM,
    FORMAT_EXR,
    FORMAT_COUNT
} FormatId;

// Returns nullptr if `format_index` is out of range.
const TinctFormat *format_get(size_t format_index);
// Returns FORMAT_COUNT if `format` does not point into the table.
FormatId format_get_id(const TinctFormat *format);
// `name` is a format name, or a path whose extension is a format name.
const TinctFormat *format_find(const char *name, TinctError *error);
