// An XML tag and its typed attributes.
#pragma once

#include "import/3mf/leaf_scanner.h"
#include "import/3mf/namespaces.h"

#include <string.h>

typedef struct Tag {
    const char *name;              // without its namespace prefix
    const char *const *attributes; // alternating qualified names and values; nullptr in a closing tag
    // The element belongs to an unsupported 3MF extension. Neither its content nor its closing tag follows.
    bool is_unsupported;
    size_t attribute_count;
    bool has_prefixed_attributes;
    // The text after an opening tag of a leaf element without a prefix, from which the handler may consume
    // sibling elements; otherwise nullptr.
    LeafCursor *following_text;
    const NamespaceScope *namespaces;
    SourceLocation location;
    TinctError *error;
} Tag;

#define set_tag_error(tag, ...) set_input_error((tag)->error, (tag)->location, __VA_ARGS__)

static inline bool tag_has_name(const Tag *tag, const char *name) {
    return tag->name[0] == name[0] && strcmp(tag->name, name) == 0;
}

// Accepts a `text` of 1 to 9 decimal digits.
static inline bool parse_short_index(const char *text, uint32_t *index) {
    uint32_t parsed_index = 0;
    size_t digit_count = 0;
    for (; digit_count < 9 && text[digit_count] >= '0' && text[digit_count] <= '9'; digit_count++)
        parsed_index = 10 * parsed_index + (uint32_t)(text[digit_count] - '0');
    if (digit_count == 0 || text[digit_count])
        return false;
    *index = parsed_index;
    return true;
}

// Matches `attribute_name` without a prefix, or else an attribute in a supported namespace. Returns nullptr
// if both are absent.
const char *tag_get_attribute(const Tag *tag, const char *attribute_name);
// Whether the attribute `attribute_name` equals `expected_value`, apart from enclosing spaces.
bool tag_has_value(const Tag *tag, const char *attribute_name, const char *expected_value);

// If `number_count` is nullptr, `attribute_name` is required and must have exactly `capacity` numbers.
bool tag_read_numbers(const Tag *tag, const char *attribute_name, double *numbers, size_t capacity,
                      size_t *number_count);
// Reads the required attribute `attribute_name` into `*coordinate`, which may be NaN or out of range.
bool tag_read_coordinate(const Tag *tag, const char *attribute_name, double *coordinate);
// Leaves `*index` unchanged if `attribute_name` is absent and not `is_required`. The maximum is INT32_MAX.
bool tag_read_index(const Tag *tag, const char *attribute_name, bool is_required, uint32_t *index);
