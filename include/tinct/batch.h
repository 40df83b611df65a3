// Rendering input files to output files, as `tinct render` does: input discovery, output patterns, the
// overwrite guard, incremental runs, shards, resource limits and reports. docs/command-line.md describes each
// option, and messages refer to options by their command-line names.
//
//     const char *inputs[] = {"models", NULL};
//     TinctBatchOptions options = {.struct_size = sizeof options, .inputs = inputs, .output = "thumbnails/"};
//     if (!tinct_batch_run(&options, &error))
//         puts(error.message);
#ifndef TINCT_BATCH_H
#define TINCT_BATCH_H

#include "output.h"

#ifdef __cplusplus
extern "C" {
#endif

// The totals of one render pass over all rendered frames.
typedef struct TinctBatchPassStats {
    const char *name;
    uint64_t executed_count, cached_count; // numbers of frames
    double elapsed_seconds;
} TinctBatchPassStats;

// Running totals. Later versions may append members.
typedef struct TinctBatchSummary {
    TinctEngineInfo engine;
    bool is_multi_input; // `inputs` has several entries or a directory, so that shards select inputs
    size_t input_count;  // in this shard
    size_t rendered_count, skipped_count, failed_count;
    double elapsed_seconds; // since the batch started

    // Sums over the rendered inputs.
    uint64_t frame_count;
    double load_seconds, encode_seconds;
    TinctStats render_stats;
    const TinctBatchPassStats *passes;
    size_t pass_count;
} TinctBatchSummary;

typedef enum TinctBatchEventType {
    TINCT_BATCH_WARNING,
    TINCT_BATCH_FRAME_RENDERED,
    // Each input of the shard ends with exactly one TINCT_BATCH_INPUT_* event.
    TINCT_BATCH_INPUT_RENDERED,
    TINCT_BATCH_INPUT_SKIPPED,
    TINCT_BATCH_INPUT_FAILED,
    TINCT_BATCH_INTERRUPTED, // a signal handler ran; the callback may cancel the batch
    TINCT_BATCH_FINISHED,    // every input has ended, and the report is complete
} TinctBatchEventType;

// Valid during the callback only. Later versions may append members and event types.
typedef struct TinctBatchEvent {
    TinctBatchEventType type;
    const TinctBatchSummary *summary; // includes this event

    // The remaining members are zero for TINCT_BATCH_INTERRUPTED and TINCT_BATCH_FINISHED.
    const char *input, *output; // unescaped paths; only {name} and {folder} are expanded
    bool is_renamed;            // {name} was extended to avoid a collision with another input's output
    const char *message;        // of a warning or a failure, escaped; otherwise empty
    TinctErrorCode error_code;  // TINCT_ERROR_INVALID_ARGUMENT if an option is invalid for this input
    int rendered_frame_count;
    int scheduled_frame_count; // excludes skipped frames and those of other shards
    int unmarked_file_count;   // outputs of other programs that `skip_existing` skipped
    double elapsed_seconds;    // since this input started
} TinctBatchEvent;

// Runs on the thread that called tinct_batch_run. Returning false cancels the batch.
typedef bool (*TinctBatchCallback)(void *user_data, const TinctBatchEvent *event);

// Zero selects the default of every member except `struct_size` and `inputs`.
typedef struct TinctBatchOptions {
    size_t struct_size;             // sizeof(TinctBatchOptions), so that later versions can append members
    const char *const *inputs;      // NULL-terminated: scene files, model files, and directories of models
    TinctLoadOptions load_options;  // the override "@STYLE" applies a style, as --style does
    const char *const *plugin_dirs; // NULL-terminated
    int thread_count;               // in total over all worker processes

    const char *output;        // a file, a directory, a pattern, or "-"; by default "{name}.png"
    const TinctFormat *format; // by default, that of the extension of `output`
    int quality;               // as in TinctWriterOptions
    bool overwrite;            // --overwrite: a derived name may replace another program's file
    bool skip_existing;        // --skip-existing: skips outputs that are up to date

    int shard_index, shard_count; // `shard_index` is zero-based
    double timeout_seconds;       // for each input
    uint64_t max_memory_bytes;    // resident, for each worker process and its subprocesses
    const char *report_path;      // receives one line of JSON for each input; "-" is standard output

    TinctBatchCallback on_event;
    void *user; // passed to `on_event`

    const char *views;   // any of front, back, left, right, top, bottom and iso, separated by commas
    const char *variant; // a glTF material variant, or "all"
    // The format of the input "-", which is standard input, as a file extension: "stl".
    const char *input_extension;
    // Either `still_frame` or `still_seconds` may be set, to select a still of an animation.
    const int *still_frame; // zero-based
    const double *still_seconds;
    const char *outputs; // any of color, depth, normal and id, separated by commas; by default "color"
} TinctBatchOptions;

// Renders `options->inputs` in forked worker processes, so that a crash or an exceeded limit fails only one
// input. No output replaces an input or a file that an input references.
//
// Returns true if every input was rendered or skipped. After TINCT_BATCH_FINISHED, `error` is that of the
// first input that failed. Without that event, the batch itself failed or was cancelled. Batches may run
// concurrently on several threads.
TINCT_EXPORT bool tinct_batch_run(const TinctBatchOptions *options, TinctError *error);

// Escapes a path or a name for printing: copies `text` to `output`, with \xNN for each byte of a control
// character or of invalid UTF-8. Truncates to `capacity` and returns the full length, as snprintf does.
// `output` may be NULL to query the length, and a NULL `text` is empty.
TINCT_EXPORT size_t tinct_escape_text(const char *text, char *output, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
