// ASCII STL.
#pragma once

#include "import/reader.h"
#include "import/tokenizer.h"

typedef ARRAY(Vector) CornerPositions;

// Fills the empty `mesh` as mesh_index_triangle_soup does, and releases `import->bytes`.
bool stl_read_ascii(Import *import, Mesh *mesh);

// Reads a complete facet in the canonical lowercase layout into `positions`. For any other text, returns
// false with `tokenizer` unchanged.
bool stl_read_canonical_facet(Tokenizer *tokenizer, Vector positions[3]);
// With the cursor after "facet", appends all vertices of the facet to `corners`.
bool stl_read_ascii_facet(Tokenizer *tokenizer, CornerPositions *corners);
// Skips a solid's name or a facet's normal, up to the end of the line, or to `keyword` followed by
// `next_keyword`.
void stl_skip_tokens_until(Tokenizer *tokenizer, const char *keyword, const char *next_keyword);

// Like accept_keyword, but `keyword` may be on a later line.
static inline bool accept_next_keyword(Tokenizer *tokenizer, const char *keyword) {
    tokenizer_seek_token(tokenizer);
    return accept_keyword(tokenizer, keyword);
}

// Consumes `keyword`, or `prefix` and `suffix` as separate tokens.
static inline bool accept_compound_keyword(Tokenizer *tokenizer, const char *keyword, const char *prefix,
                                           const char *suffix) {
    tokenizer_seek_token(tokenizer);
    Tokenizer lookahead = *tokenizer;
    const Token token = read_token(&lookahead);
    if (!is_keyword(token, keyword) &&
        !(is_keyword(token, prefix) && accept_next_keyword(&lookahead, suffix)))
        return false;
    *tokenizer = lookahead;
    return true;
}
