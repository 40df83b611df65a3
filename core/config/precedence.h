// The precedence of assignments to a key: the latest layer first, and within a layer the most specific
// assignment.
#pragma once

#include "config/document.h"

static inline bool assignment_has_keyframes(const Assignment *assignment) {
    return assignment && assignment->keyframes.keyframe_count > 0;
}

// Returns whether `left` and `right` assign the same property or parameter.
static inline bool assignment_has_same_target(const Assignment *left, const Assignment *right) {
    return left->property == right->property &&
           (left->property || (is_equal_ignoring_case(left->name, right->name) &&
                               is_equal_ignoring_case(left->plugin, right->plugin)));
}

// Returns the bit of the property `key` in Section.key_filter. Every key has at least two characters.
static inline uint64_t get_key_bit(const char *key) {
    return (uint64_t)1 << ((key[0] + 3 * key[1] + 7 * key[2]) & 63);
}

// `other_assignment` may be nullptr.
bool assignment_has_precedence(const Assignment *assignment, const Assignment *other_assignment);
// Returns whether the value of `assignment` equals `text`, ignoring letter case.
bool assignment_has_text(const Assignment *assignment, const char *text);
// Returns whether `assignment`, which may be nullptr, has not yet been applied to the objects of `section`.
bool assignment_is_pending(const Config *config, const Section *section, const Assignment *assignment);

// Returns the assignment of `section` or its wildcard that determines the property `key`, or nullptr.
Assignment *find_assignment(const Config *config, const Section *section, const char *key);
// As find_assignment, among the layers up to `max_layer`, which must belong to the current edit.
Assignment *find_assignment_in_layers(const Config *config, const Section *section, const char *key,
                                      int64_t max_layer);

// Returns whether `section` itself, not its wildcard, assigns the property `key`.
bool has_own_assignment(const Section *section, const char *key);

// Returns the value that `section` assigns to `key`, or else the default. `key` is a property that no object
// stores.
PropertyValue get_assigned_value(const Config *config, const Section *section, const char *key);

// Returns the location of the later assignment of `first_key` and `second_key`.
SourceLocation get_conflict_location(const Config *config, const Section *section, const char *first_key,
                                     const char *second_key);
