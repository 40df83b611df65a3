#include "import/references/decode.h"

#include <string.h>

// Encodes `code_point` at `output`, and returns the advanced pointer.
static uint8_t *append_utf8(uint8_t *output, uint32_t code_point) {
    static constexpr uint8_t lead_bytes[] = {0, 0xc0, 0xe0, 0xf0};
    const int continuation_byte_count =
        (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    *output++ = (uint8_t)(lead_bytes[continuation_byte_count] | code_point >> 6 * continuation_byte_count);
    for (int i = continuation_byte_count - 1; i >= 0; i--)
        *output++ = (uint8_t)(0x80 | (code_point >> 6 * i & 0x3f));
    return output;
}

static uint32_t read_code_unit(const uint8_t *bytes, bool is_big_endian) {
    return (uint32_t)bytes[is_big_endian] | (uint32_t)bytes[!is_big_endian] << 8;
}

Bytes convert_utf16_to_utf8(Bytes text, bool is_big_endian) {
    uint8_t *const start = allocate_zeroed(text.size / 2, 3);
    if (!start)
        return (Bytes){};
    uint8_t *output = start;
    for (size_t i = 0; i + 2 <= text.size; i += 2) {
        uint32_t code_point = read_code_unit(text.data + i, is_big_endian);
        const uint32_t next_unit = i + 4 <= text.size ? read_code_unit(text.data + i + 2, is_big_endian) : 0;
        if ((code_point & 0xfc00) == 0xd800 && (next_unit & 0xfc00) == 0xdc00) {
            code_point = 0x10000 + ((code_point & 0x3ff) << 10 | (next_unit & 0x3ff));
            i += 2;
        }
        output = append_utf8(output, code_point);
    }
    return (Bytes){start, (size_t)(output - start)};
}

// Returns the code point of the entity at `text`, or 0 if `text` does not start with an entity.
static uint32_t parse_xml_entity(const char *text) {
    if (strncmp(text, "&amp;", strlen("&amp;")) == 0)
        return '&';
    if (strncmp(text, "&apos;", strlen("&apos;")) == 0)
        return '\'';
    if (strncmp(text, "&#", 2) != 0)
        return 0;
    char *end = nullptr;
    const unsigned long code_point =
        text[2] == 'x' ? strtoul(text + 3, &end, 16) : strtoul(text + 2, &end, 10);
    return *end == ';' && code_point <= 0x10ffff ? (uint32_t)code_point : 0;
}

void decode_xml_entities(char *text) {
    uint8_t *output = (uint8_t *)text;
    while (*text) {
        const uint32_t code_point = parse_xml_entity(text);
        if (code_point == 0) {
            *output++ = (uint8_t)*text++;
            continue;
        }
        text = strchr(text, ';') + 1;
        output = append_utf8(output, code_point);
    }
    *output = '\0';
}
