#include "bench/bench.h"

#include <errno.h>
#include <regex.h>
#include <string.h>

void exit_with_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void *allocate_or_exit(size_t element_count, size_t element_size) {
    void *allocation = allocate_zeroed(element_count, element_size);
    if (!allocation)
        exit_with_error("cannot allocate %zu elements of %zu bytes", element_count, element_size);
    return allocation;
}

FILE *create_file_or_exit(const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file)
        exit_with_error("%s: %s", path, strerror(errno));
    return file;
}

void write_or_exit(FILE *file, const void *data, size_t byte_count) {
    if (fwrite(data, 1, byte_count, file) != byte_count)
        exit_with_error("cannot write %zu bytes: %s", byte_count, strerror(errno));
}

void close_or_exit(FILE *file) {
    const bool has_error = ferror(file);
    if (fclose(file) != 0 || has_error)
        exit_with_error("cannot flush and close a file: %s", strerror(errno));
}

TinctEngine *create_bench_engine(int thread_count) {
    const TinctEngineOptions options = {.threads = thread_count,
                                        .plugin_dirs = (const char *[]){BUILD_DIR "/plugins", nullptr}};
    TinctError error;
    TinctEngine *engine = tinct_engine_create(&options, &error);
    require_success(engine, error);
    return engine;
}

bool is_selected(const BenchOptions *options, const char *name) {
    if (!options->filter)
        return true;
    regex_t pattern;
    if (regcomp(&pattern, options->filter, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
        exit_with_error("--only '%s' is not a regular expression", options->filter);
    const bool is_match = regexec(&pattern, name, 0, nullptr, 0) == 0;
    regfree(&pattern);
    return is_match;
}

static int compare_numbers(const void *first_element, const void *second_element) {
    const double first_number = *(const double *)first_element;
    const double second_number = *(const double *)second_element;
    return (first_number > second_number) - (first_number < second_number);
}

double compute_median(double *values, size_t value_count) {
    qsort(values, value_count, sizeof *values, compare_numbers);
    return (values[(value_count - 1) / 2] + values[value_count / 2]) / 2;
}
