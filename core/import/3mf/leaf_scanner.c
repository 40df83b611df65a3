#include "import/3mf/leaf_scanner.h"

#include "import/digits.h"

#include <stdint.h>
#include <string.h>

typedef struct Span {
    char *begin, *end;
} Span;

// A character of one class is also valid wherever a lower class is valid.
typedef enum CharacterClass : uint8_t {
    CLASS_OTHER, // quotes, and the characters that XML decodes, normalizes or forbids in a value
    CLASS_VALUE,
    CLASS_NAME,
    CLASS_NAME_START
} CharacterClass;

static constexpr CharacterClass CHARACTER_CLASSES[UINT8_MAX + 1] = {
    [' ' ... '!'] = CLASS_VALUE,
    ['#' ... '%'] = CLASS_VALUE,
    ['(' ... ','] = CLASS_VALUE,
    ['-' ... '.'] = CLASS_NAME,
    ['/'] = CLASS_VALUE,
    ['0' ... ':'] = CLASS_NAME,
    [';'] = CLASS_VALUE,
    ['=' ... '@'] = CLASS_VALUE,
    ['A' ... 'Z'] = CLASS_NAME_START,
    ['[' ... '^'] = CLASS_VALUE,
    ['_'] = CLASS_NAME_START,
    ['`'] = CLASS_VALUE,
    ['a' ... 'z'] = CLASS_NAME_START,
    ['{' ... '~'] = CLASS_VALUE,
};

static inline Span scan_character_class(char *text, CharacterClass character_class) {
    char *end = text;
    while (CHARACTER_CLASSES[(uint8_t)*end] >= character_class)
        end++;
    return (Span){text, end};
}

// Returns an empty span if no name starts at `text`.
static inline Span scan_name(char *text) {
    return CHARACTER_CLASSES[(uint8_t)*text] == CLASS_NAME_START ? scan_character_class(text, CLASS_NAME)
                                                                 : (Span){text, text};
}

static char *skip_blanks(char *text) {
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static char *skip_whitespace(char *text, size_t *line_break_count) {
    *line_break_count = 0;
    for (; *(text = skip_blanks(text)) == '\n' || *text == '\r'; text++)
        *line_break_count += text[0] == '\n' || text[1] != '\n';
    return text;
}

static bool is_same_text(Span left, Span right) {
    const ptrdiff_t length = left.end - left.begin;
    return length == right.end - right.begin && left.end[-1] == right.end[-1] &&
           memcmp(left.begin, right.begin, (size_t)length) == 0;
}

// Fills `spans[span_count]` and `spans[span_count + 1]` with a name and a value. Returns the attribute's end,
// or nullptr.
static inline char *scan_attribute(char *text, Span *spans, size_t span_count) {
    const Span name = scan_name(text);
    if (name.begin == name.end || name.end[0] != '=' || (name.end[1] != '"' && name.end[1] != '\''))
        return nullptr;
    for (size_t i = 0; i < span_count; i += 2)
        if (is_same_text(spans[i], name))
            return nullptr;
    const Span value = scan_character_class(name.end + 2, CLASS_VALUE);
    spans[span_count] = name;
    spans[span_count + 1] = value;
    return *value.end == name.end[1] ? value.end + 1 : nullptr;
}

// Returns the end of the element, or nullptr.
static char *scan_element_end(char *text, Span name) {
    if (text[0] == '/')
        return text[1] == '>' ? text + 2 : nullptr;
    if (text[1] != '<' || text[2] != '/')
        return nullptr;
    const Span closing_name = scan_name(text + 3);
    return is_same_text(name, closing_name) && *closing_name.end == '>' ? closing_name.end + 1 : nullptr;
}

char *scan_leaf_element(char *text, LeafElement *element) {
    text = skip_whitespace(text, &element->line_break_count);
    const Span name = *text == '<' ? scan_name(text + 1) : (Span){};
    if (name.begin == name.end)
        return nullptr;
    Span spans[2 * MAX_LEAF_ATTRIBUTES];
    size_t span_count = 0;
    for (char *previous_end = name.end; *(text = skip_blanks(previous_end)) != '/' && *text != '>';
         span_count += 2)
        if (text == previous_end || span_count == 2 * MAX_LEAF_ATTRIBUTES ||
            !(previous_end = scan_attribute(text, spans, span_count)))
            return nullptr;
    char *end = scan_element_end(text, name);
    if (!end)
        return nullptr;
    for (size_t i = 0; i < span_count; i++) {
        *spans[i].end = '\0';
        element->attributes[i] = spans[i].begin;
    }
    element->attributes[span_count] = nullptr;
    *name.end = '\0';
    element->name = name.begin;
    return end;
}

// Returns the end of `literal` if `text` starts with it, and otherwise nullptr, as for a null `text`.
static inline const char *match_literal(const char *text, const char *literal) {
    return text && memcmp(text, literal, strlen(literal)) == 0 ? text + strlen(literal) : nullptr;
}

// `text` follows the last attribute value, or is nullptr.
static inline bool finish_plain_element(LeafCursor *cursor, const char *text, size_t line_break_count) {
    text = match_literal(text, "\"");
    text = text ? match_literal(text + (*text == ' '), "/>") : nullptr;
    if (text)
        *cursor =
            (LeafCursor){cursor->text + (text - cursor->text), cursor->line_break_count + line_break_count};
    return text != nullptr;
}

static inline const char *scan_coordinate(const char *text, double *coordinate) {
    return text ? parse_padded_number(text, coordinate) : nullptr;
}

bool scan_plain_vertex(LeafCursor *cursor, Vector *position) {
    size_t line_break_count = 0;
    const char *text = skip_whitespace(cursor->text, &line_break_count);
    text = scan_coordinate(match_literal(text, "<vertex x=\""), &position->x);
    text = scan_coordinate(match_literal(text, "\" y=\""), &position->y);
    text = scan_coordinate(match_literal(text, "\" z=\""), &position->z);
    return finish_plain_element(cursor, text, line_break_count);
}

static inline const char *scan_index(const char *text, size_t vertex_count, uint32_t *index) {
    const DigitRun digits = text ? parse_digit_run(text) : (DigitRun){};
    *index = digits.number;
    return digits.digit_count > 0 && digits.number < vertex_count ? text + digits.digit_count : nullptr;
}

bool scan_plain_triangle(LeafCursor *cursor, size_t vertex_count, uint32_t vertices[3]) {
    size_t line_break_count = 0;
    const char *text = skip_whitespace(cursor->text, &line_break_count);
    text = scan_index(match_literal(text, "<triangle v1=\""), vertex_count, &vertices[0]);
    text = scan_index(match_literal(text, "\" v2=\""), vertex_count, &vertices[1]);
    text = scan_index(match_literal(text, "\" v3=\""), vertex_count, &vertices[2]);
    return finish_plain_element(cursor, text, line_break_count);
}
