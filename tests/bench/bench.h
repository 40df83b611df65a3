// Shared by the benchmark suites. Any failure exits with a message.
#pragma once

#include "support/support.h"

#include "base/memory.h"

#include <stdio.h>
#include <tinct/tinct.h>

typedef struct BenchOptions {
    const char *filter; // an extended regular expression for row names, or nullptr
    int sample_count;   // 0 for both 1 and 4
    int thread_count;
    TinctIsa isa;
    int round_count;
    bool skip_peers;         // do not run llvmpipe and f3d
    const char *mesh_path;   // replaces Spot and the bunny
    const char *mesa_prefix; // the prefix of a second Mesa
    const char *image_directory;
    const char *release_directory; // the build directory of another version of Tinct
    const char *chart_path;
    const char *page_path;
} BenchOptions;

// The suites. Each suite writes Markdown to `output`.
void run_frames_suite(const BenchOptions *options, FILE *output);
void run_scaling_suite(const BenchOptions *options, FILE *output);
void run_memory_suite(const BenchOptions *options, FILE *output);
void run_processes_suite(const BenchOptions *options, FILE *output);
void run_viewer_suite(const BenchOptions *options, FILE *output);
void run_release_suite(const BenchOptions *options, FILE *output);
void run_stress_suite(const BenchOptions *options, FILE *output);
void run_effects_suite(const BenchOptions *options, FILE *output);
void run_survey_suite(const BenchOptions *options, FILE *output);

[[noreturn]] void exit_with_error(const char *format, ...) PRINTF_LIKE(1);

#define require_success(result, error)              \
    do {                                            \
        if (!(result))                              \
            exit_with_error("%s", (error).message); \
    } while (0)

#define push_or_exit(array, ...) \
    (array_push(array, __VA_ARGS__) ? (void)0 : exit_with_error("cannot grow %s", #array))

// Returns `element_count` zeroed elements of `element_size` bytes, for the caller to free.
void *allocate_or_exit(size_t element_count, size_t element_size);
FILE *create_file_or_exit(const char *path);
void write_or_exit(FILE *file, const void *data, size_t byte_count);
void close_or_exit(FILE *file);

// The engine loads the plugins of this build.
TinctEngine *create_bench_engine(int thread_count);

// Whether the row `name` matches options->filter.
bool is_selected(const BenchOptions *options, const char *name);

// Returns the median of `values`, which it sorts in place.
double compute_median(double *values, size_t value_count);
