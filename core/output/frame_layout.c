#include "output/frame_layout.h"

#include "output/format.h"
#include "render/frame_loop.h"

const char *output_kind_get_name(TinctOutputKind kind) {
    static const char *const NAMES[OUTPUT_KIND_COUNT] = {[TINCT_OUTPUT_COLOR] = "color",
                                                         [TINCT_OUTPUT_DEPTH] = "depth",
                                                         [TINCT_OUTPUT_ID] = "id",
                                                         [TINCT_OUTPUT_NORMAL] = "normal",
                                                         [TINCT_OUTPUT_LINEAR_COLOR] = "color"};
    return NAMES[kind];
}

#define set_argument_error(error, ...) set_error(error, TINCT_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

static bool check_distinct_kinds(const TinctOutputKind *kinds, size_t kind_count, TinctError *error) {
    unsigned kind_bits = 0;
    for (size_t i = 0; i < kind_count; i++) {
        if ((size_t)kinds[i] >= OUTPUT_KIND_COUNT)
            return set_argument_error(error, "output kind %d is not a TinctOutputKind", (int)kinds[i]);
        const unsigned kind_bit =
            1U << (kinds[i] == TINCT_OUTPUT_LINEAR_COLOR ? TINCT_OUTPUT_COLOR : kinds[i]);
        if (kind_bits & kind_bit)
            return set_argument_error(error, "the %s output is listed twice", output_kind_get_name(kinds[i]));
        kind_bits |= kind_bit;
    }
    return kind_count > 0 || set_argument_error(error, "kind_count must be at least 1 (kind_count=0)");
}

bool check_format_supports_outputs(const TinctFormat *format, const TinctOutputKind *kinds, size_t kind_count,
                                   TinctError *error) {
    const FormatId format_id = format_get_id(format);
    if (!check_distinct_kinds(kinds, kind_count, error))
        return false;
    if (format_id == FORMAT_EXR)
        return true;
    if (kind_count > 1)
        return set_argument_error(error,
                                  "one %s file cannot store %zu outputs; put {output} in -o, or use exr",
                                  format->name, kind_count);
    if (kinds[0] == TINCT_OUTPUT_LINEAR_COLOR)
        return set_argument_error(error, "%s cannot store linear color; use exr", format->name);
    return kinds[0] != TINCT_OUTPUT_ID || format_id == FORMAT_PNG || format_id == FORMAT_RGBA ||
           set_argument_error(error, "%s is lossy, and would corrupt the id output; use png or exr",
                              format->name);
}

FrameLayout make_frame_layout(const TinctOutputKind *kinds, size_t kind_count, int width, int height) {
    FrameLayout layout = {.output_count = kind_count};
    for (size_t i = 0; i < kind_count; i++) {
        layout.kinds[i] = kinds[i];
        layout.offsets[i] = layout.byte_count;
        layout.byte_count += get_output_pixel_size(kinds[i]) * (size_t)width * (size_t)height;
    }
    return layout;
}
