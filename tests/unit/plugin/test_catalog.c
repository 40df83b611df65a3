#include "probe.h"
#include "support/support.h"

#include <math.h>
#include <tinct/catalog.h>

static TinctError error;

static void assert_invalid_argument(bool has_succeeded, const char *argument_name) {
    assert_false(has_succeeded);
    assert_int_equal(error.code, TINCT_ERROR_INVALID_ARGUMENT);
    assert_contains(error.message, format_string(": %s must", argument_name));
}

static void test_catalog_rejects_invalid_arguments(void **) {
    TinctEngine *engine = tinct_engine_create(&(TinctEngineOptions){.threads = 1}, &error);
    assert_ok(engine, error);
    const TinctPluginFile *plugin_files;
    size_t file_count;
    TinctCheckReport report;
    assert_invalid_argument(tinct_plugin_list(nullptr, &plugin_files, &file_count, &error), "engine");
    assert_invalid_argument(tinct_plugin_list(engine, nullptr, &file_count, &error), "files");
    assert_invalid_argument(tinct_plugin_list(engine, &plugin_files, nullptr, &error), "file_count");
    assert_invalid_argument(tinct_plugin_find(nullptr, "flat", &error), "engine");
    assert_invalid_argument(tinct_plugin_find(engine, nullptr, &error), "name");
    assert_invalid_argument(tinct_plugin_check(nullptr, 0, &report, &error), "path");
    assert_invalid_argument(tinct_plugin_check("flat.so", 0, nullptr, &error), "report");
    assert_invalid_argument(tinct_plugin_check("flat.so", NAN, &report, &error), "timeout_seconds");
    assert_false(tinct_plugin_name_is_valid(nullptr));
    assert_null(tinct_plugin_find(engine, "missing", nullptr));
    tinct_engine_destroy(engine);
}

static void test_check_sets_error_code(void **) {
    TinctCheckReport report;
    assert_false(tinct_plugin_check(get_temporary_path("missing.so"), 0, &report, &error));
    assert_int_equal(error.code, TINCT_ERROR_NOT_FOUND);
    assert_false(tinct_plugin_check(PROBE_DIR "/crashing.so", 0, &report, &error));
    assert_int_equal(error.code, TINCT_ERROR_PLUGIN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_catalog_rejects_invalid_arguments),
        cmocka_unit_test(test_check_sets_error_code),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
