#include "support/support.h"

#include "base/string_map.h"

static int stored_values[3];

static void test_map_retains_first_value_until_removed(void **) {
    StringMap map = {};
    assert_true(string_map_insert(&map, "wheel", &stored_values[0]));
    assert_true(string_map_insert(&map, "wheel", &stored_values[1]));
    assert_true(string_map_insert(&map, "Wheel", &stored_values[2]));
    assert_null(string_map_find(&map, "whee"));
    assert_ptr_equal(string_map_remove(&map, "wheel"), &stored_values[0]);
    assert_null(string_map_find(&map, "wheel"));
    assert_ptr_equal(string_map_find(&map, "Wheel"), &stored_values[2]);
    string_map_release(&map);
}

static void test_case_insensitive_map_folds_ascii(void **) {
    StringMap map = {.is_case_insensitive = true};
    assert_true(string_map_insert(&map, "Wheel", &stored_values[0]));
    assert_ptr_equal(string_map_find(&map, "wHEEL"), &stored_values[0]);
    string_map_release(&map);
}

static void test_byte_keys_may_contain_null_bytes(void **) {
    StringMap map = {};
    assert_true(string_map_insert_bytes(&map, "a\0b", 3, &stored_values[0]));
    assert_true(string_map_insert_bytes(&map, "a\0c", 3, &stored_values[1]));
    assert_ptr_equal(string_map_find_bytes(&map, "a\0c", 3), &stored_values[1]);
    assert_null(string_map_find(&map, "a"));
    string_map_release(&map);
}

static void append_key(void *context, const char *key, void *) {
    const char **concatenated_keys = context;
    *concatenated_keys = format_string("%s%s", *concatenated_keys, key);
}

static void test_traversal_is_in_key_order(void **) {
    StringMap map = {};
    for (const char *letter = "dbeac"; *letter; letter++)
        assert_true(string_map_insert_bytes(&map, letter, 1, stored_values));
    const char *concatenated_keys = "";
    string_map_for_each(&map, append_key, (void *)&concatenated_keys);
    assert_string_equal(concatenated_keys, "abcde");
    string_map_release(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_map_retains_first_value_until_removed),
        cmocka_unit_test(test_case_insensitive_map_folds_ascii),
        cmocka_unit_test(test_byte_keys_may_contain_null_bytes),
        cmocka_unit_test(test_traversal_is_in_key_order),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
