#include "import/tokenizer.h"

#include "import/digits.h"

#include <math.h>
#include <strings.h>

Tokenizer create_tokenizer(Bytes bytes, const char *path, TinctError *error) {
    const char *text = (const char *)bytes.data;
    const size_t bom_size = memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (Tokenizer){text + bom_size, text + bytes.size, {path, 1}, error};
}

bool tokenizer_initialize(Tokenizer *tokenizer, Bytes bytes, const char *path, TinctError *error) {
    *tokenizer = create_tokenizer(bytes, path, error);
    return !has_utf16_bom(bytes) || set_parse_error(tokenizer, "the text is UTF-16; save it as UTF-8");
}

bool tokenizer_initialize_text(Tokenizer *tokenizer, Bytes bytes, const char *path, TinctError *error) {
    if (!tokenizer_initialize(tokenizer, bytes, path, error))
        return false;
    const char *null_byte = memchr(tokenizer->cursor, 0, (size_t)(tokenizer->end - tokenizer->cursor));
    if (null_byte && (tokenizer->end - null_byte > 2 || null_byte[1] != 0))
        return set_input_error(
            error, ((SourceLocation){path, 0}),
            "byte %td is zero, so this is not UTF-8 text: it is corrupt, UTF-16, or another format",
            null_byte - (const char *)bytes.data);
    tokenizer->end = null_byte ? null_byte : tokenizer->end;
    return true;
}

bool tokenizer_skip_continuation(Tokenizer *tokenizer) {
    const char *line_end = tokenizer->cursor + 1 + strspn(tokenizer->cursor + 1, " \t");
    if (!is_line_break(*line_end))
        return false;
    tokenizer->cursor = line_end;
    skip_line_break(tokenizer);
    return true;
}

bool tokenizer_seek_token(Tokenizer *tokenizer) {
    while (!seek_token_on_line(tokenizer) && tokenizer->cursor < tokenizer->end)
        skip_line(tokenizer);
    return tokenizer->cursor < tokenizer->end;
}

Token tokenizer_read_name(Tokenizer *tokenizer) {
    skip_whitespace(tokenizer);
    const char *start = tokenizer->cursor;
    const char *end = start;
    bool is_quoted = false;
    for (; *end && !is_line_break(*end); end++) {
        is_quoted ^= *end == '"';
        // A name may contain a '#', as in "Material #25".
        if (!is_quoted && *end == '#' && is_token_delimiter(end[-1]) && is_token_delimiter(end[1]))
            break;
    }
    tokenizer->cursor = end;
    while (end > start && is_token_delimiter(end[-1]))
        end--;
    const size_t length = (size_t)(end - start);
    const bool is_enclosed = length >= 2 && *start == '"' && memchr(start + 1, '"', length - 1) == end - 1;
    return is_enclosed ? (Token){start + 1, length - 2} : (Token){start, length};
}

char *token_copy_text(Token token, Arena *arena) {
    char *text_copy = arena_allocate(arena, token.length + 1, 1);
    return text_copy ? memcpy(text_copy, token.text, token.length) : nullptr;
}

const char *tokenizer_parse_real(const char *text, double *number) {
    const char *end = parse_number(text, number);
    // Microsoft's C library writes "1.#QNAN" and "-1.#IND".
    if (end && (end[0] != '#' || end[-1] != '.'))
        return end;
    const char *name = text + (*text == '-' || *text == '+');
    if (!end && strncasecmp(name, "nan", 3) != 0 && strncasecmp(name, "inf", 3) != 0)
        return nullptr;
    *number = NAN;
    return name + strspn(name, "0123456789.#()abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

bool tokenizer_report_expected(Tokenizer *tokenizer, const char *expected_description) {
    const Token token = read_token(tokenizer);
    Tokenizer lookahead = *tokenizer;
    const bool is_last_token = !tokenizer_seek_token(&lookahead);
    if (token.length == 0 && is_last_token)
        return set_parse_error(tokenizer, "the file is truncated: it ends before %s", expected_description);
    if (token.length == 0)
        return set_parse_error(tokenizer, "expected %s before the end of the line", expected_description);
    return set_parse_error(tokenizer, "expected %s, but found '%.*s'%s", expected_description,
                           TOKEN_ARGUMENTS(token), is_last_token ? "; the file may be truncated" : "");
}

bool tokenizer_report_decimal_comma(const Tokenizer *tokenizer) {
    return set_parse_error(tokenizer, "a comma here could be a decimal comma; write 0.5, not 0,5");
}

// Reads a line of numbers that are separated by spaces only, which is the common case. Returns false, with
// the cursor unchanged, for any other line.
static bool read_space_separated_numbers(Tokenizer *tokenizer, double *numbers, size_t capacity,
                                         size_t *number_count) {
    const char *cursor = skip_spaces(tokenizer->cursor);
    size_t parsed_count = 0;
    for (; !is_line_break(*cursor); cursor = skip_spaces(cursor)) {
        if (parsed_count == capacity || !(cursor = parse_padded_number(cursor, &numbers[parsed_count++])) ||
            !is_token_delimiter(*cursor))
            return false;
    }
    tokenizer->cursor = cursor;
    *number_count = parsed_count;
    return true;
}

bool tokenizer_read_numbers(Tokenizer *tokenizer, double *numbers, size_t capacity, size_t *number_count) {
    if (read_space_separated_numbers(tokenizer, numbers, capacity, number_count))
        return true;
    bool has_unspaced_comma = false;
    bool has_space_separator = false;
    for (*number_count = 0; seek_token_on_line(tokenizer); ++*number_count) {
        double number = 0;
        const char *end = tokenizer_parse_real(tokenizer->cursor, &number);
        if (!end || !(is_token_delimiter(*end) || *end == ',' || *end == '#' || *end == '\\'))
            return tokenizer_report_expected(tokenizer, "a number");
        if (*number_count < capacity)
            numbers[*number_count] = number;
        tokenizer->cursor = end;
        const bool has_next_token = seek_token_on_line(tokenizer);
        has_unspaced_comma |= end[0] == ',' && !is_token_delimiter(end[1]);
        has_space_separator |= has_next_token && *tokenizer->cursor != ',';
        tokenizer->cursor += *tokenizer->cursor == ',';
    }
    return !(has_unspaced_comma && has_space_separator) || tokenizer_report_decimal_comma(tokenizer);
}
