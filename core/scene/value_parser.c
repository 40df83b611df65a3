// Parsing of the values in value.h.
#include "base/math.h"
#include "base/text.h"
#include "scene/color_names.h"
#include "scene/value.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define WHITESPACE_CHARACTERS " \t\r\n"
#define HEX_DIGITS "0123456789abcdefABCDEF"

typedef struct ValueParser {
    const TinctParam *param;
    const char *text; // without leading whitespace
    int length;       // without trailing whitespace
    SourceLocation location;
    TinctError *error;
} ValueParser;

typedef struct NumberList {
    double numbers[3];
    int number_count;              // may exceed 3; -1 if the text is not a list of numbers
    bool has_ambiguous_comma;      // a comma between two integers, which could be a decimal comma
    bool has_whitespace_separator; // two numbers are separated without a comma
} NumberList;

#define set_parse_error(parser, format, ...)                                                          \
    set_input_error((parser)->error, (parser)->location, "%s: '%.*s' " format, (parser)->param->name, \
                    MIN((parser)->length, 80), (parser)->text __VA_OPT__(, ) __VA_ARGS__)

static ValueParser create_parser(const TinctParam *param, const char *text, SourceLocation location,
                                 TinctError *error) {
    text += strspn(text, WHITESPACE_CHARACTERS);
    ValueParser parser = {param, text, (int)strnlen(text, INT_MAX), location, error};
    while (parser.length > 0 && strchr(WHITESPACE_CHARACTERS, text[parser.length - 1]))
        parser.length--;
    return parser;
}

static bool parse_choice(const ValueParser *parser, const char *choices, double *choice_index) {
    char input_text[64];
    snprintf(input_text, sizeof input_text, "%.*s", parser->length, parser->text);
    Suggestion suggestion = {.misspelled_name = input_text};
    for (int i = 0;; i++) {
        const Choice choice = choices_get_word(choices, i);
        if (choice.length == 0)
            return set_parse_error(parser, "is not one of: %s%s", choices, suggestion.text);
        char candidate[64];
        snprintf(candidate, sizeof candidate, "%.*s", choice.length, choice.text);
        if (choice.length == parser->length && is_equal_ignoring_case(candidate, input_text)) {
            *choice_index = i;
            return true;
        }
        suggestion_add_candidate(&suggestion, candidate);
    }
}

static bool parse_boolean(const ValueParser *parser, double *boolean_value) {
    double choice_index = 0;
    if (!parse_choice(parser, "true false yes no on off 1 0", &choice_index))
        return false;
    *boolean_value = (int)choice_index % 2 == 0;
    return true;
}

static NumberList parse_number_list(const char *text) {
    NumberList number_list = {};
    while (*text) {
        double number = 0;
        const char *number_end = parse_number(text, &number);
        if (!number_end || (*number_end && !strchr("," WHITESPACE_CHARACTERS, *number_end)))
            return (NumberList){.number_count = -1};
        if (number_list.number_count < 3)
            number_list.numbers[number_list.number_count] = number;
        number_list.number_count++;
        const bool has_decimal_point = memchr(text, '.', (size_t)(number_end - text)) != nullptr;
        number_list.has_ambiguous_comma |=
            !has_decimal_point && number_end[0] == ',' && number_end[1] >= '0' && number_end[1] <= '9';
        text = number_end + strspn(number_end, WHITESPACE_CHARACTERS);
        number_list.has_whitespace_separator |= *text && *text != ',';
        if (*text == ',')
            text += 1 + strspn(text + 1, WHITESPACE_CHARACTERS);
    }
    return number_list;
}

// Accepts `component_count` numbers, or a single number for all components.
static bool parse_numbers(const ValueParser *parser, int component_count, const char *expected_syntax,
                          NumberList *number_list) {
    *number_list = parse_number_list(parser->text);
    if (number_list->has_ambiguous_comma &&
        (number_list->number_count != component_count || number_list->has_whitespace_separator))
        return set_parse_error(parser, "is ambiguous, because the comma may be a decimal comma or a "
                                       "separator; write a decimal point, as in 0.5");
    return number_list->number_count == 1 || number_list->number_count == component_count ||
           set_parse_error(parser, "is not %s", expected_syntax);
}

static const char COLOR_SYNTAX[] =
    "a color; write #rrggbb or #rgb in sRGB, a CSS color name, or one or three linear numbers";

static NumberList decode_srgb_color(unsigned long packed_color, int bits_per_channel) {
    const unsigned long channel_max = (1UL << bits_per_channel) - 1;
    NumberList number_list = {.number_count = 3};
    for (int i = 0; i < 3; i++)
        number_list.numbers[i] = convert_srgb_to_linear(
            (double)(packed_color >> (2 - i) * bits_per_channel & channel_max) / (double)channel_max);
    return number_list;
}

static bool parse_color_name(const ValueParser *parser, NumberList *number_list) {
    char color_name[64];
    snprintf(color_name, sizeof color_name, "%.*s", parser->length, parser->text);
    uint32_t rgb = 0;
    if (!find_named_color(color_name, &rgb))
        return set_parse_error(parser, "is not %s%s", COLOR_SYNTAX, suggest_color_name(color_name).text);
    *number_list = decode_srgb_color(rgb, 8);
    return true;
}

static bool parse_color(const ValueParser *parser, NumberList *number_list) {
    if (!is_srgb_color_syntax(parser->text))
        return parse_numbers(parser, 3, COLOR_SYNTAX, number_list);
    if (parser->text[0] != '#')
        return parse_color_name(parser, number_list);
    const int digit_count = (int)strspn(parser->text + 1, HEX_DIGITS);
    if (digit_count != parser->length - 1 || (digit_count != 3 && digit_count != 6))
        return set_parse_error(parser, "is not %s", COLOR_SYNTAX);
    *number_list = decode_srgb_color(strtoul(parser->text + 1, nullptr, 16), digit_count / 3 * 4);
    return true;
}

static bool parse_typed_value(const ValueParser *parser, NumberList *number_list) {
    switch (parser->param->type) {
    case TINCT_PARAM_FLOAT:
        return parse_numbers(parser, 1, "a number", number_list);
    case TINCT_PARAM_INT:
        return parse_numbers(parser, 1, "an integer", number_list);
    case TINCT_PARAM_BOOL:
        return parse_boolean(parser, number_list->numbers);
    case TINCT_PARAM_CHOICE:
        return parse_choice(parser, parser->param->choices, number_list->numbers);
    case TINCT_PARAM_VECTOR:
        return parse_numbers(parser, 3, "one number or three", number_list);
    case TINCT_PARAM_COLOR:
        return parse_color(parser, number_list);
    default:
        return set_input_error(parser->error, parser->location, "%s takes a file name", parser->param->name);
    }
}

bool parameter_parse(const TinctParam *param, const char *text, SourceLocation location, Value *value,
                     TinctError *error) {
    const ValueParser parser = create_parser(param, text, location, error);
    if (parser.length == 0)
        return set_input_error(error, location, "%s has no value; specify a value, or remove the key",
                               param->name);
    NumberList number_list = {.number_count = 1};
    return parse_typed_value(&parser, &number_list) &&
           parameter_validate(param, number_list.numbers, number_list.number_count, location, value, error);
}

bool parameter_parse_pair(const TinctParam *param, const char *text, SourceLocation location, Value *value,
                          TinctError *error) {
    const ValueParser parser = create_parser(param, text, location, error);
    NumberList number_list;
    return parse_numbers(&parser, 2, "one number or two", &number_list) &&
           parameter_validate(
               param, (double[3]){number_list.numbers[0], number_list.numbers[number_list.number_count - 1]},
               3, location, value, error);
}

// ---- Color syntax errors ----

static bool check_not_8_bit_channels(const ValueParser *parser, int max_linear_integer) {
    const NumberList number_list = parse_number_list(parser->text);
    if ((number_list.number_count != 1 && number_list.number_count != 3) || strpbrk(parser->text, ".eE-"))
        return true;
    const double *channels = number_list.numbers;
    const double max_channel = fmax(channels[0], fmax(channels[1], channels[2]));
    if (max_channel <= max_linear_integer || max_channel > 255)
        return true;
    const int red = (int)channels[0];
    const int green = number_list.number_count == 3 ? (int)channels[1] : red;
    const int blue = number_list.number_count == 3 ? (int)channels[2] : red;
    return set_parse_error(parser,
                           "looks like 8-bit sRGB, but numbers are linear, with 1 as white; write "
                           "#%02x%02x%02x, or %d.0 %d.0 %d.0 for an HDR value",
                           red, green, blue, red, green, blue);
}

static bool check_not_unprefixed_hex(const ValueParser *parser) {
    const int prefix_length = strncmp(parser->text, "0x", 2) == 0 ? 2 : 0;
    const char *hex_digits = parser->text + prefix_length;
    const int digit_count = (int)strspn(hex_digits, HEX_DIGITS);
    const bool is_black = (int)strspn(parser->text, "0") == parser->length;
    const bool is_scientific_notation =
        parser->length == 3 && parse_number_list(hex_digits).number_count == 1 && hex_digits[1] > '9';
    if (prefix_length + digit_count != parser->length || (digit_count != 3 && digit_count != 6) || is_black ||
        is_scientific_notation)
        return true;
    return set_parse_error(parser, "looks like a hexadecimal color without its '#'; write #%.*s", digit_count,
                           hex_digits);
}

bool parameter_check_color_syntax(const TinctParam *param, const char *text, int max_linear_integer,
                                  SourceLocation location, TinctError *error) {
    const ValueParser parser = create_parser(param, text, location, error);
    // "000080" is hexadecimal, and "128" is a gray level.
    if (parser.text[0] == '0')
        return check_not_unprefixed_hex(&parser) && check_not_8_bit_channels(&parser, max_linear_integer);
    return check_not_8_bit_channels(&parser, max_linear_integer) && check_not_unprefixed_hex(&parser);
}
