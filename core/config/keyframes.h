// The keyframes of one key, sorted by time, in storage that tracks point into.
#pragma once

#include "scene/property.h"

typedef struct Keyframe {
    double time;
    PropertyValue value; // `value.text`, if set, is on the heap and owned by the container
    SourceLocation location;
} Keyframe;

typedef ARRAY(Keyframe) KeyframeArray;

// An immutable view of consecutive keyframes of a reference-counted buffer. A longer sequence may share
// the buffer, so prepending or appending takes amortized constant time and leaves the shorter sequence valid.
typedef struct KeyframeSequence {
    struct KeyframeBuffer *buffer;
    uint32_t first_index, keyframe_count;
} KeyframeSequence;

void keyframe_array_release(KeyframeArray *keyframe_array);
void keyframe_sequence_release(KeyframeSequence *sequence);

// Creates `*merged_sequence` from `base_sequence` and `new_keyframes`, which replace keyframes of
// `base_sequence` at equal times. Fails if two of `new_keyframes` have the same time. `base_sequence` must be
// the newest sequence of its buffer. `key` is used in error messages.
[[nodiscard]] bool keyframe_sequence_merge(KeyframeSequence base_sequence, KeyframeArray *new_keyframes,
                                           const char *key, KeyframeSequence *merged_sequence,
                                           TinctError *error);

const Keyframe *keyframe_sequence_get(KeyframeSequence sequence, size_t keyframe_index);

// Fills the times, values, component count and key count of `track`, validating each keyframe once against
// `property`. `type_identity` is a stable address that identifies the type and range of `property`.
[[nodiscard]] bool keyframe_sequence_fill_track(KeyframeSequence sequence, const Property *property,
                                                const void *type_identity, Track *track, TinctError *error);
