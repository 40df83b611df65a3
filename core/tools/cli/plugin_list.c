// tinct plugin list: prints the available plugins and their parameters.
#include "commands.h"

#include <stdio.h>
#include <strings.h>
#include <tinct/catalog.h>

#define ROW_FORMAT "  %-22s %-8s %-10s %-13s %s"

static void print_parameter(const TinctParam *parameter) {
    static const char *const TYPE_NAMES[] = {
        [TINCT_PARAM_FLOAT] = "number",    [TINCT_PARAM_INT] = "integer",    [TINCT_PARAM_BOOL] = "boolean",
        [TINCT_PARAM_CHOICE] = "choice",   [TINCT_PARAM_VECTOR] = "vector",  [TINCT_PARAM_COLOR] = "color",
        [TINCT_PARAM_COLOR_MAP] = "image", [TINCT_PARAM_DATA_MAP] = "image", [TINCT_PARAM_MESH] = "model"};
    char range_text[64] = "";
    if (parameter->min < parameter->max)
        snprintf(range_text, sizeof range_text, "%g to %g", parameter->min, parameter->max);
    print_output_line(ROW_FORMAT, parameter->name, TYPE_NAMES[parameter->type],
                      parameter->initial ? parameter->initial : "none", range_text, parameter->help);
    if (parameter->type == TINCT_PARAM_CHOICE)
        print_output_line("  %-22s one of: %s", "", parameter->choices);
}

static bool print_plugin(TinctEngine *engine, const char *name, const char *path) {
    TinctError error;
    const TinctPlugin *plugin = tinct_plugin_find(engine, name, &error);
    if (!plugin) {
        fflush(stdout);
        print_message("%s", error.message);
        return false;
    }
    print_output_line("%s (%s): %s", name, tinct_plugin_get_kind_name(plugin), plugin->help);
    print_output_line("  %s", path);
    if (plugin->params && plugin->params->name)
        print_output_line(ROW_FORMAT, "PARAMETER", "TYPE", "DEFAULT", "RANGE", "HELP");
    for (const TinctParam *parameter = plugin->params; parameter && parameter->name; parameter++)
        print_parameter(parameter);
    return true;
}

// Continues after a plugin that fails to load. A `selected_name` of nullptr selects all plugins.
static bool print_plugins(TinctEngine *engine, const char *selected_name) {
    const TinctPluginFile *files = nullptr;
    size_t file_count = 0;
    TinctError error;
    if ((selected_name && !tinct_plugin_find(engine, selected_name, &error)) ||
        !tinct_plugin_list(engine, &files, &file_count, &error)) {
        print_message("%s", error.message);
        return false;
    }
    if (file_count == 0)
        print_message(
            "tinct: no plugins were found; specify their directory with --plugin-dir or TINCT_PLUGIN_PATH");
    bool succeeded = file_count > 0;
    for (size_t i = 0; i < file_count; i++) {
        if (selected_name && strcasecmp(selected_name, files[i].name) != 0)
            continue;
        if (!selected_name && i > 0)
            putchar('\n');
        succeeded &= print_plugin(engine, files[i].name, files[i].path);
    }
    return succeeded;
}

int run_plugin_list_command(const Options *options) {
    TinctEngineOptions engine_options = options_get_engine_options(options);
    engine_options.threads = 1;
    TinctError error;
    TinctEngine *engine = tinct_engine_create(&engine_options, &error);
    if (!engine) {
        print_message("%s", error.message);
        return EXIT_FAILURE;
    }
    const bool succeeded = print_plugins(engine, options->operands[0]);
    tinct_engine_destroy(engine);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
