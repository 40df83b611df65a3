#include "base/escape.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static bool is_printable(uint32_t code_point) {
    const bool is_control = code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
    const bool is_bidirectional_override =
        (code_point >= 0x202a && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
    const bool is_surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
    return !is_control && !is_bidirectional_override && !is_surrogate && code_point <= 0x10ffff;
}

// The byte count of the printable UTF-8 sequence at `bytes`, or 0. mbrtoc32 would depend on the locale.
static size_t get_printable_sequence_length(const uint8_t *bytes) {
    if (bytes[0] < 0x80)
        return is_printable(bytes[0]);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    static constexpr uint32_t MIN_CODE_POINTS[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code_point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code_point = code_point << 6 | (bytes[i] & 0x3fU);
    }
    return code_point >= MIN_CODE_POINTS[length] && is_printable(code_point) ? length : 0;
}

size_t escape_text(const char *text, char *output, size_t capacity) {
    size_t total_length = 0;
    size_t written_length = 0;
    while (*text) {
        char sequence[sizeof "\\xff"];
        size_t sequence_length = get_printable_sequence_length((const uint8_t *)text);
        if (sequence_length > 0) {
            memcpy(sequence, text, sequence_length);
            text += sequence_length;
        } else {
            sequence_length = (size_t)snprintf(sequence, sizeof sequence, "\\x%02x", (uint8_t)*text++);
        }
        total_length += sequence_length;
        if (total_length < capacity) {
            memcpy(output + written_length, sequence, sequence_length);
            written_length = total_length;
        }
    }
    if (capacity > 0)
        output[written_length] = '\0';
    return total_length;
}
