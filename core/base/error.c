#include "base/error.h"

#include "base/escape.h"

#include <stdio.h>

void format_error_va(TinctError *error, TinctErrorCode code, SourceLocation location, const char *format,
                     va_list arguments) {
    if (!error)
        return;
    // The path is truncated so that the cause always fits.
    char escaped_path[500];
    char message[sizeof error->message];
    int prefix_length = 0;
    if (location.file) {
        escape_text(location.file, escaped_path, sizeof escaped_path);
        prefix_length = location.line > 0
                            ? snprintf(message, sizeof message, "%s:%d: ", escaped_path, location.line)
                            : snprintf(message, sizeof message, "%s: ", escaped_path);
    }
    vsnprintf(message + prefix_length, sizeof message - (size_t)prefix_length, format, arguments);
    escape_text(message, error->message, sizeof error->message);
    error->code = code;
}

void format_error(TinctError *error, TinctErrorCode code, SourceLocation location, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    format_error_va(error, code, location, format, arguments);
    va_end(arguments);
}

bool emit_warning(const Reporter *reporter, TinctError *error, SourceLocation location, const char *format,
                  ...) {
    TinctError warning;
    va_list arguments;
    va_start(arguments);
    format_error_va(reporter->is_strict ? error : &warning, TINCT_ERROR_STRICT_WARNING, location, format,
                    arguments);
    va_end(arguments);
    if (!reporter->is_strict && reporter->on_warning)
        reporter->on_warning(reporter->user, warning.message);
    return !reporter->is_strict;
}
