#include "batch/variant_list.h"

#include "base/escape.h"
#include "batch/job_scene.h"
#include "import/format.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

constexpr size_t MAX_NAME_LENGTH = 100;
constexpr size_t FILE_NAME_SIZE = 128; // MAX_NAME_LENGTH plus a numeric suffix

// `name` comes from a model, so `file_name` must not form a path, a hidden file, an option or a terminal
// escape sequence.
static void sanitize_name(const char *name, char file_name[FILE_NAME_SIZE]) {
    snprintf(file_name, MAX_NAME_LENGTH + 1, "%s", *name ? name : "unnamed");
    const bool is_printable = escape_text(file_name, nullptr, 0) == strlen(file_name);
    for (char *cursor = file_name; *cursor; cursor++) {
        const bool is_ascii = isascii((unsigned char)*cursor);
        const bool is_at_either_end = cursor == file_name || !cursor[1];
        if (is_ascii ? *cursor < ' ' || strchr("/\\:*?\"<>|\x7f", *cursor) ||
                           (is_at_either_end && strchr(".- ", *cursor))
                     : !is_printable)
            *cursor = '_';
    }
}

static bool add_variant(VariantList *variant_list, const char *selector, const char *file_name,
                        TinctError *error) {
    const Variant variant = {selector ? arena_copy_string(&variant_list->strings, selector) : nullptr,
                             arena_copy_string(&variant_list->strings, file_name)};
    return ((variant.selector || !selector) && variant.file_name &&
            array_push(&variant_list->variants, variant)) ||
           set_memory_error(error);
}

// A repeated file name is suffixed with the first unused number, starting at the variant's index.
static bool add_named_variants(VariantList *variant_list, const NameList *names, TinctError *error) {
    StringMap file_names = {.is_case_insensitive = true};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < names->count; i++) {
        char file_name[FILE_NAME_SIZE];
        sanitize_name(names->items[i], file_name);
        const size_t base_length = strlen(file_name);
        for (size_t suffix_number = i + 1; string_map_find(&file_names, file_name); suffix_number++)
            snprintf(file_name + base_length, sizeof file_name - base_length, "-%zu", suffix_number);
        char selector[24];
        snprintf(selector, sizeof selector, "#%zu", i + 1);
        succeeded = (string_map_insert(&file_names, file_name, variant_list) || set_memory_error(error)) &&
                    add_variant(variant_list, selector, file_name, error);
    }
    string_map_release(&file_names);
    return succeeded;
}

// Adds no variant if `job->input` fails to load. Loading the default variant then reports the error.
static bool add_all_variants(VariantList *variant_list, Worker *worker, const Job *job, TinctError *error) {
    const ModelFormat *format = import_find_format(job->input);
    if (!format || (format->read != read_gltf && format->read != read_zip))
        return true;
    TinctLoadOptions options = worker->plan->options.load_options;
    options.strict = false;
    const Reporter reporter = worker->engine->reporter;
    worker->engine->reporter = (Reporter){};
    TinctError load_error;
    TinctScene *scene = job_load_input(worker, job, &options, true, &load_error);
    worker->engine->reporter = reporter;
    const bool succeeded =
        scene ? add_named_variants(variant_list, &scene_get_model_metadata(scene)->variants, error)
              : load_error.code != TINCT_ERROR_OUT_OF_MEMORY || set_memory_error(error);
    tinct_scene_destroy(scene);
    return succeeded;
}

bool variant_list_initialize(VariantList *variant_list, Worker *worker, const Job *job, TinctError *error) {
    const char *selector = worker->plan->options.variant;
    if (selector && !batch_plan_has_all_variants(worker->plan)) {
        char file_name[FILE_NAME_SIZE];
        sanitize_name(selector, file_name);
        return add_variant(variant_list, selector, file_name, error);
    }
    return (!selector || add_all_variants(variant_list, worker, job, error)) &&
           (variant_list->variants.count > 0 || add_variant(variant_list, nullptr, "default", error));
}

void variant_list_release(VariantList *variant_list) {
    free(variant_list->variants.items);
    arena_free(&variant_list->strings);
}
