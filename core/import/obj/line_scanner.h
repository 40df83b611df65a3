// Classifies the lines of an OBJ file, and counts their items: the numbers of a vertex, or the corners of a
// face.
#pragma once

#include "import/obj/obj.h"

#include <endian.h>

typedef enum LineKind {
    LINE_OTHER,
    LINE_POSITION,
    LINE_UV,
    LINE_NORMAL,
    LINE_FACE,
    LINE_POLYLINE,
    LINE_POINTS,
    LINE_EMPTY,
} LineKind;

static inline LineKind read_line_kind(Tokenizer *tokenizer) {
    const char *text = tokenizer->cursor;
    if ((text[0] == 'v' || text[0] == 'f') && text[1] == ' ') {
        tokenizer->cursor++;
        return text[0] == 'v' ? LINE_POSITION : LINE_FACE;
    }
    const Token token = read_token(tokenizer);
    if (token.length == 0)
        return strncmp(token.text, ZBRUSH_COLOR_MARKER, strlen(ZBRUSH_COLOR_MARKER)) == 0 ? LINE_OTHER
                                                                                          : LINE_EMPTY;
    if (is_keyword(token, "g") || is_keyword(token, "o"))
        return LINE_EMPTY;
    if (is_keyword(token, "v"))
        return LINE_POSITION;
    if (is_keyword(token, "f") || is_keyword(token, "fo"))
        return LINE_FACE;
    if (is_keyword(token, "vt"))
        return LINE_UV;
    if (is_keyword(token, "vn"))
        return LINE_NORMAL;
    return is_keyword(token, "l") ? LINE_POLYLINE : is_keyword(token, "p") ? LINE_POINTS : LINE_OTHER;
}

static inline bool is_item_delimiter(char character) {
    return is_token_delimiter(character) || character == ',' || character == '#' || character == '\\';
}

// Advances to the next number or corner on the line.
static inline bool seek_line_item(Tokenizer *tokenizer) {
    if (is_line_break(*tokenizer->cursor))
        return false;
    while (seek_token_on_line(tokenizer) && *tokenizer->cursor == ',')
        tokenizer->cursor++;
    return seek_token_on_line(tokenizer);
}

// Counts the items of a line whose only delimiters are spaces, 16 bytes at a time. `text` must be a space.
// Returns the line break, or nullptr for any other line.
static inline const char *count_space_delimited_items(const char *text, size_t *item_count) {
    typedef uint8_t ByteLanes __attribute__((vector_size(16)));
    typedef uint64_t WordLanes __attribute__((vector_size(16)));
    constexpr uint64_t byte_lsb_mask = 0x0101010101010101;
    for (;; text += sizeof(ByteLanes)) {
        ByteLanes previous_bytes, bytes;
        memcpy(&previous_bytes, text, sizeof bytes);
        memcpy(&bytes, text + 1, sizeof bytes);
        const WordLanes item_start_bits =
            (WordLanes)((previous_bytes == ' ') & (bytes != ' ')) & byte_lsb_mask;
        const WordLanes stop_byte_masks =
            (WordLanes)((bytes < ' ') | (bytes == ',') | (bytes == '#') | (bytes == '\\'));
        for (int i = 0; i < 2; i++) {
            const uint64_t stop_bits = le64toh(stop_byte_masks[i]);
            // The multiplication sums the bytes before the first stop character.
            *item_count += (le64toh(item_start_bits[i]) & (stop_bits - 1) & ~stop_bits) * byte_lsb_mask >> 56;
            const char *stop_character =
                stop_bits ? text + 1 + 8 * i + __builtin_ctzll(stop_bits) / 8 : nullptr;
            if (stop_character)
                return is_line_break(*stop_character) ? stop_character : nullptr;
        }
    }
}

static inline size_t count_line_items(Tokenizer *tokenizer) {
    size_t item_count = 0;
    const char *line_break =
        *tokenizer->cursor == ' ' ? count_space_delimited_items(tokenizer->cursor, &item_count) : nullptr;
    if (line_break) {
        tokenizer->cursor = line_break;
        return item_count;
    }
    item_count = 0;
    for (; seek_line_item(tokenizer); item_count++)
        for (tokenizer->cursor++; !is_item_delimiter(*tokenizer->cursor);)
            tokenizer->cursor++;
    return item_count;
}

// Advances `tokenizer` to the next line in both parser passes, which must find the same line ends.
static inline void advance_to_next_line(Tokenizer *tokenizer, LineKind kind) {
    if (kind != LINE_OTHER && !is_line_break(*tokenizer->cursor))
        count_line_items(tokenizer);
    skip_line(tokenizer);
}
