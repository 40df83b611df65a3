#include "import/3mf/tag.h"

#include "import/tokenizer.h"

// Faster than strcmp for names of one or two characters.
static bool is_same_name(const char *left, const char *right) {
    for (; *left == *right; left++, right++)
        if (!*left)
            return true;
    return false;
}

static const char *find_prefixed_attribute(const Tag *tag, const char *attribute_name) {
    for (const char *const *attribute = tag->attributes; attribute[0]; attribute += 2) {
        const char *local_name = strchr(attribute[0], ':');
        if (local_name && is_same_name(local_name + 1, attribute_name) &&
            strncmp(attribute[0], "xml", 3) != 0 &&
            namespaces_resolve(tag->namespaces, attribute[0], &local_name) == NAMESPACE_SUPPORTED)
            return attribute[1];
    }
    return nullptr;
}

const char *tag_get_attribute(const Tag *tag, const char *attribute_name) {
    for (const char *const *attribute = tag->attributes; attribute[0]; attribute += 2)
        if (is_same_name(attribute[0], attribute_name))
            return attribute[1];
    return tag->has_prefixed_attributes ? find_prefixed_attribute(tag, attribute_name) : nullptr;
}

bool tag_has_value(const Tag *tag, const char *attribute_name, const char *expected_value) {
    const char *text = tag_get_attribute(tag, attribute_name);
    text = text ? skip_spaces(text) : nullptr;
    return text && strncmp(text, expected_value, strlen(expected_value)) == 0 &&
           !*skip_spaces(text + strlen(expected_value));
}

bool tag_read_numbers(const Tag *tag, const char *attribute_name, double *numbers, size_t capacity,
                      size_t *number_count) {
    const char *const text = tag_get_attribute(tag, attribute_name);
    if (!text && !number_count)
        return set_tag_error(tag, "<%.60s> lacks the attribute %s", tag->name, attribute_name);
    const char *cursor = text ? text : "";
    size_t parsed_count = 0;
    for (; cursor && *(cursor = skip_spaces(cursor)) && parsed_count < capacity; parsed_count++) {
        cursor = parse_number(cursor, &numbers[parsed_count]);
        cursor = cursor && (*cursor == ' ' || !*cursor) && fabs(numbers[parsed_count]) <= MAX_COORDINATE
                     ? cursor
                     : nullptr;
    }
    if (number_count)
        *number_count = parsed_count;
    return (cursor && !*cursor && (number_count || parsed_count == capacity)) ||
           set_tag_error(tag, "%s=\"%.60s\" must be %s%zu number%s from %g to %g", attribute_name, text,
                         number_count ? "up to " : "", capacity, capacity == 1 ? "" : "s", -MAX_COORDINATE,
                         MAX_COORDINATE);
}

bool tag_read_coordinate(const Tag *tag, const char *attribute_name, double *coordinate) {
    const char *text = tag_get_attribute(tag, attribute_name);
    const char *end = text ? tokenizer_parse_real(skip_spaces(text), coordinate) : nullptr;
    return (end && !*skip_spaces(end)) || tag_read_numbers(tag, attribute_name, coordinate, 1, nullptr);
}

bool tag_read_index(const Tag *tag, const char *attribute_name, bool is_required, uint32_t *index) {
    const char *text = tag_get_attribute(tag, attribute_name);
    if (text ? parse_short_index(text, index) : !is_required)
        return true;
    double number = *index;
    size_t number_count = 1;
    const bool is_number =
        tag_read_numbers(tag, attribute_name, &number, 1, is_required ? nullptr : &number_count);
    if (!text) // tag_read_numbers has reported the missing attribute
        return false;
    if (!is_number || (number_count == 1 && (number < 0 || number > INT32_MAX || number != (uint32_t)number)))
        return set_tag_error(tag, "%s=\"%.60s\" must be an integer from 0 to %d", attribute_name, text,
                             INT32_MAX);
    *index = (uint32_t)number;
    return true;
}
