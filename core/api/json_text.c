#include "api/json_text.h"

#include "base/escape.h"

#include <ctype.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

constexpr size_t ESCAPE_LENGTH = sizeof "\\xff" - 1;

static bool starts_with_escape_sequence(const char *text) {
    return text[0] == '\\' && text[1] == 'x' && isxdigit((uint8_t)text[2]) && isxdigit((uint8_t)text[3]);
}

// A backslash that would be parsed as an escape sequence is itself written as \x5c.
json_t *encode_json_text(const char *text) {
    char utf8_text[ESCAPE_LENGTH * PATH_MAX];
    char *output_end = utf8_text;
    for (size_t i = 0; text[i] && i < PATH_MAX - 1; i++) {
        *output_end++ = text[i];
        if (starts_with_escape_sequence(text + i))
            output_end = stpcpy(output_end, "x5c");
    }
    *output_end = '\0';
    json_t *encoded_string = json_string(utf8_text);
    if (encoded_string)
        return encoded_string;
    char escaped_text[sizeof utf8_text];
    escape_text(utf8_text, escaped_text, sizeof escaped_text);
    return json_string(escaped_text);
}

json_t *encode_json_message(const char *message) {
    char escaped_text[PATH_MAX];
    escape_text(message, escaped_text, sizeof escaped_text);
    return json_string(escaped_text);
}

// JSON escapes only the C0 controls, unless the output is restricted to ASCII. Nine significant digits
// represent any float exactly.
char *format_json_line(const json_t *json_value) {
    char *text = json_dumps(json_value, JSON_REAL_PRECISION(9));
    if (!text || escape_text(text, nullptr, 0) == strlen(text))
        return text;
    free(text);
    return json_dumps(json_value, JSON_REAL_PRECISION(9) | JSON_ENSURE_ASCII);
}
