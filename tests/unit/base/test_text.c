#include "support/support.h"

#include "base/escape.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void test_parse_number_matches_strtod(void **) {
    const char *number_texts[] = {"0",
                                  "-1.5",
                                  "+.25",
                                  "3.",
                                  "1e9",
                                  "1.25E-7",
                                  "4500000.123456",
                                  "0e999",
                                  "12345678901234567890123",
                                  "1e",
                                  "0.000000000000000000000000012345"};
    for (size_t i = 0; i < sizeof number_texts / sizeof *number_texts; i++) {
        char *expected_end = nullptr;
        const double expected_value = strtod(number_texts[i], &expected_end);
        double parsed_value = 0;
        assert_ptr_equal(parse_number(number_texts[i], &parsed_value), expected_end);
        assert_near(parsed_value, expected_value, fabs(expected_value) * 5e-16);
    }
    double parsed_value = 0;
    assert_null(parse_number("nan", &parsed_value));
    assert_null(parse_number("-.", &parsed_value));
}

static void test_suggestion_selects_closest_candidate(void **) {
    Suggestion suggestion = {.misspelled_name = "lenght"};
    suggestion_add_candidate(&suggestion, "density");
    assert_string_equal(suggestion.text, "");
    suggestion_add_candidate(&suggestion, "height");
    suggestion_add_candidate(&suggestion, "length");
    assert_string_equal(suggestion.text, "; did you mean 'length'?");
}

static void test_escape_text_escapes_controls_and_invalid_utf8(void **) {
    const char *test_cases[][2] = {
        {"plain \\ text", "plain \\ text"},
        {"caf\xc3\xa9 \xe6\x9c\xba \xf0\x9f\x90\x87", "caf\xc3\xa9 \xe6\x9c\xba \xf0\x9f\x90\x87"},
        {"\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},          // a C1 control
        {"caf\xe9.stl", "caf\\xe9.stl"},     // Latin-1
        {"\xc0\xaf", "\\xc0\\xaf"},          // an overlong encoding
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"}, // a surrogate
        {"\xe6\x9c", "\\xe6\\x9c"},          // a truncated sequence
    };
    for (size_t i = 0; i < sizeof test_cases / sizeof *test_cases; i++) {
        char escaped_text[64];
        assert_int_equal(escape_text(test_cases[i][0], escaped_text, sizeof escaped_text),
                         strlen(test_cases[i][1]));
        assert_string_equal(escaped_text, test_cases[i][1]);
        escape_text(test_cases[i][1], escaped_text, sizeof escaped_text);
        assert_string_equal(escaped_text, test_cases[i][1]);
    }
}

static void test_escape_text_truncates_at_character_boundary(void **) {
    char escaped_text[4];
    assert_int_equal(escape_text("ab\xc3\xa9z", escaped_text, sizeof escaped_text), 5);
    assert_string_equal(escaped_text, "ab");
}

static void test_error_message_includes_cause_after_long_path(void **) {
    char path[2000] = {};
    memset(path, '\t', sizeof path - 1);
    TinctError error;
    set_limit_error(&error, ((SourceLocation){path, 7}), "name '%s' is too long", "a\rb");
    assert_contains(error.message, "\\x09:7: name 'a\\x0db' is too long");
    assert_int_equal(error.code, TINCT_ERROR_LIMIT_EXCEEDED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_parse_number_matches_strtod),
        cmocka_unit_test(test_suggestion_selects_closest_candidate),
        cmocka_unit_test(test_escape_text_escapes_controls_and_invalid_utf8),
        cmocka_unit_test(test_escape_text_truncates_at_character_boundary),
        cmocka_unit_test(test_error_message_includes_cause_after_long_path),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
