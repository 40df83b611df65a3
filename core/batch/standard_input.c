// The input "-".
#include "base/limits.h"
#include "batch/plan.h"
#include "config/paths.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr size_t READ_CHUNK_SIZE = 1 << 16;

typedef ARRAY(uint8_t) ByteArray;

static bool read_standard_input(ByteArray *content, TinctError *error) {
    while (content->count <= MAX_UNCOMPRESSED_BYTES) {
        if (!array_reserve(content, content->count + READ_CHUNK_SIZE))
            return set_memory_error(error);
        const ssize_t bytes_read =
            TEMP_FAILURE_RETRY(read(STDIN_FILENO, content->items + content->count, READ_CHUNK_SIZE));
        if (bytes_read <= 0)
            return bytes_read == 0 ||
                   set_error(error, TINCT_ERROR_IO, "cannot read standard input: %s", strerror(errno));
        content->count += (size_t)bytes_read;
    }
    return set_error(error, TINCT_ERROR_LIMIT_EXCEEDED, "standard input exceeds the limit of %llu bytes",
                     MAX_UNCOMPRESSED_BYTES);
}

static bool validate_input_options(const TinctBatchOptions *options, TinctError *error) {
    const char *error_message = nullptr;
    if (options->inputs[1])
        error_message = "standard input (-) must be the only input";
    else if (!options->input_extension)
        error_message = "standard input (-) requires --from, as in --from stl";
    else if (options->skip_existing)
        error_message = "--skip-existing requires input files, not standard input (-)";
    return !error_message || set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "%s", error_message);
}

const char *batch_plan_read_standard_input(BatchPlan *plan, TinctError *error) {
    if (!validate_input_options(&plan->options, error))
        return nullptr;
    const char *extension = plan->options.input_extension;
    char file_name[32];
    snprintf(file_name, sizeof file_name, "stdin.%s", extension + (*extension == '.'));
    if (strchr(file_name, '/') || (!tinct_is_model(file_name) && !is_scene_file_path(file_name))) {
        set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                  "--from takes the extension of a model format, such as stl or glb, or ini; not '%s'",
                  extension);
        return nullptr;
    }
    ByteArray content = {};
    const bool is_read = read_standard_input(&content, error);
    plan->standard_input = (Bytes){content.items, content.count};
    const char *file_name_copy = is_read ? arena_copy_string(&plan->strings, file_name) : nullptr;
    if (is_read && !file_name_copy)
        set_memory_error(error);
    return file_name_copy;
}
