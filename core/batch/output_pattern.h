// Output paths with the placeholders {name}, {folder}, {frame}, {view}, {variant} and {output}. "{{" and "}}"
// are literal braces.
#pragma once

#include "base/error.h"

#include <limits.h>

typedef struct OutputPattern {
    char text[PATH_MAX];
    bool has_name, has_directory, has_frame;
    bool has_view, has_variant, has_output;
    bool has_still_frame; // {frame} always expands to `still_frame`, and `has_frame` is false
    int still_frame;
} OutputPattern;

typedef struct PatternValues {
    const char *name;      // {name}
    const char *directory; // {folder}: the input's directory, relative to the searched directory
    const char *view, *variant, *output; // nullptr leaves the placeholder in the path
} PatternValues;

// As a frame index, leaves {frame} in the path.
constexpr int UNEXPANDED_FRAME = -1;

// If `output` is nullptr or a directory, the file name is "{name}`name_suffix`.`extension`".
[[nodiscard]] bool output_pattern_parse(OutputPattern *pattern, const char *output, const char *name_suffix,
                                        const char *extension, TinctError *error);

// A `path` that exceeds PATH_MAX is truncated to a length that the writer rejects.
void output_pattern_expand(const OutputPattern *pattern, PatternValues values, int frame,
                           char path[PATH_MAX]);

// Whether `pattern` has no placeholder.
static inline bool output_pattern_is_literal(const OutputPattern *pattern) {
    return !pattern->has_name && !pattern->has_directory && !pattern->has_frame &&
           !pattern->has_still_frame && !pattern->has_view && !pattern->has_variant && !pattern->has_output;
}
