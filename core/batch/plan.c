#include "batch/plan.h"

#include "base/cpu.h"
#include "base/limits.h"
#include "output/format.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define set_option_error(error, ...) \
    set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "TinctBatchOptions: " __VA_ARGS__)

// The members that every version of TinctBatchOptions has.
constexpr size_t MIN_OPTIONS_SIZE = offsetof(TinctBatchOptions, user) + sizeof(void *);

static bool copy_options(TinctBatchOptions *options_copy, const TinctBatchOptions *options,
                         TinctError *error) {
    if (options->struct_size < MIN_OPTIONS_SIZE)
        return set_option_error(
            error, "struct_size must be sizeof(TinctBatchOptions), which is at least %zu (struct_size=%zu)",
            MIN_OPTIONS_SIZE, options->struct_size);
    for (size_t offset = sizeof *options_copy; offset < options->struct_size; offset++)
        if (((const uint8_t *)options)[offset] != 0)
            return set_error(error, TINCT_ERROR_UNSUPPORTED,
                             "TinctBatchOptions: the option at offset %zu requires a version later than %s",
                             offset, tinct_version());
    memcpy(options_copy, options, MIN(options->struct_size, sizeof *options_copy));
    options_copy->shard_count = options_copy->shard_count == 0 ? 1 : options_copy->shard_count;
    return true;
}

static bool validate_options(const TinctBatchOptions *options, TinctError *error) {
    if (!options->inputs || !options->inputs[0])
        return set_option_error(error, "inputs must have at least one path");
    if ((options->output && !*options->output) || (options->report_path && !*options->report_path))
        return set_option_error(error, "%s must not be an empty string",
                                options->output && !*options->output ? "output" : "report_path");
    if (options->thread_count < 0 || options->thread_count > MAX_THREADS)
        return set_option_error(error, "thread_count must be from 0 to %d (thread_count=%d)", MAX_THREADS,
                                options->thread_count);
    if (options->quality < 0 || options->quality > 100)
        return set_option_error(error, "quality must be from 0 to 100 (quality=%d)", options->quality);
    if (options->shard_index < 0 || options->shard_index >= options->shard_count)
        return set_option_error(error,
                                "shard_index must be >= 0 and < shard_count (shard_index=%d, shard_count=%d)",
                                options->shard_index, options->shard_count);
    if (!isfinite(options->timeout_seconds) || options->timeout_seconds < 0)
        return set_option_error(error, "timeout_seconds must be finite and >= 0 (timeout_seconds=%g)",
                                options->timeout_seconds);
    return true;
}

static bool select_format(BatchPlan *plan, TinctError *error) {
    const char *text = plan->pattern.text;
    plan->format = plan->options.format;
    if (plan->format)
        return true;
    const bool is_standard_output = strcmp(text, "-") == 0;
    if (!is_standard_output && !strchr(basename(text), '.'))
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "%s: has no extension; add one, or --format, or a / for a directory", text);
    plan->format = tinct_format_find(is_standard_output ? "png" : text, error);
    return plan->format || set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "%s", error->message);
}

static bool validate_still_options(const TinctBatchOptions *options, TinctError *error) {
    if (options->still_frame && options->still_seconds)
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                         "--frame and --time each select a still; remove one");
    if (options->still_frame && (*options->still_frame < 0 || *options->still_frame >= MAX_FRAMES))
        return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "--frame must be from 0 to %d, not %d",
                         MAX_FRAMES - 1, *options->still_frame);
    return !options->still_seconds || (isfinite(*options->still_seconds) && *options->still_seconds >= 0) ||
           set_option_error(error, "still_seconds must be finite and >= 0 (still_seconds=%g)",
                            *options->still_seconds);
}

static bool validate_placeholders(const BatchPlan *plan, TinctError *error) {
    const OutputPattern *pattern = &plan->pattern;
    const char *error_message = nullptr;
    if (pattern->has_view && plan->views.count == 0)
        error_message = "-o has {view}, which requires --views";
    else if (pattern->has_variant && !plan->options.variant)
        error_message = "-o has {variant}, which requires --variant";
    else if (!pattern->has_variant && batch_plan_has_all_variants(plan))
        error_message = "--variant all writes a file for each variant; put {variant} in -o";
    else if (pattern->has_frame && plan->options.still_seconds)
        error_message = "--time selects no frame number; remove {frame} from -o, or use --frame";
    return !error_message || set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "%s", error_message);
}

static bool parse_output_kind(const char *name, size_t name_length, TinctOutputKind *kind,
                              TinctError *error) {
    for (*kind = TINCT_OUTPUT_COLOR; *kind <= TINCT_OUTPUT_NORMAL; ++*kind)
        if (strlen(output_kind_get_name(*kind)) == name_length &&
            strncasecmp(name, output_kind_get_name(*kind), name_length) == 0)
            return true;
    return set_error(error, TINCT_ERROR_INVALID_ARGUMENT,
                     "--outputs takes color, depth, normal and id, not '%.*s'", (int)name_length, name);
}

static bool parse_output_kinds(const char *text, OutputGroup *group, TinctError *error) {
    for (const char *cursor = text;; cursor++) {
        cursor += strspn(cursor, " ");
        const size_t name_length = strcspn(cursor, ",");
        TinctOutputKind kind = TINCT_OUTPUT_COLOR;
        if (!parse_output_kind(cursor, name_length, &kind, error))
            return false;
        for (size_t i = 0; i < group->kind_count; i++)
            if (group->kinds[i] == kind)
                return set_error(error, TINCT_ERROR_INVALID_ARGUMENT, "--outputs lists %s twice",
                                 output_kind_get_name(kind));
        group->kinds[group->kind_count++] = kind;
        cursor += name_length;
        if (!*cursor)
            return true;
    }
}

static bool assign_output_groups(BatchPlan *plan, const OutputGroup *outputs, TinctError *error) {
    plan->group_count = plan->pattern.has_output ? outputs->kind_count : 1;
    for (size_t i = 0; i < outputs->kind_count; i++) {
        OutputGroup *group = &plan->groups[plan->pattern.has_output ? i : 0];
        const bool is_linear =
            outputs->kinds[i] == TINCT_OUTPUT_COLOR && format_get_id(plan->format) == FORMAT_EXR;
        group->kinds[group->kind_count++] = is_linear ? TINCT_OUTPUT_LINEAR_COLOR : outputs->kinds[i];
    }
    for (size_t i = 0; i < plan->group_count; i++)
        if (!check_format_supports_outputs(plan->format, plan->groups[i].kinds, plan->groups[i].kind_count,
                                           error))
            return false;
    return true;
}

static bool has_placeholder(const TinctBatchOptions *options, const char *placeholder) {
    return options->output && strstr(options->output, placeholder);
}

static bool parse_pattern(BatchPlan *plan, const OutputGroup *outputs, TinctError *error) {
    const TinctBatchOptions *options = &plan->options;
    OutputPattern *pattern = &plan->pattern;
    const bool needs_variant_name =
        batch_plan_has_all_variants(plan) && !has_placeholder(options, "{variant}");
    const bool needs_output_name = (outputs->kind_count > 1 || outputs->kinds[0] != TINCT_OUTPUT_COLOR) &&
                                   format_get_id(options->format) != FORMAT_EXR &&
                                   !has_placeholder(options, "{output}");
    char name_suffix[sizeof "-{variant}-{output}"];
    stpcpy(stpcpy(name_suffix, needs_variant_name ? "-{variant}" : ""), needs_output_name ? "-{output}" : "");
    if (!output_pattern_parse(pattern, options->output, name_suffix,
                              options->format ? options->format->name : "png", error) ||
        !validate_placeholders(plan, error))
        return false;
    if (options->still_frame && pattern->has_frame) {
        pattern->has_frame = false;
        pattern->has_still_frame = true;
        pattern->still_frame = *options->still_frame;
    }
    return true;
}

static bool plan_outputs(BatchPlan *plan, TinctError *error) {
    const TinctBatchOptions *options = &plan->options;
    OutputGroup outputs = {};
    return validate_still_options(options, error) && view_list_parse(&plan->views, options->views, error) &&
           parse_output_kinds(options->outputs ? options->outputs : "color", &outputs, error) &&
           parse_pattern(plan, &outputs, error) && select_format(plan, error) &&
           assign_output_groups(plan, &outputs, error) && batch_plan_assign_names(plan, error);
}

void batch_plan_get_path(const BatchPlan *plan, const Job *job, OutputFileId file_id, char path[PATH_MAX]) {
    PatternValues values = job->values;
    values.output = output_kind_get_name(plan->groups[file_id.group_index].kinds[0]);
    output_pattern_expand(&plan->pattern, values, file_id.frame, path);
}

static bool query_engine_info(BatchPlan *plan, TinctError *error) {
    TinctEngineInfo *engine_info = &plan->engine_info;
    if (!cpu_select_isa(&engine_info->isa, error))
        return false;
    engine_info->isa_name = cpu_get_isa_name(engine_info->isa);
    engine_info->threads = plan->options.thread_count;
    if (engine_info->threads == 0)
        engine_info->threads = MIN(cpu_get_core_count(), MAX_THREADS);
    return true;
}

bool batch_plan_initialize_inputs(BatchPlan *plan, const TinctBatchOptions *options, TinctError *error) {
    return copy_options(&plan->options, options, error) && validate_options(&plan->options, error) &&
           batch_plan_discover_inputs(plan, error) && query_engine_info(plan, error);
}

bool batch_plan_initialize(BatchPlan *plan, const TinctBatchOptions *options, TinctError *error) {
    if (!batch_plan_initialize_inputs(plan, options, error))
        return false;
    const Shard shard = {plan->options.shard_index, plan->options.shard_count};
    plan->input_shard = plan->is_multi_input ? shard : (Shard){.count = 1};
    plan->frame_shard = plan->is_multi_input ? (Shard){.count = 1} : shard;
    return plan_outputs(plan, error);
}

void batch_plan_release(BatchPlan *plan) {
    free((void *)plan->standard_input.data);
    free(plan->jobs.items);
    arena_free(&plan->strings);
}
