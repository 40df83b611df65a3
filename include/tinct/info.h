// Describing models as JSON, as `tinct info` does. docs/command-line.md lists the fields.
#ifndef TINCT_INFO_H
#define TINCT_INFO_H

#include "batch.h"

#ifdef __cplusplus
extern "C" {
#endif

// A JSON object with the counts, measurements and contents of `scene`, for the caller to free. The
// measurements are of the current pose, which is the rest pose until a frame is rendered.
TINCT_EXPORT char *tinct_scene_describe(TinctScene *scene, TinctError *error);

// `json` is one line without control characters: the members of tinct_scene_describe unless the input failed,
// and "input", "warnings" and "error". Returning false cancels the batch.
typedef bool (*TinctDescriptionCallback)(void *user_data, const char *json);

// Describes each input in a worker process, without decoding its textures, and calls `callback` in the sorted
// order of the inputs. Reads the members of `options` up to `thread_count`, and `timeout_seconds`,
// `max_memory_bytes`, `input_extension` and `user`. An input that fails is only reported to `callback`.
TINCT_EXPORT bool tinct_batch_describe(const TinctBatchOptions *options, TinctDescriptionCallback callback,
                                       TinctError *error);

#ifdef __cplusplus
}
#endif

#endif
