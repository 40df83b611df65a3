// tinct render: runs a batch, and prints its events.
#include "commands.h"
#include "preview.h"
#include "progress.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <tinct/batch.h>
#include <unistd.h>

typedef struct EventPrinter {
    const Options *options;
    Progress progress;
    bool is_finished, is_multi_input;
} EventPrinter;

// Prefixes `event->input`, unless `event->message` already identifies the input.
static void print_input_message(EventPrinter *printer, const TinctBatchEvent *event,
                                const char *severity_prefix) {
    progress_clear(&printer->progress);
    char escaped_input[PATH_MAX];
    tinct_escape_text(event->input, escaped_input, sizeof escaped_input);
    if (strstr(event->message, event->summary->is_multi_input ? escaped_input : ":"))
        print_message("%s%s", severity_prefix, event->message);
    else
        print_message("%s%s: %s", severity_prefix, event->input, event->message);
}

static void print_input_notes(EventPrinter *printer, const TinctBatchEvent *event) {
    const bool is_renamed = event->is_renamed && event->type == TINCT_BATCH_INPUT_RENDERED;
    if (printer->options->is_quiet || (!is_renamed && event->unmarked_file_count == 0))
        return;
    progress_clear(&printer->progress);
    if (is_renamed)
        print_message("%s: shares its name with another input, so it is written as %s", event->input,
                      event->output);
    if (event->unmarked_file_count > 0)
        print_message("%s: skipped without a check, because it is not an unmodified output of Tinct (%d %s); "
                      "--overwrite replaces it",
                      event->output, event->unmarked_file_count,
                      event->unmarked_file_count > 1 ? "files" : "file");
}

static void print_timing_row(const TinctBatchSummary *summary, int indent_width, const char *name,
                             double total_seconds, const char *suffix) {
    print_message("%*s%-*s%12.2f%12.2f%s", indent_width, "", 20 - indent_width, name, total_seconds * 1e3,
                  total_seconds * 1e3 / (double)summary->frame_count, suffix);
}

static void print_pass_rows(const TinctBatchSummary *summary) {
    print_message("%-20s%12s%12s%10s%10s", "pass", "total ms", "ms/frame", "executed", "cached");
    for (size_t i = 0; i < summary->pass_count; i++) {
        const TinctBatchPassStats *pass = &summary->passes[i];
        char *count_columns =
            format_text("%10" PRIu64 "%10" PRIu64, pass->executed_count, pass->cached_count);
        print_timing_row(summary, 0, pass->name, pass->elapsed_seconds, count_columns);
        free(count_columns);
    }
}

static void print_stats(const TinctBatchSummary *summary) {
    const TinctStats *stats = &summary->render_stats;
    print_message("frames: %" PRIu64 ", triangles per frame: %" PRIu64 ", threads: %d, instruction set: %s",
                  summary->frame_count, stats->triangles / summary->frame_count, summary->engine.threads,
                  summary->engine.isa_name);
    print_message("%-20s%12s%12s", "stage", "total ms", "ms/frame");
    print_timing_row(summary, 0, "loading", summary->load_seconds, "");
    print_timing_row(summary, 0, "rendering", stats->total, "");
    print_timing_row(summary, 2, "pose", stats->pose, "");
    print_timing_row(summary, 2, "shadows", stats->shadows, "");
    print_timing_row(summary, 2, "bin", stats->bin, "");
    print_timing_row(summary, 2, "tiles", stats->tiles, "");
    print_timing_row(summary, 0, "encoding", summary->encode_seconds, "");
    print_timing_row(summary, 0, "elapsed", summary->elapsed_seconds, "");
    print_pass_rows(summary);
    print_message("serial fraction of rendering: %.1f%%", 100 * stats->serial / stats->total);
}

static void print_summary(EventPrinter *printer, const TinctBatchSummary *summary) {
    progress_clear(&printer->progress);
    if (printer->options->show_stats && summary->frame_count > 0)
        print_stats(summary);
    if (summary->is_multi_input && !printer->options->is_quiet)
        print_message("%zu rendered, %zu skipped, %zu failed in %.1f s", summary->rendered_count,
                      summary->skipped_count, summary->failed_count, summary->elapsed_seconds);
}

static bool print_event(void *user, const TinctBatchEvent *event) {
    EventPrinter *printer = user;
    const TinctBatchSummary *summary = event->summary;
    printer->is_multi_input = summary->is_multi_input;
    printer->is_finished = event->type == TINCT_BATCH_FINISHED;
    if (printer->is_finished)
        print_summary(printer, summary);
    else if (event->type == TINCT_BATCH_WARNING || event->type == TINCT_BATCH_INPUT_FAILED)
        print_input_message(printer, event, event->type == TINCT_BATCH_WARNING ? "warning: " : "");
    else if (event->type == TINCT_BATCH_INPUT_RENDERED || event->type == TINCT_BATCH_INPUT_SKIPPED)
        print_input_notes(printer, event);
    if (summary->is_multi_input)
        progress_update(&printer->progress,
                        summary->rendered_count + summary->skipped_count + summary->failed_count,
                        summary->input_count, "inputs");
    else if (event->type == TINCT_BATCH_FRAME_RENDERED)
        progress_update(&printer->progress, (size_t)event->rendered_frame_count,
                        (size_t)event->scheduled_frame_count, "frames");
    return true;
}

static int run_batch(const Options *options) {
    if (options->output && strcmp(options->output, "-") == 0 && isatty(STDOUT_FILENO))
        return print_usage_error(COMMAND_RENDER,
                                 "standard output is a terminal; redirect it, or give -o a file");
    EventPrinter printer = {.options = options, .progress = progress_start(options->is_quiet)};
    TinctBatchOptions batch_options = options_get_batch_options(options);
    batch_options.on_event = print_event;
    batch_options.user = &printer;
    TinctError error;
    if (tinct_batch_run(&batch_options, &error))
        return EXIT_SUCCESS;
    const bool is_usage_error = error.code == TINCT_ERROR_INVALID_ARGUMENT;
    if (printer.is_finished)
        return is_usage_error && !printer.is_multi_input ? EXIT_USAGE : EXIT_FAILURE;
    progress_clear(&printer.progress);
    if (is_usage_error)
        return print_usage_error(COMMAND_RENDER, "%s", error.message);
    print_message("%s", error.message);
    return EXIT_FAILURE;
}

int run_render_command(const Options *options) {
    return options->show_preview ? run_preview(options, run_batch) : run_batch(options);
}
