// Command-line parsing for `tinct` and the viewer.
#pragma once

#include "program.h"
#include "syntax.h"

#include <tinct/batch.h>

// `items` ends with nullptr, and is nullptr if the list is empty.
typedef struct StringList {
    char **items;
    size_t count;
} StringList;

typedef struct ShardOption {
    int index, count; // the index starts at 0
} ShardOption;

typedef struct OptionalIndex {
    bool is_set;
    int index;
} OptionalIndex;

typedef struct OptionalSeconds {
    bool is_set;
    double time_seconds;
} OptionalSeconds;

// The member of an absent option is zero.
typedef struct Options {
    Command command;
    char **operands; // ends with nullptr
    int operand_count;

    StringList overrides, plugin_dirs, asset_dirs;
    const char *shader;
    bool turntable, strict;
    int thread_count;

    const char *output, *output_names;
    const TinctFormat *format;
    int quality;
    ShardOption shard;
    bool overwrite, skip_existing;
    double timeout_seconds;
    uint64_t max_memory_bytes;
    const char *report_path;
    bool show_stats, show_preview, is_quiet;

    const char *input_extension, *views, *variant;
    OptionalIndex still_frame;
    OptionalSeconds still_time;
    bool prints_json;

    StringList plugin_sources;
    const char *plugin_kind;
} Options;

// Parses and reorders the arguments after `argv[0]` into `options`. Exits after --help, and after a usage
// error.
void options_parse(Command command, int argc, char **argv, Options *options);
void options_free(Options *options);

// The returned engine and load options point into `options`. The engine's warnings go to standard error.
TinctEngineOptions options_get_engine_options(const Options *options);
TinctLoadOptions options_get_load_options(const Options *options);

// All members but the callback and its `user`. The result points into `options`.
TinctBatchOptions options_get_batch_options(const Options *options);

// Prints the message of `format` and a reference to the --help of `command`, and returns EXIT_USAGE.
int print_usage_error(Command command, const char *format, ...) PRINTF_LIKE(2);
