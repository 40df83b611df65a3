// Validation and formatting. Parsing is in value_parser.c.
#include "scene/value.h"

#include "base/math.h"
#include "base/text.h"

#include <float.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

typedef struct Range {
    double min, max;
} Range;

const TinctParam *parameter_find(const TinctPlugin *plugin, const char *name) {
    for (const TinctParam *param = plugin->params; param && param->name; param++)
        if (is_equal_ignoring_case(param->name, name))
            return param;
    return nullptr;
}

ValueKind parameter_get_value_kind(const TinctParam *param) {
    switch (param->type) {
    case TINCT_PARAM_VECTOR:
        return VALUE_VECTOR;
    case TINCT_PARAM_COLOR:
        return VALUE_COLOR;
    case TINCT_PARAM_COLOR_MAP:
    case TINCT_PARAM_DATA_MAP:
        return VALUE_MAP;
    case TINCT_PARAM_MESH:
        return VALUE_MESH;
    default:
        return VALUE_NUMBER;
    }
}

int parameter_get_component_count(const TinctParam *param) {
    return param->type == TINCT_PARAM_VECTOR || param->type == TINCT_PARAM_COLOR ? 3 : 1;
}

Choice choices_get_word(const char *choices, int choice_index) {
    Choice choice = {choices, 0};
    for (int i = 0; i <= choice_index; i++) {
        choice.text += choice.length;
        choice.text += strspn(choice.text, " ");
        choice.length = (int)strcspn(choice.text, " ");
    }
    return choice;
}

static int count_choices(const char *choices) {
    int choice_count = 0;
    while (choices_get_word(choices, choice_count).length > 0)
        choice_count++;
    return choice_count;
}

static Range get_range(const TinctParam *param) {
    if (param->type == TINCT_PARAM_BOOL)
        return (Range){0, 1};
    if (param->type == TINCT_PARAM_CHOICE)
        return (Range){0, count_choices(param->choices) - 1};
    const double type_max = param->type == TINCT_PARAM_INT ? (double)INT_MAX : (double)FLT_MAX;
    const Range type_range = {param->type == TINCT_PARAM_COLOR ? 0 : -type_max, type_max};
    if (param->min == 0 && param->max == 0)
        return type_range;
    return (Range){fmax(param->min, type_range.min), fmin(param->max, type_range.max)};
}

double parameter_clamp(const TinctParam *param, double number) {
    const Range range = get_range(param);
    return fmin(fmax(number, range.min), range.max);
}

// snprintf in the "C" locale.
PRINTF_LIKE(3) static void format_in_c_locale(char *text, size_t text_capacity, const char *format, ...) {
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    const locale_t previous_locale = uselocale(c_locale);
    va_list arguments;
    va_start(arguments);
    vsnprintf(text, text_capacity, format, arguments);
    va_end(arguments);
    uselocale(previous_locale);
    if (c_locale)
        freelocale(c_locale);
}

// ---- Validation ----

static bool is_integral_type(TinctParamType type) {
    return type == TINCT_PARAM_INT || type == TINCT_PARAM_BOOL || type == TINCT_PARAM_CHOICE;
}

static bool is_in_range(const TinctParam *param, double number) {
    if (param->type == TINCT_PARAM_VECTOR && param->min < number && number < param->max &&
        fabs(number) <= FLT_MAX)
        return true; // the common case of tinct_node_set_transform
    const double clamped_number = parameter_clamp(param, number);
    // Bounds are floats, so a bound of 0.1 differs slightly from the double that "0.1" parses to.
    return clamped_number == number || (!is_integral_type(param->type) && fabs(number) <= FLT_MAX &&
                                        (float)clamped_number == (float)number);
}

static bool validate_component(const TinctParam *param, double number, SourceLocation location,
                               TinctError *error) {
    const bool is_within_range = is_in_range(param, number);
    if (is_within_range && (!is_integral_type(param->type) || number == floor(number)))
        return true;
    const Range range = get_range(param);
    char cause[128];
    if (is_within_range)
        format_in_c_locale(cause, sizeof cause, "'%.15g' is not an integer", number);
    else if (range.max == FLT_MAX && number < range.min)
        format_in_c_locale(cause, sizeof cause, "'%.15g' is out of range; use %.7g or more", number,
                           range.min);
    else
        format_in_c_locale(cause, sizeof cause, "'%.15g' is out of range; use %.7g to %.7g", number,
                           range.min, range.max);
    return set_input_error(error, location, "%s: %s", param->name, cause);
}

bool parameter_validate(const TinctParam *param, const double *numbers, int number_count,
                        SourceLocation location, Value *value, TinctError *error) {
    const int component_count = parameter_get_component_count(param);
    if (number_count != 1 && number_count != component_count)
        return set_input_error(error, location, "%s takes %s, not %d numbers", param->name,
                               component_count == 1 ? "one number" : "one number or three", number_count);
    Value validated_value = {.kind = parameter_get_value_kind(param)};
    for (int i = 0; i < component_count; i++) {
        validated_value.numbers[i] = numbers[number_count == 1 ? 0 : i];
        if (!validate_component(param, validated_value.numbers[i], location, error))
            return false;
    }
    *value = validated_value;
    return true;
}

// ---- Formatting ----

// Returns false unless 8-bit sRGB represents `color` exactly.
static bool format_hex_color(const double color[3], char *text, size_t text_capacity) {
    unsigned srgb_channels[3];
    for (int i = 0; i < 3; i++) {
        srgb_channels[i] = (unsigned)lround(255 * convert_linear_to_srgb(fmin(fmax(color[i], 0), 1)));
        if (fabs(convert_srgb_to_linear(srgb_channels[i] / 255.0) - color[i]) > 1e-14)
            return false;
    }
    snprintf(text, text_capacity, "#%02x%02x%02x", srgb_channels[0], srgb_channels[1], srgb_channels[2]);
    return true;
}

// If `is_color`, three integers are written with a decimal point, which denotes linear, not 8-bit, values.
static void format_triple(const double numbers[3], char *text, size_t text_capacity, bool is_color) {
    format_in_c_locale(text, text_capacity, "%.15g %.15g %.15g", numbers[0], numbers[1], numbers[2]);
    if (is_color && !strpbrk(text, ".e"))
        format_in_c_locale(text, text_capacity, "%.1f %.1f %.1f", numbers[0], numbers[1], numbers[2]);
}

void parameter_format(const TinctParam *param, const Value *value, char *text, size_t text_capacity) {
    const double *numbers = value->numbers;
    const ValueKind kind = parameter_get_value_kind(param);
    if (param->type == TINCT_PARAM_BOOL) {
        snprintf(text, text_capacity, "%s", numbers[0] != 0 ? "true" : "false");
    } else if (param->type == TINCT_PARAM_CHOICE) {
        const Choice choice = choices_get_word(param->choices, (int)parameter_clamp(param, numbers[0]));
        snprintf(text, text_capacity, "%.*s", choice.length, choice.text);
    } else if (kind == VALUE_NUMBER) {
        format_in_c_locale(text, text_capacity, "%.15g", numbers[0]);
    } else if (kind == VALUE_MAP || kind == VALUE_MESH) {
        snprintf(text, text_capacity, "%s", "");
    } else if (kind == VALUE_VECTOR || !format_hex_color(numbers, text, text_capacity)) {
        format_triple(numbers, text, text_capacity, kind == VALUE_COLOR);
    }
}
