// Every built plugin has a documentation page whose parameter table matches its descriptor.
#include "support/support.h"

#include <tinct/plugin.h>

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DOCS_DIRECTORY SOURCE_DIR "/docs/techniques/"

static const char *format_range(const TinctParam *param) {
    if (param->type == TINCT_PARAM_CHOICE)
        return format_string("`%s`", param->choices);
    if (param->type == TINCT_PARAM_FLOAT || param->type == TINCT_PARAM_INT ||
        param->type == TINCT_PARAM_VECTOR)
        return format_string("%g to %g", param->min, param->max);
    return "";
}

static const char *format_table(const TinctPlugin *plugin) {
    static const char *const type_names[] = {
        [TINCT_PARAM_FLOAT] = "number",    [TINCT_PARAM_INT] = "integer",    [TINCT_PARAM_BOOL] = "boolean",
        [TINCT_PARAM_CHOICE] = "choice",   [TINCT_PARAM_VECTOR] = "vector",  [TINCT_PARAM_COLOR] = "color",
        [TINCT_PARAM_COLOR_MAP] = "image", [TINCT_PARAM_DATA_MAP] = "image", [TINCT_PARAM_MESH] = "model",
    };
    const char *table = "| Parameter | Type | Default | Range | Description |\n|---|---|---|---|---|\n";
    for (const TinctParam *param = plugin->params; param && param->name; param++)
        table = format_string("%s| `%s` | %s | %s | %s | %s |\n", table, param->name, type_names[param->type],
                              param->initial ? format_string("`%s`", param->initial) : "",
                              format_range(param), param->help);
    return table;
}

static bool has_documented_table(const TinctPlugin *plugin) {
    const char *path = format_string(DOCS_DIRECTORY "%s.md", plugin->name);
    const char *table = format_table(plugin);
    const char *table_start = access(path, R_OK) == 0 ? strstr(read_text_file(path), table) : nullptr;
    if (table_start && table_start[strlen(table)] != '|')
        return true;
    fprintf(stderr, "%s must contain this parameter table:\n%s", path, table);
    return false;
}

static void test_plugin_pages_match_descriptors(void **) {
    glob_t plugin_files;
    assert_int_equal(glob(BUILD_DIR "/plugins/*.so", 0, nullptr, &plugin_files), 0);
    int stale_page_count = 0;
    for (size_t i = 0; i < plugin_files.gl_pathc; i++) {
        void *library = dlopen(plugin_files.gl_pathv[i], RTLD_NOW);
        assert_non_null(library);
        const TinctPlugin *plugin = dlsym(library, "tinct_plugin");
        assert_non_null(plugin);
        stale_page_count += !has_documented_table(plugin);
        assert_contains(read_text_file(DOCS_DIRECTORY "README.md"), format_string("(%s.md)", plugin->name));
        dlclose(library);
    }
    globfree(&plugin_files);
    assert_int_equal(stale_page_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_plugin_pages_match_descriptors)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
