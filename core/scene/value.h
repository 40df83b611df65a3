// Values of plugin parameters and scene properties: validation, parsing and formatting.
#pragma once

#include "scene/material.h"

// Ignores letter case. Returns nullptr if `plugin` has no parameter `name`.
const TinctParam *parameter_find(const TinctPlugin *plugin, const char *name);

ValueKind parameter_get_value_kind(const TinctParam *param);
// Returns 3 if `param` is a vector or a color, otherwise 1.
int parameter_get_component_count(const TinctParam *param);

// Clamps `number`, one component, to the range of `param`. A range of 0 to 0 means unbounded.
double parameter_clamp(const TinctParam *param, double number);

// Checks the component count, range and integrality of `numbers`, and copies them to `value`. A single number
// is broadcast to all components. For a choice, the number is the choice's index.
[[nodiscard]] bool parameter_validate(const TinctParam *param, const double *numbers, int number_count,
                                      SourceLocation location, Value *value, TinctError *error);

// A word of a space-separated list. `text` is not null-terminated.
typedef struct Choice {
    const char *text;
    int length; // 0 if `choice_index` is past the last word
} Choice;

Choice choices_get_word(const char *choices, int choice_index);

// Parses `text` and validates the result. Fails for maps and meshes, whose values are file names.
bool parameter_parse(const TinctParam *param, const char *text, SourceLocation location, Value *value,
                     TinctError *error);
// As parameter_parse, for a vector that is written with two components. The third component is 0.
[[nodiscard]] bool parameter_parse_pair(const TinctParam *param, const char *text, SourceLocation location,
                                        Value *value, TinctError *error);

// Rejects a color `text` that parameter_parse would misread as linear: hexadecimal digits without '#', or
// integers from 0 to 255 of which one exceeds `max_linear_integer`. The error message shows the correct
// syntax.
[[nodiscard]] bool parameter_check_color_syntax(const TinctParam *param, const char *text,
                                                int max_linear_integer, SourceLocation location,
                                                TinctError *error);

// Writes to `text` a string that parses back to `value`, independent of the locale.
void parameter_format(const TinctParam *param, const Value *value, char *text, size_t text_capacity);
