// Decodes one PLY record, from an ASCII line or from binary data in either byte order.
#include "import/ply/ply.h"

#include <endian.h>

static double decode_value(const char *bytes, PlyType type, bool is_big_endian) {
    // The file's padding makes it safe to load eight bytes.
    uint64_t bits = 0;
    memcpy(&bits, bytes, sizeof bits);
    bits = is_big_endian ? be64toh(bits) >> (64 - 8 * PLY_TYPE_SIZES[type]) : le64toh(bits);
    const union {
        uint32_t bits;
        float number;
    } float_view = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double number;
    } double_view = {bits};
    switch (type) {
    case PLY_INT8:
        return (int8_t)bits;
    case PLY_UINT8:
        return (uint8_t)bits;
    case PLY_INT16:
        return (int16_t)bits;
    case PLY_UINT16:
        return (uint16_t)bits;
    case PLY_INT32:
        return (int32_t)bits;
    case PLY_UINT32:
        return (uint32_t)bits;
    case PLY_INT64:
        return (double)(int64_t)bits;
    case PLY_UINT64:
        return (double)bits;
    case PLY_FLOAT32:
        return float_view.number;
    default:
        return double_view.number;
    }
}

static bool has_remaining_values(const PlyReader *reader, PlyType type, size_t value_count) {
    return reader->is_binary ? value_count * PLY_TYPE_SIZES[type] <=
                                   (size_t)(reader->tokenizer.end - reader->tokenizer.cursor)
                             : value_count <= reader->line_values.count - reader->next_value_index;
}

static inline double read_value(PlyReader *reader, PlyType type) {
    if (!reader->is_binary)
        return reader->line_values.items[reader->next_value_index++];
    reader->tokenizer.cursor += PLY_TYPE_SIZES[type];
    return decode_value(reader->tokenizer.cursor - PLY_TYPE_SIZES[type], type, reader->is_big_endian);
}

static bool report_incomplete_record(PlyReader *reader, const PlyElement *element, size_t record_index) {
    Tokenizer lookahead = reader->tokenizer;
    if (reader->is_binary || !tokenizer_seek_token(&lookahead))
        return set_parse_error(&reader->tokenizer, "the file is truncated in '%.*s' %zu of %zu",
                               TOKEN_ARGUMENTS(element->name), record_index + 1, element->record_count);
    return set_parse_error(&reader->tokenizer,
                           "this line has fewer numbers than the header declares for '%.*s' (it has %zu)",
                           TOKEN_ARGUMENTS(element->name), reader->line_values.count);
}

static bool read_line(PlyReader *reader) {
    Tokenizer *tokenizer = &reader->tokenizer;
    tokenizer_seek_token(tokenizer);
    const Tokenizer initial_tokenizer = *tokenizer;
    size_t value_count = 0;
    if (!tokenizer_read_numbers(tokenizer, reader->line_values.items, reader->line_values.capacity,
                                &value_count))
        return false;
    if (value_count > reader->line_values.capacity) {
        if (!array_reserve(&reader->line_values, value_count))
            return set_memory_error(tokenizer->error);
        *tokenizer = initial_tokenizer;
        tokenizer_read_numbers(tokenizer, reader->line_values.items, reader->line_values.capacity,
                               &value_count);
    }
    reader->line_values.count = value_count;
    reader->next_value_index = 0;
    return true;
}

static bool read_list(PlyReader *reader, const PlyProperty *property, const PlyElement *element,
                      size_t record_index) {
    const double length = read_value(reader, property->length_type);
    if (!(length >= 0 && length <= UINT32_MAX) || length != (uint32_t)length)
        return set_parse_error(
            &reader->tokenizer,
            "'%.*s' %zu has a list whose length is %.15g, but must be an integer from 0 to %u",
            TOKEN_ARGUMENTS(element->name), record_index + 1, length, UINT32_MAX);
    const size_t value_count = (size_t)length;
    if (!has_remaining_values(reader, property->type, value_count))
        return report_incomplete_record(reader, element, record_index);
    NumberList *values =
        property->role == ROLE_INDICES ? &reader->record.indices : &reader->record.corner_uvs;
    if (property->role == ROLE_OTHER) {
        for (size_t i = 0; i < value_count; i++)
            read_value(reader, property->type);
        return true;
    }
    if (!array_reserve(values, value_count))
        return set_memory_error(reader->tokenizer.error);
    for (values->count = 0; values->count < value_count; values->count++)
        values->items[values->count] = read_value(reader, property->type);
    return true;
}

bool ply_read_record(PlyReader *reader, const PlyElement *element, size_t record_index) {
    if (!reader->is_binary && !read_line(reader))
        return false;
    reader->record.indices.count = reader->record.corner_uvs.count = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        const PlyProperty *property = &reader->properties.items[element->first_property + i];
        if (!has_remaining_values(reader, property->length_type ? property->length_type : property->type, 1))
            return report_incomplete_record(reader, element, record_index);
        if (property->length_type == PLY_NONE)
            reader->record.values[property->role] = read_value(reader, property->type);
        else if (!read_list(reader, property, element, record_index))
            return false;
    }
    return reader->next_value_index == reader->line_values.count ||
           set_parse_error(
               &reader->tokenizer,
               "this line has more numbers than the header declares for '%.*s' (it has %zu, expected %zu)",
               TOKEN_ARGUMENTS(element->name), reader->line_values.count, reader->next_value_index);
}
