#include "base/math.h"
#include "scene/value.h"
#include "support/support.h"

#include <locale.h>
#include <string.h>

static const TinctParam NUMBER_PARAM = {"size", TINCT_PARAM_FLOAT, .min = 0.1F, .max = 10};
static const TinctParam INTEGER_PARAM = {"count", TINCT_PARAM_INT, .min = 1, .max = 16};
static const TinctParam BOOLEAN_PARAM = {.name = "on", .type = TINCT_PARAM_BOOL};
static const TinctParam CHOICE_PARAM = {"shape", TINCT_PARAM_CHOICE, .choices = "sphere cube cubes"};
static const TinctParam VECTOR_PARAM = {"wind", TINCT_PARAM_VECTOR, .min = -9, .max = 9};
static const TinctParam COLOR_PARAM = {.name = "tint", .type = TINCT_PARAM_COLOR};

static const struct {
    const TinctParam *param;
    const char *text;
    double numbers[3];
} VALID_VALUES[] = {
    {&NUMBER_PARAM, "0.1", {0.1}},
    {&NUMBER_PARAM, " +2.5E0\r\n", {2.5}},
    {&NUMBER_PARAM, ".5", {0.5}},
    {&INTEGER_PARAM, "16", {16}},
    {&INTEGER_PARAM, "4.0", {4}},
    {&BOOLEAN_PARAM, "True", {1}},
    {&BOOLEAN_PARAM, "YES", {1}},
    {&BOOLEAN_PARAM, "on", {1}},
    {&BOOLEAN_PARAM, "1", {1}},
    {&BOOLEAN_PARAM, "false", {}},
    {&BOOLEAN_PARAM, "No", {}},
    {&BOOLEAN_PARAM, "off ", {}},
    {&BOOLEAN_PARAM, "0", {}},
    {&CHOICE_PARAM, "CUBE", {1}},
    {&CHOICE_PARAM, "cubes", {2}},
    {&VECTOR_PARAM, "1 -2\t3", {1, -2, 3}},
    {&VECTOR_PARAM, "1,2,3", {1, 2, 3}},
    {&VECTOR_PARAM, "0.5, 2 , -3", {0.5, 2, -3}},
    {&VECTOR_PARAM, "0.5,1.5 2", {0.5, 1.5, 2}},
    {&VECTOR_PARAM, "2", {2, 2, 2}},
    {&COLOR_PARAM, "0.25", {0.25, 0.25, 0.25}},
    {&COLOR_PARAM, "4, 0.5, 0", {4, 0.5, 0}},
    {&COLOR_PARAM, "#FF8000", {1, 0.21586050011389926, 0}},
    {&COLOR_PARAM, "#08f", {0, 0.24620132670783548, 1}},
};

static void assert_parsed_value(size_t case_index, const char *text) {
    Value value;
    TinctError error;
    assert_ok(parameter_parse(VALID_VALUES[case_index].param, text, (SourceLocation){}, &value, &error),
              error);
    assert_int_equal(value.kind, parameter_get_value_kind(VALID_VALUES[case_index].param));
    for (int i = 0; i < 3; i++)
        assert_near(value.numbers[i], VALID_VALUES[case_index].numbers[i], 1e-12);
}

static void test_values_parse_and_round_trip(void **) {
    for (size_t i = 0; i < COUNT_OF(VALID_VALUES); i++) {
        assert_parsed_value(i, VALID_VALUES[i].text);
        Value value = {};
        memcpy(value.numbers, VALID_VALUES[i].numbers, sizeof value.numbers);
        char text[100];
        parameter_format(VALID_VALUES[i].param, &value, text, sizeof text);
        assert_parsed_value(i, text);
    }
}

static void test_invalid_value_reports_cause(void **) {
    static const struct {
        const TinctParam *param;
        const char *text, *expected_message;
    } invalid_values[] = {
        {&NUMBER_PARAM, "0,5", "a.ini:3: size: '0,5' is ambiguous"},
        {&VECTOR_PARAM, "0,5", "decimal comma"},
        {&VECTOR_PARAM, "0,5 1", "decimal comma"},
        {&COLOR_PARAM, "0,5 0,5 0,5", "decimal comma"},
        {&NUMBER_PARAM, "0.09", "out of range; use 0.1 to 10"},
        {&NUMBER_PARAM, "1e999", "out of range"},
        {&NUMBER_PARAM, "nan", "is not a number"},
        {&NUMBER_PARAM, "2cm", "is not a number"},
        {&NUMBER_PARAM, "1 2", "is not a number"},
        {&NUMBER_PARAM, " ", "size has no value"},
        {&INTEGER_PARAM, "2.5", "not an integer"},
        {&INTEGER_PARAM, "17", "use 1 to 16"},
        {&BOOLEAN_PARAM, "ture", "did you mean 'true'?"},
        {&CHOICE_PARAM, "shpere", "one of: sphere cube cubes; did you mean 'sphere'?"},
        {&VECTOR_PARAM, "1 2", "one number or three"},
        {&VECTOR_PARAM, "1 2 3 4", "one number or three"},
        {&VECTOR_PARAM, "1,,2,3", "one number or three"},
        {&VECTOR_PARAM, "1 2 10", "use -9 to 9"},
        {&COLOR_PARAM, "#12345", "#rrggbb"},
        {&COLOR_PARAM, "#12345g", "#rrggbb"},
        {&COLOR_PARAM, "reddish", "#rrggbb"},
        {&COLOR_PARAM, "-1", "use 0 or more"},
    };
    for (size_t i = 0; i < COUNT_OF(invalid_values); i++) {
        Value value;
        TinctError error;
        assert_false(parameter_parse(invalid_values[i].param, invalid_values[i].text,
                                     (SourceLocation){"a.ini", 3}, &value, &error));
        assert_contains(error.message, invalid_values[i].expected_message);
    }
}

static void test_8_bit_colors_format_as_hex(void **) {
    char text[100];
    parameter_format(&COLOR_PARAM,
                     &(Value){.numbers = {convert_srgb_to_linear(0.8), convert_srgb_to_linear(0.6), 0}}, text,
                     sizeof text);
    assert_string_equal(text, "#cc9900");
    parameter_format(&COLOR_PARAM, &(Value){.numbers = {2, 0.5, 0}}, text, sizeof text);
    assert_string_equal(text, "2 0.5 0");
}

static void test_color_syntax_check_separates_srgb_from_hdr(void **) {
    const char *byte_color_cases[][2] = {
        {"255 128 0", "#ff8000"}, {"17,17,17", "#111111"}, {"128", "#808080"}, {"808080", "#808080"},
        {"000080", "#000080"},    {"0xFF8000", "#FF8000"}, {"f80", "#f80"},    {"888", "#888"}};
    TinctError error;
    for (size_t i = 0; i < COUNT_OF(byte_color_cases); i++) {
        assert_false(parameter_check_color_syntax(&COLOR_PARAM, byte_color_cases[i][0], 16,
                                                  (SourceLocation){}, &error));
        assert_contains(error.message, format_string("write %s", byte_color_cases[i][1]));
    }
    const char *valid_texts[] = {"1 1 1", "16 8 0", "255.0 128 0", "1000 800 600", "1e3",
                                 "5000",  "0.5",    "000000",      "#808080"};
    for (size_t i = 0; i < COUNT_OF(valid_texts); i++)
        assert_ok(parameter_check_color_syntax(&COLOR_PARAM, valid_texts[i], 16, (SourceLocation){}, &error),
                  error);
}

static void test_parsing_ignores_locale(void **state) {
    if (run_command("localedef -i de_DE -f ISO-8859-1 ./comma").exit_status != 0)
        skip();
    setenv("LOCPATH", get_temporary_path(""), 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_string_equal(format_string("%g", 0.5), "0,5");
    test_values_parse_and_round_trip(state);
    test_invalid_value_reports_cause(state);
    setlocale(LC_NUMERIC, "C");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_parse_and_round_trip),
        cmocka_unit_test(test_invalid_value_reports_cause),
        cmocka_unit_test(test_8_bit_colors_format_as_hex),
        cmocka_unit_test(test_color_syntax_check_separates_srgb_from_hdr),
        cmocka_unit_test(test_parsing_ignores_locale),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
