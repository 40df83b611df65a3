#include "output/format.h"

#include "base/text.h"

#include <string.h>

static const TinctFormat FORMATS[FORMAT_COUNT] = {
    [FORMAT_PNG] = {.name = "png", .alias = "apng", .animates = true, .has_alpha = true},
    [FORMAT_RGBA] = {.name = "rgba", .animates = true, .has_alpha = true},
    [FORMAT_JPEG] = {.name = "jpg", .alias = "jpeg"},
    [FORMAT_WEBP] = {.name = "webp", .animates = true, .has_alpha = true},
    [FORMAT_GIF] = {.name = "gif", .animates = true, .has_alpha = true},
    [FORMAT_MP4] = {.name = "mp4", .animates = true},
    [FORMAT_WEBM] = {.name = "webm", .animates = true, .has_alpha = true},
    [FORMAT_EXR] = {.name = "exr", .has_alpha = true},
};

const TinctFormat *format_get(size_t format_index) {
    return format_index < FORMAT_COUNT ? &FORMATS[format_index] : nullptr;
}

FormatId format_get_id(const TinctFormat *format) {
    size_t format_index = 0;
    while (format_index < FORMAT_COUNT && format != &FORMATS[format_index])
        format_index++;
    return (FormatId)format_index;
}

const TinctFormat *format_find(const char *name, TinctError *error) {
    const char *dot = strrchr(name, '.');
    const char *extension = dot ? dot + 1 : name;
    for (const TinctFormat *format = FORMATS; format < FORMATS + FORMAT_COUNT; format++) {
        if (is_equal_ignoring_case(extension, format->name) ||
            (format->alias && is_equal_ignoring_case(extension, format->alias)))
            return format;
    }
    set_input_error(error, (SourceLocation){.file = name},
                    "unknown output format; use png, apng, jpg, webp, gif, mp4, webm, exr or rgba");
    return nullptr;
}
