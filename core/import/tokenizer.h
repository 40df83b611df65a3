// A tokenizer for the line-based text formats. The tokenizer accepts any line ending, indentation and letter
// case.
#pragma once

#include "base/file.h"
#include "base/limits.h"
#include "base/math.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

static constexpr int MAX_LINE_NUMBER = 1'000'000'000; // line numbers saturate at this value

// Zero bytes follow `end`.
typedef struct Tokenizer {
    const char *cursor, *end;
    SourceLocation location;
    TinctError *error;
} Tokenizer;

typedef struct Token {
    const char *text;
    size_t length;
} Token;

// The arguments of "%.*s" in a message.
#define TOKEN_ARGUMENTS(token) (int)MIN((token).length, (size_t)60), (token).text

#define set_parse_error(tokenizer, ...) \
    set_input_error((tokenizer)->error, (tokenizer)->location, __VA_ARGS__)

static inline bool has_utf16_bom(Bytes bytes) {
    return memcmp(bytes.data, "\xff\xfe", 2) == 0 || memcmp(bytes.data, "\xfe\xff", 2) == 0;
}

// Skips a UTF-8 byte order mark at the start of `bytes`.
Tokenizer create_tokenizer(Bytes bytes, const char *path, TinctError *error);
// Like create_tokenizer, but rejects UTF-16.
bool tokenizer_initialize(Tokenizer *tokenizer, Bytes bytes, const char *path, TinctError *error);
// Like tokenizer_initialize, for a file without binary data. Ignores up to two trailing zero bytes, and
// rejects any other zero byte.
bool tokenizer_initialize_text(Tokenizer *tokenizer, Bytes bytes, const char *path, TinctError *error);

static inline bool is_line_break(char character) {
    return character == '\n' || character == '\r';
}

static inline bool is_token_delimiter(char character) {
    return (unsigned char)character <= ' ';
}

static inline const char *skip_spaces(const char *text) {
    while (*text == ' ')
        text++;
    return text;
}

static inline void skip_line_break(Tokenizer *tokenizer) {
    tokenizer->cursor += tokenizer->cursor[0] == '\r' && tokenizer->cursor[1] == '\n' ? 2 : 1;
    tokenizer->location.line += tokenizer->location.line < MAX_LINE_NUMBER;
}

// With the cursor on a backslash, skips it and the line break if they continue the line.
bool tokenizer_skip_continuation(Tokenizer *tokenizer);

static inline void skip_whitespace(Tokenizer *tokenizer) {
    do {
        while (is_token_delimiter(*tokenizer->cursor) && *tokenizer->cursor &&
               !is_line_break(*tokenizer->cursor))
            tokenizer->cursor++;
    } while (*tokenizer->cursor == '\\' && tokenizer_skip_continuation(tokenizer));
}

// Skips whitespace. Returns false at the end of the line or at a comment.
static inline bool seek_token_on_line(Tokenizer *tokenizer) {
    skip_whitespace(tokenizer);
    return !is_token_delimiter(*tokenizer->cursor) && *tokenizer->cursor != '#';
}

static inline void skip_line(Tokenizer *tokenizer) {
    if (!is_line_break(*tokenizer->cursor))
        tokenizer->cursor += strcspn(tokenizer->cursor, "\r\n");
    if (tokenizer->cursor < tokenizer->end)
        skip_line_break(tokenizer);
}

// Skips whitespace, comments and line breaks. Returns false at the end of the text.
bool tokenizer_seek_token(Tokenizer *tokenizer);

// Returns an empty token at the end of the line.
static inline Token read_token(Tokenizer *tokenizer) {
    const bool has_token = seek_token_on_line(tokenizer);
    const char *start = tokenizer->cursor;
    while (has_token && !is_token_delimiter(*tokenizer->cursor))
        tokenizer->cursor++;
    return (Token){start, (size_t)(tokenizer->cursor - start)};
}

// `keyword` must be lowercase; `token` may be in any letter case.
static inline bool is_keyword(Token token, const char *keyword) {
    if (token.length != strlen(keyword))
        return false;
    for (size_t i = 0; i < token.length; i++)
        if (token.text[i] != keyword[i] &&
            (keyword[i] < 'a' || keyword[i] > 'z' || token.text[i] != keyword[i] - 'a' + 'A'))
            return false;
    return true;
}

// Returns the index of `token` in `keywords`, or `keyword_count`.
static inline size_t find_keyword(Token token, const char *const *keywords, size_t keyword_count) {
    size_t index = 0;
    while (index < keyword_count && !is_keyword(token, keywords[index]))
        index++;
    return index;
}

static inline bool is_any_keyword(Token token, const char *const *keywords, size_t keyword_count) {
    return find_keyword(token, keywords, keyword_count) < keyword_count;
}

// Consumes the next token on the line only if it is `keyword`.
static inline bool accept_keyword(Tokenizer *tokenizer, const char *keyword) {
    Tokenizer lookahead = *tokenizer;
    if (!is_keyword(read_token(&lookahead), keyword))
        return false;
    *tokenizer = lookahead;
    return true;
}

// Reads the rest of the line as one name, without enclosing whitespace or quotes, or a trailing comment.
Token tokenizer_read_name(Tokenizer *tokenizer);
// Returns nullptr if allocation fails.
char *token_copy_text(Token token, Arena *arena);

// Like parse_number, but also reads printf's "nan" and "inf", as NaN.
const char *tokenizer_parse_real(const char *text, double *number);
// Reads the rest of the line as numbers separated by whitespace or commas. Stores the first `capacity` values
// in `numbers`, and sets `*number_count` to the total.
bool tokenizer_read_numbers(Tokenizer *tokenizer, double *numbers, size_t capacity, size_t *number_count);
// Sets a syntax or truncation error that names `expected_description`, and returns false.
bool tokenizer_report_expected(Tokenizer *tokenizer, const char *expected_description);
// Sets the error for an ambiguous decimal comma, and returns false.
bool tokenizer_report_decimal_comma(const Tokenizer *tokenizer);
