// The results of the frame benchmark, and their chart.
#pragma once

#include <stddef.h>

typedef struct FrameResult {
    const char *name;
    int sample_count;
    double speedup; // llvmpipe's time divided by Tinct's
} FrameResult;

// Writes a bar chart of `results` to `path` as SVG. The results of one scene must be consecutive.
void chart_write(const char *path, const FrameResult *results, size_t result_count, const char *title);
