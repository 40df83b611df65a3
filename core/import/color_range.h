// Detects whether untyped color components range from 0 to 1 or from 0 to 255. Exporters use both ranges, and
// also write components slightly above 1 to brighten a surface, so the maximum does not determine the range.
#pragma once

#include <stddef.h>

// Brightening factors are below this value, and a visible 8-bit color has a component above it.
static constexpr double MAX_UNIT_RANGE_VALUE = 16;

// Zero-initialize before the first component.
typedef struct ColorRangeHistogram {
    size_t unit_range_count, byte_range_count; // components that indicate each range
} ColorRangeHistogram;

static inline void count_color_component(ColorRangeHistogram *histogram, double component) {
    histogram->unit_range_count += component > 0 && component < 1;
    histogram->byte_range_count += component > MAX_UNIT_RANGE_VALUE;
}

static inline bool is_byte_range(ColorRangeHistogram histogram) {
    return histogram.byte_range_count > histogram.unit_range_count;
}
