// Small files that declare or expand to excessive sizes, rendered under memory and CPU time limits.
#include "unit/import/fixture.h"

#include <string.h>

static void assert_model_is_rejected(const char *path, const char *expected_cause) {
    const CommandResult command_result =
        run_command("%s tinct render '%s' -o out.png", RESOURCE_LIMITS, path);
    assert_contains(command_result.standard_error, expected_cause);
    assert_int_equal(command_result.exit_status, 1);
}

static void test_count_beyond_file_size_is_rejected(void **) {
    const uint8_t stl_bytes[134] = {[80] = 0xff, 0xff, 0xff, 0xff};
    assert_model_is_rejected(write_temporary_file("a.stl", stl_bytes, sizeof stl_bytes),
                             "its header declares 4294967295 triangles");
    const char *ply_format =
        "ply\nformat binary_little_endian 1.0\nelement vertex %s\nproperty float x\nproperty float y\n"
        "property list uint double z\nend_header\n12345678zzzz";
    assert_model_is_rejected(write_temporary_text("a.ply", format_string(ply_format, "4000000000")),
                             "the limit is");
    assert_model_is_rejected(write_temporary_text("a.ply", format_string(ply_format, "90000000")),
                             "truncated");
    assert_model_is_rejected(write_temporary_text("a.ply", format_string(ply_format, "1")), "truncated");
    assert_model_is_rejected(write_temporary_text("a.obj", "v 0 0 0\nf 1 1 99999999999999999999\n"),
                             "there is no vertex");
}

static void test_archive_beyond_size_limit_is_rejected(void **) {
    const size_t model_size = 32 << 20;
    char *spaces = memset(allocate_zeroed(model_size, 1), ' ', model_size);
    const char *path = write_3mf("a.3mf", spaces);
    free(spaces);
    assert_model_is_rejected(path, "exceeds the limit");

    // The same archive, with an uncompressed size of 100 bytes in the central directory.
    Bytes bytes = {0};
    assert_ok(file_read(path, &bytes, &last_error), last_error);
    uint8_t *directory_entry = memmem(bytes.data, bytes.size, "PK\1\2", 4);
    memcpy(directory_entry + 24, (uint8_t[]){100, 0, 0, 0}, 4);
    assert_model_is_rejected(write_temporary_file("a.3mf", bytes.data, bytes.size), "cannot extract");
    file_release(&bytes);
}

// Writes a 3MF file with `nesting_depth` nested objects.
// Each object has `component_count` components that refer to the previous object.
static const char *write_nested_objects(int nesting_depth, int component_count) {
    char text[100000] = "<model><resources><object id='0'/>";
    char *text_end = text + strlen(text);
    for (int level = 1; level <= nesting_depth; level++) {
        text_end = stpcpy(text_end, format_string("<object id='%d'>", level));
        for (int i = 0; i < component_count; i++)
            text_end = stpcpy(text_end, format_string("<component objectid='%d'/>", level - 1));
        text_end = stpcpy(text_end, "</object>");
    }
    stpcpy(text_end,
           format_string("</resources><build><item objectid='%d'/></build></model>", nesting_depth));
    return write_3mf("a.3mf", text);
}

static void test_excessive_expansion_and_nesting_are_rejected(void **) {
    assert_model_is_rejected(write_nested_objects(60, 2), "expanded components exceed the limit");
    assert_model_is_rejected(write_nested_objects(1100, 1), "nest deeper");
    char nested_elements[3 * 1100 + 1] = "";
    for (size_t i = 0; i + 1 < sizeof nested_elements; i++)
        nested_elements[i] = "<a>"[i % 3];
    assert_model_is_rejected(write_3mf("a.3mf", nested_elements), "nest deeper");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_count_beyond_file_size_is_rejected),
        cmocka_unit_test(test_archive_beyond_size_limit_is_rejected),
        cmocka_unit_test(test_excessive_expansion_and_nesting_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
