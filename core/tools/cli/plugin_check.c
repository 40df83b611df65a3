// tinct plugin check: validates one plugin file, and prints the cost of each variant.
#include "commands.h"

#include <tinct/catalog.h>

int run_plugin_check_command(const Options *options) {
    const char *path = options->operands[0];
    TinctCheckReport report;
    TinctError error;
    if (!tinct_plugin_check(path, options->timeout_seconds, &report, &error)) {
        print_message("%s", error.message);
        return EXIT_FAILURE;
    }
    print_output_line("%s: passed", path);
    for (int i = 0; i < report.level_count; i++) {
        const TinctCheckedLevel *variant = &report.levels[i];
        print_output_line("  %-9s %3d settings, %.2f ns per %s", variant->isa_name, variant->settings,
                          variant->nanoseconds, report.deformer ? "vertex" : "fragment");
    }
    return EXIT_SUCCESS;
}
