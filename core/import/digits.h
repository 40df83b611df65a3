// Parses decimal numbers eight digits at a time, in a 64-bit word. At least eight readable bytes must follow
// the terminating zero byte of each `text`.
#pragma once

#include "base/memory.h"
#include "base/text.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef struct DigitRun {
    uint32_t number;
    unsigned digit_count; // 0 to 8
} DigitRun;

// Parses up to eight digits at `text`.
static inline DigitRun parse_digit_run(const char *text) {
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    word = le64toh(word) ^ 0x3030303030303030;
    const uint64_t nondigit_bits = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
    const unsigned run_length = nondigit_bits ? (unsigned)__builtin_ctzll(nondigit_bits) / 8 : 8;
    if (run_length == 0)
        return (DigitRun){};
    // Each step combines adjacent groups of digits.
    word <<= 64 - 8 * run_length;
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000ffff0000ffff;
    return (DigitRun){(uint32_t)(word * (10'000 * 0x100000000 + 1) >> 32), run_length};
}

// Equivalent to parse_number(text, number), which is the fallback for any `text` other than the common short
// forms.
static inline const char *parse_padded_number(const char *text, double *number) {
    static constexpr double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                               1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    static constexpr double signs[] = {1, -1};
    constexpr unsigned max_digit_count = 18; // the mantissa fits int64_t
    const bool is_negative = *text == '-';
    const char *cursor = text + is_negative;
    const DigitRun integer_part = parse_digit_run(cursor);
    if (integer_part.digit_count % 8 == 0)
        return parse_number(text, number);
    cursor += integer_part.digit_count;
    int64_t mantissa = integer_part.number;
    unsigned fraction_digit_count = 0;
    const bool has_fraction = *cursor == '.';
    cursor += has_fraction;
    for (DigitRun digit_run = {.digit_count = has_fraction ? 8 : 0}; digit_run.digit_count == 8;
         cursor += digit_run.digit_count) {
        digit_run = parse_digit_run(cursor);
        fraction_digit_count += digit_run.digit_count;
        if (integer_part.digit_count + fraction_digit_count > max_digit_count)
            return parse_number(text, number);
        mantissa = mantissa * (int64_t)powers_of_ten[digit_run.digit_count] + digit_run.number;
    }
    if ((*cursor | 0x20) == 'e') {
        const DigitRun exponent =
            cursor[1] == '-' || cursor[1] == '+' ? parse_digit_run(cursor + 2) : (DigitRun){};
        fraction_digit_count += cursor[1] == '-' ? exponent.number : -exponent.number;
        if (exponent.digit_count % 8 == 0 || fraction_digit_count >= COUNT_OF(powers_of_ten))
            return parse_number(text, number);
        cursor += 2 + exponent.digit_count;
    }
    *number = (double)mantissa / powers_of_ten[fraction_digit_count] * signs[is_negative];
    return cursor;
}
