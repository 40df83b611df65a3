#include "config/keyframes.h"

#include <string.h>

// The values of a buffer, converted to a single type. Two plugins of a chain may declare one name with
// different types.
typedef struct TypedValues {
    struct TypedValues *next;
    const void *type_identity;
    size_t valid_begin_index, valid_end_index; // the range of slots that have been converted
    double numbers[];
} TypedValues;

typedef struct KeyframeBuffer {
    size_t reference_count, capacity;
    TypedValues *typed_values;
    double *times;
    Keyframe keyframes[];
} KeyframeBuffer;

void keyframe_array_release(KeyframeArray *keyframe_array) {
    for (size_t i = 0; i < keyframe_array->count; i++)
        free((void *)keyframe_array->items[i].value.text);
    free(keyframe_array->items);
    *keyframe_array = (KeyframeArray){};
}

void keyframe_sequence_release(KeyframeSequence *sequence) {
    KeyframeBuffer *buffer = sequence->buffer;
    *sequence = (KeyframeSequence){};
    if (!buffer || --buffer->reference_count > 0)
        return;
    for (size_t i = 0; i < buffer->capacity; i++)
        free((void *)buffer->keyframes[i].value.text);
    while (buffer->typed_values) {
        TypedValues *next_typed_values = buffer->typed_values->next;
        free(buffer->typed_values);
        buffer->typed_values = next_typed_values;
    }
    free(buffer);
}

const Keyframe *keyframe_sequence_get(KeyframeSequence sequence, size_t keyframe_index) {
    return &sequence.buffer->keyframes[sequence.first_index + keyframe_index];
}

static double get_keyframe_time(KeyframeSequence sequence, size_t keyframe_index) {
    return sequence.buffer->times[sequence.first_index + keyframe_index];
}

static KeyframeBuffer *create_buffer(size_t capacity) {
    KeyframeBuffer *buffer =
        capacity > UINT32_MAX
            ? nullptr
            : allocate_zeroed(1, sizeof *buffer + capacity * (sizeof(Keyframe) + sizeof(double)));
    if (buffer) {
        buffer->capacity = capacity;
        buffer->times = (double *)(buffer->keyframes + capacity);
    }
    return buffer;
}

// The slot at `slot_index` may still contain a keyframe of an edit that was rolled back.
static bool write_slot(KeyframeBuffer *buffer, size_t slot_index, Keyframe keyframe) {
    if (keyframe.value.text && !(keyframe.value.text = strdup(keyframe.value.text)))
        return false;
    free((void *)buffer->keyframes[slot_index].value.text);
    buffer->times[slot_index] = keyframe.time;
    buffer->keyframes[slot_index] = keyframe;
    return true;
}

static bool append_keyframe(KeyframeSequence *sequence, Keyframe keyframe) {
    const size_t slot_index = (size_t)sequence->first_index + sequence->keyframe_count++;
    for (TypedValues *typed_values = sequence->buffer->typed_values; typed_values;
         typed_values = typed_values->next)
        typed_values->valid_end_index = MIN(typed_values->valid_end_index, slot_index);
    return write_slot(sequence->buffer, slot_index, keyframe);
}

static bool prepend_keyframes(KeyframeSequence *sequence, const KeyframeArray *new_keyframes) {
    for (TypedValues *typed_values = sequence->buffer->typed_values; typed_values;
         typed_values = typed_values->next)
        typed_values->valid_begin_index = MAX(typed_values->valid_begin_index, sequence->first_index);
    for (size_t i = new_keyframes->count; i-- > 0; sequence->keyframe_count++)
        if (!write_slot(sequence->buffer, --sequence->first_index, new_keyframes->items[i]))
            return false;
    return true;
}

static int compare_keyframes(const void *left_keyframe, const void *right_keyframe) {
    const Keyframe *left = left_keyframe;
    const Keyframe *right = right_keyframe;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return left->location.line - right->location.line;
}

static bool sort_keyframes(KeyframeArray *keyframe_array, const char *key, TinctError *error) {
    qsort(keyframe_array->items, keyframe_array->count, sizeof(Keyframe), compare_keyframes);
    for (size_t i = 1; i < keyframe_array->count; i++)
        if (keyframe_array->items[i].time == keyframe_array->items[i - 1].time)
            return set_input_error(
                error, keyframe_array->items[i].location,
                "%s has a keyframe at %g s already, on line %d; remove one of the keyframes", key,
                keyframe_array->items[i].time, keyframe_array->items[i - 1].location.line);
    return true;
}

// Appends the keyframes of `base_sequence` starting at `base_index`, and `new_keyframes`, in order of time.
static bool append_merged_keyframes(KeyframeSequence *merged_sequence, KeyframeSequence base_sequence,
                                    size_t base_index, const KeyframeArray *new_keyframes) {
    for (size_t new_keyframe_index = 0;
         base_index < base_sequence.keyframe_count || new_keyframe_index < new_keyframes->count;) {
        const double base_time = base_index < base_sequence.keyframe_count
                                     ? get_keyframe_time(base_sequence, base_index)
                                     : INFINITY;
        const bool is_new_keyframe_next = new_keyframe_index < new_keyframes->count &&
                                          new_keyframes->items[new_keyframe_index].time <= base_time;
        const Keyframe *next_keyframe = is_new_keyframe_next
                                            ? &new_keyframes->items[new_keyframe_index++]
                                            : keyframe_sequence_get(base_sequence, base_index);
        base_index += next_keyframe->time == base_time;
        if (!append_keyframe(merged_sequence, *next_keyframe))
            return false;
    }
    return true;
}

bool keyframe_sequence_merge(KeyframeSequence base_sequence, KeyframeArray *new_keyframes, const char *key,
                             KeyframeSequence *merged_sequence, TinctError *error) {
    if (!sort_keyframes(new_keyframes, key, error))
        return false;
    const bool can_prepend =
        base_sequence.keyframe_count > 0 && new_keyframes->count <= base_sequence.first_index &&
        new_keyframes->items[new_keyframes->count - 1].time < get_keyframe_time(base_sequence, 0);
    const bool can_append =
        base_sequence.keyframe_count > 0 &&
        new_keyframes->count + base_sequence.first_index + base_sequence.keyframe_count <=
            base_sequence.buffer->capacity &&
        new_keyframes->items[0].time > get_keyframe_time(base_sequence, base_sequence.keyframe_count - 1);
    // A new buffer has free slots at both ends.
    *merged_sequence = can_prepend || can_append
                           ? base_sequence
                           : (KeyframeSequence){create_buffer(3 * (size_t)base_sequence.keyframe_count +
                                                              new_keyframes->count),
                                                base_sequence.keyframe_count, 0};
    if (!merged_sequence->buffer)
        return set_memory_error(error);
    merged_sequence->buffer->reference_count++;
    return (can_prepend ? prepend_keyframes(merged_sequence, new_keyframes)
                        : append_merged_keyframes(merged_sequence, base_sequence,
                                                  merged_sequence->keyframe_count, new_keyframes)) ||
           set_memory_error(error);
}

static TypedValues *find_or_create_typed_values(KeyframeBuffer *buffer, const void *type_identity,
                                                size_t component_count) {
    TypedValues *typed_values = buffer->typed_values;
    while (typed_values && typed_values->type_identity != type_identity)
        typed_values = typed_values->next;
    if (!typed_values &&
        (typed_values = allocate_zeroed(1, sizeof *typed_values +
                                               buffer->capacity * component_count * sizeof(double)))) {
        typed_values->next = buffer->typed_values;
        typed_values->type_identity = type_identity;
        buffer->typed_values = typed_values;
    }
    return typed_values;
}

static bool convert_slot(const KeyframeBuffer *buffer, size_t slot_index, const Property *property,
                         TypedValues *typed_values, TinctError *error) {
    const size_t component_count = (size_t)property_get_component_count(property);
    const Keyframe *keyframe = &buffer->keyframes[slot_index];
    PropertyValue value;
    if (!property_validate(property, &keyframe->value, keyframe->location, &value, error))
        return false;
    memcpy(typed_values->numbers + slot_index * component_count, value.numbers,
           component_count * sizeof(double));
    return true;
}

static bool convert_new_slots(KeyframeSequence sequence, const Property *property, TypedValues *typed_values,
                              TinctError *error) {
    if (typed_values->valid_begin_index >= typed_values->valid_end_index)
        typed_values->valid_begin_index = typed_values->valid_end_index = sequence.first_index;
    for (; typed_values->valid_begin_index > sequence.first_index; typed_values->valid_begin_index--)
        if (!convert_slot(sequence.buffer, typed_values->valid_begin_index - 1, property, typed_values,
                          error))
            return false;
    for (; typed_values->valid_end_index < (size_t)sequence.first_index + sequence.keyframe_count;
         typed_values->valid_end_index++)
        if (!convert_slot(sequence.buffer, typed_values->valid_end_index, property, typed_values, error))
            return false;
    return true;
}

bool keyframe_sequence_fill_track(KeyframeSequence sequence, const Property *property,
                                  const void *type_identity, Track *track, TinctError *error) {
    const size_t component_count = (size_t)property_get_component_count(property);
    TypedValues *typed_values = find_or_create_typed_values(sequence.buffer, type_identity, component_count);
    if (!typed_values)
        return set_memory_error(error);
    if (!convert_new_slots(sequence, property, typed_values, error))
        return false;
    track->component_count = (int)component_count;
    track->key_count = sequence.keyframe_count;
    track->times = sequence.buffer->times + sequence.first_index;
    track->values = typed_values->numbers + sequence.first_index * component_count;
    return true;
}
