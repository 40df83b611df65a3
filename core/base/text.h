// Locale-independent number parsing, case-insensitive comparison, and spelling suggestions.
#pragma once

#include <stddef.h>

// Parses a decimal number at `text`, which a non-numeric byte must terminate. Returns the end of the number,
// or nullptr if there is none. `*value` may overflow to infinity, but "nan" and "inf" are not accepted.
const char *parse_number(const char *text, double *value);

// The three case functions below fold ASCII letters only. The C library's functions follow the locale, and in
// a Turkish locale 'I' is not the upper case of 'i'.
void fold_ascii_case(char *name);
int compare_ignoring_case(const char *left, const char *right);
// `left` and `right` may be nullptr, which equals only nullptr.
bool is_equal_ignoring_case(const char *left, const char *right);

// Tracks the candidate with the smallest edit distance to a misspelled name. Initialize only
// `misspelled_name`.
typedef struct Suggestion {
    const char *misspelled_name;
    int distance;
    char text[96]; // "; did you mean 'name'?", or empty if no candidate is similar
} Suggestion;

void suggestion_add_candidate(Suggestion *suggestion, const char *candidate);
