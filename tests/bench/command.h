// The time and memory of a whole process.
#pragma once

#include "bench/bench.h"

typedef struct ResourceUsage {
    double wall_ms, cpu_ms;
    double peak_mb; // peak RSS of the largest process, in millions of bytes
} ResourceUsage;

// Runs the command of `format`, which must succeed, in the temporary directory with this build's `tinct`. The
// command runs up to `max_run_count` times, or for two seconds. Times are medians, and memory is the maximum.
ResourceUsage measure_command(int max_run_count, const char *format, ...) PRINTF_LIKE(2);

// Two-column tables. `format` prints the value and its unit.
void print_measurement_heading(FILE *output);
void print_measurement(FILE *output, const char *name, const char *format, ...) PRINTF_LIKE(3);
