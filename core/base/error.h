// Error and warning messages for the user.
#pragma once

#include <stdarg.h>
#include <stdatomic.h>
#include <tinct/common.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// A position in an input file. `file` may be nullptr, and `line` 0.
typedef struct SourceLocation {
    const char *file;
    int line;
} SourceLocation;

// The destination of warnings.
typedef struct Reporter {
    void (*on_warning)(void *user, const char *message);
    void *user;
    bool is_strict;
} Reporter;

// Writes "file:line: message", escaped as by escape_text. `error` may be nullptr, and its previous message
// may be among the arguments of `format`.
void format_error(TinctError *error, TinctErrorCode code, SourceLocation location, const char *format, ...)
    PRINTF_LIKE(4);
void format_error_va(TinctError *error, TinctErrorCode code, SourceLocation location, const char *format,
                     va_list arguments) __attribute__((format(printf, 4, 0)));

static inline bool return_false(void) {
    return false;
}

// For `return set_error(...)`. The setters are macros so that the compiler and the analyzer can infer that
// the result is false.
#define set_error_at(error, code, location, ...) \
    (format_error(error, code, location, __VA_ARGS__), return_false())
#define set_error(error, code, ...) set_error_at(error, code, (SourceLocation){}, __VA_ARGS__)
#define set_input_error(error, location, ...) \
    set_error_at(error, TINCT_ERROR_INVALID_INPUT, location, __VA_ARGS__)
#define set_limit_error(error, location, ...) \
    set_error_at(error, TINCT_ERROR_LIMIT_EXCEEDED, location, __VA_ARGS__)
#define set_memory_error(error) set_error(error, TINCT_ERROR_OUT_OF_MEMORY, "out of memory")

// Returns true, unless `reporter` is strict: the warning is then written to `error`.
[[nodiscard]] bool emit_warning(const Reporter *reporter, TinctError *error, SourceLocation location,
                                const char *format, ...) PRINTF_LIKE(4);

// Fails with TINCT_ERROR_CANCELLED once `*cancellation_flag` is set. `cancellation_flag` may be nullptr.
[[nodiscard]] static inline bool check_not_cancelled(const atomic_bool *cancellation_flag,
                                                     TinctError *error) {
    return !cancellation_flag || !*cancellation_flag || set_error(error, TINCT_ERROR_CANCELLED, "cancelled");
}
