#include "config/precedence.h"

#include <string.h>

static int get_specificity(const Assignment *assignment) {
    return 2 * !assignment->is_wildcard + (assignment->plugin != nullptr);
}

bool assignment_has_precedence(const Assignment *assignment, const Assignment *other_assignment) {
    return !other_assignment || (assignment->layer == other_assignment->layer
                                     ? get_specificity(assignment) > get_specificity(other_assignment)
                                     : assignment->layer > other_assignment->layer);
}

bool assignment_has_text(const Assignment *assignment, const char *text) {
    return !assignment_has_keyframes(assignment) && is_equal_ignoring_case(assignment->value.text, text);
}

bool assignment_is_pending(const Config *config, const Section *section, const Assignment *assignment) {
    return assignment && (section->is_new || assignment->layer >= config->first_new_layer);
}

static inline Assignment *find_newest_assignment(const Section *section, const char *key, int64_t max_layer) {
    if (!(section->key_filter & get_key_bit(key)))
        return nullptr;
    for (Assignment *assignment = section->assignments; assignment; assignment = assignment->previous)
        if (assignment->property &&
            (assignment->name == key ||
             (assignment->name[0] == key[0] && strcmp(assignment->name, key) == 0)) &&
            assignment->layer <= max_layer)
            return assignment;
    return nullptr;
}

Assignment *find_assignment_in_layers(const Config *config, const Section *section, const char *key,
                                      int64_t max_layer) {
    Assignment *section_assignment = find_newest_assignment(section, key, max_layer);
    Assignment *wildcard_assignment =
        find_newest_assignment(&config->sections[section->kind].wildcard, key, max_layer);
    return section_assignment && assignment_has_precedence(section_assignment, wildcard_assignment)
               ? section_assignment
               : wildcard_assignment;
}

Assignment *find_assignment(const Config *config, const Section *section, const char *key) {
    return find_assignment_in_layers(config, section, key, INT64_MAX);
}

bool has_own_assignment(const Section *section, const char *key) {
    return find_newest_assignment(section, key, INT64_MAX) != nullptr;
}

PropertyValue get_assigned_value(const Config *config, const Section *section, const char *key) {
    const Assignment *assignment = find_assignment(config, section, key);
    if (assignment)
        return assignment->value;
    const PropertyTable *table = get_property_table(section->kind);
    return property_get(property_find(table, key), table->default_object);
}

static bool is_assigned_later(const Assignment *assignment, const Assignment *other_assignment) {
    return assignment->layer == other_assignment->layer
               ? assignment->location.line > other_assignment->location.line
               : assignment->layer > other_assignment->layer;
}

SourceLocation get_conflict_location(const Config *config, const Section *section, const char *first_key,
                                     const char *second_key) {
    const Assignment *first_assignment = find_assignment(config, section, first_key);
    const Assignment *second_assignment = find_assignment(config, section, second_key);
    const Assignment *later_assignment =
        !first_assignment || (second_assignment && is_assigned_later(second_assignment, first_assignment))
            ? second_assignment
            : first_assignment;
    return later_assignment ? later_assignment->location : section->location;
}
