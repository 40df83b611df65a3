#include "config/ini_scanner.h"

#include "base/limits.h"
#include "base/memory.h"

#include <string.h>

static const char NO_BREAK_SPACE[] = "\xc2\xa0";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static bool is_space(char character) {
    return character == ' ' || character == '\t' || character == '\v' || character == '\f';
}

static char *trim_whitespace(char *text) {
    while (is_space(*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && is_space(text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

// Removes single quotes around all of `text`, or else double quotes, inside which "" is one quote.
static char *remove_quotes(char *text) {
    const size_t length = strlen(text);
    if (length >= 2 && text[0] == '\'' && text[length - 1] == '\'') {
        text[length - 1] = '\0';
        return text + 1;
    }
    char *output = strchr(text, '"');
    if (!output)
        return text;
    bool is_quoted = false;
    for (const char *input = output; *input; input++) {
        if (*input != '"')
            *output++ = *input;
        else if (is_quoted && input[1] == '"')
            *output++ = *input++;
        else
            is_quoted = !is_quoted;
    }
    *output = '\0';
    return text;
}

// Text copied from a web page often contains no-break spaces.
static void replace_no_break_spaces(char *line) {
    char *output = line;
    bool is_quoted = false;
    for (const char *input = line; *input; input++) {
        is_quoted ^= *input == '"';
        const bool is_no_break_space = !is_quoted && strncmp(input, NO_BREAK_SPACE, 2) == 0;
        *output++ = (char)(is_no_break_space ? ' ' : *input);
        input += is_no_break_space;
    }
    *output = '\0';
}

// Returns false if `line` has an unterminated double quote.
static bool strip_comment(char *line) {
    bool is_quoted = false;
    for (char *cursor = line + strcspn(line, "\";#"); *cursor; cursor++) {
        is_quoted ^= *cursor == '"';
        const bool is_hash_comment = *cursor == '#' && (cursor == line || !cursor[1] || is_space(cursor[1]));
        if (!is_quoted && (*cursor == ';' || is_hash_comment)) {
            *cursor = '\0';
            break;
        }
    }
    return !is_quoted;
}

static char *read_physical_line(IniScanner *scanner) {
    char *line = scanner->cursor;
    char *line_end = line + strcspn(line, "\r\n");
    scanner->cursor = line_end + (line_end[0] == '\r' && line_end[1] == '\n' ? 2 : *line_end != '\0');
    *line_end = '\0';
    scanner->location.line++;
    if (strchr(line, NO_BREAK_SPACE[0]))
        replace_no_break_spaces(line);
    const size_t mark_length = strlen(BYTE_ORDER_MARK);
    return trim_whitespace(strncmp(line, BYTE_ORDER_MARK, mark_length) == 0 ? line + mark_length : line);
}

static bool parse_header(char *text, SourceLocation location, IniLine *line, TinctError *error) {
    char *last_character = text + strlen(text) - 1;
    if (*last_character != ']')
        return set_input_error(error, location,
                               "a section header must end with ']' and be alone on its line");
    *last_character = '\0';
    char *kind = trim_whitespace(text + 1);
    char *name = kind;
    while (*name && *name != ':' && !is_space(*name))
        name++;
    if (*name)
        *name++ = '\0';
    name = remove_quotes(trim_whitespace(name));
    *line = (IniLine){.type = INI_HEADER, .kind = kind, .name = *name ? name : nullptr};
    return true;
}

static bool parse_key(char *text, SourceLocation location, IniLine *line, TinctError *error) {
    char *separator = strpbrk(text, "=:");
    if (!separator)
        return set_input_error(error, location,
                               "'%.60s' is neither 'key = value' nor a [section]; a comment starts with ';'",
                               text);
    *separator = '\0';
    *line = (IniLine){.type = INI_KEY,
                      .key = trim_whitespace(text),
                      .value = remove_quotes(trim_whitespace(separator + 1))};
    return true;
}

bool ini_scan_line(IniScanner *scanner, IniLine *line, TinctError *error) {
    while (*scanner->cursor) {
        char *text = read_physical_line(scanner);
        if (!strip_comment(text))
            return set_input_error(error, scanner->location, "a double quote is never closed");
        text = trim_whitespace(text);
        if (*text)
            return (*text == '[' ? parse_header : parse_key)(text, scanner->location, line, error);
    }
    *line = (IniLine){.type = INI_END};
    return true;
}

bool ini_scanner_open(IniScanner *scanner, Bytes bytes, const char *file_name, TinctError *error) {
    *scanner = (IniScanner){.location = {file_name, 0}};
    if (bytes.size > MAX_SCENE_BYTES)
        return set_limit_error(error, scanner->location,
                               "the file has %zu bytes; the limit for a scene file is %zu", bytes.size,
                               (size_t)MAX_SCENE_BYTES);
    if (memchr(bytes.data, 0, bytes.size))
        return set_input_error(error, ((SourceLocation){file_name, 1}),
                               "the file contains null bytes, so it is UTF-16 or binary; save it as UTF-8");
    scanner->buffer = allocate_zeroed(bytes.size + 1, 1);
    if (!scanner->buffer)
        return set_memory_error(error);
    scanner->cursor = memcpy(scanner->buffer, bytes.data, bytes.size);
    return true;
}

void ini_scanner_close(IniScanner *scanner) {
    free(scanner->buffer);
}

bool ini_split_assignment(char *text, IniLine *line) {
    char *value = strchr(text, '=');
    if (!value)
        return false;
    *value++ = '\0';
    char *key = strpbrk(text, ".:");
    if (!key)
        return false;
    char *name = *key == ':' ? key + 1 : nullptr;
    *key = '\0';
    // The name may itself contain colons.
    if (name && !(key = strrchr(name, ':')))
        return false;
    *key++ = '\0';
    value = trim_whitespace(value);
    *line = (IniLine){.type = INI_KEY,
                      .kind = trim_whitespace(text),
                      .name = name ? remove_quotes(trim_whitespace(name)) : nullptr,
                      .key = trim_whitespace(key),
                      .value = *value == '"' ? remove_quotes(value) : value};
    return true;
}

void ini_write_string(FILE *stream, const char *text) {
    const size_t length = strlen(text);
    const bool needs_quotes = length == 0 || strpbrk(text, ";\"\t\v\f") || strstr(text, "# ") ||
                              strstr(text, NO_BREAK_SPACE) || strchr(" ':", text[0]) ||
                              strchr(" #", text[length - 1]);
    if (!needs_quotes) {
        fputs(text, stream);
        return;
    }
    fputc('"', stream);
    for (const char *cursor = text; *cursor; cursor++) {
        if (*cursor == '"')
            fputc('"', stream);
        fputc(*cursor, stream);
    }
    fputc('"', stream);
}
