// The syntax of one facet of an ASCII STL file.
#include "import/digits.h"
#include "import/stl/ascii.h"

static constexpr size_t MAX_NUMBER_LENGTH = 63;

// A vertex has exactly three numbers, so one comma within a token can only be a decimal comma.
static bool read_decimal_comma_number(Tokenizer *tokenizer, double *number) {
    Tokenizer lookahead = *tokenizer;
    const Token token = read_token(&lookahead);
    char text[MAX_NUMBER_LENGTH + 1] = {};
    memcpy(text, token.text, MIN(token.length, MAX_NUMBER_LENGTH));
    char *comma = strchr(text, ',');
    if (!comma || !is_token_delimiter(token.text[-1]))
        return false;
    *comma = '.';
    double parsed_number = 0;
    const char *end = tokenizer_parse_real(text, &parsed_number);
    if (!end || (size_t)(end - text) != token.length)
        return false;
    *number = parsed_number;
    *tokenizer = lookahead;
    return true;
}

static bool read_vertex(Tokenizer *tokenizer, CornerPositions *corners) {
    double numbers[3];
    for (int i = 0; i < 3; i++) {
        tokenizer_seek_token(tokenizer);
        const char *end = tokenizer_parse_real(tokenizer->cursor, &numbers[i]);
        const bool has_inner_comma = !end || (*end == ',' && !is_token_delimiter(end[1]));
        if (has_inner_comma && read_decimal_comma_number(tokenizer, &numbers[i]))
            continue;
        if (!end || !(is_token_delimiter(*end) || *end == ','))
            return tokenizer_report_expected(tokenizer, "a vertex's three numbers");
        tokenizer->cursor = end + (*end == ',');
    }
    return array_push(corners, (Vector){numbers[0], numbers[1], numbers[2]}) ||
           set_memory_error(tokenizer->error);
}

void stl_skip_tokens_until(Tokenizer *tokenizer, const char *keyword, const char *next_keyword) {
    for (Tokenizer lookahead = *tokenizer;; *tokenizer = lookahead) {
        const Token token = read_token(&lookahead);
        if (token.length == 0 || (is_keyword(token, keyword) && accept_keyword(&lookahead, next_keyword)))
            return;
    }
}

// Returns the end of `literal` if it follows the whitespace at `text`, and otherwise nullptr, as for a null
// `text`.
static inline const char *match_literal(const char *text, const char *literal, int *line_count) {
    if (!text)
        return nullptr;
    for (; *text == ' ' || *text == '\t' || *text == '\n' || (text[0] == '\r' && text[1] == '\n'); text++)
        *line_count += *text == '\n';
    return memcmp(text, literal, strlen(literal)) == 0 && is_token_delimiter(text[strlen(literal)])
               ? text + strlen(literal)
               : nullptr;
}

static inline const char *parse_canonical_vertex(const char *text, Vector *position) {
    double numbers[3] = {};
    for (int i = 0; text && i < 3; i++) {
        text = parse_padded_number(skip_spaces(text), &numbers[i]);
        text = text && is_token_delimiter(*text) ? text : nullptr;
    }
    *position = (Vector){numbers[0], numbers[1], numbers[2]};
    return text;
}

bool stl_read_canonical_facet(Tokenizer *tokenizer, Vector positions[3]) {
    int line_count = 0;
    const char *cursor = match_literal(tokenizer->cursor, "facet normal", &line_count);
    // A number contains neither a line continuation nor the first letter of "outer".
    cursor = cursor ? cursor + strcspn(cursor, "\r\n\\oO") : nullptr;
    cursor = match_literal(cursor && is_line_break(*cursor) ? cursor : nullptr, "outer loop", &line_count);
    for (int i = 0; i < 3; i++)
        cursor = parse_canonical_vertex(match_literal(cursor, "vertex", &line_count), &positions[i]);
    cursor = match_literal(match_literal(cursor, "endloop", &line_count), "endfacet", &line_count);
    if (cursor) {
        tokenizer->cursor = cursor;
        tokenizer->location.line += line_count;
    }
    return cursor != nullptr;
}

bool stl_read_ascii_facet(Tokenizer *tokenizer, CornerPositions *corners) {
    stl_skip_tokens_until(tokenizer, "outer", "loop");
    const bool has_loop = accept_compound_keyword(tokenizer, "outerloop", "outer", "loop");
    while (accept_next_keyword(tokenizer, "vertex"))
        if (!read_vertex(tokenizer, corners))
            return false;
    if (!accept_compound_keyword(tokenizer, "endloop", "end", "loop") && has_loop)
        return tokenizer_report_expected(tokenizer, "'vertex' or 'endloop'");
    return accept_compound_keyword(tokenizer, "endfacet", "end", "facet") ||
           tokenizer_report_expected(tokenizer, has_loop ? "'endfacet'" : "'outer loop' or 'endfacet'");
}
