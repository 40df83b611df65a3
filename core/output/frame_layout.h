// The render outputs of one frame of a writer, and their positions in its buffer.
#pragma once

#include "base/error.h"

#include <tinct/output.h>

constexpr size_t OUTPUT_KIND_COUNT = TINCT_OUTPUT_LINEAR_COLOR + 1;

// The outputs are consecutive in the buffer, each with packed rows.
typedef struct FrameLayout {
    TinctOutputKind kinds[OUTPUT_KIND_COUNT];
    size_t offsets[OUTPUT_KIND_COUNT]; // in bytes
    size_t output_count;
    size_t byte_count; // of all outputs
} FrameLayout;

// Returns the name of `kind` in --outputs. Both kinds of color are "color".
const char *output_kind_get_name(TinctOutputKind kind);

// Fails if one file of `format` cannot store `kinds`.
[[nodiscard]] bool check_format_supports_outputs(const TinctFormat *format, const TinctOutputKind *kinds,
                                                 size_t kind_count, TinctError *error);

// `kinds` must have passed check_format_supports_outputs.
FrameLayout make_frame_layout(const TinctOutputKind *kinds, size_t kind_count, int width, int height);
