// tinct info: prints the description of each input, as a table or as a line of JSON.
#include "commands.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <tinct/info.h>

constexpr int LABEL_WIDTH = 20;
constexpr size_t MAX_ROW_LENGTH = 78; // of a list, unless one element is longer

typedef struct InfoPrinter {
    bool prints_json;
    size_t table_count, failed_count;
} InfoPrinter;

static void print_row(const char *label, const char *value_text) {
    print_output_line("  %-*s%s", LABEL_WIDTH, label, value_text);
}

static void print_nonzero_count(const json_t *record, const char *key) {
    const json_int_t element_count = json_integer_value(json_object_get(record, key));
    if (element_count > 0)
        print_output_line("  %-*s%lld", LABEL_WIDTH, key, element_count);
}

static void print_measurement(const json_t *record, const char *key, const char *unit_exponent) {
    const json_t *measurement = json_object_get(record, key);
    const char *units = json_string_value(json_object_get(record, "units"));
    if (json_is_number(measurement))
        print_output_line("  %-*s%.6g%s%s%s", LABEL_WIDTH, key, json_number_value(measurement),
                          units ? " " : "", units ? units : "", units ? unit_exponent : "");
}

static void print_size(const json_t *record) {
    const json_t *model_size = json_object_get(record, "size");
    const char *units = json_string_value(json_object_get(record, "units"));
    print_output_line("  %-*s%.6g x %.6g x %.6g %s", LABEL_WIDTH, "size",
                      json_number_value(json_array_get(model_size, 0)),
                      json_number_value(json_array_get(model_size, 1)),
                      json_number_value(json_array_get(model_size, 2)), units ? units : "(no units)");
}

// An `element` without a name is formatted as `index` + 1, the number that selects it.
static char *format_element(const json_t *element, size_t index) {
    const char *name =
        json_string_value(json_is_object(element) ? json_object_get(element, "name") : element);
    char *label = name && *name ? format_text("%s", name) : format_text("#%zu", index + 1);
    const json_t *duration = json_object_get(element, "duration");
    const char *projection = json_string_value(json_object_get(element, "projection"));
    char *text = duration     ? format_text("%s (%.3g s)", label, json_number_value(duration))
                 : projection ? format_text("%s (%s)", label, projection)
                              : format_text("%s", label);
    free(label);
    return text;
}

static void print_list(const char *label, const json_t *json_elements) {
    char *row = nullptr;
    for (size_t i = 0; i < json_array_size(json_elements); i++) {
        char *element = format_element(json_array_get(json_elements, i), i);
        const bool is_row_full = row && strlen(row) + strlen(element) >= MAX_ROW_LENGTH;
        if (is_row_full) {
            print_row(label, row);
            label = "";
        }
        char *extended_row =
            row && !is_row_full ? format_text("%s, %s", row, element) : format_text("%s", element);
        free(row);
        free(element);
        row = extended_row;
    }
    if (row)
        print_row(label, row);
    free(row);
}

static void print_table(const json_t *record) {
    static const char *const COUNT_KEYS[] = {"triangles", "lines", "points", "vertices"};
    static const char *const LIST_KEYS[] = {"materials", "textures", "variants", "cameras", "clips"};
    print_output_line("%s", json_string_value(json_object_get(record, "input")));
    for (size_t i = 0; i < sizeof COUNT_KEYS / sizeof *COUNT_KEYS; i++)
        print_nonzero_count(record, COUNT_KEYS[i]);
    print_size(record);
    print_measurement(record, "volume", "^3");
    print_measurement(record, "area", "^2");
    print_row("closed", json_is_true(json_object_get(record, "closed")) ? "yes" : "no, so it has no volume");
    for (size_t i = 0; i < sizeof LIST_KEYS / sizeof *LIST_KEYS; i++)
        print_list(LIST_KEYS[i], json_object_get(record, LIST_KEYS[i]));
    if (json_array_size(json_object_get(record, "scenes")) > 1)
        print_list("scenes", json_object_get(record, "scenes"));
    print_list("extensions used", json_object_get(record, "extensions_used"));
    print_list("extensions ignored", json_object_get(record, "extensions_ignored"));
}

// Prefixes the input path of `record`, unless `message` already contains it.
static void print_input_message(const json_t *record, const char *severity_prefix, const char *message) {
    const char *input_path = json_string_value(json_object_get(record, "input"));
    if (strstr(message, input_path))
        print_message("%s%s", severity_prefix, message);
    else
        print_message("%s%s: %s", severity_prefix, input_path, message);
}

static bool print_description(void *user, const char *json) {
    InfoPrinter *printer = user;
    json_t *record = require_allocation(json_loads(json, 0, nullptr));
    if (printer->prints_json) {
        puts(json);
    } else if (json_object_get(record, "triangles")) {
        if (printer->table_count++ > 0)
            putchar('\n');
        print_table(record);
    }
    const bool is_written = fflush(stdout) == 0;
    const json_t *warnings = json_object_get(record, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        print_input_message(record, "warning: ", json_string_value(json_array_get(warnings, i)));
    const char *error_message = json_string_value(json_object_get(record, "error"));
    if (error_message)
        print_input_message(record, "", error_message);
    printer->failed_count += error_message != nullptr;
    json_decref(record);
    return is_written;
}

int run_info_command(const Options *options) {
    InfoPrinter printer = {.prints_json = options->prints_json};
    TinctBatchOptions batch_options = options_get_batch_options(options);
    batch_options.user = &printer;
    TinctError error;
    if (tinct_batch_describe(&batch_options, print_description, &error))
        return printer.failed_count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (error.code == TINCT_ERROR_INVALID_ARGUMENT)
        return print_usage_error(COMMAND_INFO, "%s", error.message);
    if (error.code != TINCT_ERROR_CANCELLED) // flush_output reports a write error
        print_message("%s", error.message);
    return EXIT_FAILURE;
}
