// The dependency rules of docs/architecture.md.
#include "support/support.h"

#include "base/memory.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

// Each layer includes only itself and the layers before it.
static const char *const LAYER_DIRECTORIES[] = {"base",   "image",  "geometry", "raster", "scene", "plugin",
                                                "render", "import", "config",   "output", "api",   "batch"};

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Returns -1 if `path` is outside the library.
static int find_layer_index(const char *path) {
    for (size_t i = 0; i < COUNT_OF(LAYER_DIRECTORIES); i++)
        if (has_prefix(path, format_string("core/%s/", LAYER_DIRECTORIES[i])))
            return (int)i;
    return -1;
}

// `source_path` and `header_path` are relative to the source root.
static bool is_include_allowed(const char *source_path, const char *header_path) {
    if (has_prefix(header_path, "include/"))
        return true;
    if (find_layer_index(source_path) >= 0)
        return find_layer_index(header_path) >= 0 &&
               find_layer_index(header_path) <= find_layer_index(source_path);
    if (has_prefix(source_path, "core/tools/viewer/") && has_prefix(header_path, "core/tools/cli/"))
        return true;
    const size_t root_length =
        has_prefix(source_path, "core/tools/") ? strlen("core/tools/") : strcspn(source_path, "/") + 1;
    return strncmp(source_path, header_path, root_length + strcspn(source_path + root_length, "/") + 1) == 0;
}

// The project file that `include_name` resolves to from `source_path`; nullptr for a system header.
static const char *resolve_include(const char *source_path, const char *include_name) {
    char source_root[PATH_MAX];
    assert_non_null(realpath(SOURCE_DIR, source_root));
    const char *file_directory =
        format_string("%.*s", (int)(strrchr(source_path, '/') - source_path), source_path);
    const char *directories[] = {file_directory, "include", "core", "."};
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        char path[PATH_MAX];
        if (realpath(format_string("%s/%s/%s", source_root, directories[i], include_name), path))
            return format_string("%s", path + strlen(source_root) + 1);
    }
    return nullptr;
}

static void test_include_rule_rejects_upward_includes(void **) {
    assert_true(
        is_include_allowed("core/render/a.c", resolve_include("core/render/a.c", "base/thread_pool.h")));
    assert_false(is_include_allowed("core/base/a.c", resolve_include("core/base/a.c", "../scene/scene.h")));
    assert_false(is_include_allowed("core/tools/cli/a.c",
                                    resolve_include("core/tools/cli/a.c", "base/thread_pool.h")));
    assert_false(is_include_allowed("core/raster/a.c", "core/scene/scene.h"));
    assert_false(is_include_allowed("core/raster/a.c", "core/plugin/registry.h"));
    assert_false(is_include_allowed("core/api/a.c", "core/tools/cli/options.h"));
    assert_false(is_include_allowed("plugins/first/first.c", "plugins/second/second.h"));
    assert_false(is_include_allowed("include/tinct/tinct.h", "core/base/error.h"));
}

static void test_directories_include_only_lower_layers(void **) {
    const char *include_lines =
        run_command("cd '%s' && grep -rE --include='*.[ch]' '^\\s*#\\s*include' core include plugins",
                    SOURCE_DIR)
            .standard_output;
    int checked_include_count = 0;
    for (const char *line = include_lines; *line; line = strchr(line, '\n') + 1) {
        char source_path[256];
        char include_name[256];
        assert_int_equal(sscanf(line, "%255[^:]:%*[^\"<]%*c%255[^\">]", source_path, include_name), 2);
        if (has_prefix(source_path, "core/") && find_layer_index(source_path) < 0 &&
            !has_prefix(source_path, "core/tools/cli/") && !has_prefix(source_path, "core/tools/viewer/") &&
            !has_prefix(source_path, "core/python/"))
            fail_msg("%s is in a directory that is not listed in LAYER_DIRECTORIES", source_path);
        const char *header_path = resolve_include(source_path, include_name);
        if (header_path && !is_include_allowed(source_path, header_path))
            fail_msg("%s may not include %s", source_path, header_path);
        checked_include_count += header_path != nullptr;
    }
    assert_true(checked_include_count > 100);
}

// "metallic" and "blend" are also terms of the model formats, so the readers are exempt.
static void test_core_names_no_plugin(void **) {
    const char *plugin_names =
        run_command("cd '%s/plugins' && echo */ | tr -d '/\\n' | tr ' ' '|'", SOURCE_DIR).standard_output;
    assert_contains(plugin_names, "gouraud");
    const CommandResult grep_result = run_command(
        "cd '%s' && { grep -rnE --exclude-dir=import '\"(%s)\"' core; "
        "grep -rnE 'shader ?[ =] ?(%s)\\b|\\b(%s)\\.so|plugins/(%s)' core; } | grep -v '^[^ ]* *//'",
        SOURCE_DIR, plugin_names, plugin_names, plugin_names, plugin_names);
    assert_string_equal(grep_result.standard_error, "");
    assert_string_equal(grep_result.standard_output, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_include_rule_rejects_upward_includes),
        cmocka_unit_test(test_directories_include_only_lower_layers),
        cmocka_unit_test(test_core_names_no_plugin),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
