#include "base/cpu.h"
#include "plugin/registry.h"
#include "probe.h"
#include "support/support.h"

#include <stdlib.h>
#include <unistd.h>

static const SourceLocation SHADER_KEY_LOCATION = {"a.ini", 7};

static PluginRegistry *create_registry(const char *directory, const char *search_path, TinctIsa isa) {
    TinctError error;
    setenv("TINCT_PLUGIN_PATH", search_path, 1);
    PluginRegistry *registry = registry_create((const char *[]){directory, nullptr}, isa, &error);
    assert_ok(registry, error);
    return registry;
}

static void assert_lookup_fails(PluginRegistry *registry, const char *name, const char *expected_message) {
    TinctError error;
    assert_null(registry_find_plugin(registry, name, SHADER_KEY_LOCATION, &error));
    assert_contains(error.message, "a.ini:7: ");
    assert_contains(error.message, expected_message);
}

static void test_registry_selects_variant_and_ignores_case(void **) {
    TinctIsa widest_isa = TINCT_ISA_BASELINE;
    TinctError error;
    assert_ok(cpu_select_isa(&widest_isa, &error), error);
    for (TinctIsa isa = 0; isa <= widest_isa; isa++) {
        PluginRegistry *registry = create_registry(PROBE_DIR, "", isa);
        const TinctPlugin *plugin = registry_find_plugin(registry, "PROBE", SHADER_KEY_LOCATION, &error);
        assert_ok(plugin, error);
        assert_int_equal(plugin->isa, isa);
        assert_ptr_equal(registry_find_plugin(registry, "Probe", SHADER_KEY_LOCATION, &error), plugin);
        registry_destroy(registry);
    }
}

static void test_registry_rejects_paths_as_names(void **) {
    PluginRegistry *registry = create_registry(PROBE_DIR, "", TINCT_ISA_BASELINE);
    const char *const paths[] = {"./probe", "../host/probe", format_string("%s/probe.so", PROBE_DIR),
                                 "probe.so", ""};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        assert_lookup_fails(registry, paths[i], "specify the name without a path");
    assert_lookup_fails(registry, "porbe", "did you mean 'probe'?");
    assert_lookup_fails(registry, "watercolor", "--plugin-dir");
    registry_destroy(registry);
}

static void test_registry_skips_working_directory(void **) {
    assert_int_equal(chdir(PROBE_DIR), 0);
    const char *const search_paths[] = {"", ":", "/nonexistent:", ":/nonexistent", ".", "./"};
    for (size_t i = 0; i < sizeof search_paths / sizeof *search_paths; i++) {
        PluginRegistry *registry = create_registry("", search_paths[i], TINCT_ISA_BASELINE);
        assert_lookup_fails(registry, "probe", "there is no shader");
        registry_destroy(registry);
    }
    // An explicit "." is searched, and is unaffected by a later chdir.
    PluginRegistry *registry = create_registry(".", "", TINCT_ISA_BASELINE);
    assert_int_equal(chdir("/"), 0);
    assert_non_null(registry_find_plugin(registry, "probe", SHADER_KEY_LOCATION, nullptr));
    registry_destroy(registry);
}

static void test_registry_prefers_earlier_directories(void **) {
    write_temporary_text("first/Probe.so", "not a library");
    write_temporary_text("first/notes.txt", "");
    write_temporary_text("first/directory.so/file", "");
    PluginRegistry *registry =
        create_registry(get_temporary_path("first"), "/nonexistent:" PROBE_DIR, TINCT_ISA_BASELINE);
    const TinctPluginFile *plugin_files = nullptr;
    size_t file_count = 0;
    assert_true(registry_list_plugins(registry, &plugin_files, &file_count, nullptr));
    assert_int_equal(file_count, 4);
    assert_string_equal(plugin_files[0].name, "crashing");
    assert_string_equal(plugin_files[1].name, "deformer");
    assert_string_equal(plugin_files[2].name, "probe");
    assert_string_equal(plugin_files[3].name, "released");
    assert_lookup_fails(registry, "probe", "first/Probe.so");

    // A file created after the listing is found.
    assert_int_equal(run_command("cp '%s/probe.so' first/renamed.so", PROBE_DIR).exit_status, 0);
    assert_lookup_fails(registry, "renamed", "its .name is 'probe'");
    registry_destroy(registry);
}

static void test_registry_rejects_missing_explicit_directory(void **) {
    TinctError error;
    assert_null(registry_create((const char *[]){"/nonexistent", nullptr}, TINCT_ISA_BASELINE, &error));
    assert_contains(error.message, "/nonexistent: cannot open the plugin directory");
    assert_int_equal(error.code, TINCT_ERROR_NOT_FOUND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_registry_selects_variant_and_ignores_case),
        cmocka_unit_test(test_registry_rejects_paths_as_names),
        cmocka_unit_test(test_registry_skips_working_directory),
        cmocka_unit_test(test_registry_prefers_earlier_directories),
        cmocka_unit_test(test_registry_rejects_missing_explicit_directory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
