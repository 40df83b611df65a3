#include "scene/property.h"

#include "base/text.h"
#include "scene/color_names.h"

#include <string.h>

// Integer color components up to this limit are linear HDR values. Larger integers are rejected as 8-bit
// sRGB.
constexpr int MAX_LINEAR_COLOR_INTEGER = 16;

const Property *property_find(const PropertyTable *table, const char *name) {
    // Comparing the first letter rejects most candidates without a call.
    const int first_letter = name[0] | ('a' - 'A');
    for (const Property *property = table->properties; property->param.name; property++)
        if (property->param.name[0] == first_letter && is_equal_ignoring_case(property->param.name, name))
            return property;
    return nullptr;
}

bool property_has_text_value(const Property *property) {
    return property->is_name || property->param.type >= TINCT_PARAM_COLOR_MAP;
}

const char *property_check_nonzero(const double *numbers) {
    return numbers[0] == 0 && numbers[1] == 0 && numbers[2] == 0
               ? "is zero; specify a direction, such as 0 1 0"
               : nullptr;
}

// ---- Validation ----

static bool parse_property_text(const Property *property, const char *text, SourceLocation location,
                                Value *parsed_value, TinctError *error) {
    TinctParam param = property->param;
    if (property->accepts_hex && is_srgb_color_syntax(text))
        param.type = TINCT_PARAM_COLOR;
    if ((param.type == TINCT_PARAM_COLOR || property->accepts_hex) &&
        !parameter_check_color_syntax(&param, text, property->is_display_color ? 1 : MAX_LINEAR_COLOR_INTEGER,
                                      location, error))
        return false;
    if (parameter_parse(&param, text, location, parsed_value, error))
        return true;
    Suggestion suggestion = {.misspelled_name = text};
    if (property->keyword)
        suggestion_add_candidate(&suggestion, property->keyword);
    if (property->second_keyword)
        suggestion_add_candidate(&suggestion, property->second_keyword);
    return suggestion.text[0] &&
           set_input_error(error, location, "%s: '%.80s' is not valid%s", param.name, text, suggestion.text);
}

// A number selects the choice with the same numeric value, as in choices = "1 2 4", and is never an index.
static bool select_numeric_choice(const TinctParam *param, const PropertyValue *input_value,
                                  SourceLocation location, Value *choice_value, TinctError *error) {
    for (int i = 0; input_value->number_count == 1 && choices_get_word(param->choices, i).length > 0; i++) {
        const Choice choice = choices_get_word(param->choices, i);
        double number = 0;
        if (parse_number(choice.text, &number) == choice.text + choice.length &&
            number == input_value->numbers[0]) {
            choice_value->numbers[0] = i;
            return true;
        }
    }
    return set_input_error(error, location, "%s takes one of: %s; not %g", param->name, param->choices,
                           input_value->numbers[0]);
}

// The C API has no type of two components, so a third component of 0 is accepted.
static bool convert_to_pair(const TinctParam *param, const PropertyValue *input_value,
                            SourceLocation location, Value *converted_value, TinctError *error) {
    if (input_value->number_count == 0)
        return parameter_parse_pair(param, input_value->text, location, converted_value, error);
    if (input_value->number_count == 3 && input_value->numbers[2] != 0)
        return set_input_error(error, location, "%s takes two numbers, so the third must be 0, not %g",
                               param->name, input_value->numbers[2]);
    const double numbers[3] = {input_value->numbers[0], input_value->numbers[input_value->number_count > 1]};
    return parameter_validate(param, numbers, 3, location, converted_value, error);
}

static bool convert_to_numbers(const Property *property, const PropertyValue *input_value,
                               SourceLocation location, Value *converted_value, TinctError *error) {
    const TinctParam *param = &property->param;
    if (property->is_pair)
        return convert_to_pair(param, input_value, location, converted_value, error);
    if (input_value->number_count == 0)
        return parse_property_text(property, input_value->text, location, converted_value, error);
    if (property->accepts_index)
        return parameter_validate(
            &(TinctParam){.name = param->name, .type = TINCT_PARAM_INT, .max = MAX_NODES},
            input_value->numbers, input_value->number_count, location, converted_value, error);
    if (property_has_text_value(property))
        return set_input_error(error, location, "%s takes a name or a path, not a number (%g)", param->name,
                               input_value->numbers[0]);
    if (param->type == TINCT_PARAM_CHOICE)
        return select_numeric_choice(param, input_value, location, converted_value, error);
    return parameter_validate(param, input_value->numbers, input_value->number_count, location,
                              converted_value, error);
}

static bool is_name_or_path(const Property *property, const char *text) {
    if (!property->accepts_name)
        return property_has_text_value(property);
    double number = 0;
    const char *number_end = parse_number(text + strspn(text, " \t"), &number);
    return !number_end || (*number_end && !strchr(", \t", *number_end));
}

// Returns the keyword of `property` that matches `text` case-insensitively, or nullptr.
static const char *find_matching_keyword(const Property *property, const char *text) {
    const char *const keywords[] = {property->keyword, property->second_keyword};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (keywords[i] && is_equal_ignoring_case(text, keywords[i]))
            return keywords[i];
    return nullptr;
}

bool property_validate(const Property *property, const PropertyValue *input_value, SourceLocation location,
                       PropertyValue *value, TinctError *error) {
    const bool is_text = input_value->number_count == 0;
    const char *keyword = is_text ? find_matching_keyword(property, input_value->text) : nullptr;
    if (keyword || (is_text && is_name_or_path(property, input_value->text))) {
        *value = TEXT_VALUE(keyword ? keyword : input_value->text);
        return true;
    }
    Value converted_value = {};
    if (!convert_to_numbers(property, input_value, location, &converted_value, error))
        return false;
    const char *violation = property->check ? property->check(converted_value.numbers) : nullptr;
    PropertyValue validated_value = {.number_count = property_get_component_count(property),
                                     .is_hex_color = is_text && is_srgb_color_syntax(input_value->text)};
    memcpy(validated_value.numbers, converted_value.numbers, sizeof validated_value.numbers);
    if (violation)
        return set_input_error(error, location, "%s %s (%s=%s)", property->param.name, violation,
                               property->param.name,
                               property_format(property, &validated_value, (char[PROPERTY_TEXT_SIZE]){}));
    *value = validated_value;
    return true;
}

static const char *format_property_value(const Property *property, const void *object,
                                         char buffer[static PROPERTY_TEXT_SIZE]) {
    const PropertyValue value = property_get(property, object);
    return property_format(property, &value, buffer);
}

bool constraint_report_violation(const PropertyTable *table, const Constraint *constraint, const void *object,
                                 SourceLocation location, TinctError *error) {
    const Property *first_property = property_find(table, constraint->first_key);
    const Property *second_property = property_find(table, constraint->second_key);
    if (first_property->is_node_reference) // its stored value is an id, which a scene file does not contain
        return set_error_at(error, constraint->error_code, location, "%s", constraint->message);
    char first_text[PROPERTY_TEXT_SIZE], second_text[PROPERTY_TEXT_SIZE];
    return set_error_at(error, constraint->error_code, location, "%s (%s=%s, %s=%s)", constraint->message,
                        constraint->first_key, format_property_value(first_property, object, first_text),
                        constraint->second_key, format_property_value(second_property, object, second_text));
}

bool property_validate_object(const PropertyTable *table, const void *object, TinctError *error) {
    for (const Property *property = table->properties; property->param.name; property++) {
        const TinctParamType type = property->param.type;
        if (!property_is_stored(property) ||
            (type != TINCT_PARAM_FLOAT && type != TINCT_PARAM_INT && type != TINCT_PARAM_VECTOR))
            continue;
        const PropertyValue input_value = property_get(property, object);
        PropertyValue value;
        if (input_value.number_count > 0 &&
            !property_validate(property, &input_value, (SourceLocation){}, &value, error))
            return false;
    }
    for (const Constraint *constraint = table->constraints; constraint && constraint->message; constraint++)
        if (!constraint->is_satisfied(object))
            return constraint_report_violation(table, constraint, object, (SourceLocation){}, error);
    return true;
}

// ---- Access ----

void property_set(Scene *scene, const PropertyTable *table, const Property *property, void *object,
                  const PropertyValue *value) {
    void *field = (char *)object + property->param.offset;
    if (property->set)
        property->set(object, value);
    else if (property->field_size == sizeof(bool))
        *(bool *)field = value->numbers[0] != 0;
    else if (property->field_size == sizeof(int))
        *(int *)field = (int)value->numbers[0];
    else
        memcpy(field, value->numbers, property->field_size);
    scene->revision++;
    scene->structure_revision += property->is_visibility;
    if (table->increment_revision)
        table->increment_revision(scene, object);
}

PropertyValue property_get(const Property *property, const void *object) {
    if (property->get)
        return property->get(object);
    PropertyValue value = property->default_value;
    value.number_count = value.text ? 0 : property_get_component_count(property);
    if (property->field_size == 0)
        return value;
    const void *field = (const char *)object + property->param.offset;
    if (property->field_size == sizeof(bool))
        value.numbers[0] = *(const bool *)field;
    else if (property->field_size == sizeof(int))
        value.numbers[0] = *(const int *)field;
    else
        memcpy(value.numbers, field, property->field_size);
    return value;
}

const char *property_format(const Property *property, const PropertyValue *value,
                            char buffer[static PROPERTY_TEXT_SIZE]) {
    if (value->number_count == 0)
        return value->text;
    const double *numbers = value->numbers;
    TinctParam param = property->param;
    // A vector with a component above 1 is formatted as a color, so that the text passes
    // parameter_check_color_syntax.
    if (property->accepts_hex && fmax(numbers[0], fmax(numbers[1], numbers[2])) > 1)
        param.type = TINCT_PARAM_COLOR;
    parameter_format(&param, &(Value){.numbers = {numbers[0], numbers[1], numbers[2]}}, buffer,
                     PROPERTY_TEXT_SIZE);
    char *last_separator = property->is_pair ? strrchr(buffer, ' ') : nullptr;
    if (last_separator)
        *last_separator = '\0';
    return buffer;
}
