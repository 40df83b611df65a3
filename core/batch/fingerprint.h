// The fingerprint in an output mark, by which --skip-existing recognizes an up-to-date file without loading
// its input. The hash excludes paths, times, thread count and shard, so output bytes are reproducible.
#pragma once

#include "base/hash.h"
#include "base/thread_pool.h"
#include "batch/plan.h"

// Values that are known only after loading, and are therefore stored unhashed.
typedef struct SceneSummary {
    int frame_count;
    bool may_have_warnings; // a strict run must load such an input before skipping it
} SceneSummary;

// Starts a source hash with the version and every option that affects the output of `job`.
Hash fingerprint_hash_settings(const BatchPlan *plan, const Job *job);
// Appends the view and the variant of `job` to `source_hash`, to distinguish the files of one input.
Hash fingerprint_append_view_and_variant(Hash source_hash, const Job *job);
// Appends the content of the file at `path` to `source_hash`. If `path` is nullptr or cannot be read, the
// file is appended as missing.
[[nodiscard]] bool fingerprint_append_file(Hash *source_hash, const char *path, ThreadPool *pool,
                                           TinctError *error);

// `frame` is the index of the file's only frame, or UNEXPANDED_FRAME if the file contains all frames.
TinctFingerprint fingerprint_encode(Hash source_hash, int frame, SceneSummary scene_summary);
// Returns false unless `fingerprint` was encoded from `source_hash` and `frame`.
bool fingerprint_decode(TinctFingerprint fingerprint, Hash source_hash, int frame,
                        SceneSummary *scene_summary);
