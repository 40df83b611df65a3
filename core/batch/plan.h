// The plan of a batch: its validated options, its inputs, and the output name of each.
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "batch/output_pattern.h"
#include "batch/views.h"
#include "output/frame_layout.h"

#include <tinct/batch.h>

// One input.
typedef struct Job {
    const char *input;
    PatternValues values;
    bool is_renamed;            // values.name is longer than the input's stem
    bool is_discovered_archive; // a zip archive that a directory search found
    int search_errno;           // nonzero if `input` is a directory that could not be searched
} Job;

// Selects the items whose index modulo `count` is `index`.
typedef struct Shard {
    int index, count;
} Shard;

// The render outputs that share a file: one if the pattern has {output}, and otherwise all.
typedef struct OutputGroup {
    TinctOutputKind kinds[OUTPUT_KIND_COUNT];
    size_t kind_count;
} OutputGroup;

// One file of a job.
typedef struct OutputFileId {
    int frame; // the file's first frame
    size_t group_index;
} OutputFileId;

typedef struct BatchPlan {
    TinctBatchOptions options;
    TinctEngineInfo engine_info;
    Arena strings;

    ARRAY(Job) jobs; // of all shards, sorted by input
    bool is_multi_input;
    Bytes standard_input;           // the content of the only job's input, unless `data` is nullptr
    Shard input_shard, frame_shard; // at least one has a count of 1

    OutputPattern pattern;
    const TinctFormat *format;
    OutputGroup groups[OUTPUT_KIND_COUNT];
    size_t group_count;
    ViewList views;
} BatchPlan;

// `plan` must be zeroed, and needs batch_plan_release even after a failure.
[[nodiscard]] bool batch_plan_initialize(BatchPlan *plan, const TinctBatchOptions *options,
                                         TinctError *error);
// As batch_plan_initialize, without planning the outputs.
[[nodiscard]] bool batch_plan_initialize_inputs(BatchPlan *plan, const TinctBatchOptions *options,
                                                TinctError *error);
void batch_plan_release(BatchPlan *plan);

static inline bool batch_plan_is_still(const BatchPlan *plan) {
    return plan->options.still_frame || plan->options.still_seconds;
}

static inline bool batch_plan_is_contact_sheet(const BatchPlan *plan) {
    return plan->views.count > 1 && !plan->pattern.has_view;
}

static inline bool batch_plan_has_all_variants(const BatchPlan *plan) {
    return is_equal_ignoring_case(plan->options.variant, "all");
}

void batch_plan_get_path(const BatchPlan *plan, const Job *job, OutputFileId file_id, char path[PATH_MAX]);

// The steps of batch_plan_initialize.
// Fills `jobs` and `is_multi_input`. Fails if there is no input.
[[nodiscard]] bool batch_plan_discover_inputs(BatchPlan *plan, TinctError *error);
// Assigns each job of `plan` a {name} that makes its output path unique.
[[nodiscard]] bool batch_plan_assign_names(BatchPlan *plan, TinctError *error);
// Fills `standard_input`, and returns the name of its job, or nullptr.
const char *batch_plan_read_standard_input(BatchPlan *plan, TinctError *error);
