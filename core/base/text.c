#include "base/text.h"

#include "base/memory.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

constexpr int MAX_NAME_LENGTH = 64;
constexpr long MAX_EXPONENT = 100'000;

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static const char *parse_exponent(const char *text, long *exponent) {
    if (*text != 'e' && *text != 'E')
        return text;
    const char *digits = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*digits))
        return text;
    long magnitude = 0;
    for (; is_digit(*digits); digits++)
        magnitude = MIN(magnitude * 10 + (*digits - '0'), MAX_EXPONENT);
    *exponent += text[1] == '-' ? -magnitude : magnitude;
    return digits;
}

static double scale_by_power_of_ten(double mantissa, long exponent) {
    static const double EXACT_POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const size_t exponent_magnitude = (size_t)labs(exponent);
    const double power = exponent_magnitude < COUNT_OF(EXACT_POWERS_OF_TEN)
                             ? EXACT_POWERS_OF_TEN[exponent_magnitude]
                             : pow(10, (double)exponent_magnitude);
    return exponent < 0 || mantissa == 0 ? mantissa / power : mantissa * power;
}

// strtod would dominate the load time of text model files. The result is exact up to 15 digits, and within 2
// ulp beyond.
const char *parse_number(const char *text, double *value) {
    const bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    if (!is_digit(text[*text == '.']))
        return nullptr;
    const uint64_t max_mantissa = UINT64_MAX / 10 - 1;
    uint64_t mantissa = 0;
    long exponent = 0;
    for (; is_digit(*text); text++) {
        if (mantissa < max_mantissa)
            mantissa = mantissa * 10 + (uint64_t)(*text - '0');
        else
            exponent++;
    }
    if (*text == '.') {
        for (text++; is_digit(*text); text++) {
            if (mantissa < max_mantissa) {
                mantissa = mantissa * 10 + (uint64_t)(*text - '0');
                exponent--;
            }
        }
    }
    text = parse_exponent(text, &exponent);
    const double magnitude = scale_by_power_of_ten((double)mantissa, exponent);
    *value = is_negative ? -magnitude : magnitude;
    return text;
}

static char convert_to_lower_case(char character) {
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static bool is_equal_character_ignoring_case(char left, char right) {
    return convert_to_lower_case(left) == convert_to_lower_case(right);
}

void fold_ascii_case(char *name) {
    for (; *name; name++)
        *name = convert_to_lower_case(*name);
}

int compare_ignoring_case(const char *left, const char *right) {
    for (; *left && (*left == *right || is_equal_character_ignoring_case(*left, *right)); right++)
        left++;
    return convert_to_lower_case(*left) - convert_to_lower_case(*right);
}

bool is_equal_ignoring_case(const char *left, const char *right) {
    return left && right ? compare_ignoring_case(left, right) == 0 : left == right;
}

// The restricted Damerau-Levenshtein distance: insertions, deletions, substitutions and transpositions.
static int compute_edit_distance(const char *left, int left_length, const char *right, int right_length) {
    int distances[MAX_NAME_LENGTH + 1][MAX_NAME_LENGTH + 1];
    for (int i = 0; i <= left_length; i++) {
        for (int j = 0; j <= right_length; j++) {
            if (i == 0 || j == 0) {
                distances[i][j] = i + j;
                continue;
            }
            const int indel_cost = MIN(distances[i - 1][j], distances[i][j - 1]) + 1;
            const int substitution_cost =
                distances[i - 1][j - 1] + !is_equal_character_ignoring_case(left[i - 1], right[j - 1]);
            distances[i][j] = MIN(indel_cost, substitution_cost);
            if (i > 1 && j > 1 && is_equal_character_ignoring_case(left[i - 1], right[j - 2]) &&
                is_equal_character_ignoring_case(left[i - 2], right[j - 1]))
                distances[i][j] = MIN(distances[i][j], distances[i - 2][j - 2] + 1);
        }
    }
    return distances[left_length][right_length];
}

void suggestion_add_candidate(Suggestion *suggestion, const char *candidate) {
    const int name_length = (int)strnlen(suggestion->misspelled_name, MAX_NAME_LENGTH);
    const int candidate_length = (int)strnlen(candidate, MAX_NAME_LENGTH);
    const int distance =
        compute_edit_distance(suggestion->misspelled_name, name_length, candidate, candidate_length);
    const bool is_similar = distance <= (MAX(name_length, candidate_length) + 2) / 3;
    if (is_similar && (!suggestion->text[0] || distance < suggestion->distance)) {
        suggestion->distance = distance;
        snprintf(suggestion->text, sizeof suggestion->text, "; did you mean '%.64s'?", candidate);
    }
}
